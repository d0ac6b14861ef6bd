"""What a destination leaves on disk: each picture as it arrives, and a log."""

from __future__ import annotations

import itertools
import json
import math
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepjscc.cli.transfer import classification, import_blocks
from relay_models.atomic import append_whole
from relay_models.errors import InputError

if TYPE_CHECKING:
    from deepjscc.blocks import PictureSink, Received
    from deepjscc.nodes.destination import DestinationStatus
    from deepjscc.nodes.playlist import Playlist

LOG_NAME = "log.jsonl"
_WITH_EACH_PICTURE = ("sr_snr_db", "rd_snr_db", "sd_snr_db", "carrier_offset_hz", "pictures_lost", "slots_lost")


class Reception:
    """Writes into `folder`, where it replaces nothing, and adds to its log. Each entry is on disk at once.

    A picture is scored against the one of `originals` that has the number in its header, if their sizes agree.
    """

    def __init__(self, folder: Path, originals: Playlist | None = None) -> None:
        self._folder, self._originals = folder, originals
        self._lock = threading.Lock()
        self.pictures = self._scored = 0
        self._total_db = 0.0
        self._verdict: dict[str, str] = {}
        if originals:
            originals.original(0)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"cannot write into {folder}: it is not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / LOG_NAME).touch()

    def sink(self, status: Callable[[], DestinationStatus]) -> PictureSink:
        """The block that feeds this. `status` gives the destination's, once pictures come."""
        originals = self._originals.original if self._originals else None
        sink: PictureSink = import_blocks().PictureSink(
            on_picture=lambda picture: self._keep(picture, status()), originals=originals
        )
        return sink

    def log(self, event: str, **fields: Any) -> None:
        entry = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **fields}
        with self._lock:
            (path := self._folder / LOG_NAME).touch()
            append_whole(path, json.dumps(entry).encode() + b"\n")

    def summary(self) -> dict[str, Any]:
        """The pictures written, how many had an original, their mean PSNR, and any class of the last."""
        psnr_db = self._total_db / self._scored if self._scored else None
        return {"written": self.pictures, "scored": self._scored, "psnr_db": psnr_db, **self._verdict}

    def _keep(self, picture: Received, status: DestinationStatus) -> None:
        from relay_models.pictures import write_picture

        # A source that starts again uses the same numbers again.
        suffixes = itertools.chain([""], (f"-{run}" for run in itertools.count(2)))
        paths = (self._folder / f"received-{picture.index:06d}{suffix}.png" for suffix in suffixes)
        path = next(path for path in paths if not path.exists())
        write_picture(path, picture.pixels)
        self.pictures += 1
        self._verdict = {"verdict": str(picture.verdict)} if picture.verdict else {}
        scores = {}
        if not math.isnan(picture.psnr_db):
            self._scored, self._total_db = self._scored + 1, self._total_db + picture.psnr_db
            scores = {"psnr_db": picture.psnr_db, "ssim": picture.ssim}
        self.log(
            "picture",
            number=picture.index,
            file=path.name,
            width=picture.pixels.shape[1],
            height=picture.pixels.shape[0],
            faults=list(picture.faults),
            **scores,
            **classification(picture),
            **{name: getattr(status, name) for name in _WITH_EACH_PICTURE},
        )
