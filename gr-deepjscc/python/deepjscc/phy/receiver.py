"""From a stream of samples to slots: acquisition, tracking of time and carrier, and coasting through losses."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deepjscc.phy.acquisition import LOOK_AHEAD, LOOK_BACK, Acquisition, search
from deepjscc.phy.estimation import ChannelEstimator, Estimate, NoiseTracker, Sighting
from deepjscc.phy.header import Header, read_header, unwrap, wrap
from deepjscc.phy.layout import Layout, Pilots
from deepjscc.phy.ofdm import demodulate
from deepjscc.phy.timeline import Timeline
from deepjscc.phy.tones import BLOCK, remove_tones
from deepjscc.phy.transmitter import Timing
from deepjscc.phy.waveform import CELLS, PREFIX, SYMBOL, Role

MARGIN = BLOCK
"""Samples past the end of a slot that must arrive before it is read."""

_COAST_SLOTS = 50
_TIME_GAIN = 0.3
_OFFSET_GAIN = 0.2
_JUMP = 6.0
_RAIL = 0.99
_LARGEST_SAMPLE = 1e6


@dataclass(frozen=True)
class Slot:
    """A received slot. `grid` and the gains in `channels` are scaled to noise of unit power.

    A sender that was not heard is missing from `channels`, and one whose header was lost from `headers`.
    """

    layout: Layout
    number: int
    timing: Timing
    grid: np.ndarray
    headers: dict[Role, Header]
    channels: dict[Role, Estimate]

    def lane(self, block: int) -> np.ndarray:
        """The received symbols of a lane, [tiles, length]."""
        return self.grid.take(self.layout.lanes[block]) * self.layout.descramblers[block]

    def gains(self, sender: Role, steering: np.ndarray | None = None) -> np.ndarray:
        """The gain from `sender` to each payload cell of the grid, [symbols, CELLS]; zero where it was not heard."""
        if sender not in self.channels:
            return np.zeros_like(self.grid)
        gains = np.outer(self.channels[sender].turns, self.channels[sender].response)
        return gains if steering is None else gains * steering


class SlotReceiver:
    """Reads the slots of `senders` that share one timing, from any of them alone, in the layout's `regions`.

    `carrier_cycles` is the carrier frequency over the stream's sample rate: one oscillator drives both, so the carrier
    offset gives the clock's. `accept` judges each valid header, and only an accepted one gives a lock. `clean` takes
    the time and samples of a whole slot, and returns them without the receiver's own transmission.
    """

    def __init__(
        self,
        layout: Layout,
        senders: Sequence[Role],
        regions: Sequence[int],
        carrier_cycles: float,
        accept: Callable[[Role, Header], bool],
        clean: Callable[[int, np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._layout, self._senders, self._carrier_cycles = layout, tuple(senders), carrier_cycles
        self._accept, self._clean = accept, clean
        heard = np.concatenate([layout.spans[region] for region in regions])
        self._pilots = {sender: _within(layout.pilots[sender], heard) for sender in senders}
        symbols = [*heard, *(layout.sync[sender] + step for sender in senders for step in (0, 1))]
        self._symbols = range(layout.symbols) if clean else range(min(symbols), max(symbols) + 1)
        self._estimators = {sender: ChannelEstimator(sender) for sender in senders}
        self._noise = NoiseTracker()
        self._timeline = Timeline()
        self._gaps: deque[tuple[int, int]] = deque(maxlen=16)
        self._timing: Timing | None = None
        self._delivered: tuple[int, float] | None = None
        self._searched = self._misses = self._tracked = 0
        self.time = 0
        self.number = 0
        """The slot that is due next, while locked."""
        self.acquisitions = 0
        self.clipped = 0
        """Real and imaginary parts that came in at full scale, or were not numbers."""

    @property
    def locked(self) -> bool:
        return self._timing is not None

    def receive(self, samples: np.ndarray, time: int | None = None) -> Iterator[Slot]:
        """Take `samples`, which start at `time` or else follow the last ones, and yield the slots that they end."""
        if time is not None and time != self.time:
            self._gaps.append((self.time, time))
            if not 0 < time - self.time < _COAST_SLOTS * self._layout.samples:
                self._timeline, self._timing, self._delivered, self._searched = Timeline(), None, None, time
                self._gaps.clear()
            self.time = time
        samples = np.array(samples, np.complex64)
        parts = samples.view(np.float32)
        if outside := len(parts) - np.count_nonzero(np.abs(parts) < _RAIL):
            self.clipped += int(outside)
            parts[~(np.abs(parts) < _LARGEST_SAMPLE)] = 0
        self._timeline.add(self.time, samples)
        self.time += len(samples)
        while True:
            due = math.inf if self._timing is None else sum(self._window(self._timing))
            lost = self._timing is None or self._misses
            if lost and self._searched + self._stride + LOOK_AHEAD <= min(self.time, due):
                self._search()
            elif due > self.time:
                break
            elif slot := self._track():
                yield slot
        self._timeline.forget(min(self._searched, due) - 2 * self._layout.samples)

    @property
    def _stride(self) -> int:
        return min(self._layout.symbols // 2, 18) * SYMBOL

    def _window(self, timing: Timing) -> tuple[int, int]:
        start = round(timing.start + self._symbols.start * SYMBOL * timing.stretch)
        return start - MARGIN, len(self._symbols) * SYMBOL + 2 * MARGIN

    def _timed(self, start: float, offset: float) -> Timing:
        return Timing(start, offset, 1 - offset / self._carrier_cycles)

    def _search(self) -> None:
        origin = self._searched - LOOK_BACK
        self._searched += self._stride
        for found in search(self._timeline.window(origin, self._searched + LOOK_AHEAD)):
            if found.sender in self._senders and self._accept(found.sender, found.header):
                self._lock(replace(found, time=origin + found.time))
                return

    def _lock(self, found: Acquisition) -> None:
        timing = self._timed(found.time, found.offset)
        start = found.time - self._layout.sync[found.sender] * SYMBOL * timing.stretch
        self._timing = replace(timing, start=start)
        self.number = unwrap(found.header.slot, self.number, "slot") if self.acquisitions else found.header.slot
        self._misses = self._tracked = 0
        self.acquisitions += 1
        if self._delivered:
            number, delivered_start = self._delivered
            if abs(start - delivered_start) < 3 * self._layout.samples and 0 <= number - self.number < 3:
                self._advance(self._timing, number + 1 - self.number)

    def _advance(self, timing: Timing, slots: int = 1) -> None:
        self._timing = replace(timing, start=timing.start + slots * self._layout.samples * timing.stretch)
        self.number += slots

    def _track(self) -> Slot | None:
        assert self._timing is not None
        slot = self._read(self._timing)
        self._advance(slot.timing if slot else self._timing)
        if slot:
            self._delivered = slot.number, slot.timing.start
        if slot and slot.headers:
            self._misses = 0
            last = max(self._layout.sync[sender] for sender in slot.headers)
            self._searched = round(slot.timing.start) + (last + 1) * SYMBOL
        else:
            self._misses += 1
            if self._misses > _COAST_SLOTS:
                self._timing = None
        return slot

    def _read(self, timing: Timing) -> Slot | None:
        origin, count = self._window(timing)
        samples = self._timeline.window(origin, origin + count)
        samples = remove_tones(self._clean(origin, samples) if self._clean else samples, timing.offset)
        grid, sightings, delay = self._sight(samples, origin, timing)
        if abs(delay) > _JUMP:
            timing = replace(timing, start=timing.start + delay)
            grid, sightings, delay = self._sight(samples, origin, timing)

        headers, channels = {}, {}
        for sender, sighting in sightings.items():
            sync = self._layout.sync[sender]
            header, _ = read_header(grid[sync + 1], sighting.response, sender)
            if header and not (self._accept(sender, header) and header.slot == wrap(self.number, "slot")):
                return None
            noise = max(sighting.noise, min(self._noise.value, 4 * sighting.noise))
            channel = self._estimators[sender].refine(grid, sync, self._pilots[sender], sighting, noise)
            if header:
                headers[sender] = header
            if header or channel.whole:
                channels[sender] = channel
        if not channels:
            return None

        self._noise.update(np.concatenate([channel.errors for channel in channels.values()]))
        scale = np.float32(max(self._noise.value, 0.5 * min(item.noise for item in sightings.values())) ** -0.5)
        channels = {sender: replace(item, response=item.response * scale) for sender, item in channels.items()}
        return Slot(self._layout, self.number, self._follow(timing, delay, channels), grid * scale, headers, channels)

    def _sight(
        self, samples: np.ndarray, origin: int, timing: Timing
    ) -> tuple[np.ndarray, dict[Role, Sighting], float]:
        """The grid at `timing`, the preambles in it, and their mean delay."""
        grid = np.zeros((self._layout.symbols, CELLS), np.complex64)
        starts = timing.of_symbols(self._symbols) - origin
        cells = demodulate(samples, starts, timing.offset)
        for first, last in self._gaps:
            cells[(starts + SYMBOL > first - origin) & (starts + PREFIX < last - origin)] = 0
        grid[self._symbols.start : self._symbols.stop] = cells
        seen = {sender: self._estimators[sender].sight(grid[self._layout.sync[sender]]) for sender in self._senders}
        sightings = {sender: sighting for sender, sighting in seen.items() if sighting}
        if not sightings:
            return grid, sightings, 0.0
        weights = [np.linalg.norm(sighting.response) ** 2 for sighting in sightings.values()]
        return grid, sightings, float(np.average([item.delay for item in sightings.values()], weights=weights))

    def _follow(self, timing: Timing, delay: float, channels: dict[Role, Estimate]) -> Timing:
        """Move the timing towards what this slot showed: by a running mean at first, then by fixed gains."""
        whole = [channel for channel in channels.values() if channel.whole]
        if not whole:
            return timing
        self._tracked += 1
        slope = float(np.average([item.slope for item in whole], weights=[item.strength for item in whole]))
        start = timing.start + delay * max(_TIME_GAIN, 1 / self._tracked)
        return self._timed(start, timing.offset + slope / (2 * np.pi * SYMBOL) * max(_OFFSET_GAIN, 1 / self._tracked))


def _within(pilots: Pilots, symbols: np.ndarray) -> Pilots:
    kept = np.isin(pilots.symbols, symbols)
    return Pilots(pilots.symbols[kept], pilots.columns[kept], pilots.values[kept])
