"""The pictures that a source sends, in order, so that a destination can find the original of any number."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from relay_models.errors import InputError
from relay_models.pictures import checked_pixels, find_pictures, read_picture
from relay_models.samples import SAMPLE_NAMES, sample_path

Picture: TypeAlias = str | Path | np.ndarray
_Item: TypeAlias = Callable[[], np.ndarray]
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".ogv", ".wmv", ".flv", ".y4m"}
)


class Playlist:
    """Iterates over uint8 [H, W, 3] pictures, each read only when its turn comes.

    `pictures` is a picture file, a folder of them, a video, a built-in photograph's name or an array, or any iterable
    of those; "" stands for all the built-in photographs. A video is sampled at `rate_hz`, or else gives every frame. A
    picture larger than `size`, such as "320x240", is shrunk to fit, and keeps its shape.

    If `pictures` is a camera or a named pipe, `camera` is its path, and there is nothing to iterate over.
    """

    def __init__(
        self, pictures: Picture | Iterable[Picture] = "", repeat: bool = False, rate_hz: float = 0.0, size: str = ""
    ) -> None:
        if not 0 <= rate_hz < math.inf:
            raise InputError(f"rate_hz must be 0 or more, not {rate_hz}")
        self._pictures, self._repeat, self._rate_hz, self._bounds = pictures, repeat, rate_hz, _parse_size(size)
        only = pictures[0] if isinstance(pictures, list | tuple) and len(pictures) == 1 else pictures
        self.camera = Path(only) if isinstance(only, str | Path) and _is_live(Path(only)) else None
        self._cursor = self._items()
        self._number = -1
        self._item: _Item | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.fit(item()) for item in self._items())

    def original(self, number: int) -> np.ndarray | None:
        """Picture `number`, or None for a camera or beyond the last. It is quickest to ask in rising order."""
        item = self._seek(number)
        return self.fit(item()) if item else None

    def fit(self, pixels: np.ndarray) -> np.ndarray:
        if self._bounds is None:
            return pixels
        image = Image.fromarray(pixels)
        image.thumbnail(self._bounds, Image.Resampling.LANCZOS)
        return np.array(image)

    def _seek(self, number: int) -> _Item | None:
        if self.camera:
            return None
        if number < self._number:
            self._cursor, self._number = self._items(), -1
        if number > self._number:
            self._item = next(itertools.islice(self._cursor, number - self._number - 1, None), None)
            self._number = number
        return self._item

    def _items(self) -> Iterator[_Item]:
        entries = _expand(self._pictures)
        for entry in itertools.cycle(entries) if self._repeat else entries:
            if isinstance(entry, np.ndarray):
                yield partial(checked_pixels, entry)
            elif entry.suffix.lower() in VIDEO_SUFFIXES:
                from deepjscc.nodes.video import frame_pixels, read_video

                yield from (partial(frame_pixels, frame) for frame in read_video(entry, self._rate_hz))
            else:
                yield partial(read_picture, entry)


def _parse_size(size: str) -> tuple[int, int] | None:
    if not size:
        return None
    match = re.fullmatch(r"\s*0*([1-9]\d{0,5})\s*[xX\u00d7]\s*0*([1-9]\d{0,5})\s*", size)
    if not match:
        raise InputError(f"size must be a width and a height in pixels, such as 320x240, not {size!r}")
    return int(match[1]), int(match[2])


def _is_live(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _expand(pictures: Picture | Iterable[Picture]) -> Iterator[Path | np.ndarray]:
    if isinstance(pictures, np.ndarray) and pictures.ndim != 4:
        yield pictures
    elif not isinstance(pictures, str | Path):
        for entry in pictures:
            yield from _expand(entry)
    elif pictures == "":
        yield from map(sample_path, SAMPLE_NAMES)
    elif pictures in SAMPLE_NAMES and not Path(pictures).exists():
        yield sample_path(str(pictures))
    elif _is_live(Path(pictures)):
        raise InputError(f"{pictures} is a camera or a pipe, which can only be a source's one input")
    else:
        yield from find_pictures([pictures])
