"""Where the preambles, headers, pilots and payload of both senders lie in a slot.

A slot is a grid of OFDM symbols by subcarriers. Lane b of its payload holds block b of each of `tiles` tiles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from deepjscc.phy.waveform import BOOST, CELLS, SENDERS, SYMBOL, Role, permutation, quarter_turns

SYNC_SYMBOLS = 2
PILOTS = 6
_PILOT_SPACING = CELLS // PILOTS
_PILOT_STEP = 37


@dataclass(frozen=True)
class Region:
    """Consecutive lanes, by their symbols for each tile, that share a run of OFDM symbols and the same senders."""

    lengths: tuple[int, ...]
    senders: tuple[Role, ...]

    def symbols_for(self, tiles: int) -> int:
        return -(-tiles * sum(self.lengths) // (CELLS - PILOTS * len(self.senders)))


@dataclass(frozen=True)
class Pilots:
    """One sender's scattered pilots: their OFDM symbols [M], and their columns and values, [M, PILOTS]."""

    symbols: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def fixed_symbols(regions: Sequence[Region], guard: int) -> int:
    """OFDM symbols of a slot that carry no payload. A relay that switches between two regions needs two guards."""
    senders = {sender for region in regions for sender in region.senders}
    return SYNC_SYMBOLS * len(senders) + 2 * guard * (len(regions) - 1)


def capacity(regions: Sequence[Region], symbols: int, guard: int, limit: int) -> int:
    """The most tiles, up to `limit`, that a slot of `symbols` OFDM symbols holds."""
    room = symbols - fixed_symbols(regions, guard)
    return sum(sum(region.symbols_for(tiles) for region in regions) <= room for tiles in range(1, limit + 1))


class Layout:
    """A slot of `symbols` OFDM symbols: the source's preamble and header, the regions, the relay's preamble and header.

    `lanes[b]` is [tiles, length], the place of each payload symbol in the flattened grid.
    """

    def __init__(self, regions: Sequence[Region], symbols: int, guard: int, tiles: int) -> None:
        sizes = [region.symbols_for(tiles) for region in regions]
        spare = symbols - fixed_symbols(regions, guard) - sum(sizes)
        if tiles < 1 or spare < 0:
            raise ValueError(f"a slot of {symbols} OFDM symbols cannot hold {tiles} tiles")
        sizes[-1] += spare
        self.regions, self.symbols, self.guard, self.tiles = tuple(regions), symbols, guard, tiles
        self.samples = symbols * SYMBOL
        starts = accumulate((size + guard for size in sizes), initial=SYNC_SYMBOLS)
        self.spans = tuple(range(start, start + size) for start, size in zip(starts, sizes, strict=False))
        self.senders = tuple(sender for sender in SENDERS if any(sender in region.senders for region in regions))
        self.sync = {sender: 0 if sender is Role.SOURCE else self.spans[-1].stop for sender in self.senders}
        self.pilots = {sender: self._place_pilots(sender) for sender in self.senders}
        self.lanes = tuple(lane for index in range(len(regions)) for lane in self._place_lanes(index))
        self.scrambler = quarter_turns("payload", symbols * CELLS).reshape(symbols, CELLS)
        self.descramblers = tuple(self.scrambler.take(lane).conj() for lane in self.lanes)
        self.dither = quarter_turns("dither", symbols * CELLS).reshape(symbols, CELLS)

    def active(self, sender: Role) -> range:
        """The OFDM symbols from a sender's first to its last."""
        payload, sync = self.pilots[sender].symbols, self.sync[sender]
        return range(min(sync, int(payload[0])), max(sync + SYNC_SYMBOLS, int(payload[-1]) + 1))

    def duty(self, sender: Role) -> float:
        """The share of a tile's symbols in whose regions `sender` is on the air."""
        lengths = [sum(region.lengths) for region in self.regions]
        return sum(n for n, region in zip(lengths, self.regions, strict=True) if sender in region.senders) / sum(
            lengths
        )

    def _place_pilots(self, sender: Role) -> Pilots:
        spans = [span for span, region in zip(self.spans, self.regions, strict=True) if sender in region.senders]
        symbols = np.concatenate(spans)
        first = (_PILOT_STEP * symbols + _PILOT_SPACING // 2 * SENDERS.index(sender)) % _PILOT_SPACING
        values = quarter_turns(f"{sender.value} pilots", self.symbols * PILOTS).reshape(-1, PILOTS)[symbols]
        return Pilots(symbols, first[:, None] + _PILOT_SPACING * np.arange(PILOTS), values * np.float32(BOOST**0.5))

    def _place_lanes(self, index: int) -> list[np.ndarray]:
        free = np.zeros((self.symbols, CELLS), bool)
        free[self.spans[index]] = True
        for pilots in self.pilots.values():
            free[pilots.symbols[:, None], pilots.columns] = False
        cells = np.flatnonzero(free)
        lengths = self.regions[index].lengths
        order = cells[permutation(f"region {index}", len(cells))][: self.tiles * sum(lengths)]
        lanes = np.split(order.reshape(self.tiles, -1), np.cumsum(lengths)[:-1], axis=1)
        return [np.ascontiguousarray(lane) for lane in lanes]
