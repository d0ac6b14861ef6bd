"""The base of every block: whole frames in and out, whatever the size of GNU Radio's buffers."""

import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from gnuradio import gr

from deepjscc.blocks.frames import FRAME_KEY, Frame, Header
from relay_models.errors import InputError

_importing = threading.Lock()
_WORK_DONE = -1
_WORK_CALLED_PRODUCE = -2


class BlockError(InputError):
    """A block ended the run. The message names it and the reason; `__cause__` is the exception."""

    def __init__(self, block: str, cause: BaseException) -> None:
        reason = str(cause)
        if not isinstance(cause, InputError | OSError):
            place = traceback.extract_tb(cause.__traceback__)[-1]
            reason = f"{type(cause).__name__}: {cause} ({place.filename}, line {place.lineno})"
        super().__init__(f"{block}: {reason}")
        self.__cause__ = cause


def print_failure(error: BlockError) -> None:
    print(f"error: {error}", file=sys.stderr, flush=True)


def _work_alone() -> None:
    """A flowgraph's blocks already run side by side, so more threads for small operations only get in the way."""
    with _importing:
        from relay_models.threads import keep_cores

    keep_cores()


class _Inbox:
    """Gathers the frame that is arriving at one input."""

    def __init__(self) -> None:
        self._header: Header | None = None
        self._data = np.empty(0)
        self._filled = 0

    @property
    def full(self) -> bool:
        return self._header is not None and self._filled == self._data.size

    def fill(self, items: np.ndarray, tags: dict[int, Any]) -> int:
        """Copy as many `items` as belong to the frame, and return that number. `tags` are by position in `items`."""
        if self._header is None:
            if 0 not in tags:
                raise InputError("its input has no frame tag where a frame should begin")
            self._header = Header.from_pmt(tags.pop(0))
            self._data = np.empty(self._header.shape(items.dtype), items.dtype)
        count = min(len(items), self._data.size - self._filled)
        if min(tags, default=count) < count:
            raise InputError("a frame began before the last one was whole: a block upstream drops items")
        self._data.reshape(-1)[self._filled : self._filled + count] = items[:count]
        self._filled += count
        return count

    def frame(self) -> Frame:
        assert self._header is not None
        return Frame(self._header, self._data)


class FrameBlock(gr.basic_block):
    """Calls `process` with one whole frame from each input, and streams out what it returns.

    With two inputs, the second must be the one that is ready first. The block holds one frame a port, so a slow block
    holds back those before it. An exception ends the flowgraph and goes to `on_failure`, which prints it by default.
    """

    def __init__(self, name: str, in_sig: Any, out_sig: Any) -> None:
        super().__init__(name, in_sig, out_sig)
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.on_failure: Callable[[BlockError], None] = print_failure
        self._inboxes: defaultdict[int, _Inbox] = defaultdict(_Inbox)
        self._unsent: dict[int, np.ndarray] = {}
        # The scheduler's threads get a new Python thread state for every call. Torch keeps a pointer to the state in
        # which it is imported, and crashes once that is freed. So `process` runs in a thread that is Python's own.
        self._worker = ThreadPoolExecutor(1, name, _work_alone)

    def _hold(self, ports: int, items: int) -> None:
        """Give the outputs room for `items` at a time. The scheduler fills half a buffer in each call into Python."""
        for port in range(ports):
            self.set_min_output_buffer(port, 2 * items)

    def process(self, *frames: Any) -> Sequence[Frame | np.ndarray] | None:
        """Return a frame, or plain items, for each output; nothing, to send nothing now; or None, to end the stream."""
        raise NotImplementedError

    def abort(self) -> bool:
        """Called from another thread when the run is cut short, since `stop` may then come late or never.

        Returns whether the flowgraph will now end by itself, with what is already in it.
        """
        return False

    def gather(self, input_items: list[np.ndarray]) -> list[Any] | None:
        """Consume input, and return the arguments of `process` once they are complete."""
        return self._take_frames(len(input_items)) if self._receive(input_items) else None

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # The scheduler cannot wait for whichever input comes first, so wait for one and take what the other has.
        awaited = [] if self._unsent else [port for port in range(ninputs) if not self._inboxes[port].full][-1:]
        return [int(port in awaited) for port in range(ninputs)]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            if not self._unsent and (inputs := self.gather(input_items)) is not None:
                results = self._worker.submit(self.process, *inputs).result()
                if results is None:
                    return _WORK_DONE
                self._queue(results[: len(output_items)])
            self._send(output_items)
        except BaseException as error:
            # Anything that escaped would kill this thread alone, and leave the others waiting for ever.
            self.on_failure(BlockError(self.name(), error))
            return _WORK_DONE
        return _WORK_CALLED_PRODUCE

    def _receive(self, input_items: list[np.ndarray]) -> bool:
        for port, items in enumerate(input_items):
            inbox = self._inboxes[port]
            if len(items) and not inbox.full:
                start = self.nitems_read(port)
                found = self.get_tags_in_range(port, start, start + len(items), FRAME_KEY)
                count = inbox.fill(items, {tag.offset - start: tag.value for tag in found})
                # A frame's last item stays in the buffer until the frame is used, because the scheduler ends a sink
                # as soon as any one of its inputs is finished and empty.
                self.consume(port, count - inbox.full)
        return all(self._inboxes[port].full for port in range(len(input_items)))

    def _take_frames(self, ports: int) -> list[Frame]:
        frames = [self._inboxes.pop(port).frame() for port in range(ports)]
        headers = [frame.header for frame in frames]
        if len({(header.first, header.count, header.resized_from or header.size) for header in headers}) > 1:
            raise InputError("its inputs carry different pictures")
        for port in range(ports):
            self.consume(port, 1)
        return frames

    def _queue(self, results: Sequence[Frame | np.ndarray]) -> None:
        for port, result in enumerate(results):
            if isinstance(result, Frame):
                self.add_item_tag(port, self.nitems_written(port), FRAME_KEY, result.header.to_pmt())
                result = result.data.reshape(-1)
            self._unsent[port] = result

    def _send(self, output_items: list[np.ndarray]) -> None:
        for port, items in list(self._unsent.items()):
            count = min(len(items), len(output_items[port]))
            output_items[port][:count] = items[:count]
            self.produce(port, count)
            self._unsent[port] = items[count:]
            if count == len(items):
                del self._unsent[port]
