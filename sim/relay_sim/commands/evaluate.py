"""`deepjscc eval`: a model's picture quality on one link."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Literal

import typer

from relay_models.errors import InputError
from relay_models.geometry import PATH_LOSS_EXPONENT, line_link
from relay_sim.commands import options
from relay_sim.commands.printing import CHANNEL_NAMES, describe_link, print_json, print_table


class SplitName(StrEnum):
    test = "test"
    validation = "validation"


class FadingName(StrEnum):
    none = "none"
    block = "block"
    fast = "fast"


_FADING: dict[FadingName, bool | Literal["fast"]] = {
    FadingName.none: False,
    FadingName.block: True,
    FadingName.fast: "fast",
}


def evaluate(
    model: Annotated[
        str | None, typer.Argument(help="A bundled model's name, or a checkpoint. By default the demo's model.")
    ] = None,
    data: options.DataOption = "samples",
    split: Annotated[SplitName, typer.Option(help="Choose models on validation; report on test.")] = SplitName.test,
    limit: options.LimitOption = None,
    sr_db: options.SrOption = options.DEFAULT_LINK.sr_db,
    rd_db: options.RdOption = options.DEFAULT_LINK.rd_db,
    sd_db: options.SdOption = options.DEFAULT_LINK.sd_db,
    power_db: options.PowerOption = options.DEFAULT_LINK.ps_db,
    snr_db: Annotated[
        float | None, typer.Option(help="Instead of those four: the direct link's SNR, as MTML-RSC states it.")
    ] = None,
    d_sr: Annotated[
        float | None, typer.Option(help="With --snr-db: the relay's place, 0 to 1.  [default: 0.5]")
    ] = None,
    fading: Annotated[
        FadingName | None, typer.Option(help="Rayleigh fading by codeword or by symbol.  [default: the model's]")
    ] = None,
    alpha: options.AlphaOption = None,
    seed: options.SeedOption = 0,
    plugin: options.PluginOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure a model's PSNR, SSIM and any accuracy on a data set, over the simulated symbol channel."""
    link = options.link_from(sr_db, rd_db, sd_db, power_db)
    if (snr_db is None and d_sr is not None) or (snr_db is not None and link != options.DEFAULT_LINK):
        raise InputError("give the link by --snr-db and --d-sr, or by --sr-db, --rd-db, --sd-db and --power-db")

    from relay_models.bundled import DEFAULT_MODEL
    from relay_models.config import LineRange
    from relay_sim import evaluation
    from relay_sim.data import Split, open_dataset

    model = model or DEFAULT_MODEL
    system = evaluation.load_for_evaluation(model, plugin)
    dataset = open_dataset(data or "samples")
    config = system.config
    if snr_db is not None:
        if config.schedule != "orthogonal":
            raise InputError(f"--snr-db is for the orthogonal schedule, and this model's is {config.schedule}")
        exponent = config.links.exponent if isinstance(config.links, LineRange) else PATH_LOSS_EXPONENT
        link = line_link(snr_db, 0.5 if d_sr is None else d_sr, exponent)
    name: Split = "test" if split is SplitName.test else "validation"
    fades = None if fading is None else _FADING[fading]
    labels, kind = evaluation.labels_for(system, dataset, name), evaluation.channel_kind(system, fades)
    scores = evaluation.evaluate(
        system, dataset.split(name, limit), link, seed, alpha=alpha, fading=fades, labels=labels
    )
    held_out = dataset.test_is_held_out or split is SplitName.validation
    if as_json:
        setting = {"model": model, "fingerprint": system.fingerprint, "data": dataset.name, "split": split.value}
        channel = {"channel": kind, "link": dict(link.items()), "alpha": alpha, "seed": seed}
        print_json({**setting, "held_out": held_out, "resized_to": config.native_size, **channel, **asdict(scores)})
        return
    part = f"{split} split" if held_out else "no test split: a model trained on this data has seen them"
    several = scores.pictures > 1
    rows = [
        ("Model", f"{model} ({system.fingerprint[:8]})"),
        ("Pictures", f"{scores.pictures} of {dataset.name} ({part})"),
        ("Link", f"{describe_link(link)}; simulated {CHANNEL_NAMES[kind]}"),
        ("PSNR", f"{scores.psnr_db:.2f}" + (f" ± {scores.psnr_interval_db:.2f} dB (95%)" if several else " dB")),
        ("PSNR of the mean MSE", f"{scores.psnr_of_mean_mse_db:.2f} dB"),
        ("SSIM", f"{scores.ssim:.4f}" + (f" ± {scores.ssim_interval:.4f} (95%)" if several else "")),
        ("Symbols a picture", f"{scores.symbols_per_picture:,.0f}"),
    ]
    if scores.border_error_ratio is not None:
        rows.append(("Error on tile borders", f"{scores.border_error_ratio:.2f} times the interior's"))
    if config.native_size:
        rows.insert(2, ("Size", f"sent and scored at the model's {config.tile}x{config.tile}; any other is resized"))
        if scores.accuracy is None:
            rows.append(("Accuracy", f"not measured: {dataset.name} is not labelled with this model's classes"))
        else:
            rows.append(
                ("Accuracy", f"{scores.accuracy:.2%}" + (f" ± {scores.accuracy_interval:.2%} (95%)" if several else ""))
            )
            rows.append(("Mean confidence", f"{scores.confidence:.2%}"))
    print_table(rows)
