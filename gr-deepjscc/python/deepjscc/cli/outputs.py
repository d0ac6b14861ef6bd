"""Where `send` puts its files: their names, and a folder that gets all of them or none."""

import itertools
import os
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self
from unicodedata import normalize

from relay_models.errors import InputError


def output_names(inputs: Sequence[Path]) -> list[str]:
    """`<stem>.png` for each input, with -2, -3 and so on after a stem that an earlier input has."""

    def key(stem: str) -> str:
        # Some file systems ignore case and the way that accents are composed.
        return normalize("NFC", stem).casefold()

    reserved = {key(path.stem) for path in inputs}
    numbers: dict[str, Iterator[int]] = {}
    names = []
    for path in inputs:
        stem = path.stem
        if key(stem) in numbers:
            stem = next(name for n in numbers[key(stem)] if key(name := f"{path.stem}-{n}") not in reserved)
        else:
            numbers[key(stem)] = itertools.count(2)
        names.append(f"{stem}.png")
    return names


def _refuse_overwrites(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Raise if an output is a folder or one of the `inputs`, by whatever path or link."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    protected = {identity(path): path for path in inputs if path.exists()}
    for output in outputs:
        if output.is_dir():
            raise InputError(f"cannot write {output}: it is a folder")
        if output.exists() and identity(output) in protected:
            raise InputError(f"this would overwrite the input {protected[identity(output)]}: choose another --out")


class Staging:
    """Collects the files `names` for `directory` out of sight. They appear together if the `with` block succeeds.

    A name that would replace one of the `inputs` is refused at once.
    """

    def __init__(self, directory: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
        self._directory = Path(os.path.realpath(directory))
        _refuse_overwrites((self._directory / name for name in names), inputs)
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        if self._directory.exists() and not self._directory.is_dir():
            raise InputError(f"cannot write into {self._directory}: it is not a folder")
        self._created = [path for path in (self._directory, *self._directory.parents) if not path.exists()]
        self._directory.mkdir(parents=True, exist_ok=True)
        try:
            self._hidden = Path(tempfile.mkdtemp(".partial", ".", self._directory))
        except OSError as error:
            raise InputError(f"cannot write into {self._directory}: {error.strerror}") from None
        return self

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Where to write `name`, from any thread."""
        with self._lock:
            yield self._hidden / name

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            try:
                if failure is None:
                    for path in list(self._hidden.iterdir()):
                        path.replace(self._directory / path.name)
            finally:
                shutil.rmtree(self._hidden)
        if failure is not None:
            with suppress(OSError):
                for path in self._created:
                    path.rmdir()
