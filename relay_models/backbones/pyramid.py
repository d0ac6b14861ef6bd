"""Backbones that halve a tile's resolution step by step, and double it again."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from torch import Tensor, nn

from relay_models.backbones.token_family import TokenFamily
from relay_models.backbones.tokens import side_of
from relay_models.precision import in_float32

if TYPE_CHECKING:
    from relay_models.config import SystemConfig


class Pyramid(TokenFamily):
    """Built from one kind of stage, which maps [M, width, side, side] to the same shape."""

    @abstractmethod
    def stage(self, width: int, layers: int) -> nn.Module: ...

    @abstractmethod
    def steps(self, patch: int) -> list[tuple[int, int]]:
        """From pixels to tokens: the factor by which each step shrinks a side, and the width after it."""

    def check(self, config: SystemConfig) -> None:
        super().check(config)
        patch = config.tile // self.side
        if patch < 2 or patch & (patch - 1):
            raise ValueError(f"the {self.name} backbone needs a tile of 2, 4, 8, ... times {self.side} pixels")

    def analysis(self, patch: int) -> nn.Module:
        layers: list[nn.Module] = []
        before = 3
        for factor, width in self.steps(patch):
            layers += [self.stage(before, 2)] if layers else []
            layers += [nn.Conv2d(before, width, factor + 2, factor, padding=1)]
            before = width
        return nn.Sequential(*layers, _AsTokens())

    def stack(self, layers: int) -> nn.Module:
        return nn.Sequential(_AsImage(), self.stage(self.width, layers), _AsTokens())

    def synthesis(self, patch: int) -> nn.Module:
        factors, widths = zip(*self.steps(patch), strict=True)
        layers: list[nn.Module] = [_AsImage()]
        for step in range(len(factors) - 1, 0, -1):
            grow = nn.Conv2d(widths[step], widths[step - 1] * factors[step] ** 2, 1)
            layers += [grow, nn.PixelShuffle(factors[step]), self.stage(widths[step - 1], 2)]
        return nn.Sequential(
            *layers, _Float32Conv(widths[0], 3 * factors[0] ** 2, 3, padding=1), nn.PixelShuffle(factors[0])
        )


class _AsTokens(nn.Module):
    def forward(self, image: Tensor) -> Tensor:
        return image.flatten(2).mT


class _AsImage(nn.Module):
    def forward(self, tokens: Tensor) -> Tensor:
        return tokens.mT.unflatten(2, (side_of(tokens), -1))


class _Float32Conv(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        with in_float32(input):
            return super().forward(input.float())
