"""Scoring a system, or anything else that reconstructs pictures, over a data set."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from relay_models import metrics
from relay_models.channel import Channel, Csi
from relay_models.checkpoint import load
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.pictures import resize_picture
from relay_models.plan import Plan
from relay_models.precision import bf16_is_fast
from relay_models.simulate import Transmission, draw_channel, transmit
from relay_models.system import System
from relay_models.tiling import beside_seams
from relay_sim.data import Dataset, Split

Fading = bool | Literal["fast"]
FADING_CHANNELS: dict[Fading, str] = {False: "awgn", True: "rayleigh", "fast": "fast-rayleigh"}
Answer = tuple[int, float]
"""A class's place among the system's, and the probability that was given to it."""
NO_ANSWER: Answer = -1, 0.0


def answers_in(logits: Tensor | None) -> list[Answer]:
    if logits is None:
        return []
    confidences, places = logits.softmax(1).max(1)
    return list(zip(places.tolist(), confidences.tolist(), strict=True))


@dataclass(frozen=True)
class Scores:
    """Means over pictures. Each interval is the half width of the mean's 95% interval."""

    pictures: int
    psnr_db: float
    psnr_interval_db: float
    psnr_of_mean_mse_db: float
    ssim: float | None
    ssim_interval: float | None
    symbols_per_picture: float
    border_error_ratio: float | None
    """Squared error on the pixels that touch another tile, over that on the rest. None for single tiles."""
    accuracy: float | None = None
    """The share of pictures whose class was right. None without logits or labels."""
    accuracy_interval: float | None = None
    confidence: float | None = None
    """The mean probability that the system gave to its answers."""


class Tally:
    """Gathers the quality of each picture, batch by batch. `labels` are those of the pictures to come, in order."""

    def __init__(self, *, with_ssim: bool = True, labels: Tensor | None = None) -> None:
        self._with_ssim, self._labels = with_ssim, labels
        self._answers: list[Answer] = []
        self._mse: list[Tensor] = []
        self._ssim: list[Tensor] = []
        self._symbols = 0.0
        self._error = torch.zeros(2, dtype=torch.float64)
        self._pixels = torch.zeros(2, dtype=torch.float64)

    def add(
        self, sent: Tensor, received: Tensor, symbols: float, tile: int | None = None, answers: Iterable[Answer] = ()
    ) -> None:
        """Count a batch that took `symbols` channel uses a picture, in tiles of `tile` pixels a side."""
        error = metrics.squared_error(sent, received).cpu()
        self._mse.append(error.mean((1, 2)))
        if self._with_ssim:
            self._ssim.append(metrics.ssim(sent, received).cpu())
        self._answers += answers
        self._symbols += symbols * len(sent)
        if tile is not None and max(error.shape[1:]) > tile:
            border = beside_seams(error.shape[1:], tile)
            for index, region in enumerate((border, ~border)):
                self._error[index] += error.where(region, 0).sum()
                self._pixels[index] += len(sent) * region.count_nonzero()

    @property
    def psnr_db(self) -> Tensor:
        """The PSNR of each picture so far."""
        return metrics.psnr_of_mse(torch.cat(self._mse))

    @property
    def right(self) -> Tensor | None:
        """Whether each picture so far was given its true class."""
        if self._labels is None or not self._answers:
            return None
        return torch.tensor([place for place, _ in self._answers]) == self._labels[: len(self._answers)]

    def _classification(self) -> dict[str, float]:
        if (right := self.right) is None:
            return {}
        accuracy = float(right.double().mean())
        interval = metrics.share_interval(accuracy, len(right))
        confidence = float(np.mean([confidence for _, confidence in self._answers]))
        return {"accuracy": accuracy, "accuracy_interval": interval, "confidence": confidence}

    def scores(self) -> Scores:
        if not self._mse:
            raise InputError("there are no pictures to evaluate")
        errors = torch.cat(self._mse)
        psnr_db, psnr_interval_db = metrics.mean_interval(self.psnr_db)
        ssim, ssim_interval = metrics.mean_interval(torch.cat(self._ssim)) if self._with_ssim else (None, None)
        border, interior = (self._error / self._pixels).tolist()
        return Scores(
            pictures=len(errors),
            psnr_db=psnr_db,
            psnr_interval_db=psnr_interval_db,
            psnr_of_mean_mse_db=float(metrics.psnr_of_mse(errors.mean())),
            ssim=ssim,
            ssim_interval=ssim_interval,
            symbols_per_picture=self._symbols / len(errors),
            border_error_ratio=border / interior if interior > 0 else None,
            **self._classification(),
        )


def labels_for(system: System, dataset: Dataset, split: Split) -> Tensor | None:
    """A split's labels as places in the system's classes, matched by name. None unless it knows every class."""
    known = system.config.classes
    if not dataset.classes or not set(dataset.classes) <= set(known):
        return None
    return torch.tensor([known.index(name) for name in dataset.classes])[dataset.labels(split)]


def resized(batches: Iterable[Tensor], size: tuple[int, int] | None) -> Iterator[Tensor]:
    """The batches at `size`, if there is one."""
    for batch in batches:
        if size in (None, batch.shape[2:]):
            yield batch
        else:
            yield metrics.to_images(np.stack([resize_picture(pixels, size) for pixels in metrics.to_pixels(batch)]))


@torch.no_grad()
def transmissions(
    system: System,
    batches: Iterable[Tensor],
    link: Link,
    seed: int = 0,
    *,
    assumed_link: Link | None = None,
    alpha: float | None = None,
    fading: Fading | None = None,
    send: Callable[..., Transmission] = transmit,
) -> Iterator[tuple[Tensor, Plan, Transmission]]:
    """Send each batch over the symbol channel, and yield it with its plan and all that was sent and received.

    The nodes plan for `assumed_link`, by default the true `link`. The channel fades as `fading` says, by default as
    the system was built for. Systems with the same tiles and ratio meet the same noise for the same `seed`, on any
    device. `send` may be a training stage's.
    """
    device = next(system.parameters()).device
    generator = torch.Generator().manual_seed(seed)
    kind = channel_kind(system, fading)
    for batch in resized(batches, system.config.native_size):
        images = batch.to(device)
        plan = system.plan(assumed_link or link, size=(images.shape[2], images.shape[3]), alpha=alpha)
        # With no name of its own, the noise can be freed as soon as it is used.
        yield (
            images,
            plan,
            send(system, images, plan, _moved(draw_channel(kind, plan, len(images), generator, link), device)),
        )


def channel_kind(system: System, fading: Fading | None) -> str:
    """The system's own channel, unless `fading` asks for another."""
    kind = system.config.channel
    return kind if fading is None or (kind == "air" and not fading) else FADING_CHANNELS[fading]


def _moved(channel: Channel, device: torch.device) -> Channel:
    sr, rd, sd = (gain.to(device) for gain in (channel.sr, channel.rd, channel.sd))
    noise = channel.relay_noise.to(device), channel.destination_noise.to(device)
    return Channel(
        sr, rd, sd, *noise, channel.csi and Csi(*(g if g is None else g.to(device) for g in channel.csi.gains))
    )


def evaluate(
    system: System,
    batches: Iterable[Tensor],
    link: Link,
    seed: int = 0,
    *,
    with_ssim: bool = True,
    assumed_link: Link | None = None,
    alpha: float | None = None,
    fading: Fading | None = None,
    send: Callable[..., Transmission] = transmit,
    labels: Tensor | None = None,
) -> Scores:
    """Score `system`, which the caller has put in eval mode, on `batches`.

    With `labels`, which the system is never shown, accuracy is scored too. The other options are `transmissions`'.
    """
    tally = Tally(with_ssim=with_ssim, labels=labels)
    for images, plan, sent in transmissions(
        system, batches, link, seed, assumed_link=assumed_link, alpha=alpha, fading=fading, send=send
    ):
        tally.add(images, sent.images, plan.symbols, plan.tile, answers_in(sent.logits))
    return tally.scores()


def fastest_device() -> torch.device:
    """Where commands evaluate a model."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_for_evaluation(model: str | Path, plugin: Path | None = None) -> System:
    """A trained system on the fastest device."""
    device = fastest_device()
    return load(model, plugin).to(device).use_bf16(bf16_is_fast(device))
