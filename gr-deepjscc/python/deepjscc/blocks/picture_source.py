"""The block that turns picture files, arrays, videos or a camera into frames."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import FRAME_ITEMS, PIXEL, Frame, Header
from deepjscc.nodes.playlist import Picture, Playlist

if TYPE_CHECKING:
    from deepjscc.blocks.air_nodes import AirSource
    from deepjscc.nodes.video import Camera

FRAME_PIXELS = 2**18
_POLL_S = 0.005
_SPELL_S = 0.5


class PictureSource(FrameBlock):
    """Out: frames of RGB bytes, from the `Playlist` that `pictures`, `repeat`, `rate_hz` and `size` describe.

    With a `rate_hz`, pictures leave one by one at that rate. Without, they leave as fast as they are taken, and
    consecutive ones of one size share a frame of up to `frame_pixels`.

    A camera gives its newest frame, and drops the others. `sent_by` returns the Air Source that this block feeds: a
    frame is then taken only once that has room for it, so that none grows stale in the buffers between the two.
    """

    def __init__(
        self,
        pictures: Picture | Iterable[Picture] = "",
        repeat: bool = False,
        rate_hz: float = 0.0,
        frame_pixels: int = FRAME_PIXELS,
        size: str = "",
        sent_by: Callable[[], AirSource] | None = None,
    ) -> None:
        super().__init__("Picture Source", [], [PIXEL])
        self._hold(1, FRAME_ITEMS[PIXEL])
        self._playlist, self._sent_by = Playlist(pictures, repeat, rate_hz, size), sent_by
        self._frames = _frames(iter(self._playlist), 0 if rate_hz else frame_pixels)
        self._period_s = 1 / rate_hz if rate_hz else 0.0
        self._due_s = -math.inf
        self._taken = 0
        self.camera: Camera | None = None

    def process(self, *frames: Frame) -> list[Frame] | None:
        if not _soon(lambda: time.monotonic() >= self._due_s):
            return []
        result = self._from_camera() if self._playlist.camera else [*itertools.islice(self._frames, 1)] or None
        if result:
            # A picture that is a little late does not delay the next, but a long wait is not made up for.
            now_s = time.monotonic()
            self._due_s = (self._due_s if now_s - self._due_s < self._period_s else now_s) + self._period_s
        return result

    def stop(self) -> bool:
        if self.camera:
            self.camera.close()
        return True

    def _from_camera(self) -> list[Frame] | None:
        if self.camera is None:
            from deepjscc.nodes.video import Camera

            assert self._playlist.camera is not None
            self.camera = Camera(self._playlist.camera)
        pixels = self.camera.take(_SPELL_S) if _soon(self._wanted) else None
        if pixels is None:
            return None if self.camera.ended else []
        pixels = self._playlist.fit(pixels)
        self._taken += 1
        return [Frame(Header(self._taken - 1, 1, (pixels.shape[0], pixels.shape[1])), pixels[None])]

    def _wanted(self) -> bool:
        if self._sent_by is None:
            return True
        node = self._sent_by().node
        return node is not None and node.submitted == self._taken and node.hungry


def _soon(condition: Callable[[], bool]) -> bool:
    """Wait for `condition`, but only for a short spell, since the flowgraph cannot stop meanwhile."""
    end_s = time.monotonic() + _SPELL_S
    while not condition():
        if time.monotonic() > end_s:
            return False
        time.sleep(_POLL_S)
    return True


def _frames(pictures: Iterator[np.ndarray], frame_pixels: int) -> Iterator[Frame]:
    first = 0
    for (height, width, _), run in itertools.groupby(pictures, np.shape):
        while batch := list(itertools.islice(run, max(1, frame_pixels // (height * width)))):
            yield Frame(Header(first, len(batch), (height, width)), np.stack(batch))
            first += len(batch)
