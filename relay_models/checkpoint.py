"""Checkpoints: one safetensors file whose metadata holds the config, the recipe and a fingerprint as JSON."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialize
from torch import Tensor

from relay_models import bundled
from relay_models.atomic import write_atomically
from relay_models.config import SystemConfig
from relay_models.errors import InputError
from relay_models.packing import Bits, pack, unpack
from relay_models.plugins import load_plugin
from relay_models.precision import bf16_is_fast
from relay_models.settings import suggestion, validate
from relay_models.system import System, fingerprint

FORMAT = 2
_KEY = "deepjscc"


@dataclass(frozen=True)
class Checkpoint:
    """A file's contents. `recipe` and `training` say how it was made; nothing in them is acted on."""

    weights: dict[str, Tensor]
    config: dict[str, Any]
    recipe: dict[str, Any]
    training: dict[str, Any]
    bits: Bits = 32

    def write(self, path: Path | str) -> None:
        stored = pack(self.weights, self.bits)
        header = {"format": FORMAT, "config": self.config, "recipe": self.recipe, "training": self.training}
        header |= {"fingerprint": fingerprint(unpack(stored)[0]), "config_digest": _digest(self.config)}
        write_atomically(Path(path), serialize(stored, {_KEY: json.dumps(header)}))

    @classmethod
    def read(cls, name_or_path: str | Path) -> Self:
        """Read a bundled model, a checkpoint, or the one in a training run's folder."""
        path = bundled.locate(name_or_path)
        if not path.is_file():
            hint = suggestion(str(name_or_path), bundled.names())
            raise InputError(f"{str(name_or_path)!r} is neither a checkpoint file nor a bundled model; {hint}")
        try:
            with safe_open(path, "pt") as file:
                header = json.loads(file.metadata()[_KEY])
                stored = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            if header["format"] > FORMAT:
                raise InputError(f"{path} has checkpoint format {header['format']}: it needs a newer gr-deepjscc")
            weights, bits = unpack(stored)
            if (header["fingerprint"], header["config_digest"]) != (fingerprint(weights), _digest(header["config"])):
                raise InputError(f"{path} is corrupt: its contents do not match its fingerprint")
            return cls(weights, dict(header["config"]), dict(header["recipe"]), dict(header["training"]), bits)
        except (SafetensorError, KeyError, TypeError, RuntimeError, json.JSONDecodeError):
            raise InputError(f"{path} is not a gr-deepjscc checkpoint, or is cut short") from None


def _digest(config: Any) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:16]


def save(
    system: System,
    path: Path | str,
    *,
    recipe: Mapping[str, Any] | None = None,
    training: Mapping[str, Any] | None = None,
    bits: Bits = 32,
) -> None:
    """Write a checkpoint atomically, with its large matrices in 32, 16 or 8 `bits` a value."""
    config = system.config.model_dump(mode="json")
    Checkpoint(system.state_dict(), config, dict(recipe or {}), dict(training or {}), bits).write(path)


def load_weights(system: System, weights: Mapping[str, Tensor], origin: str) -> None:
    """Put `weights` into `system`, whose networks they must fit exactly."""
    have, need = ({name: values.shape for name, values in part.items()} for part in (weights, system.state_dict()))
    if misfits := sorted(name for name in have.keys() | need.keys() if have.get(name) != need.get(name)):
        raise InputError(f"the weights in {origin} do not fit the system's networks, starting at {misfits[0]}")
    system.load_state_dict(weights)


def load(name_or_path: str | Path, plugin: Path | str | None = None) -> System:
    """A trained system on the CPU, ready for inference, from a bundled name or a checkpoint's path.

    `plugin` is the Python file that defines the system's backbone or relay function, if that is not built in.
    """
    if plugin:
        load_plugin(plugin)
    return system_of(Checkpoint.read(name_or_path), str(name_or_path))


def system_of(checkpoint: Checkpoint, origin: str) -> System:
    """As `load`, for a checkpoint that has been read. Errors name `origin`."""
    with torch.random.fork_rng(devices=()):
        system = System(validate(SystemConfig, checkpoint.config, origin))
    load_weights(system, checkpoint.weights, origin)
    return system.eval().requires_grad_(False).use_bf16(bf16_is_fast(torch.device("cpu")))
