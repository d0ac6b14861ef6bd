"""One sender's part of a slot, from header and payload to a timed burst of samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from deepjscc.phy.header import Header, header_cells
from deepjscc.phy.layout import Layout
from deepjscc.phy.ofdm import modulate
from deepjscc.phy.peaks import limit_peaks
from deepjscc.phy.waveform import CELLS, FFT_SIZE, LEVEL, SYMBOL, Role, mean_power, preamble, tone

_AMPLITUDE = np.float32(LEVEL * math.sqrt(FFT_SIZE / CELLS))
# A region that is louder than nominal is clipped higher, but only as far as full scale allows.
_LOUDEST = 2.5
_FULL_SCALE = np.float32(0.999)


@dataclass(frozen=True)
class Burst:
    """Samples, complex64, of which the first must leave at `time` on the sender's own sample count."""

    time: int
    samples: np.ndarray

    @property
    def end(self) -> int:
        return self.time + len(self.samples)


@dataclass(frozen=True)
class Timing:
    """A slot's start, its sender's carrier offset, and the length of its sender's samples, all on the local clock."""

    start: float = 0.0
    offset: float = 0.0
    stretch: float = 1.0

    def of_symbols(self, symbols: range) -> np.ndarray:
        return self.start + np.arange(symbols.start, symbols.stop) * (SYMBOL * self.stretch)


def fill_grid(
    layout: Layout,
    sender: Role,
    header: Header,
    lanes: Mapping[int, np.ndarray],
    steering: np.ndarray | None = None,
    peak_control: bool = True,
) -> np.ndarray:
    """The cells [symbols, CELLS] that `sender` puts in a slot.

    `lanes` maps a block to its symbols [tiles or fewer, length], of unit mean power while the sender is on the air.
    `steering` broadcasts to the grid and turns the payload, but not the pilots.
    """
    grid = np.zeros((layout.symbols, CELLS), np.complex64)
    for block, symbols in lanes.items():
        grid.ravel()[layout.lanes[block][: len(symbols)]] = symbols
    grid *= layout.scrambler
    if steering is not None:
        grid *= steering
    pilots = layout.pilots[sender]
    grid[pilots.symbols[:, None], pilots.columns] = pilots.values
    for span, region in zip(layout.spans, layout.regions, strict=True):
        if peak_control and sender in region.senders:
            cells = grid[span.start : span.stop]
            cells[:] = limit_peaks(cells, min(max(mean_power(cells), 1), _LOUDEST))
    sync = layout.sync[sender]
    grid[sync] = preamble(sender)
    grid[sync + 1] = limit_peaks(header_cells(header, sender), 1, passes=4)
    return grid


def to_burst(layout: Layout, sender: Role, grid: np.ndarray, timing: Timing) -> Burst:
    """Modulate the symbols in which `sender` is active, so that they fall on the slot that `timing` describes."""
    active = layout.active(sender)
    starts = timing.of_symbols(active)
    time = round(starts[0])
    samples = modulate(grid[active.start : active.stop] * _AMPLITUDE, starts - time)
    if timing.offset:
        samples *= tone(timing.offset, len(samples))
    magnitudes = np.abs(samples)
    if magnitudes.max() > _FULL_SCALE:
        samples *= _FULL_SCALE / np.maximum(magnitudes, _FULL_SCALE)
    return Burst(time, samples)
