"""Photographs of any size: a folder of the user's, the built-in samples, and Kodak."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NoReturn

from PIL import Image

from relay_models.errors import InputError
from relay_models.pictures import check_header, find_pictures, read_picture
from relay_models.samples import SAMPLE_NAMES, sample_path
from relay_sim.data.dataset import Dataset
from relay_sim.data.files import FileDataset, Parts

LONGEST_SIDE = 1024
SMALLEST_SCALE = 0.5
VALIDATION_SHARE, VALIDATION_LIMIT = 0.05, 64
_VALIDATION_FOLDERS = ("val", "valid", "validation")
_TRAINING_FOLDERS, _TEST_FOLDERS = ("train", "training"), ("test", "testing")
_HELD_OUT_FOLDERS = (*_TEST_FOLDERS, *_VALIDATION_FOLDERS)
_HELD_OUT_SAMPLE = "chelsea"


class Photographs(FileDataset):
    """Trains on crops that are downscaled at random, so that a model does not learn JPEG's 8x8 grid."""

    def __init__(self, name: str, parts: Parts, class_of: Mapping[Path, str] | None = None) -> None:
        super().__init__(name, parts, class_of)
        self.test_is_held_out = set(parts.training).isdisjoint(parts.test)

    def check(self) -> None:
        for path in self.parts.training:
            check_header(path)

    def _read(self, path: Path, *, for_test: bool = False) -> Image.Image:
        picture = Image.fromarray(read_picture(path))
        if not for_test:
            picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
        return picture

    def _crop(self, picture: Image.Image, size: int, draws: list[float]) -> Image.Image:
        scale, across, down, turn = draws
        side = min(round(size / (SMALLEST_SCALE + (1 - SMALLEST_SCALE) * scale)), *picture.size)
        left, top = int(across * (picture.width - side + 1)), int(down * (picture.height - side + 1))
        crop = picture.resize((size, size), Image.Resampling.LANCZOS, (left, top, left + side, top + side))
        return crop.transpose(Image.Transpose.TRANSPOSE) if turn < 0.5 else crop


class _Kodak(Photographs):
    def training_batch(self, *_: object, **__: object) -> NoReturn:
        raise InputError(f"the Kodak pictures are for reporting only: train on other pictures than {self.name}")


def _is_kodak(path: Path) -> bool:
    return re.fullmatch(r"kodim\d\d", path.stem.lower()) is not None


def find_kodak(directory: Path) -> Dataset | None:
    """The Kodak pictures, if they lie in `directory` or in its `kodak` folder."""
    for folder in (directory, directory / "kodak"):
        if files := sorted(filter(_is_kodak, folder.glob("*.png"))):
            return _Kodak("kodak", Parts([], [], files))
    return None


def open_samples() -> Dataset:
    """The built-in photographs, one of them held out for validation."""
    files, held_out = [sample_path(name) for name in SAMPLE_NAMES], sample_path(_HELD_OUT_SAMPLE)
    return Photographs("samples", Parts([file for file in files if file != held_out], [held_out], files))


def open_folder(path: Path) -> Dataset:
    """Every picture under `path`. Its `val` and `test` folders, if it has them, are those splits."""
    files = find_pictures([path], recursive=True)
    if all(map(_is_kodak, files)):
        return _Kodak("kodak", Parts([], [], files))
    training, validation, test = [], [], []
    for file in files:
        top = file.relative_to(path).parts[0].lower() if file != path else ""
        if top in _TEST_FOLDERS or _is_kodak(file):
            test.append(file)
        elif top in _VALIDATION_FOLDERS:
            validation.append(file)
        else:
            training.append(file)
    if not validation:
        # Ranking by a hash spreads the choice over the folder, and hardly changes it when pictures are added.
        ranked = sorted(training, key=lambda file: zlib.crc32(bytes(file.relative_to(path))))
        validation = sorted(ranked[: min(max(1, round(len(ranked) * VALIDATION_SHARE)), VALIDATION_LIMIT)])
        training = sorted(ranked[len(validation) :])
    name, test = path.resolve().name, test or files
    try:
        class_of = _class_folders(path, files)
    except _NoClasses as reason:
        dataset = Photographs(name, Parts(training, validation, test))
        dataset.why_no_classes = str(reason)
        return dataset
    return Photographs(name, Parts(training, _in_turns(validation, class_of), _in_turns(test, class_of)), class_of)


def _in_turns(files: list[Path], class_of: Mapping[Path, str]) -> list[Path]:
    """One picture of each class, then another of each, so that a limit takes from them all."""
    turns: dict[str, Iterator[int]] = defaultdict(count)
    return sorted(files, key=lambda file: next(turns[class_of[file]]))


class _NoClasses(Exception):
    """Says what keeps a folder from being read as class folders."""


def _class_folders(root: Path, files: list[Path]) -> dict[Path, str]:
    """Each picture's class, if all lie in two or more class folders, in `root` or in its train, val and test."""
    paths = {file: file.relative_to(root).parts[:-1] for file in files}
    tops = {folders[0].lower() for folders in paths.values() if folders}
    # Beside class folders, a "train" that holds pictures of its own is a class too.
    leaves = {folders[0].lower() for folders in paths.values() if len(folders) == 1}
    strangers = tops - {*_TRAINING_FOLDERS, *_HELD_OUT_FOLDERS}
    if strangers and (tops - leaves).intersection(_TRAINING_FOLDERS):
        raise _NoClasses(f"beside its training folder, {min(strangers)!r} is neither val nor test")
    parts = _HELD_OUT_FOLDERS if strangers else (*_TRAINING_FOLDERS, *_HELD_OUT_FOLDERS)
    class_of = {}
    for file, folders in paths.items():
        folders = folders[1:] if folders and folders[0].lower() in parts else folders
        if not folders:
            raise _NoClasses(f"{str(file)!r} lies in no class folder")
        class_of[file] = os.fsencode(folders[0]).decode(errors="backslashreplace")
    if len(set(class_of.values())) < 2:
        raise _NoClasses(f"its only class folder is {class_of[files[0]]!r}")
    return class_of
