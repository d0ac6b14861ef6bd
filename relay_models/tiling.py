"""Cutting pictures into tiles, the order in which tiles are sent, and the pieces in which networks see them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from relay_models.plan import Plan

BATCH_TILES = 128
REGION_TILES = 32


def cut_tiles(images: Tensor, plan: Plan) -> Tensor:
    """[N, 3, H, W] -> [N, T, 3, tile, tile], row by row. Edge pixels are repeated to fill the last tiles."""
    (rows, columns), tile = plan.grid, plan.tile
    padding = (0, columns * tile - plan.size[1], 0, rows * tile - plan.size[0])
    if any(padding):
        images = functional.pad(images, padding, mode="replicate")
    return images.reshape(-1, 3, rows, tile, columns, tile).permute(0, 2, 4, 1, 3, 5).flatten(1, 2)


def join_tiles(tiles: Tensor, plan: Plan) -> Tensor:
    """The inverse of `cut_tiles`."""
    (rows, columns), tile = plan.grid, plan.tile
    images = tiles.unflatten(1, plan.grid).permute(0, 3, 1, 4, 2, 5).reshape(-1, 3, rows * tile, columns * tile)
    return images[..., : plan.size[0], : plan.size[1]]


def beside_seams(size: Sequence[int], tile: int) -> Tensor:
    """Whether each pixel of a picture of `size` (height, width) touches another tile: bool [H, W]."""
    rows, columns = (torch.zeros(length, dtype=torch.bool) for length in size)
    for beside in rows, columns:
        beside[tile::tile] = beside[tile - 1 : -1 : tile] = True
    return rows[:, None] | columns


def time_order(plan: Plan) -> Tensor:
    """For each tile in the order of sending, its row-by-row index: long [T].

    A picture of several many-tile groups is walked in golden-ratio strides. Every group is then a fair sample of the
    picture, so moving power within groups does nearly as well as moving it across the whole picture.
    """
    stride = 1
    if 1 < plan.group_limit < plan.tiles:
        stride = plan.tiles * 618 // 1000
        while math.gcd(stride, plan.tiles) > 1:
            stride += 1
    return torch.arange(plan.tiles) * stride % plan.tiles


def sending_order(plan: Plan, count: int) -> Tensor | slice:
    """`time_order` for the N T tiles of `count` pictures, or a slice if they are sent row by row."""
    if not 1 < plan.group_limit < plan.tiles:
        return slice(None)
    return (plan.tiles * torch.arange(count)[:, None] + time_order(plan)).flatten()


@dataclass(frozen=True)
class Piece:
    """Tiles that a network gets in one call, as indices into the batch's N T tiles.

    They form one or more rectangles of `grid` tiles, row by row. `keep` marks those whose output counts; the others
    are only there to be seen by their neighbours.
    """

    tiles: Tensor
    grid: tuple[int, int]
    keep: Tensor | slice


def pieces(count: int, grid: tuple[int, int], reach: int) -> Iterator[Piece]:
    """Cover `count` pictures with pieces of bounded size, for a network that looks `reach` tiles away."""
    index = torch.arange(count * grid[0] * grid[1]).view(count, *grid)
    if reach == 0 or grid[0] * grid[1] <= REGION_TILES**2:
        unit = grid if reach else (1, 1)
        size = unit[0] * unit[1]
        for tiles in index.flatten().split(max(1, BATCH_TILES // size) * size):
            yield Piece(tiles, unit, slice(None))
        return
    for picture in index:
        for band in _spans(grid[0], reach):
            for stripe in _spans(grid[1], reach):
                tiles = picture[band[0], stripe[0]]
                keep = torch.zeros_like(tiles, dtype=torch.bool)
                keep[band[1], stripe[1]] = True
                yield Piece(tiles.flatten(), (tiles.shape[0], tiles.shape[1]), keep.flatten())


def _spans(length: int, reach: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping runs of tiles, each with the part of it that no other run keeps."""
    for start in range(0, length, REGION_TILES):
        first = max(0, start - reach)
        yield slice(first, start + REGION_TILES + reach), slice(start - first, start - first + REGION_TILES)
