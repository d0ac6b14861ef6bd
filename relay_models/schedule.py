"""Who sends and who listens in each block of a tile's codeword."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, Self

from relay_models.errors import InputError

ScheduleKind = Literal["direct", "half-duplex", "full-duplex", "orthogonal"]


@dataclass(frozen=True)
class Schedule:
    """A tile's complex symbols, cut into blocks of the given lengths."""

    kind: ScheduleKind
    lengths: tuple[int, ...]

    @classmethod
    def cut(cls, kind: ScheduleKind, symbols: int, *, blocks: int = 6, alpha: float = 0.5) -> Self:
        """Cut `symbols` into `blocks` (full duplex), or after the relay-receive share `alpha` (two-block kinds)."""
        if kind == "direct":
            return cls(kind, (symbols,))
        if kind == "full-duplex":
            if blocks < 2 or symbols % blocks:
                raise InputError(f"blocks must be 2 or more and divide the {symbols} symbols of a tile, not {blocks}")
            return cls(kind, (symbols // blocks,) * blocks)
        first = round(alpha * symbols)
        if not 0 < first < symbols or abs(first / symbols - alpha) > 1e-4:
            raise InputError(f"alpha = {alpha:g} does not cut the {symbols} symbols of a tile into two whole blocks")
        return cls(kind, (first, symbols - first))

    @property
    def symbols(self) -> int:
        """k, the complex symbols of one tile."""
        return sum(self.lengths)

    @property
    def label(self) -> str:
        """A name for the weights that belong to this schedule, such as `full-duplex-128-of-768`."""
        return f"{self.kind}-{self.lengths[0]}-of-{self.symbols}"

    @property
    def alpha(self) -> float:
        """The share of the symbols in which the relay listens."""
        return sum(self.lengths[:-1]) / self.symbols

    @property
    def spans(self) -> tuple[slice, ...]:
        """Where each block lies among the k symbols."""
        return tuple(slice(end - size, end) for size, end in zip(self.lengths, accumulate(self.lengths), strict=True))

    def source_sends(self, block: int) -> bool:
        return self.kind != "orthogonal" or block == 0

    def relay_listens(self, block: int) -> bool:
        return block < len(self.lengths) - 1

    def relay_sends(self, block: int) -> bool:
        return block > 0
