"""Keeping a CPU's other cores for the networks.

After any parallel operation, however small, OpenMP's threads go on spinning, and take cores from a radio's threads.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

_kept, _taken = threading.local(), threading.RLock()


def keep_cores() -> None:
    """For the rest of this thread's life, use other cores only within `all_cores`.

    An OpenBLAS, as in NumPy from pip, has one limit for the whole process, and loses its threads for good.
    """
    _kept.cores = torch.get_num_threads()
    _pools(internal_api="openblas").limit(limits=1)
    _pools(user_api="openmp").limit(limits=1)


@contextmanager
def cores_kept() -> Iterator[None]:
    """As `keep_cores`, until the context ends."""
    earlier = getattr(_kept, "cores", 1)
    _kept.cores = max(torch.get_num_threads(), earlier)
    try:
        with _pools(user_api="openmp").limit(limits=1):
            yield
    finally:
        _kept.cores = earlier


@contextmanager
def all_cores() -> Iterator[None]:
    """Use the cores that were kept. One thread has them at a time, since two teams would only stall each other."""
    cores = getattr(_kept, "cores", 1)
    if cores == 1:
        yield
        return
    with _taken, _pools(user_api="openmp").limit(limits=cores):
        yield


@cache
def _pools(**kind: str) -> ThreadpoolController:
    """Unlike `torch.set_num_threads`, a limit on OpenMP is cheap, and holds for the calling thread alone."""
    return ThreadpoolController().select(**kind)
