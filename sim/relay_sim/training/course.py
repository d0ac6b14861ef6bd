"""A run's way through its system's stages."""

from dataclasses import dataclass

import torch
from torch import nn

from relay_models.errors import InputError
from relay_models.settings import suggestion
from relay_models.stages import Stage, stages_of
from relay_models.system import System
from relay_sim.recipe import BUDGETS, StageSettings, Training


@dataclass(frozen=True)
class Leg:
    """A stage with its own settings. It takes `share` of the budget, and ends when `end` of the budget is spent."""

    stage: Stage
    settings: Training
    share: float
    end: float


class Course:
    """The stages that have a share of the budget and something to train. What is frozen now stays frozen.

    `settings` has the budget less the share of any stage whose networks the system lacks, so that removing a network
    gives the others no more training.
    """

    def __init__(self, system: System, settings: Training) -> None:
        self._system, self._frozen_nodes = system, settings.freeze
        self._free = {parameter for parameter in system.parameters() if parameter.requires_grad}
        stages = stages_of(system)
        names = [stage.name for stage in stages]
        for name in settings.stages.keys() - set(names):
            raise InputError(f"training.stages: this system has no stage {name!r}; {suggestion(name, names)}")
        if len(stages) > 1 and settings.decay == "plateau":
            raise InputError("a system that trains in stages takes a linear or a constant decay, not plateau")
        asked = [(stage, settings.stages.get(stage.name, StageSettings())) for stage in stages]
        whole, spent = sum(own.share for _, own in asked), sum(own.share for stage, own in asked if stage.trains)
        asked = [(stage, own) for stage, own in asked if own.share and self._trained(stage)]
        if not asked:
            raise InputError("no stage has both a share of the budget and something to train")
        budgets = {name: value * spent / whole for name in BUDGETS if (value := getattr(settings, name))}
        if settings.steps:
            budgets["steps"] = max(1, round(budgets["steps"]))
        self.settings = settings.model_copy(update=budgets) if spent < whole else settings
        shares = [own.share for _, own in asked]
        self.legs = [
            Leg(stage, own.over(settings), own.share / sum(shares), sum(shares[: index + 1]) / sum(shares))
            for index, (stage, own) in enumerate(asked)
        ]

    def enter(self, index: int) -> Leg:
        """Freeze all that this leg does not train."""
        trained = self._trained(self.legs[index].stage)
        for parameter in self._system.parameters():
            parameter.requires_grad_(parameter in trained)
        return self.legs[index]

    def set_modes(self) -> None:
        """Put the system in training mode, but for its frozen parts, whose statistics must not move."""
        self._system.train()
        for module in self._system.modules():
            learns = [parameter.requires_grad for parameter in module.parameters()]
            if learns and not any(learns):
                module.eval()
        for node in self._frozen_nodes:
            getattr(self._system, node).eval()

    def heirs_differ(self) -> bool:
        """Whether any heir has other weights than its donor, as it has once it has been trained by itself."""
        for stage in stages_of(self._system):
            for donor, heir in stage.heirs:
                given, own = donor.state_dict(), heir.state_dict()
                if not all(torch.equal(given[name], own[name]) for name in given.keys() & own.keys()):
                    return True
        return False

    def hand_over(self, stage: Stage) -> None:
        for donor, heir in stage.heirs:
            if self._free.issuperset(heir.parameters()):
                heir.load_state_dict(donor.state_dict(), strict=False)

    def _trained(self, stage: Stage) -> set[nn.Parameter]:
        return {parameter for module in stage.trains for parameter in module.parameters()} & self._free
