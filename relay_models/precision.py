"""Where bfloat16 pays, and the quickest way to a matrix product."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn


def bf16_is_fast(device: torch.device) -> bool:
    """Whether `device` multiplies bfloat16 in hardware. Emulated, it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def in_float32(like: Tensor) -> torch.autocast:
    """A context in which nothing on the device of `like` is cast to bfloat16."""
    return torch.autocast(like.device.type, enabled=False)


_ONEDNN = {torch.float32: torch.backends.mkldnn.is_available(), torch.bfloat16: bf16_is_fast(torch.device("cpu"))}
_packed: ContextVar[dict[tuple[nn.Linear, torch.dtype], Tensor] | None] = ContextVar("packed", default=None)


@contextmanager
def reusing_weights() -> Iterator[None]:
    """A context in which `dense` lays out each layer's weights for oneDNN only once. They must not change in it."""
    token = _packed.set({})
    try:
        yield
    finally:
        _packed.reset(token)


def dense(layer: nn.Linear, x: Tensor, relu: bool = False) -> Tensor:
    """`layer(x)`, perhaps with a ReLU.

    Inference on a CPU goes straight to oneDNN. That fuses the ReLU, and in float32 it is twice as fast on an AMD
    processor as MKL, which torch would choose.
    """
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    trains = torch.is_grad_enabled() and (x.requires_grad or layer.weight.requires_grad)
    if trains or not (x.is_cpu and _ONEDNN.get(dtype) and torch.backends.mkldnn.enabled):
        return layer(x).relu_() if relu else layer(x)
    bias = None if layer.bias is None else layer.bias.to(dtype)
    weight = _weight(layer, dtype, x.numel() // layer.in_features)
    return torch.ops.mkldnn._linear_pointwise(x.to(dtype), weight, bias, "relu" if relu else "none", [], "")


def _weight(layer: nn.Linear, dtype: torch.dtype, rows: int) -> Tensor:
    packed = _packed.get()
    if packed is None:
        return layer.weight.to(dtype)
    if (layer, dtype) not in packed:
        packed[layer, dtype] = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().to(dtype), rows)
    return packed[layer, dtype]
