"""Working through tiles a few at a time on a CPU, so that each step finds the last one's result in the cache."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from relay_models.precision import reusing_weights

Result = TypeVar("Result", Tensor, tuple[Tensor, Tensor])
TILES_A_THREAD = 16


def in_runs(function: Callable[..., Result], *tiles: Tensor) -> Result:
    """`function(*tiles)`, for a function that treats each tile alone. An argument of length 1 serves every tile."""
    runs = round(max(map(len, tiles)) / (TILES_A_THREAD * torch.get_num_threads()))
    if runs <= 1 or not tiles[0].is_cpu:
        return function(*tiles)
    parts = (part.tensor_split(runs) if len(part) > 1 else [part] * runs for part in tiles)
    with reusing_weights():
        results: list[Any] = [function(*run) for run in zip(*parts, strict=True)]
    if isinstance(results[0], tuple):
        return tuple(map(torch.cat, zip(*results, strict=True)))  # type: ignore[return-value]
    return torch.cat(results)  # type: ignore[return-value]
