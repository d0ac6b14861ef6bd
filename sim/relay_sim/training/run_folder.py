"""A run's folder: the model, and the state from which the run resumes."""

from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

from relay_models.checkpoint import Checkpoint, load_weights, save
from relay_models.errors import InputError
from relay_models.system import System
from relay_sim.recipe import BUDGETS, Recipe
from relay_sim.training.optimizer import Optimizer
from relay_sim.training.progress import Progress

_FREE_TO_CHANGE = {"name", "plugin", *(f"training.{key}" for key in (*BUDGETS, "precision", "compile", "validations"))}
_OPTIMIZER = "optimizer/"


class RunFolder:
    """Both files are checkpoints, and each is replaced atomically."""

    def __init__(self, path: Path, recipe: Recipe) -> None:
        self.path = path
        self.model = path / "model.safetensors"
        self._state = path / "resume.safetensors"
        self._recipe = recipe.model_dump(mode="json")
        self._bits = recipe.training.stored_bits

    def read_state(self) -> Checkpoint | None:
        """The state of an earlier run of this recipe. Another recipe's work is never overwritten."""
        if not self._state.exists():
            if self.model.exists():
                raise InputError(f"{self.model} exists and cannot be resumed: choose another --out")
            return None
        state = Checkpoint.read(self._state)
        earlier, now = _flatten(state.recipe), _flatten(self._recipe)
        stages = {key for key in earlier | now if key.startswith("training.stages.")}
        for key in sorted((earlier.keys() & now.keys() | stages) - _FREE_TO_CHANGE):
            if earlier.get(key) != now.get(key):
                raise InputError(
                    f"{self.path} holds a run with {key} = {earlier.get(key)}, not {now.get(key)}: choose another --out"
                )
        return state

    def write_state(self, system: System, optimizer: Optimizer, progress: Progress) -> None:
        weights = system.state_dict() | {_OPTIMIZER + name: value for name, value in optimizer.tensors().items()}
        Checkpoint(weights, self._recipe["system"], self._recipe, asdict(progress)).write(self._state)

    def write_model(self, system: System, training: dict[str, Any], after: str | None = None) -> None:
        """Write the model, or the weights `after` a stage. These get passed around, so paths keep only their ends."""
        recipe = deepcopy(self._recipe)
        for settings, key in ((recipe, "data"), (recipe, "plugin"), (recipe["training"], "init")):
            settings[key] = settings[key] and Path(settings[key]).name
        path = self.path / f"after-{after}.safetensors" if after else self.model
        save(system, path, recipe=recipe, training=training, bits=self._bits)


def restore(state: Checkpoint, system: System, optimizer: Optimizer) -> None:
    """Put the weights and moments back as `write_state` found them."""
    moments = {name: value for name, value in state.weights.items() if name.startswith(_OPTIMIZER)}
    weights = {name: value for name, value in state.weights.items() if name not in moments}
    load_weights(system, weights, "the run to resume")
    optimizer.restore({name.removeprefix(_OPTIMIZER): value for name, value in moments.items()})


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
