"""The vision transformer of the Process-and-Forward paper (section III-A)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.token_family import TokenFamily
from relay_models.backbones.tokens import from_patches, to_patches
from relay_models.precision import in_float32

if TYPE_CHECKING:
    from relay_models.config import SystemConfig


class PaperViT(TokenFamily):
    """At its defaults, the paper's model: 6, 4 and 8 layers of width 256 on 8x8 tokens."""

    heads: int = Field(8, ge=1)

    def check(self, config: SystemConfig) -> None:
        super().check(config)
        if self.width % self.heads:
            raise ValueError(f"{self.heads} heads must divide the width of {self.width}")

    def analysis(self, patch: int) -> nn.Module:
        return _Embedding(patch, self.width)

    def stack(self, layers: int) -> nn.Module:
        return nn.Sequential(
            _Position(self.side**2, self.width), *(_Layer(self.width, self.heads) for _ in range(layers))
        )

    def synthesis(self, patch: int) -> nn.Module:
        return _Painter(patch, self.width)


class Attention(nn.Module):
    """Multi-head attention from [M, n, width] to `others`, by default to itself. `bias` is added to the scores."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor, others: Tensor | None = None, bias: Tensor | None = None) -> Tensor:
        others = x if others is None else others
        parts = self.query(x), self.key(others), self.value(others)
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        return self.merge(functional.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2))


def normed_mlp(width: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))


class _Layer(nn.Module):
    """Eq. 13, which normalises before the MLP only."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = Attention(width, heads)
        self.mlp = normed_mlp(width)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(x)
        return x + self.mlp(x)


class _Position(nn.Module):
    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.02 * torch.randn(tokens, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.embedding


class _Embedding(nn.Module):
    def __init__(self, patch: int, width: int) -> None:
        super().__init__()
        self.patch = patch
        self.linear = nn.Linear(3 * patch**2, width)

    def forward(self, tiles: Tensor) -> Tensor:
        return functional.gelu(self.linear(to_patches(tiles, self.patch)))


class _Painter(nn.Module):
    def __init__(self, patch: int, width: int) -> None:
        super().__init__()
        self.patch = patch
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, 3 * patch**2)

    def forward(self, x: Tensor) -> Tensor:
        hidden = functional.gelu(self.hidden(x)).float()
        with in_float32(x):
            return from_patches(self.output(hidden), self.patch)
