"""Working through tiles a few at a time on a CPU, and sharing those runs out among its cores.

A short run keeps each step's result in the cache for the next. Whole runs in parallel need no barrier after every small
operation, as torch's own threads do; those stall whenever a radio's thread takes one of their cores.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

Result = TypeVar("Result", Tensor, tuple[Tensor, Tensor])
_RUN_TILES = 16
_granted = threading.local()


def one_thread() -> AbstractContextManager[object]:
    """Keep this thread's operations to itself, from now until the context ends."""
    # Torch sets a thread's limit when it is first asked for it, which must not come later.
    torch.get_num_threads()
    return _openmp().limit(limits=1)


def keep_cores_for_networks() -> None:
    """For the rest of this thread's life, use other cores only inside a node.

    After any parallel operation, however small, OpenMP's idle threads spin for a fifth of a second.
    """
    _granted.cores = torch.get_num_threads()
    one_thread()


@contextmanager
def using_cores(for_runs: bool) -> Iterator[None]:
    """Give this thread's cores to `in_runs` alone, or else to every operation."""
    threads, earlier = torch.get_num_threads(), getattr(_granted, "cores", 1)
    cores = max(threads, earlier)
    limit, _granted.cores = (1, cores) if for_runs else (cores, 1)
    try:
        with nullcontext() if limit == threads else _openmp().limit(limits=limit):
            yield
    finally:
        _granted.cores = earlier


def in_runs(function: Callable[..., Result], *tiles: Tensor) -> Result:
    """`function(*tiles)`, for a function that treats each tile alone. An argument of length 1 serves every tile."""
    count, cores = max(map(len, tiles)), getattr(_granted, "cores", 1)
    runs = max(round(count / (_RUN_TILES * torch.get_num_threads())), 1)
    if runs == 1 or not tiles[0].is_cpu:
        return function(*tiles)
    parts = list(zip(*(part.tensor_split(runs) if len(part) > 1 else [part] * runs for part in tiles), strict=True))
    results: list[Any] = _shared_out(function, parts, cores) if cores > 1 else [function(*run) for run in parts]
    if isinstance(results[0], tuple):
        return tuple(map(torch.cat, zip(*results, strict=True)))  # type: ignore[return-value]
    return torch.cat(results)  # type: ignore[return-value]


def _shared_out(function: Callable[..., Any], parts: Sequence[Sequence[Tensor]], cores: int) -> list[Any]:
    """Torch keeps its modes for each thread, so the workers are put in the caller's."""
    inference, gradients = torch.is_inference_mode_enabled(), torch.is_grad_enabled()
    bf16 = torch.is_autocast_enabled("cpu")

    def work(run: Sequence[Tensor]) -> Any:
        with (
            torch.inference_mode(inference),
            torch.set_grad_enabled(gradients),
            torch.autocast("cpu", torch.bfloat16, enabled=bf16),
        ):
            return function(*run)

    return list(_workers(cores).map(work, parts))


@cache
def _openmp() -> ThreadpoolController:
    """Unlike `torch.set_num_threads`, a limit on this is cheap, and holds for the calling thread alone."""
    return ThreadpoolController().select(user_api="openmp")


@cache
def _workers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, "tiles", one_thread)


os.register_at_fork(after_in_child=_workers.cache_clear)
