"""Keeping a CPU's other cores for the networks.

After any parallel operation, however small, OpenMP's threads go on spinning, and take cores from a radio's threads.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

_kept = threading.local()


def keep_cores() -> None:
    """For the rest of this thread's life, use other cores only within `all_cores`."""
    _kept.cores = torch.get_num_threads()
    _openmp().limit(limits=1)


@contextmanager
def cores_kept() -> Iterator[None]:
    """As `keep_cores`, until the context ends."""
    earlier = getattr(_kept, "cores", 1)
    _kept.cores = max(torch.get_num_threads(), earlier)
    try:
        with _openmp().limit(limits=1):
            yield
    finally:
        _kept.cores = earlier


def all_cores() -> AbstractContextManager[object]:
    cores = getattr(_kept, "cores", 1)
    return _openmp().limit(limits=cores) if cores > 1 else nullcontext()


@cache
def _openmp() -> ThreadpoolController:
    """Unlike `torch.set_num_threads`, a limit on this is cheap, and holds for the calling thread alone."""
    return ThreadpoolController().select(user_api="openmp")
