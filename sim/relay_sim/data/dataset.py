"""What the trainer and the evaluation ask of a data set."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from relay_models.metrics import to_images
from relay_models.pictures import resize_picture

Split = Literal["validation", "test"]
Part = Literal["training", "validation", "test"]
_SHIFT_SHARE = 1 / 16
BATCH_PIXELS = 100 * 32 * 32


class Dataset(ABC):
    """Pictures in three parts: training, validation and test. All come as float [N, 3, H, W] in 0..1."""

    name: str
    test_is_held_out = True
    """False where the test split is simply every picture, those that `training_batch` draws on included."""
    why_no_classes = "its pictures have no labels"

    @property
    @abstractmethod
    def identity(self) -> str:
        """Text that is the same wherever these pictures lie, and differs for others."""

    @property
    @abstractmethod
    def training_count(self) -> int:
        """Pictures in the training part."""

    @abstractmethod
    def training_batch(self, count: int, size: int, generator: torch.Generator) -> Tensor:
        """`count` augmented pictures of `size` x `size`. They depend on `generator` alone, so a run can resume."""

    @abstractmethod
    def split(self, name: Split, limit: int | None = None) -> Iterator[Tensor]:
        """The first `limit` pictures of a split, whole and in a fixed order, in batches of equal-sized ones."""

    @property
    @abstractmethod
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. Pictures without labels have none."""

    @abstractmethod
    def labels(self, part: Part) -> Tensor:
        """Each picture's place in `classes`, long [N], in the part's own order."""

    @abstractmethod
    def training_picture(self, index: int) -> np.ndarray:
        """One whole picture of the training part, uint8 [H, W, 3]."""

    def check(self) -> None:  # noqa: B027
        """Refuse now any training picture that would stop a run later, as far as that is quick to tell."""

    def labelled_batch(self, indices: Sequence[int], size: int, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Whole training pictures, resized to `size` x `size`, mirrored and shifted at random; and their labels."""
        images = to_images(np.stack([resize_picture(self.training_picture(index), (size, size)) for index in indices]))
        reach = int(size * _SHIFT_SHARE)
        padded = functional.pad(flip_some(images, generator), (reach,) * 4, mode="reflect")
        corners = torch.randint(2 * reach + 1, (len(images), 2), generator=generator).tolist()
        shifted = [image[:, y : y + size, x : x + size] for image, (y, x) in zip(padded, corners, strict=True)]
        return torch.stack(shifted), self.labels("training")[list(indices)]


def flip_some(images: Tensor, generator: torch.Generator) -> Tensor:
    """Mirror a random half of [N, 3, H, W] from left to right, in place."""
    chosen = torch.rand(len(images), generator=generator) < 0.5
    images[chosen] = images[chosen].flip(-1)
    return images
