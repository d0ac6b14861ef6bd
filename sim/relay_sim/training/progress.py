"""How far a run has come, and the learning rate that follows from it."""

from dataclasses import dataclass

from relay_sim.recipe import Training

_WARM_UP_STEPS = 30
_DECAYING_SHARE = 0.8


@dataclass
class Progress:
    """All that a run needs to resume, besides its weights and its optimiser's moments."""

    steps: int = 0
    images: int = 0
    epochs: float = 0.0
    seconds: float = 0.0
    core_seconds: float = 0.0
    inherited_core_seconds: float = 0.0
    validation_db: float | None = None
    best_db: float | None = None
    best_epoch: int = 0
    plateau_rate: float = 1.0
    finished: bool = False
    extending: bool = False
    stage: int = 0
    steps_before_stage: int = 0
    validation_accuracy: float | None = None
    heirs_trained: bool = False

    def fraction(self, settings: Training) -> float:
        """The share of the budget that is spent, from 0 to 1. Of several budgets, the first to run out counts."""
        if settings.decay == "plateau" and self.epochs - self.best_epoch >= settings.stop_epochs:
            return 1.0
        spent = ((self.seconds / 60, settings.minutes), (self.steps, settings.steps), (self.epochs, settings.epochs))
        return min(1.0, max(used / budget for used, budget in spent if budget))

    def period(self, settings: Training) -> int:
        """A count that goes up whenever a validation is due."""
        return int(self.epochs if settings.decay == "plateau" else self.fraction(settings) * settings.validations)

    def rate_factor(self, settings: Training, share: float = 1.0, end: float = 1.0) -> float:
        """The factor on the rates, in a stage that takes `share` of the budget and lasts until `end` of it."""
        if settings.decay != "linear":
            return self.plateau_rate
        warmth = (self.steps - self.steps_before_stage + 1) / _WARM_UP_STEPS
        return min(1.0, warmth, (end - self.fraction(settings)) / share / _DECAYING_SHARE)

    def record(self, validation_db: float, settings: Training) -> None:
        """Note a validation, and lower the rate if it ends a plateau."""
        self.validation_db = validation_db
        if self.best_db is None or validation_db > self.best_db:
            self.best_db, self.best_epoch = validation_db, int(self.epochs)
        elif settings.decay == "plateau":
            stale = int(self.epochs) - self.best_epoch
            if stale and stale % settings.plateau_epochs == 0:
                self.plateau_rate *= settings.plateau_factor
