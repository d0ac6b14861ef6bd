"""Whether each node keeps up with the air: its physical layer alone, and the whole node as a flowgraph."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import av
import numpy as np

from deepjscc.cli.benchmark.quality import usual_profile
from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.timing import (
    PHOTO,
    SLOTFUL,
    THUMBNAIL,
    describe,
    photographs,
    scaled,
    seconds,
    with_instant_networks,
)
from deepjscc.cli.benchmark.trials import PAPER_POINT
from deepjscc.cli.transfer import import_blocks
from deepjscc.nodes.simulation import AirSimulation
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import load_bench
from deepjscc.radio.resampling import Interpolator
from deepjscc.radio.virtual.client import STEP
from relay_models import System, load
from relay_models.errors import InputError

_PHY_TARGETS = {Role.SOURCE: 10, Role.RELAY: 5, Role.DESTINATION: 5}
# The ends resample to and from a HackRF's 8 MS/s. A full-duplex relay is a USRP, which needs no resampling.
_RATIOS = {Role.SOURCE: 4, Role.RELAY: 1, Role.DESTINATION: 4}


def physical_layer(system: System, scale: float) -> Iterator[Result]:
    """Samples of the waveform for each second of work, with every slot full, once pictures have begun to arrive."""
    run = AirSimulation(with_instant_networks(system, *Role), PAPER_POINT, usual_profile(system))
    slots, pictures = scaled(200, scale, 4), cycle(photographs(SLOTFUL, 1))
    for count in run.steady_from, slots:
        run.busy_s = dict.fromkeys(Role, 0.0)
        for _ in range(count):
            run.step_full(pictures)
    samples = slots * run.agreement.slot_s * run.agreement.settings.sample_rate_hz
    for role, busy_s in run.busy_s.items():
        name, method = f"Physical layer alone, {role}", f"one core, {slots} full slots"
        yield Result(name, samples / busy_s / 1e6, "MS/s", method, at_least=_PHY_TARGETS[role])


@dataclass(frozen=True)
class _Heard:
    """What a device delivered, from the time `start` on."""

    start: int
    chunks: list[np.ndarray]


class _Alone:
    """Runs each node by itself on `pictures`, with the slots of a bench. `feed` is what the source is given."""

    def __init__(self, system: System, pictures: Sequence[np.ndarray], feed: Any = None) -> None:
        self._blocks, self._feed, self.count = import_blocks(), feed or pictures, len(pictures)
        self._setup = self._blocks.BenchSetup(load_bench("virtual_usrp", {"virtual": {"clock": "wall"}}), system)
        self.agreement = agreement = self._setup.agreement
        self._rate_hz = agreement.settings.stream_rate_hz
        tiles = agreement.plan(PAPER_POINT, pictures[0].shape[:2]).tiles
        self.air_s = self.count * tiles / agreement.layout.tiles * agreement.slot_s
        quick = with_instant_networks(system, Role.DESTINATION)
        run = AirSimulation(quick, PAPER_POINT, self._setup.profile, agreement.settings)
        heard: dict[Role, list[tuple[int, np.ndarray]]] = {}
        run.on_hear = lambda role, time, samples: heard.setdefault(role, []).append((time, samples))
        for _ in run.run(pictures):
            pass
        self._heard = {role: _as_delivered(runs, _RATIOS[role]) for role, runs in heard.items()}

    def seconds(self, role: Role) -> float:
        graph = self._graph(role)
        taken_s = seconds(lambda: self._blocks.run_to_end(graph))
        status = graph.node.node.status
        if status.bursts * self.agreement.slot_s < self.air_s if role is Role.RELAY else status.pictures < self.count:
            raise InputError(f"the {role} left some of its work undone, so its time would mean nothing")
        return taken_s

    def turnarounds_s(self) -> list[float]:
        """From the arrival of each slot's last sample until the relay's whole answer has left its flowgraph."""
        agreement, graph = self.agreement, self._graph(Role.RELAY, paced=True)
        self._blocks.run_to_end(graph)
        ahead = (agreement.delay - 1) * agreement.layout.samples - round(agreement.loop_delay)
        first = agreement.layout.active(Role.RELAY).start * agreement.layout.samples // agreement.layout.symbols
        return [ready_s - graph.source.due_s(time - first - ahead) for time, ready_s in graph.sink.bursts]

    def _graph(self, role: Role, paced: bool = False) -> Any:
        from deepjscc.blocks.tapes import Chain, Drain, Tape

        blocks, setup, ratio = self._blocks, self._setup, _RATIOS[role]
        if role is Role.SOURCE:
            return Chain(blocks.PictureSource(self._feed), blocks.AirSource(setup), Drain(self._rate_hz, ratio))
        tape = Tape(self._heard[role].chunks, self._heard[role].start, self._rate_hz, ratio, paced)
        if role is Role.RELAY:
            return Chain(tape, blocks.AirRelay(setup), Drain(self._rate_hz, ratio))
        return Chain(tape, blocks.AirDestination(setup), blocks.PictureSink())


def _as_delivered(runs: list[tuple[int, np.ndarray]], ratio: int) -> _Heard:
    samples, raised = np.concatenate([samples for _, samples in runs]), Interpolator(ratio, -1)
    return _Heard(runs[0][0], [raised(samples[start : start + STEP]) for start in range(0, len(samples), STEP)])


def nodes(system: System, scale: float) -> Iterator[Result]:
    """Wall time, on all cores. It includes the start, the idle slots at both ends, and the last picture's decoding."""
    for size, count in (PHOTO, 16), (THUMBNAIL, 4000):
        alone = _Alone(system, photographs(size, scaled(count, scale)))
        method = f"flowgraph at 1 MS/s, {alone.air_s:.1f} s of full slots"
        for role in Role:
            name = f"The {role} alone, {describe(size)}"
            yield Result(name, alone.air_s / alone.seconds(role), "times real time", method, at_least=2)
        if size == PHOTO:
            turnarounds_ms = 1e3 * np.array(alone.turnarounds_s())
            method = (
                f"flowgraph fed in real time, {len(turnarounds_ms)} slots, median {np.median(turnarounds_ms):.1f} ms"
            )
            slowest_ms = float(np.quantile(turnarounds_ms, 0.99))
            yield Result("Relay turnaround, 99th percentile", slowest_ms, "ms", method, at_most=20)


def video(scale: float) -> Iterator[Result]:
    frames = photographs(PHOTO, scaled(120, scale, 2))
    with tempfile.TemporaryDirectory() as folder:
        _write_video(path := Path(folder) / "clip.mp4", frames)
        alone = _Alone(load("air-fd-low"), frames, path)
        method = f"air-fd-low, {len(frames)} frames from an MP4 file; 1 MS/s carries {len(frames) / alone.air_s:.0f}"
        for role in Role:
            name = f"The {role} alone, video of {describe(PHOTO)}"
            yield Result(name, len(frames) / alone.seconds(role), "frames a second", method, at_least=20)


def _write_video(path: Path, frames: Sequence[np.ndarray]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=20)
        stream.height, stream.width = frames[0].shape[:2]
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
