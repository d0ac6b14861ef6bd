"""Moving between tiles, tokens and complex symbols."""

import torch
from torch import Tensor
from torch.nn import functional


def to_patches(tiles: Tensor, patch: int) -> Tensor:
    """[M, 3, tile, tile] -> [M, tokens, 3 patch^2], row by row."""
    return functional.pixel_unshuffle(tiles, patch).flatten(2).transpose(1, 2)


def from_patches(patches: Tensor, patch: int) -> Tensor:
    """The inverse of `to_patches`."""
    return functional.pixel_shuffle(patches.transpose(1, 2).unflatten(2, (side_of(patches), -1)), patch)


def side_of(tokens: Tensor) -> int:
    """Tokens along one side of a tile, for [M, tokens, C]."""
    return round(tokens.shape[1] ** 0.5)


def to_symbols(values: Tensor) -> Tensor:
    """Real [M, ...] -> complex64 [M, n]: neighbouring values become I and Q."""
    return torch.view_as_complex(values.float().reshape(len(values), -1, 2).contiguous())


def to_tokens(symbols: Tensor, count: int) -> Tensor:
    """Complex [M, n] -> real [M, count, 2 n / count]. Consecutive symbols belong to different tokens."""
    return torch.view_as_real(symbols.unflatten(1, (-1, count)).mT.contiguous()).flatten(2)


def from_tokens(tokens: Tensor) -> Tensor:
    """The inverse of `to_tokens`."""
    return torch.view_as_complex(tokens.float().unflatten(2, (-1, 2)).contiguous()).mT.flatten(1)


def to_mosaic(tokens: Tensor, grid: tuple[int, int]) -> Tensor:
    """[M, tokens, C] -> [pictures, height, width, C], where each picture is `grid` tiles."""
    side, channels = side_of(tokens), tokens.shape[2]
    tiles = tokens.reshape(-1, *grid, side, side, channels)
    return tiles.transpose(2, 3).reshape(-1, grid[0] * side, grid[1] * side, channels)


def from_mosaic(mosaic: Tensor, grid: tuple[int, int]) -> Tensor:
    """The inverse of `to_mosaic`."""
    side, channels = mosaic.shape[1] // grid[0], mosaic.shape[3]
    tiles = mosaic.reshape(-1, grid[0], side, grid[1], side, channels)
    return tiles.transpose(2, 3).reshape(-1, side * side, channels)
