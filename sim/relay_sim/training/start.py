"""The system with which a run starts: fresh or from another model, with some nodes frozen."""

from dataclasses import dataclass

import torch

from relay_models.backbones.compact import Compact
from relay_models.backbones.compact.resizing import SIZES, resized
from relay_models.checkpoint import Checkpoint, system_of
from relay_models.errors import InputError
from relay_models.system import System
from relay_sim.recipe import Recipe


def build_system(recipe: Recipe) -> System:
    """Fresh weights from the recipe's seed. Freezing any node also freezes what the nodes have in common."""
    torch.manual_seed(recipe.training.seed)
    system = System(recipe.system)
    frozen = [getattr(system, node) for node in recipe.training.freeze]
    for module in filter(None, [*frozen, system.conditioner, system.common] if frozen else []):
        module.requires_grad_(False)
    if not any(parameter.requires_grad for parameter in system.parameters()):
        raise InputError(f"freezing {', '.join(recipe.training.freeze)} leaves nothing to train")
    return system


@dataclass(frozen=True)
class Start:
    """What a warm start gave: the `share` of the weights that it filled, and the time that went into them.

    `whole` says that it filled them all, and that the model had the same classes.
    """

    share: float
    core_seconds: float
    whole: bool


def warm_start(system: System, model: str) -> Start:
    """Copy the weights of `model` that have a place of the same shape in `system`.

    A compact model is first brought to the width and depth of a compact `system`.
    """
    own, donor = system.state_dict(), Checkpoint.read(model)
    weights, theirs, ours = donor.weights, donor.config["backbone"], system.config.backbone
    if type(ours) is Compact and theirs["name"] == ours.name and any(theirs[n] != getattr(ours, n) for n in SIZES):
        weights = resized(system_of(donor, model), ours).state_dict()
    fitting = {name: values for name, values in weights.items() if name in own and values.shape == own[name].shape}
    share = sum(values.numel() for values in fitting.values()) / sum(values.numel() for values in own.values())
    if share < 0.2:
        raise InputError(f"cannot start from {model}: its backbone differs, and fills only {share:.0%} of this one")
    system.load_state_dict(fitting, strict=False)
    core_seconds = sum(donor.training.get(key, 0.0) for key in ("core_seconds", "inherited_core_seconds"))
    return Start(share, core_seconds, share == 1 and tuple(donor.config["classes"]) == system.config.classes)
