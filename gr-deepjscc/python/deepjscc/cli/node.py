"""`deepjscc node`: the source, the relay or the destination on its radio."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from deepjscc.cli.bench_options import BenchSetOption, FrequencyOption, VirtualOption, open_bench
from deepjscc.cli.node_status import Senders, live_status, status_line
from deepjscc.cli.originals_options import OriginalsOption, SentRateOption, SentSizeOption
from deepjscc.cli.reception import LOG_NAME, Reception
from deepjscc.cli.transfer import import_blocks
from relay_sim.commands.options import PluginOption
from relay_sim.commands.running import new_app

if TYPE_CHECKING:
    from deepjscc.blocks import BenchSetup, NodeGraph

_LOG_PERIOD_S = 1.0

BenchFile = Annotated[Path, typer.Option("--bench", metavar="FILE", help="A bench file, or a name in hw_configs.")]
ModelOption = Annotated[
    str, typer.Option("--model", metavar="MODEL", show_default=False, help="A model in place of the bench file's.")
]
RecordOption = Annotated[
    Path | None, typer.Option("--record", metavar="PATH", help="Record this node's samples as PATH.sigmf-data.")
]
OnceOption = Annotated[bool, typer.Option("--once", help="End when the source has finished, in place of at Ctrl-C.")]
JsonOption = Annotated[bool, typer.Option("--json", help="At the end, print the node's counts as JSON.")]
RateOption = Annotated[
    float, typer.Option("--rate", metavar="HZ", min=0, help="Pictures a second; 0 for as many as the air carries.")
]
SizeOption = Annotated[
    str, typer.Option("--size", metavar="WxH", show_default=False, help="Shrink larger pictures to fit, as in 320x240.")
]

app = new_app()
app.info.help = "Run one node on its radio. Start the destination and the relay first."


@app.command()
def source(
    pictures: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Pictures, folders, videos, built-in names, or one camera.")
    ],
    bench: BenchFile,
    repeat: Annotated[bool, typer.Option("--repeat", help="Start again after the last picture.")] = False,
    rate: RateOption = 0,
    size: SizeOption = "",
    record: RecordOption = None,
    model: ModelOption = "",
    plugin: PluginOption = None,
    frequency: FrequencyOption = None,
    virtual: VirtualOption = False,
    assignments: BenchSetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send pictures, a video or a camera's frames. It transmits from the start to the last picture."""
    from deepjscc.nodes.playlist import Playlist

    setup, blocks = _setup(bench, frequency, virtual, assignments, model, plugin), import_blocks()
    playlist = Playlist(pictures, False, rate, size)
    if not playlist.camera:
        for entry in pictures:
            # A name that is mistyped should be found before anything is on the air.
            Playlist(entry, False, rate, size).original(0)
    feed = blocks.PictureSource(pictures, repeat, rate, size=size, sent_by=lambda: graph.block)
    live = bool(rate or playlist.camera or not setup.bench.lockstep)
    graph: NodeGraph = blocks.SourceGraph(setup, feed, live, record)
    _run(graph, as_json)


@app.command()
def relay(
    bench: BenchFile,
    once: OnceOption = False,
    record: RecordOption = None,
    model: ModelOption = "",
    plugin: PluginOption = None,
    frequency: FrequencyOption = None,
    virtual: VirtualOption = False,
    assignments: BenchSetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forward what the source sends. It transmits only while it hears the source."""
    setup = _setup(bench, frequency, virtual, assignments, model, plugin)
    _run(import_blocks().RelayGraph(setup, record), as_json, once)


@app.command()
def destination(
    bench: BenchFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help=f"Gets the pictures and {LOG_NAME}.")] = Path(
        "runs/received"
    ),
    originals: OriginalsOption = None,
    rate: SentRateOption = 0,
    size: SentSizeOption = "",
    once: OnceOption = False,
    record: RecordOption = None,
    model: ModelOption = "",
    plugin: PluginOption = None,
    frequency: FrequencyOption = None,
    virtual: VirtualOption = False,
    assignments: BenchSetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Receive pictures, and write each as it arrives. No file is replaced."""
    from deepjscc.nodes.playlist import Playlist

    setup = _setup(bench, frequency, virtual, assignments, model, plugin)
    reception = Reception(out, Playlist(originals, True, rate, size) if originals else None)
    graph = import_blocks().DestinationGraph(setup, reception.sink(lambda: graph.node.status), record)
    _run(graph, as_json, once, reception)


def _setup(
    file: Path, frequency: float | None, virtual: bool, assignments: list[str] | None, model: str, plugin: Path | None
) -> BenchSetup:
    bench = open_bench(file, frequency, virtual, assignments)
    bench.require_frequency()
    setup: BenchSetup = import_blocks().BenchSetup(bench, model, plugin or "")
    return setup


def _run(graph: NodeGraph, as_json: bool, once: bool = False, reception: Reception | None = None) -> None:
    role, senders, logged_s = graph.role.value, Senders(), monotonic()
    log: Callable[..., None] = reception.log if reception else lambda *_, **__: None

    def figures() -> dict[str, Any]:
        described = graph.describe()
        return described and described | (reception.summary() if reception else {})

    def watch() -> None:
        nonlocal logged_s
        show(status_line(role, now := senders.fresh(figures())))
        if now and monotonic() - logged_s >= _LOG_PERIOD_S:
            logged_s = monotonic()
            log("status", **now | {"radio": {key: n for key, n in now["radio"].items() if key != "settings"}})
        if listener := graph.listener:
            for notice in senders.news(listener):
                say(f"{role}: {notice}")
                log("notice", text=notice)
            if once and listener.finished:
                graph.finish()

    with live_status() as (show, say):
        show(status_line(role, {}))
        try:
            say(f"{role}: {(opened := graph.open())}")
            log("start", radio=opened, settings=graph.bench_setup.settings.model_dump())
            import_blocks().run_to_end(graph, watch=watch)
        finally:
            graph.bench_setup.close_radios()
            show("")
            if last := figures():
                log("end", **last)
                print(json.dumps(last, indent=2) if as_json else status_line(role, last))
