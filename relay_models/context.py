"""What a node tells its network about the link."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch
from torch import Tensor, nn

from relay_models.channel import Csi
from relay_models.config import SystemConfig
from relay_models.plan import Plan
from relay_models.power import energy
from relay_models.schedule import Schedule

SNR_FEATURES = 3
Gains = tuple[Tensor, Tensor, Tensor]


@dataclass(frozen=True)
class Context:
    """Side information for a batch of M tiles. Each tensor's first dimension is M, or 1 if all tiles share it.

    schedule: the plan's.
    link_db: [M, 5], the plan's link, moved to the nearest one inside the system's range.
    features: [M, 3], that link's S-R, R-D and S-D SNRs, scaled for a network. All three nodes have the same.
    relay_shares: [M, B - 1], the share of its energy that the relay gives to each block that it sends.
    assumed: S-R, R-D and S-D amplitudes, transmit power included, on the link of `link_db`: each real [M, 1].
    planned: the same on the plan's own link, even if that is outside the range.
    drives: the amplitudes of the transmit powers that drive those three links: each real [M, 1].
    gains: as `planned`, but as this node knows them: complex [M, 1] or [M, n], less any phase that it has removed.
    as_assumed: whether `gains` and `assumed` are the same.
    grid: rows and columns of the rectangles that the tiles form; (1, 1) unless the backbone has a reach.
    cache: for a network to keep what it derives from the plan. It outlives `gains`, which differ from block to block.
    labels: in training only, each tile's true class, long [M]; -1 where the node must go by its own classifier.
    """

    schedule: Schedule
    link_db: Tensor
    features: Tensor
    relay_shares: Tensor
    assumed: Gains
    planned: Gains
    drives: Gains
    gains: Gains
    as_assumed: bool
    grid: tuple[int, int] = (1, 1)
    cache: dict[str, Any] = field(default_factory=dict)
    labels: Tensor | None = None

    @property
    def fades(self) -> Tensor:
        """[M, 3]: how far each link's mean gain lies above the assumed one, in bels, from -3 to 1."""
        ratios = [energy(gain).mean(1) / mean[:, 0] ** 2 for gain, mean in zip(self.gains, self.assumed, strict=True)]
        return torch.stack(torch.broadcast_tensors(*ratios), 1).clamp(1e-3, 10).log10()

    def at_unit_power(self, y: Tensor) -> Tensor:
        """The destination's symbols, [M, k], divided by the RMS level that the gains and the noise give them."""
        _, rd, sd = self.gains
        relayed = energy(rd).mean(1, keepdim=True) if self.schedule.kind != "direct" else 0
        return y * (1 + energy(sd).mean(1, keepdim=True) + relayed).rsqrt()

    def knowing(self, told: Sequence[Tensor | None]) -> Self:
        """The context of a node that is told these gains of a `Csi`, each [M or 1, n or 1]."""
        sr, rd, sd = (
            planned if gain is None else (gain * drive).to(torch.complex64)
            for gain, drive, planned in zip(told, self.drives, self.gains, strict=True)
        )
        return replace(self, gains=(sr, rd, sd), as_assumed=False)

    def select(self, tiles: Tensor | slice, grid: tuple[int, int]) -> "Context":
        """The context of some of the tiles. A slice stands for all of them."""
        if isinstance(tiles, slice):
            return self if grid == self.grid else replace(self, grid=grid)

        def pick_each(gains: Gains) -> Gains:
            return pick(gains[0], tiles), pick(gains[1], tiles), pick(gains[2], tiles)

        return replace(
            self,
            link_db=pick(self.link_db, tiles),
            features=pick(self.features, tiles),
            relay_shares=pick(self.relay_shares, tiles),
            assumed=pick_each(self.assumed),
            planned=pick_each(self.planned),
            drives=pick_each(self.drives),
            gains=pick_each(self.gains),
            grid=grid,
            cache=self.cache if len(self.features) == 1 else {},
            labels=None if self.labels is None else self.labels[tiles],
        )


def pick(values: Tensor, tiles: Tensor | slice) -> Tensor:
    """The rows of `tiles`, from values that are given for each tile or once for all. A slice stands for all."""
    return values if len(values) == 1 or isinstance(tiles, slice) else values.index_select(0, tiles.to(values.device))


class Conditioner(nn.Module):
    """Turns a plan and channel state into a `Context`, and learns how the relay shares out its energy."""

    bounds: Tensor

    def __init__(self, config: SystemConfig) -> None:
        super().__init__()
        self.register_buffer("bounds", torch.tensor(config.links.spans).T, persistent=False)
        self.share_logits = nn.ModuleDict()
        for schedule in config.schedules:
            if len(schedule.lengths) > 2 and not config.records_relay_power:
                self.share_logits[schedule.label] = layer = nn.Linear(SNR_FEATURES, len(schedule.lengths) - 1)
                nn.init.zeros_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, plan: Plan, count: int, csi: Csi | None = None) -> Context:
        """The context of the N T tiles of `count` pictures, in the order that `csi` has them."""
        values = [value for _, value in plan.link.items()]
        if all(isinstance(value, int | float) for value in values):
            true_db = self.bounds.new_tensor([values], dtype=torch.float32)
        else:
            fields = (torch.as_tensor(value, dtype=torch.float32).to(self.bounds.device) for value in values)
            true_db = torch.stack(torch.broadcast_tensors(*fields), -1).view(-1, 5)
        if len(true_db) > 1:
            true_db = true_db.repeat_interleave(plan.tiles, 0)
        link_db = true_db.clamp(self.bounds[0], self.bounds[1])
        levels_db = torch.cat([snr_db(link_db), snr_db(true_db), true_db[:, _POWER_OF_LINK]], 1)
        features, levels = (levels_db[:, :3] - 5) / 5, (10 ** (levels_db / 20)).split(1, dim=1)
        assumed, planned, drives = ((levels[n], levels[n + 1], levels[n + 2]) for n in (0, 3, 6))
        sr, rd, sd = (gain.to(torch.complex64) for gain in planned)
        label, sends = plan.schedule.label, len(plan.lengths) - 1
        logits = self.share_logits[label](features) if label in self.share_logits else features.new_zeros(1, sends)
        amplitudes = assumed, planned, drives, (sr, rd, sd)
        context = Context(plan.schedule, link_db, features, logits.softmax(1), *amplitudes, link_db.equal(true_db))
        return context.knowing(csi.by_tile(count, plan.tiles, true_db.device)) if csi else context


_POWER_OF_LINK = [3, 4, 3]


def snr_db(link_db: Tensor) -> Tensor:
    """The S-R, R-D and S-D SNRs, [..., 3], of links given as their five fields, [..., 5]."""
    return link_db[..., :3] + link_db[..., _POWER_OF_LINK]
