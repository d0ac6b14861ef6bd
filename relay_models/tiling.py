"""Cutting pictures into tiles, the order in which tiles are sent, and the pieces in which networks see them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import torch
from torch import Tensor
from torch.nn import functional

from relay_models.plan import Plan

BATCH_TILES = 128
REGION_TILES = 32
Box = tuple[slice, ...]


def cut_tiles(images: Tensor, tile: int) -> Tensor:
    """[N, 3, H, W] -> [N T, 3, tile, tile], row by row. Edge pixels are repeated to fill the last tiles."""
    padding = (0, -images.shape[3] % tile, 0, -images.shape[2] % tile)
    if any(padding):
        images = functional.pad(images, padding, mode="replicate")
    tiles = images.reshape(len(images), 3, -1, tile, images.shape[3] // tile, tile)
    return tiles.permute(0, 2, 4, 1, 3, 5).flatten(0, 2)


def join_tiles(tiles: Tensor, size: Sequence[int]) -> Tensor:
    """[N, rows, columns, 3, tile, tile] -> [N, 3, H, W], of `size` at most."""
    return tiles.permute(0, 3, 1, 4, 2, 5).flatten(4).flatten(2, 3)[..., : size[0], : size[1]]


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
    """What a network gets in one call: a rectangle of tiles from each of some pictures.

    `seen` and `kept` are slices of pictures, rows and columns. Only the output of the kept tiles counts; the others are
    there for their neighbours to see. `tiles` has the seen ones' indices among the batch's N T, or is a slice for all.
    `grid` is the rectangle's, or (1, 1) for a network that takes each tile alone.
    """

    seen: Box
    kept: Box
    tiles: Tensor | slice
    grid: tuple[int, int]

    def keep(self, output: Tensor) -> Tensor:
        """A network's output, [M, ...] -> that of the kept tiles, [pictures, rows, columns, ...]."""
        inner = (
            slice(kept.start - seen.start, kept.stop - seen.start)
            for seen, kept in zip(self.seen, self.kept, strict=True)
        )
        return output.unflatten(0, [span.stop - span.start for span in self.seen])[tuple(inner)]


def pixels_of(box: Box, tile: int) -> tuple[slice, ...]:
    """Where the tiles of `box` lie in pictures [N, 3, H, W]."""
    return box[0], slice(None), *(slice(span.start * tile, span.stop * tile) for span in box[1:])


def pieces(count: int, grid: tuple[int, int], reach: int, bounded: bool = True) -> list[Piece]:
    """Cover `count` pictures, for a network that looks `reach` tiles away. Unless `bounded`, one piece does."""
    side, area = REGION_TILES if reach else math.isqrt(BATCH_TILES), grid[0] * grid[1]
    if not bounded or area <= side**2:
        steps = max(BATCH_TILES // area, 1) if bounded else count, *grid
    else:
        # A narrow picture takes longer regions.
        rows = min(grid[0], max(side, side**2 // (grid[1] + 2 * reach)))
        steps = 1, rows, max(side, side**2 // (rows + 2 * reach))
    cuts = list(product(*map(_spans, (count, *grid), steps, (0, reach, reach))))
    index = torch.arange(count * area).view(count, *grid) if len(cuts) > 1 else None
    found = []
    for cut in cuts:
        seen, kept = zip(*cut, strict=True)
        shape = (seen[1].stop - seen[1].start, seen[2].stop - seen[2].start) if reach else (1, 1)
        found.append(Piece(seen, kept, slice(None) if index is None else index[seen].flatten(), shape))
    return found


def _spans(length: int, step: int, reach: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping runs, each with the part of it that no other run keeps."""
    for start in range(0, length, step):
        yield slice(max(start - reach, 0), min(start + step + reach, length)), slice(start, min(start + step, length))
