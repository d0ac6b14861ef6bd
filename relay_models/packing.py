"""Storing a checkpoint's large tensors in 16 or 8 bits a value."""

from collections.abc import Mapping
from typing import Literal, get_args

import torch
from torch import Tensor

from relay_models.errors import InputError

Bits = Literal[8, 16, 32]
_HALF_FROM = 4096
_BYTES_FROM = 16384
_LEVELS = 127
_STEP = "/step"


def pack(weights: Mapping[str, Tensor], bits: Bits) -> dict[str, Tensor]:
    """The tensors to store. Packing what `unpack` gave loses nothing more."""
    if bits not in get_args(Bits):
        raise InputError(f"bits must be 8, 16 or 32, not {bits!r}")
    stored = {}
    for name, values in weights.items():
        stored[name] = values = values.detach().cpu().contiguous()
        if bits == 32 or values.numel() < _HALF_FROM or not values.is_floating_point():
            continue
        if bits == 16 or values.numel() < _BYTES_FROM or values.ndim != 2:
            stored[name] = values.half()
        else:
            # A step in bfloat16 is short enough for all its multiples to be exact in float32.
            step = stored[name + _STEP] = (values.abs().amax(1, keepdim=True) / _LEVELS).bfloat16()
            stored[name] = (values / step).nan_to_num().round().clamp(-_LEVELS, _LEVELS).to(torch.int8)
    return stored


def unpack(stored: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], Bits]:
    """The weights, and the bits with which they were packed."""
    weights = dict(stored)
    bits: Bits = 32
    for name, values in stored.items():
        if name + _STEP in stored:
            weights[name], bits = values * weights.pop(name + _STEP).float(), 8
        elif values.dtype == torch.float16:
            weights[name], bits = values.float(), min(bits, 16)
    return weights, bits
