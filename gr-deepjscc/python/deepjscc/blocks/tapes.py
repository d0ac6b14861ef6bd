"""One node as a flowgraph with memory in place of its radio, so that it can be timed alone."""

from collections.abc import Iterable
from time import perf_counter, sleep
from typing import Any

import numpy as np
from gnuradio import gr

from deepjscc.blocks.samples import (
    LONGEST_SEGMENT,
    RX_TIME,
    SAMPLE,
    TX_START,
    TX_TIME,
    SampleBlock,
    Segment,
    time_to_pmt,
)
from deepjscc.radio.resampling import Decimator, Interpolator


class Tape(SampleBlock):
    """Out: `chunks` of a device's samples, resampled as a Radio Source does, from the time `start` on.

    If `paced`, each leaves when its last sample would have arrived, on a clock that `due_s` gives.
    """

    def __init__(
        self, chunks: Iterable[np.ndarray], start: int, rate_hz: float, ratio: int, paced: bool = False
    ) -> None:
        super().__init__("Tape", [], [SAMPLE])
        self._hold(1, LONGEST_SEGMENT)
        self._chunks, self._decimator = iter(chunks), Decimator(ratio, -1)
        self._start = self._time = start
        self._rate_hz, self._paced, self._began_s = rate_hz, paced, 0.0

    def due_s(self, time: int) -> float:
        return self._began_s + (time - self._start) / self._rate_hz

    def process(self) -> list[np.ndarray] | None:
        chunk = next(self._chunks, None)
        if chunk is None:
            return None
        if self._time == self._start:
            self._began_s = perf_counter()
            self.tag(0, RX_TIME, time_to_pmt(self._start, self._rate_hz))
        if self._paced:
            sleep(max(self.due_s(self._time + len(chunk)) - perf_counter(), 0))
        samples = self._decimator(chunk)
        self._time += len(samples)
        return [samples]


class Drain(SampleBlock):
    """In: samples, which are resampled as a Radio Sink does. `bursts` has each one's time, and when it was whole."""

    def __init__(self, rate_hz: float, ratio: int) -> None:
        super().__init__("Drain", [SAMPLE], [])
        self._rate_hz, self._interpolator, self._time = rate_hz, Interpolator(ratio, -1), 0
        self.bursts: list[tuple[int, float]] = []

    def process(self, sent: Segment) -> list[np.ndarray]:
        self._interpolator(sent.samples)
        if TX_START in sent.tags:
            self._time = sent.time(TX_TIME, self._rate_hz) or 0
        if sent.ends_burst:
            self.bursts.append((self._time, perf_counter()))
        return []


class Chain(gr.top_block):
    """Three blocks in a row. Run it with `run_to_end`."""

    def __init__(self, source: Any, node: Any, sink: Any) -> None:
        super().__init__("DeepJSCC node alone")
        self.source, self.node, self.sink = source, node, sink
        self.connect(source, node, sink)
