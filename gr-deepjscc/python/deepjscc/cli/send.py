"""`deepjscc send`: picture files through a flowgraph."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deepjscc.cli.bench_options import BenchSetOption, open_bench
from deepjscc.cli.outputs import Staging, output_names
from deepjscc.cli.transfer import INTERRUPTED, Report, Transfer
from deepjscc.cli.transfer_table import describe_class, summary_rows
from deepjscc.nodes.defaults import DEFAULT_AIR_MODEL, DEFAULT_PROFILE
from relay_models.atomic import write_atomically
from relay_models.bundled import DEFAULT_MODEL
from relay_models.errors import InputError
from relay_sim.commands import options
from relay_sim.commands.printing import print_json, print_table

if TYPE_CHECKING:
    from deepjscc.blocks import Received

REPORT_NAME = "report.json"
_LONGEST_TABLE = 30


def send(
    context: typer.Context,
    pictures: Annotated[list[Path], typer.Argument(metavar="PICTURE_OR_FOLDER...", help="Pictures of any size.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help=f"Gets <stem>.png for each picture, and {REPORT_NAME}.")],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"A bundled name, or a checkpoint.  [default: {DEFAULT_MODEL}, {DEFAULT_AIR_MODEL} on ofdm, "
            "or the bench's]",
        ),
    ] = None,
    channel: options.ChannelOption = None,
    profile: options.ProfileOption = None,
    bench: options.BenchOption = None,
    frequency: options.FrequencyOption = None,
    virtual: options.VirtualOption = False,
    assignments: BenchSetOption = None,
    sr_db: options.SrOption = options.DEFAULT_LINK.sr_db,
    rd_db: options.RdOption = options.DEFAULT_LINK.rd_db,
    sd_db: options.SdOption = options.DEFAULT_LINK.sd_db,
    power_db: options.PowerOption = options.DEFAULT_LINK.ps_db,
    alpha: options.AlphaOption = None,
    seed: options.SeedOption = 0,
    plugin: options.PluginOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Send your pictures through a GNU Radio flowgraph.

    The channel is simulated, or with --bench it is the radios of one host. The outputs appear together at the
    end, and no input is overwritten.
    """
    from relay_models.pictures import find_pictures, write_picture

    options.check_bench_options(bench, channel, profile, bool(frequency is not None or virtual or assignments))
    link = options.link_from(sr_db, rd_db, sd_db, power_db)
    if bench:
        from deepjscc.cli.bench_transfer import BenchTransfer

        given = {name for name in context.params if _was_given(context, name)}
        given |= {"ps_db", "pr_db"} if "power_db" in given else set()
        radios = open_bench(bench, frequency, virtual, assignments).for_run(seed if "seed" in given else None, alpha)
        changes = {name: value for name, value in link.items() if name in given}
        transfer: Transfer = BenchTransfer.on(radios, bench.stem, model or "", plugin, changes)
    else:
        if channel is options.ChannelName.OFDM:
            profile = DEFAULT_PROFILE if profile is None else profile
        elif profile is not None:
            raise InputError("--profile needs --channel ofdm")
        if model is None:
            model = DEFAULT_MODEL if profile is None else DEFAULT_AIR_MODEL
        transfer = Transfer(model, plugin, link, alpha, seed, profile)
    inputs = find_pictures(pictures)
    names = output_names(inputs)
    with Staging(out, [*names, REPORT_NAME], [*inputs, *transfer.files]) as staging:

        def keep(picture: "Received") -> None:
            with staging.file(names[picture.index]) as path:
                write_picture(path, picture.pixels)

        report = transfer.run(inputs, keep)
        for row in report["pictures"]:
            row["output"] = names[row["number"]]
        with staging.file(REPORT_NAME) as path:
            write_atomically(path, json.dumps(report, indent=2).encode() + b"\n")
    if as_json:
        print_json(report)
    else:
        _print(report, out)
    if report.get("failure") == INTERRUPTED:
        raise KeyboardInterrupt
    if report.get("failure"):
        raise InputError(f"{report['failure']}; the {len(report['pictures'])} pictures that arrived are in {out}")


def _was_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _print(report: Report, out: Path) -> None:
    if 1 < len(report["pictures"]) <= _LONGEST_TABLE:
        rows = [
            (
                row["output"],
                f"{row['width']} x {row['height']}",
                f"{row['psnr_db']:.2f}",
                f"{row['ssim']:.4f}",
                describe_class(row),
                ", ".join(row["faults"]),
            )
            for row in report["pictures"]
        ]
        columns = zip(("Picture", "Size", "PSNR (dB)", "SSIM", "Class", "Damage"), *rows, strict=True)
        header, *lines = zip(*(column for column in columns if any(column[1:])), strict=True)
        print_table(lines, header)
        print()
    print_table([*summary_rows(report), ("Written to", str(out))])
