"""Putting received batches together into pictures, and decoding them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import torch

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.batch import Batch
from deepjscc.phy.header import unwrap
from deepjscc.phy.waveform import Role
from relay_models.channel import Csi
from relay_models.metrics import to_pixels
from relay_models.plan import Plan
from relay_models.system import System
from relay_models.verdict import Verdict

LOST_SYMBOLS, NO_SOURCE, NO_RELAY, NOT_ALIGNED = "lost symbols", "no direct link", "no relay", "not in phase"
HEARD, SR, RD, SD = range(4)
"""The first axis of an array of observations: the symbols over unit noise, then the three links' gains."""

_LEAST_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Delivery:
    """A decoded picture, uint8 [H, W, 3], with the source's `number` for it and whatever went wrong on its way."""

    number: int
    pixels: np.ndarray
    plan: Plan
    faults: tuple[str, ...]
    verdict: Verdict | None = None

    @property
    def damaged(self) -> bool:
        return bool(self.faults)


def pixels_or_grey(delivery: Delivery | None, like: np.ndarray) -> np.ndarray:
    """What a picture is scored by: a lost one counts as mid-grey."""
    return np.full_like(like, 128) if delivery is None else delivery.pixels


@dataclass
class Observed:
    """What has arrived of one picture: `observations` [4, T, k] of `tiles` of its tiles, and zeros for the rest."""

    number: int
    plan: Plan
    observations: np.ndarray
    tiles: int = 0
    faults: set[str] = field(default_factory=set)


class Assembler:
    """Takes batches in the order sent. `lost` counts the pictures of which nothing, or too little, came."""

    def __init__(self, agreement: Agreement) -> None:
        self._agreement = agreement
        self._open: Observed | None = None
        self._ready: list[Observed] = []
        self._next: int | None = None
        self._last_tile = 0
        self.lost = 0

    @property
    def waiting(self) -> bool:
        return self._open is not None

    def add(self, batch: Batch, observations: np.ndarray, faults: set[str]) -> None:
        """`observations` is complex [4, tiles or more, k], with gains at the waveform's scale."""
        first = batch.picture if self._next is None else unwrap(batch.picture, self._next, "picture")
        if first < 0:
            first = batch.picture
        if not batch.count:
            self._move_to(first)
        scales = np.ones((4, 1, 1), np.float32)
        for sender in self._agreement.layout.senders:
            scales[[SR, SD] if sender is Role.SOURCE else RD] /= self._agreement.amplitude(sender, batch.plan.link)
        for part in batch.parts():
            number = first + part.picture - batch.picture
            picture = self._open
            follows = picture and (picture.number, picture.plan) == (number, batch.plan)
            if picture is None or not follows or part.tiles.start < self._last_tile:
                self._move_to(number)
                empty = np.zeros((4, batch.plan.tiles, observations.shape[2]), np.complex64)
                picture = self._open = Observed(number, batch.plan, empty)
                self._next = number + 1
            np.multiply(observations[:, part.rows], scales, out=picture.observations[:, part.tiles])
            picture.tiles += part.tiles.stop - part.tiles.start
            picture.faults |= faults
            self._last_tile = part.tiles.stop
            if part.tiles.stop == batch.plan.tiles:
                self.close()

    def close(self) -> None:
        """Give up waiting for the rest of the open picture."""
        picture, self._open = self._open, None
        if picture and picture.tiles >= _LEAST_SHARE * picture.plan.tiles:
            if picture.tiles < picture.plan.tiles:
                picture.faults.add(LOST_SYMBOLS)
            self._ready.append(picture)
        elif picture:
            self.lost += 1

    def restart(self) -> None:
        """Take the next batch's picture number as it comes, with no gap counted before it."""
        self.close()
        self._next = None

    def take(self) -> list[Observed]:
        """The pictures that have ended since the last call."""
        ready, self._ready = self._ready, []
        return ready

    def _move_to(self, number: int) -> None:
        self.close()
        if self._next is not None:
            self.lost += max(number - self._next, 0)
        self._next = number


def decode(system: System, pictures: Iterable[Observed]) -> Iterator[Delivery]:
    """Consecutive pictures with one plan go through the network together."""
    for plan, alike in groupby(pictures, lambda picture: picture.plan):
        run = list(alike)
        stacked = np.stack([picture.observations for picture in run], 1) if run[1:] else run[0].observations[:, None]
        heard, sr, rd, sd = torch.from_numpy(stacked)
        with torch.inference_mode():
            result = system.destination(heard, plan, Csi(sr, rd, sd))
        for index, (picture, pixels) in enumerate(zip(run, to_pixels(result.images), strict=True)):
            verdict = None if result.logits is None else Verdict.of(result.logits[index].numpy(), system.config.classes)
            yield Delivery(picture.number, pixels, plan, tuple(sorted(picture.faults)), verdict)
