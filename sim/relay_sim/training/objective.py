"""One step's pictures, links and noise, and the loss on them."""

from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.compact.layers import Mixer
from relay_models.config import LineRange, LinkRange
from relay_models.errors import InputError
from relay_models.geometry import line_link
from relay_models.link import Link
from relay_models.plugins import LOSSES
from relay_models.simulate import Transmission, draw_channel, transmit
from relay_models.stages import Stage
from relay_models.system import System
from relay_models.tiling import beside_seams
from relay_sim.data import Dataset
from relay_sim.recipe import Training
from relay_sim.training.graphics import mix_in_graphics

_IDLENESS_WEIGHT = 0.05


class Objective(nn.Module):
    """The loss at a step. All that is random follows from the seed, the rank and the step, so a run resumes exactly."""

    def __init__(self, system: System, dataset: Dataset, stage: Stage, settings: Training, rank: int) -> None:
        super().__init__()
        self.system = system
        self._dataset, self._stage, self._settings, self._rank = dataset, stage, settings, rank
        self._loss = LOSSES[settings.loss]
        self._mixers = [module for module in system.modules() if isinstance(module, Mixer)]

    @torch.no_grad()
    def record_statistics(self) -> None:
        """Measure a relay's recorded statistics afresh. Training's lag the weights, and miss the power limit."""
        statistics = self.system.relay.statistics
        if statistics is not None and statistics.training:
            statistics.batches.zero_()
            for step in range(statistics.REMEMBERED_BATCHES):
                self(step)

    @torch.no_grad()
    def rehearse(self) -> None:
        """Take the loss once, changing nothing, so that unfit data or a faulty plugin fails before a run begins."""
        self.system.eval()
        self(0)

    def forward(self, step: int) -> Tensor:
        system, config, count = self.system, self.system.config, self._settings.batch
        seeds = np.random.SeedSequence([self._settings.seed, self._rank, step]).generate_state(2).tolist()
        device = next(system.parameters()).device
        generator, noise = torch.manual_seed(seeds[0]), torch.Generator(device).manual_seed(seeds[1])
        size = self._settings.crop or config.tile
        labels = taught = None
        if config.classes:
            images, labels = self._dataset.labelled_batch(self._indices(step), size, generator)
            labels = labels.to(device)
            taught = labels.where((torch.rand(count) < self._settings.true_labels).to(device), -1)
        else:
            images = self._dataset.training_batch(count, size, generator)
        if self._settings.graphics:
            images = mix_in_graphics(images, self._settings.graphics, config.tile, generator)
        images, link = images.to(device), _draw_links(config.links, count)
        schedule = config.schedules[int(torch.randint(len(config.schedules), ()))]
        plan = system.plan(link, (size, size), schedule.alpha)
        channel = draw_channel(config.channel, plan, count, noise, faults=True)
        send = self._stage.send
        sent = send(system, images, plan, channel, taught)
        loss = self._loss_of(sent, images, labels)
        if self._settings.mirror_noise:
            # Much of a gradient's scatter is linear in the noise, and cancels between the two draws.
            resend = partial(transmit, x_s=sent.x_s) if send is transmit else send
            loss = (loss + self._loss_of(resend(system, images, plan, channel.mirrored, taught), images, labels)) / 2
        # The weight suits a logarithm. A loss that is small, as a squared error is, must not be outweighed.
        weight = _IDLENESS_WEIGHT * loss.detach().abs().clamp_max(1)
        return loss + weight * sum(mixer.idleness() for mixer in self._mixers)

    def _loss_of(self, sent: Transmission, images: Tensor, labels: Tensor | None) -> Tensor:
        received = stress_seams(sent.images, images, self.system.config.tile, self._settings.seam_weight)
        loss = self._loss(received, images)
        if not isinstance(loss, Tensor) or loss.ndim:
            raise InputError(f"the loss {self._settings.loss!r} must return a tensor with no dimensions")
        if sent.logits is None or labels is None:
            return loss
        entropy = functional.cross_entropy(sent.logits, labels, label_smoothing=self._settings.label_smoothing)
        return loss + self._settings.class_weight * entropy if self._stage.reconstructs else entropy

    def _indices(self, step: int) -> list[int]:
        """A step's labelled pictures. Each comes once an epoch, from which a classifier learns faster."""
        total, count = self._dataset.training_count, self._settings.batch
        if not total:
            raise InputError(f"{self._dataset.name} leaves nothing to train on once pictures are held out")
        first, start = divmod(step * count, total)
        epochs = range(first, first + (start + count - 1) // total + 1)
        orders = [_epoch_order(self._settings.seed, self._rank, epoch, total) for epoch in epochs]
        return np.concatenate(orders)[start : start + count].tolist()


def stress_seams(received: Tensor, sent: Tensor, tile: int, weight: float) -> Tensor:
    """`received`, float [N, 3, H, W], with its squared error on tile borders multiplied by `weight`."""
    extra = (weight**0.5 - 1) * beside_seams(sent.shape[2:], tile).to(sent.device)
    return received + extra * (received - sent)


@lru_cache(2)
def _epoch_order(seed: int, rank: int, epoch: int, total: int) -> np.ndarray:
    return np.random.default_rng([seed, rank, epoch]).permutation(total)


def _draw_links(links: LinkRange | LineRange, count: int) -> Link:
    spans = (links.snr_db, links.d_sr) if isinstance(links, LineRange) else links.spans
    low, high = torch.tensor(spans).T[..., None]
    values = torch.lerp(low, high, torch.rand(len(spans), count))
    if not links.adaptive:
        return links.centre
    if isinstance(links, LineRange):
        return line_link(values[0], values[1], links.exponent)
    sr, rd, sd, ps, pr = values
    return Link(sr, rd, sd, ps, ps if links.same_power else pr)
