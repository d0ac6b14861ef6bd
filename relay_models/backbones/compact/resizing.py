"""Carrying trained weights over to a compact system of another width or depth."""

import torch
from torch import Tensor, nn

from relay_models.backbones.compact import Compact
from relay_models.backbones.compact.layers import BIAS_SPEED, Layer
from relay_models.backbones.compact.networks import Decoder
from relay_models.system import System

SIZES = ("width", "encoder_layers", "decoder_layers")
_READ_NORMED = ("project.weight", "expand.weight", "loudness.weight")


@torch.no_grad()
def resized(donor: System, like: Compact) -> System:
    """`donor` with the `SIZES` of `like`.

    What is added starts silent, so a larger system gives the same pictures. A smaller one keeps the first channels,
    and needs training to make up for the others.
    """
    backbone = donor.config.backbone
    assert isinstance(backbone, Compact)
    sizes = {name: getattr(like, name) for name in SIZES}
    system = System(donor.config.model_copy(update={"backbone": backbone.model_copy(update=sizes)}))
    system.relay.statistics = donor.relay.statistics
    # Silent channels lower the RMS that the others are divided by.
    scale = min(1.0, backbone.width / like.width) ** 0.5
    donors = _by_role(donor)
    for role, module in _by_role(system).items():
        if role in donors:
            for name, values in module.named_parameters(recurse=False):
                _inherit(f"{role}.{name}", values, getattr(donors[role], name), scale)
            if isinstance(module, Layer):
                _keep_position_bias(module, donors[role])
    return system


def _by_role(system: System) -> dict[str, nn.Module]:
    """The modules by name, but that the layers which read the tones are counted from the decoder's end."""
    modules, decoder = dict(system.named_modules()), system.destination.decoder
    assert isinstance(decoder, Decoder)
    for back in range(-decoder.rounds, 0):
        index = len(decoder.layers) + back
        for name, _ in decoder.layers[index].named_modules(prefix=f"destination.decoder.layers.{index}"):
            modules[name.replace(f"layers.{index}", f"layers.{back}")] = modules.pop(name)
    return modules


def _inherit(kind: str, values: Tensor, old: Tensor, scale: float) -> None:
    """Copy the part of `old` that fits. New queries, keys, values and MLP units keep their random start."""
    if values.shape == old.shape:
        values.copy_(old)
    elif kind.endswith("tile_gain.weight"):
        _inherit("loudness.weight", values[:, :-1], old[:, :-1], scale)
        values[:, -1] = old[:, -1]
    else:
        if kind.endswith("project.weight"):
            values, old = (part.unflatten(0, (3, -1)).transpose(0, 1) for part in (values, old))
        kept = tuple(slice(min(sizes)) for sizes in zip(values.shape, old.shape, strict=True))
        values[kept[0] if ".mixer." in kind else slice(None)] = 0
        values[kept] = old[kept] * (scale if kind.endswith(_READ_NORMED) else 1)


def _keep_position_bias(layer: Layer, old: nn.Module) -> None:
    """The heads' distance penalties depend on their number. Move the difference into the learned bias."""
    assert isinstance(old, Layer)
    heads = min(len(layer.penalty), len(old.penalty))
    change = (old.penalty[:heads] - layer.penalty[:heads]).flatten(1) / BIAS_SPEED
    layer.relative[:heads] += torch.zeros_like(layer.relative[:heads]).index_copy(1, layer.offsets, change)
