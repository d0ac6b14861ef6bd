"""A source, a relay and a destination that were trained together."""

import hashlib
import math
from typing import Self

import torch
from torch import Tensor, nn

from relay_models.config import SystemConfig
from relay_models.context import Conditioner, snr_db
from relay_models.destination import Destination
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.plan import Plan
from relay_models.plugins import RELAYS
from relay_models.relay import Relay
from relay_models.schedule import Schedule
from relay_models.source import Source

NODES = ("source", "relay", "destination")


class System(nn.Module):
    """The three nodes of `config`, untrained. `relay_models.load` gives a trained one.

    `conditioner` and `common` hold the few parameters that several nodes use.
    """

    def __init__(self, config: SystemConfig) -> None:
        super().__init__()
        self.config = config
        networks = config.backbone.build(config)
        function = None if config.schedule == "direct" else RELAYS[config.relay](config, networks)
        self.conditioner = Conditioner(config)
        self.common = networks.common
        self.source = Source(config, self.conditioner.forward, networks)
        self.relay = Relay(config, self.conditioner.forward, function)
        self.destination = Destination(config, self.conditioner.forward, networks)

    def plan(self, link: Link, size: tuple[int, int] | None = None, alpha: float | None = None) -> Plan:
        """The plan for pictures of `size` (height, width), by default one tile.

        A system that was trained for several values of alpha takes the best for the link, unless `alpha` is given.
        """
        tile = self.config.tile
        height, width = size or (tile, tile)
        if self.config.native_size not in (None, (height, width)):
            raise InputError(f"this model classifies pictures of {tile}x{tile}: resize this one from {width}x{height}")
        return Plan(self._schedule(link, alpha), link, (int(height), int(width)), tile, self.config.group_limit)

    def _schedule(self, link: Link, alpha: float | None) -> Schedule:
        schedules, choices = self.config.schedules, self.config.alpha_choices
        if alpha is None and choices:
            mean_db = torch.tensor([float(torch.as_tensor(value).double().mean()) for _, value in link.items()])
            snrs = snr_db(mean_db).tolist()
            alpha = min(choices, key=lambda choice: math.dist(choice.snr_db, snrs)).alpha
        nearest = min(schedules, key=lambda schedule: abs(schedule.alpha - (0.5 if alpha is None else alpha)))
        if alpha is not None and not abs(nearest.alpha - alpha) < 5e-3:
            known = ", ".join(f"{schedule.alpha:.3g}" for schedule in schedules)
            raise InputError(f"this system was trained for alpha = {known}, not {alpha:g}")
        return nearest

    def use_bf16(self, enabled: bool) -> Self:
        """Run the networks' hidden layers in bfloat16, or all in float32. Symbols and power are always float32."""
        for node in (self.source, self.relay, self.destination):
            node.bf16 = enabled
        return self

    @property
    def fingerprint(self) -> str:
        """Sixteen hexadecimal digits that differ between systems with different weights."""
        return fingerprint(self.state_dict())


def fingerprint(weights: dict[str, Tensor]) -> str:
    """A digest of the names and float32 values of `weights`."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].detach().float().cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()[:16]
