"""Drawn training pictures: flat colours, shapes and text, which photographs alone would leave a model poor at."""

import random
import string

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from relay_models.metrics import to_images, to_pixels

_LETTERS = 3 * string.ascii_lowercase + string.ascii_uppercase + string.digits + ".,-()" + 14 * " "
_PAGES = 0.35


def mix_in_graphics(images: Tensor, share: float, tile: int, generator: torch.Generator) -> Tensor:
    """Draw on each of `images`, square and [N, 3, size, size], with probability `share`, in place."""
    chance = random.Random(int(torch.randint(2**62, (), generator=generator)))
    for index in range(len(images)):
        if chance.random() < share:
            picture = Image.fromarray(to_pixels(images[index, None])[0])
            if chance.random() < _PAGES:
                _page(picture, tile, chance)
            else:
                _draw(picture, chance)
            images[index] = to_images(np.array(picture)[None])[0]
    return images


def _colour(chance: random.Random) -> tuple[int, ...]:
    grey, mixed = chance.choice((0, 255, chance.randrange(256))), [chance.randrange(256) for _ in range(3)]
    pure = [chance.choice((0, 255)) for _ in range(3)]
    return tuple(chance.choices(([grey] * 3, mixed, pure), (3, 2, 1))[0])


def _page(picture: Image.Image, tile: int, chance: random.Random) -> None:
    """Small print around a blank. The print takes most of a group's power, and the blank must do without.

    The smaller the blank, the less power it gets, so it is often no more than the `tile` in a corner.
    """
    size, height, paper = picture.width, chance.randint(9, 22), _colour(chance)
    ink = "white" if sum(paper) < 3 * 128 else "black"
    page = Image.new("RGB", picture.size, paper)
    lines = ("".join(chance.choices(_LETTERS, k=3 * size // height)) for _ in range(size // height + 1))
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(height)
    pen.multiline_text((0, 0), "\n".join(lines), ink, font, spacing=chance.randint(0, 5))
    left, top = (size - min(size * 2 // 3, chance.choice((tile, chance.randint(tile, 2 * tile)))) for _ in range(2))
    pen.rectangle((left, chance.choice((0, top, top)), size, size), paper)
    picture.paste(page.rotate(chance.choice((0, 0, 90, 180, 270))))


def _draw(picture: Image.Image, chance: random.Random) -> None:
    """Cover the whole picture, or only its margins as a frame or a caption does; then add shapes and text."""
    size = picture.width

    def span() -> list[int]:
        return sorted(chance.randint(-size // 4, size + size // 4) for _ in range(2))

    inside = [min(size // 2, chance.choice((0, 0, 1, 2, chance.randrange(size) // 2))) for _ in range(4)]
    kept = picture.crop((inside[0], inside[1], size - inside[2], size - inside[3]))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, size, size), fill=_colour(chance))
    if chance.random() < 0.6:
        picture.paste(kept, (inside[0], inside[1]))
    for _ in range(chance.choice((0, 0, 1, 3, 6))):
        (left, right), (top, bottom) = span(), span()
        chance.choice((pen.rectangle, pen.ellipse, pen.line))((left, top, right, bottom), fill=_colour(chance))
    if chance.random() < 0.65:
        height = chance.randint(10, 36)
        lines = [
            "".join(chance.choices(_LETTERS, k=chance.randint(0, 3 * size // height))) for _ in range(size // height)
        ]
        corner = (chance.randint(-height, size // 3), chance.randint(-height, size // 3))
        pen.multiline_text(corner, "\n".join(lines), _colour(chance), ImageFont.load_default(height))
