"""Channels other than the symbol channel. They need a physical layer, so the `deepjscc` command adds them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from relay_models.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

    from relay_models.link import Link
    from relay_models.plan import Plan
    from relay_models.system import System
    from relay_sim.evaluation import Answer


@dataclass(frozen=True)
class Arrival:
    """A batch as received, with a flag for each picture. One that was lost is mid-grey, and has `NO_ANSWER`.

    `figures` is whatever else the channel has measured.
    """

    images: Tensor
    lost: list[bool]
    damaged: list[bool]
    answers: list[Answer]
    figures: dict[str, float] = field(default_factory=dict)


class Waveform(Protocol):
    description: str
    simulated: bool

    def check(self, system: System, links: Sequence[Link]) -> None:
        """Raise InputError if a system like this one cannot be carried over these links."""

    def send(
        self, system: System, batches: Iterable[Tensor], link: Link, seed: int, alpha: float | None
    ) -> Iterator[tuple[Tensor, Plan, Arrival]]:
        """Each batch, with its plan and what arrived."""


WAVEFORMS: dict[str, Callable[..., Waveform]] = {}
"""What makes each waveform. A channel's takes a profile's name or None, and "bench" takes that command's options."""


def make_waveform(name: str, *options: object) -> Waveform:
    if name not in WAVEFORMS:
        raise InputError(f"the channel {name} needs a physical layer: use the deepjscc command")
    return WAVEFORMS[name](*options)
