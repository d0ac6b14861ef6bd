"""Letting a block outlive its input.

GNU Radio ends a block as soon as its input ends, but a node still has slots to send or pictures to decode then. So such
a node is two blocks: a sink that puts its input on a `Conveyor`, and a source that does the work. That source waits
until it has output, because the scheduler leaves one that returns nothing asleep for a quarter of a second.
"""

import threading
from collections.abc import Callable
from typing import Any

from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import PIXEL


class Conveyor:
    """Hands one item at a time from one thread to another. Either side closes it on ending, which wakes the other."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._item: Any = None
        self._closed = False

    @property
    def ended(self) -> bool:
        return self._closed and self._item is None

    def put(self, item: Any) -> bool:
        """Wait for room. Returns False if the other side has gone."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._item is None)
            self._item = item
            self._changed.notify_all()
            return not self._closed

    def merge(self, items: list[Any], has_room: Callable[[list[Any]], bool]) -> bool:
        """As `put`, for a list that may join one that is still waiting."""
        with self._changed:
            if self._closed or self._item is None or not has_room(self._item):
                return self.put(items)
            self._item += items
            return True

    def get(self, wait: bool = True) -> Any:
        """The next item. None means that there will be no more or, without `wait`, that there is none now."""
        with self._changed:
            self._changed.wait_for(lambda: not wait or self._closed or self._item is not None)
            item, self._item = self._item, None
            self._changed.notify_all()
            return item

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class FrameIntake(FrameBlock):
    def __init__(self, name: str, conveyor: Conveyor) -> None:
        super().__init__(name, [PIXEL], [])
        self._conveyor = conveyor

    def process(self, item: Any) -> list[Any] | None:
        return [] if self._conveyor.put(item) else None

    def stop(self) -> bool:
        self._conveyor.close()
        return True
