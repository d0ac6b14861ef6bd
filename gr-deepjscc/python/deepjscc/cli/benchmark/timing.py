"""What the measurements of speed share: their pictures, and ways to time them."""

import statistics
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from time import perf_counter
from typing import Any

import numpy as np
import torch

from deepjscc.phy.waveform import Role
from relay_models.pictures import resize_picture
from relay_models.samples import SAMPLE_NAMES, sample
from relay_models.system import System

Size = tuple[int, int]
THUMBNAIL, SLOTFUL, PHOTO = (32, 32), (128, 160), (512, 768)
SPELL_S = 0.3


def describe(size: Size) -> str:
    return f"{size[1]}x{size[0]}"


def scaled(count: int, scale: float, least: int = 1) -> int:
    return max(round(count * scale), least)


def photographs(size: Size, count: int) -> list[np.ndarray]:
    """The built-in photographs in turn, resized."""
    return [_photograph(SAMPLE_NAMES[number % len(SAMPLE_NAMES)], size) for number in range(count)]


@cache
def _photograph(name: str, size: Size) -> np.ndarray:
    return resize_picture(sample(name), size)


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def race(rounds: int, *rivals: Callable[[], object]) -> list[float]:
    """The median seconds of each. They take turns, so that all meet the same load.

    A turn's first spell is not counted: the last rival's threads are still spinning then, and its data fill the caches.
    """
    times: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds):
        for rival, counted in zip(rivals, times, strict=True):
            _repeat(rival)
            counted += _repeat(rival)
    return [statistics.median(counted) for counted in times]


def _repeat(work: Callable[[], object]) -> list[float]:
    times = [seconds(work)]
    while sum(times) < SPELL_S:
        times.append(seconds(work))
    return times


def with_instant_networks(system: System, *roles: Role) -> System:
    """A copy in which the networks of `roles` answer at once, with what they first gave for an input of that shape."""

    def remembering(network: Callable[..., Any]) -> Callable[..., Any]:
        known: dict[Any, Any] = {}

        def answer(values: torch.Tensor, *others: Any) -> Any:
            key = values.shape, *(other for other in others if isinstance(other, int))
            if key not in known:
                known[key] = network(values, *others)
            return known[key]

        return answer

    system = deepcopy(system)
    for role in roles:
        node, method = getattr(system, role.value), "step" if role is Role.RELAY else "forward"
        vars(node)[method] = remembering(getattr(node, method))
    return system
