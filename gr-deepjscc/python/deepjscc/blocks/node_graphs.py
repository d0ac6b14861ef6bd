"""Each node on its radio, as a flowgraph of its own."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from time import process_time
from typing import TYPE_CHECKING, Any

from gnuradio import gr

from deepjscc.blocks.air_nodes import AirDestination, AirRelay, AirSource
from deepjscc.blocks.bench_setup import BenchSetup
from deepjscc.blocks.picture_sink import PictureSink
from deepjscc.blocks.picture_source import PictureSource
from deepjscc.blocks.radios import RadioSink, RadioSource
from deepjscc.blocks.recorder import Recorder
from deepjscc.phy.waveform import Role

if TYPE_CHECKING:
    from deepjscc.nodes.destination import DestinationNode
    from deepjscc.nodes.relay import RelayNode
    from deepjscc.nodes.source import SourceNode


class NodeGraph(gr.top_block):
    """Run it with `run_to_end`. With `record`, the samples that the node hears, or the source sends, go to SigMF."""

    block: AirSource | AirRelay | AirDestination

    def __init__(self, setup: BenchSetup, role: Role) -> None:
        super().__init__(f"DeepJSCC {role}")
        self.bench_setup, self.role = setup, role
        self._opened_s = 0.0

    @property
    def node(self) -> SourceNode | RelayNode | DestinationNode | None:
        return self.block.node

    @property
    def listener(self) -> RelayNode | DestinationNode | None:
        """The node, once it has started, unless it is the source."""
        return None if isinstance(self.block, AirSource) else self.block.node

    def open(self) -> str:
        """Open the radio ahead of the run, and say how it is set. A receiver starts to listen."""
        radio = self.bench_setup.radio(self.role)
        if self.role is not Role.SOURCE:
            radio.listen()
        self._opened_s = process_time()
        settings, side = radio.readback, "tx" if self.role is Role.SOURCE else "rx"
        gains = [
            f"{name.upper()} gain {settings[key]:g} dB"
            for name in ("tx", "rx")
            if (key := f"{name}_gain_db") in settings
        ]
        rates = f"{settings[f'{side}_frequency_hz'] / 1e6:g} MHz, {settings[f'{side}_rate_hz'] / 1e6:g} MS/s"
        return f"{settings['hardware']} at {rates}, {', '.join(gains)}"

    def finish(self, after_s: float = 0.0) -> None:
        """Make a node that listens end, once it has heard this much more."""

    def describe(self) -> dict[str, Any]:
        """The node's counts, its radio's, and the process's CPU time since `open`. Empty until the node has started."""
        if self.node is None:
            return {}
        radio = self.bench_setup.opened(self.role)
        counts = asdict(self.bench_setup.counts(self.role)) | {"settings": dict(radio.readback) if radio else {}}
        return asdict(self.node.status) | {"cpu_s": process_time() - self._opened_s, "radio": counts}

    def _record(self, block: Any, path: Path | None) -> None:
        if path:
            self.recorder = Recorder(self.bench_setup, path, self.role)
            self.connect(block, self.recorder)


class SourceGraph(NodeGraph):
    """It ends after the last picture. Unless `live`, it sends no idle slots while it waits for one."""

    def __init__(self, setup: BenchSetup, source: PictureSource, live: bool = True, record: Path | None = None) -> None:
        super().__init__(setup, Role.SOURCE)
        self.source, self.block, self.sink = source, AirSource(setup, live=live), RadioSink(setup, self.role)
        self.connect(self.source, self.block, self.sink)
        self._record(self.block, record)


class ListeningGraph(NodeGraph):
    def __init__(self, setup: BenchSetup, block: AirRelay | AirDestination, sink: Any, record: Path | None) -> None:
        super().__init__(setup, Role.RELAY if isinstance(block, AirRelay) else Role.DESTINATION)
        self.source, self.block, self.sink = RadioSource(setup, self.role), block, sink
        self.connect(self.source, self.block, self.sink)
        self._record(self.source, record)

    def finish(self, after_s: float = 0.0) -> None:
        self.source.finish(after_s)


class RelayGraph(ListeningGraph):
    def __init__(self, setup: BenchSetup, record: Path | None = None) -> None:
        super().__init__(setup, AirRelay(setup), RadioSink(setup, Role.RELAY), record)


class DestinationGraph(ListeningGraph):
    def __init__(self, setup: BenchSetup, sink: PictureSink, record: Path | None = None) -> None:
        super().__init__(setup, AirDestination(setup), sink, record)
