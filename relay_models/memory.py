"""Keeping working arrays in memory that is already mapped, and in the processor's cache."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

_TILES_A_THREAD = 16
Result = TypeVar("Result", "Tensor", "tuple[Tensor, Tensor]")


def keep_freed_memory() -> None:
    """Stop glibc from giving freed arrays back to the system, only to fault their pages in again for the next slot.

    That takes a third of a node's time. Once it has freed one block this large, it keeps twice as much: see mallopt(3).
    """
    bytes(31 << 20)


def in_cached_runs(function: Callable[..., Result], *tiles: Tensor) -> Result:
    """`function(*tiles)`, for a function that treats each tile alone. An argument of length 1 serves every tile.

    A CPU takes a few tiles at a time, so that each step finds the last one's result in its cache.
    """
    import torch

    count, step = max(map(len, tiles)), _TILES_A_THREAD * torch.get_num_threads()
    if count < 2 * step or not tiles[0].is_cpu:
        return function(*tiles)
    runs = -(-count // step)
    parts = (values.tensor_split(runs) if len(values) > 1 else [values] * runs for values in tiles)
    results: list[Any] = [function(*run) for run in zip(*parts, strict=True)]
    joined: Any = tuple(map(torch.cat, zip(*results, strict=True))) if isinstance(results[0], tuple) else torch.cat(results)
    return joined
