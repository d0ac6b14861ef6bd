"""`deepjscc replay`: a recording through the destination."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deepjscc.cli.bench_options import BenchSetOption, open_bench
from deepjscc.cli.node_status import describe_snrs, live_status
from deepjscc.cli.originals_options import OriginalsOption, SentRateOption, SentSizeOption
from deepjscc.cli.reception import LOG_NAME, Reception
from deepjscc.cli.transfer import import_blocks
from deepjscc.nodes.defaults import DEFAULT_AIR_MODEL
from relay_models.bundled import locate
from relay_models.errors import InputError
from relay_sim.commands.options import JsonOption, PluginOption
from relay_sim.commands.printing import print_json, print_table

if TYPE_CHECKING:
    from deepjscc.blocks import AirSetup
    from deepjscc.radio.bench import Bench
    from deepjscc.radio.playback import Recording


def _hertz(name: str, text: str) -> Any:
    return typer.Option(name, metavar="HZ", min=1, max=1e12, show_default=False, help=text)


def replay(
    path: Annotated[Path, typer.Argument(metavar="RECORDING", help="SigMF, or raw samples with --sample-rate.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help=f"Gets the pictures and {LOG_NAME}.")] = Path(
        "runs/replayed"
    ),
    originals: OriginalsOption = None,
    rate: SentRateOption = 0,
    size: SentSizeOption = "",
    bench_file: Annotated[
        Path | None, typer.Option("--bench", metavar="FILE", help="The bench that was on the air. No radio is opened.")
    ] = None,
    assignments: BenchSetOption = None,
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", show_default=False, help="The model that was on the air.")
    ] = "",
    plugin: PluginOption = None,
    frequency: Annotated[float | None, _hertz("--frequency", "The carrier on which the source sent.")] = None,
    centre: Annotated[float | None, _hertz("--centre", "The frequency to which the recorder was tuned.")] = None,
    sample_rate: Annotated[float | None, _hertz("--sample-rate", "The recording's sample rate.")] = None,
    raw_format: Annotated[
        str | None,
        typer.Option("--format", metavar="TYPE", help="Of a raw file: ci8, as from hackrf_transfer; cu8; ci16; cf32."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Decode the pictures in a recording.

    One made with --record needs no options. For another tool's, give the bench or the model, and whatever its
    metadata lacks. No file is replaced.
    """
    from deepjscc.nodes.playlist import Playlist
    from deepjscc.radio.playback import Recording

    if assignments and bench_file is None:
        raise InputError("--set changes a bench file: give one with --bench")
    blocks, recording = import_blocks(), Recording(path, sample_rate, centre, raw_format)
    bench = open_bench(bench_file, None, False, assignments) if bench_file else None
    setup = _setup(recording, bench, model, plugin, frequency)
    player = blocks.RecordingSource(setup, recording)
    reception = Reception(out, Playlist(originals, True, rate, size) if originals else None)
    graph = blocks.ReplayGraph(setup, player, reception.sink(lambda: graph.receiver.node.status))
    reception.log("start", recording=str(path), settings=setup.settings.model_dump())
    with live_status() as (show, say):
        if recording.fields.get("role") == "relay":
            say("This is what the relay heard, its own signal included, so the pictures say little about the link.")

        def watch() -> None:
            show(f"{player.played_s:.1f} of {recording.seconds:.1f} s, {reception.pictures} pictures")

        blocks.run_to_end(graph, watch=watch)
    figures = {"seconds": recording.seconds, **asdict(graph.receiver.node.status), **reception.summary()}
    reception.log("end", **figures)
    if as_json:
        print_json(figures)
    elif reception.pictures:
        _print(figures, out)
    if not reception.pictures:
        raise InputError(f"no picture was decoded from {path}: {_why_none(figures, setup)}")


def _setup(
    recording: Recording, bench: Bench | None, model: str, plugin: Path | None, frequency: float | None
) -> AirSetup:
    """Options come first, then the bench, then the metadata. A plugin is code, so a recording never names one."""
    from deepjscc.nodes.settings import AirSettings
    from deepjscc.phy.profiles import Profile
    from relay_models import load
    from relay_models.settings import validate

    noted, blocks = recording.fields, import_blocks()
    model = model or (bench.model if bench else "")
    if not model:
        model = str(noted.get("model", DEFAULT_AIR_MODEL))
        if not locate(model).is_file():
            raise InputError(f"{recording.path} was made with {model}, which is not here: give it with --model")
    system = load(model, plugin=plugin)
    settings = validate(AirSettings, noted.get("settings", {}), str(recording.path))
    carrier_hz = settings.carrier_hz if "settings" in noted else recording.captures[0].frequency_hz
    if bench:
        settings, carrier_hz = blocks.BenchSetup(bench, system).agreement.settings, bench.frequency_hz or carrier_hz
    fields = settings.model_dump() | {"carrier_hz": frequency or carrier_hz or settings.carrier_hz}
    # Its feedback goes to a port of its own, where no transmitter listens.
    profile = Profile(shared_reference=settings.shared_reference, feedback=settings.feedback)
    setup: AirSetup = blocks.AirSetup(system, profile=profile, **fields)
    return setup


def _why_none(figures: dict[str, Any], setup: AirSetup) -> str:
    if figures["mismatches"]:
        return f"{figures['mismatches'][-1]}; choose with --bench or --model"
    if figures["slots"]:
        return f"its {figures['slots']} slots hold too little of any picture"
    carrier_mhz = setup.settings.carrier_hz / 1e6
    return f"no signal was found at {carrier_mhz:.10g} MHz; check --frequency, --centre, --sample-rate and --format"


def _print(figures: dict[str, Any], out: Path) -> None:
    pictures = f"{figures['written']} arrived, {figures['pictures_damaged']} of them damaged"
    rows = [
        ("Recording", f"{figures['seconds']:.2f} s, {figures['slots']} slots; {figures['slots_lost']} lost"),
        ("Last SNRs (dB)", describe_snrs(figures)),
        ("Pictures", f"{pictures}; {figures['pictures_lost']} lost"),
    ]
    if figures["scored"]:
        rows.append(("PSNR", f"{figures['psnr_db']:.2f} dB, the mean of {figures['scored']}"))
    print_table([*rows, ("Written to", str(out))])
