"""Data sets with one picture to a file."""

import zlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from relay_models.errors import InputError
from relay_models.metrics import to_images
from relay_sim.data.dataset import BATCH_PIXELS, Dataset, Part, Split, flip_some

CACHE_BYTES = 1 << 30


@dataclass(frozen=True)
class Parts:
    """The files of each part of a data set."""

    training: list[Path]
    validation: list[Path]
    test: list[Path]


class FileDataset(Dataset):
    """Decodes pictures when they are first drawn, and keeps them until `CACHE_BYTES` are used.

    `class_of` names the class of every file, or of none.
    """

    def __init__(self, name: str, parts: Parts, class_of: Mapping[Path, str] | None = None) -> None:
        self.name, self.parts, self._class_of = name, parts, class_of or {}
        self._labels: dict[Part, Tensor] = {}
        self._cache: dict[Path, Image.Image] = {}
        self.cached_bytes = 0

    @abstractmethod
    def _read(self, path: Path, *, for_test: bool = False) -> Image.Image:
        """One picture, as this data set presents it."""

    @abstractmethod
    def _crop(self, picture: Image.Image, size: int, draws: list[float]) -> Image.Image:
        """A `size` x `size` training view, decided by four uniform `draws`."""

    def _cached(self, path: Path) -> Image.Image:
        if path in self._cache:
            return self._cache[path]
        picture = self._read(path)
        size_bytes = 4 * picture.width * picture.height  # Pillow pads RGB to four bytes.
        if self.cached_bytes + size_bytes <= CACHE_BYTES:
            self._cache[path] = picture
            self.cached_bytes += size_bytes
        return picture

    @cached_property
    def identity(self) -> str:
        listing = [[(file.name, file.stat().st_size) for file in files] for files in vars(self.parts).values()]
        listing += [[(name, 0) for name in self._class_of.values()]] if self._class_of else []
        return f"{self.name} {zlib.crc32(ascii(listing).encode()):08x}"

    @property
    def training_count(self) -> int:
        return len(self.parts.training)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted(set(self._class_of.values())))

    def labels(self, part: Part) -> Tensor:
        if part not in self._labels:
            places = {name: place for place, name in enumerate(self.classes)}
            self._labels[part] = torch.tensor([places[self._class_of[file]] for file in getattr(self.parts, part)])
        return self._labels[part].long()

    def training_picture(self, index: int) -> np.ndarray:
        return np.asarray(self._cached(self.parts.training[index]))

    def training_batch(self, count: int, size: int, generator: torch.Generator) -> Tensor:
        files = self.parts.training
        if not files:
            raise InputError(f"{self.name} leaves nothing to train on once validation and test pictures are held out")
        chosen = torch.randint(len(files), (count,), generator=generator).tolist()
        draws = torch.rand(count, 4, generator=generator).tolist()
        crops = [
            self._crop(self._cached(files[n]), size, draw).tobytes() for n, draw in zip(chosen, draws, strict=True)
        ]
        return flip_some(to_images(np.frombuffer(b"".join(crops), np.uint8).reshape(count, size, size, 3)), generator)

    def split(self, name: Split, limit: int | None = None) -> Iterator[Tensor]:
        files = (self.parts.test if name == "test" else self.parts.validation)[:limit]
        if not files:
            raise InputError(f"{self.name} has no {name} pictures")
        read = partial(self._read, for_test=True) if name == "test" else self._cached
        return _batches(np.asarray(read(path)) for path in files)


def _batches(pictures: Iterable[np.ndarray]) -> Iterator[Tensor]:
    for (height, width, _), alike in groupby(pictures, np.shape):
        while batch := list(islice(alike, max(BATCH_PIXELS // (height * width), 1))):
            yield to_images(np.stack(batch))
