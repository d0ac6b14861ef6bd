"""Writing SigMF recordings that are valid at every moment, so that a kill loses nothing already written."""

import json
import os
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from relay_models.atomic import append_whole, write_atomically
from relay_models.errors import InputError

EXTENSION = "deepjscc"
META_SUFFIX, DATA_SUFFIX = ".sigmf-meta", ".sigmf-data"
SPECIFICATION = "1.2.0"
_TAIL = b"\n]}\n"


def recording_files(path: Path | str) -> tuple[Path, Path]:
    """The metadata and the samples of the recording that `path` names, with or without a SigMF suffix."""
    path = Path(path)
    if not path.name:
        raise InputError(f"a recording needs a file's name, such as runs/first, not {str(path)!r}")
    stem = path.stem if path.suffix in (META_SUFFIX, DATA_SUFFIX, ".sigmf") else path.name
    return path.with_name(stem + META_SUFFIX), path.with_name(stem + DATA_SUFFIX)


def check_unused(path: Path | str) -> None:
    """Refuse a name under which a recording would replace something, or could not be written."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: name the recording, such as {Path(path) / 'first'}")
    for file in recording_files(path):
        if os.path.lexists(file):
            raise InputError(f"{file} exists, and a recording replaces nothing: choose another name")
    folder = next(folder for folder in Path(path).absolute().parents if os.path.lexists(folder))
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot record into {folder}: {error.strerror}") from None


class RecordingWriter:
    """Complex64 samples, with a capture for each unbroken run. `fields` go under the `deepjscc` extension.

    A capture's `core:global_index` is the radio's own count of samples, where it has timestamps.
    """

    def __init__(
        self, path: Path | str, sample_rate_hz: float, frequency_hz: float, description: str, fields: Mapping[str, Any]
    ) -> None:
        check_unused(path)
        self._meta, self._data = recording_files(path)
        self._meta.parent.mkdir(parents=True, exist_ok=True)
        self._frequency_hz = frequency_hz
        self._next: int | None = None
        self.samples = 0
        info = {
            "core:datatype": "cf32_le",
            "core:sample_rate": sample_rate_hz,
            "core:version": SPECIFICATION,
            "core:recorder": "gr-deepjscc",
            "core:description": description,
            "core:extensions": [{"name": EXTENSION, "version": "1.0.0", "optional": True}],
            **{f"{EXTENSION}:{name}": value for name, value in fields.items()},
        }
        # The captures come last, so that one small write adds one. Replacing the file would stall the radio's stream.
        head = f'{{"global": {json.dumps(info, indent=2)},\n"annotations": [],\n"captures": ['
        write_atomically(self._meta, head.encode() + _TAIL)
        self._data.touch(exist_ok=False)

    def write(self, samples: np.ndarray, time: int | None = None) -> None:
        """Add samples that start at the count `time`, or else follow the last ones."""
        if not len(samples):
            return
        if not self.samples or time not in (None, self._next):
            self._begin_capture(time)
        append_whole(self._data, np.ascontiguousarray(samples, "<c8").data)
        self.samples += len(samples)
        if self._next is not None:
            self._next += len(samples)

    def _begin_capture(self, time: int | None) -> None:
        capture = {"core:sample_start": self.samples, "core:frequency": self._frequency_hz}
        now = {"core:datetime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
        index = {} if time is None else {"core:global_index": time}
        entry = (",\n" if self.samples else "\n").encode() + json.dumps(capture | index | now).encode()
        # Blanks claim the room first, so that a full disk cannot leave the JSON without its end.
        append_whole(self._meta, b" " * len(entry))
        with self._meta.open("r+b") as file:
            file.seek(-len(entry + _TAIL), os.SEEK_END)
            file.write(entry + _TAIL)
        self._next = time
