"""The interface between the nodes and a family of networks."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from relay_models.settings import Settings

if TYPE_CHECKING:
    from torch import nn

    from relay_models.config import SystemConfig
    from relay_models.stages import Stage
    from relay_models.system import System


@dataclass(frozen=True)
class Networks:
    """A backbone's networks, which work on a batch of M tiles. The nodes see to tiling, power and causality.

    encoder(tiles, context): float [M, 3, tile, tile] in 0..1 -> complex [M, config.encoder_symbols].
    decoder(y, context): complex [M, k], over unit noise -> float [M, 3, tile, tile].
    relay() builds a relay function: see `relay_models.relays`. It is called only if the system needs one.
    parity() builds the function that makes a systematic source's second block from its first; by default, `relay`.
    common holds parameters that several of the networks use.
    classifier(y, context) gives logits [M, classes]. With one, the decoder is called as decoder(y, logits, context).
    """

    encoder: nn.Module
    decoder: nn.Module
    relay: Callable[[], nn.Module]
    parity: Callable[[], nn.Module] | None = None
    common: nn.Module | None = None
    classifier: nn.Module | None = None


class Backbone(Settings):
    """The settings of a family of networks, and the way to build them. Subclasses add their settings as fields."""

    classifies: ClassVar[bool] = False
    name: str
    relay_power: Literal["exact", "recorded"] = "exact"

    @abstractmethod
    def build(self, config: SystemConfig) -> Networks:
        """Fresh networks for a system."""

    def check(self, config: SystemConfig) -> None:
        """Raise ValueError if these networks cannot serve `config`."""

    def stages(self, system: System) -> tuple[Stage, ...]:
        """The stages in which `system` is trained. With none, all of it is trained at once."""
        return ()

    @property
    def reach(self) -> int:
        """How many tiles away an input can affect an output. With 0, the networks get each tile on its own."""
        return 0
