"""Recipes: a system, its data and how to train it. docs/training.md explains each setting."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import torch
from pydantic import Field, field_validator, model_validator

from relay_models import bundled
from relay_models.checkpoint import Checkpoint
from relay_models.config import SystemConfig
from relay_models.errors import InputError
from relay_models.packing import Bits
from relay_models.plugins import LOSSES, load_plugin
from relay_models.precision import bf16_is_fast
from relay_models.settings import Settings, merge, read_yaml, suggestion, validate
from relay_models.shipped import CONFIG_DIR
from relay_sim.data import DATASET_NAMES, Dataset

RECIPE_DIR = CONFIG_DIR / "recipes"
BUDGETS = ("minutes", "steps", "epochs")


class StageSettings(Settings):
    """A stage's `share` of the budget, in proportion to the other stages', and the settings in which it differs."""

    share: float = Field(1.0, ge=0)
    batch: int | None = Field(None, ge=1, le=65536)
    learning_rate: float | None = Field(None, gt=0)
    muon_rate: float | None = Field(None, gt=0)
    weight_decay: float | None = Field(None, ge=0)
    label_smoothing: float | None = Field(None, ge=0, lt=1)

    def over(self, settings: "Training") -> "Training":
        return settings.model_copy(update=self.model_dump(exclude={"share"}, exclude_none=True))


class Training(Settings):
    minutes: float | None = Field(None, gt=0)
    steps: int | None = Field(None, ge=1)
    epochs: float | None = Field(None, gt=0)
    batch: int = Field(32, ge=1, le=65536)
    crop: int | None = Field(None, ge=1, le=2048)
    graphics: float = Field(0.0, ge=0, le=1)
    seam_weight: float = Field(1.0, ge=1, le=100)
    mirror_noise: bool = False
    seed: int = Field(0, ge=0, lt=2**32)
    init: str | None = None
    freeze: tuple[Literal["source", "relay", "destination"], ...] = ()
    loss: str = "log-mse"
    class_weight: float = Field(0.1, gt=0)
    label_smoothing: float = Field(0.0, ge=0, lt=1)
    true_labels: float = Field(1.0, ge=0, le=1)
    stages: dict[str, StageSettings] = Field(default_factory=dict)
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: float = Field(0.004, gt=0)
    muon_rate: float = Field(0.02, gt=0)
    muon_momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: float = Field(0.1, ge=0)
    decay: Literal["linear", "constant", "plateau"] = "linear"
    plateau_factor: float = Field(0.9, gt=0, lt=1)
    plateau_epochs: int = Field(20, ge=1)
    stop_epochs: int = Field(60, ge=1)
    validations: int = Field(10, ge=1)
    validation_images: int = Field(500, ge=1)
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    compile: bool = False
    stored_bits: Bits = 32

    @field_validator("loss")
    @classmethod
    def _known_loss(cls, name: str) -> str:
        LOSSES[name]
        return name

    @field_validator("freeze", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_budget(self) -> Self:
        if all(getattr(self, budget) is None for budget in BUDGETS):
            raise ValueError("give a budget: minutes, steps or epochs")
        return self

    def uses_bf16(self, device: torch.device) -> bool:
        return bf16_is_fast(device) if self.precision == "auto" else self.precision == "bf16"


class Recipe(Settings):
    name: str = Field("model", pattern=r"^\w[\w .+=-]*$", max_length=200)
    plugin: str | None = None
    data: str | None = "samples"
    system: SystemConfig = Field(default_factory=SystemConfig)
    training: Training = Training(minutes=2)

    @model_validator(mode="after")
    def _whole_pictures(self) -> Self:
        if self.system.native_size and (self.training.crop or self.training.graphics):
            raise ValueError("a system that classifies trains on whole pictures, with neither crop nor graphics")
        return self

    def for_data(self, dataset: Dataset) -> Self:
        """The recipe with the classes of `dataset`, if its system classifies."""
        if not self.system.backbone.classifies:
            return self
        if not dataset.classes:
            raise InputError(
                f"{dataset.name} has no classes to learn: {dataset.why_no_classes}. Use cifar10, stl10, or a folder in "
                "which every picture lies in one of two or more class folders"
            )
        return self.model_copy(update={"system": self.system.model_copy(update={"classes": dataset.classes})})


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_DIR.glob("*.yaml"))


def load_recipe(path_or_name: Path | str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a recipe file, or a bundled recipe by name, and run the plugin that it or `overrides` names.

    A budget in `overrides` replaces the recipe's, in any unit. Paths in the file start from the file's folder.
    """
    path = RECIPE_DIR / f"{path_or_name}.yaml" if path_or_name in recipe_names() else Path(path_or_name)
    if not path.exists():
        hint = suggestion(str(path_or_name), recipe_names())
        raise InputError(f"{str(path_or_name)!r} is neither a file nor a bundled recipe; {hint}")
    data = {"name": re.sub(r"^\W+|[^\w .+=-]", "", path.stem) or "model", **read_yaml(path)}
    paths = (data, "plugin", ()), (data, "data", DATASET_NAMES), (data.get("training"), "init", bundled.names())
    for settings, key, names in paths:
        if isinstance(settings, dict) and isinstance(settings.get(key), str) and settings[key] not in names:
            settings[key] = str(path.parent / Path(settings[key]).expanduser())
    return _overridden(data, overrides or {}, str(path_or_name))


def fine_tuning(model: str, overrides: Mapping[str, Any]) -> Recipe:
    """A recipe that trains `model` further at gentle rates, by default for two minutes on the built-in photographs.

    It takes the system and the shape of a batch from the checkpoint, and never a plugin.
    """
    checkpoint = Checkpoint.read(model)
    earlier = checkpoint.recipe.get("training", {})
    kept = ("batch", "crop", "graphics", "seam_weight", "mirror_noise", "class_weight", "true_labels")
    training = {key: earlier[key] for key in kept if key in earlier}
    training |= {"minutes": 2, "init": model, "learning_rate": 3e-4, "muon_rate": 1e-3, "weight_decay": 0.0}
    return _overridden(
        {"name": "fine-tuned", "system": {**checkpoint.config, "alpha_choices": []}, "training": training},
        overrides,
        model,
    )


def _overridden(data: dict[str, Any], overrides: Mapping[str, Any], origin: str) -> Recipe:
    changes = overrides.get("training")
    if isinstance(changes, Mapping) and changes.keys() & set(BUDGETS):
        data = merge(data, {"training": dict.fromkeys(BUDGETS)})
    data = merge(data, overrides)
    if isinstance(data.get("plugin"), str):
        load_plugin(data["plugin"])
    return validate(Recipe, data, origin)
