"""Streams of radio samples, with the tags of gr-uhd."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt

from deepjscc.blocks.frame_block import FrameBlock

SAMPLE = np.complex64
RX_TIME, TX_TIME, TX_START, TX_END = "rx_time", "tx_time", "tx_sob", "tx_eob"
LONGEST_SEGMENT = 65_536


def time_to_pmt(count: int, rate_hz: float) -> Any:
    """A sample count as whole seconds and their fraction."""
    seconds, rest = divmod(count, rate_hz)
    return pmt.make_tuple(pmt.from_uint64(int(seconds)), pmt.from_double(rest / rate_hz))


@dataclass(frozen=True)
class Segment:
    """Samples with no tag inside: `tags`, by key, are those on the first, and `ends_burst` tells of the last."""

    samples: np.ndarray
    tags: dict[str, Any]
    ends_burst: bool

    def time(self, key: str, rate_hz: float) -> int | None:
        """The sample count that the time tag `key` gives, if there is one."""
        if key not in self.tags:
            return None
        seconds, fraction = pmt.to_python(self.tags[key])
        return round(seconds * rate_hz) + round(fraction * rate_hz)


class SampleBlock(FrameBlock):
    """Calls `process` with each `Segment` of its one input, or with nothing if it has none."""

    def gather(self, input_items: list[np.ndarray]) -> list[Any] | None:
        if not input_items:
            return []
        items, start = input_items[0][:LONGEST_SEGMENT], self.nitems_read(0)
        if not len(items):
            return None
        found = self.get_tags_in_range(0, start, start + len(items))
        tags = [(tag.offset - start, pmt.symbol_to_string(tag.key), tag.value) for tag in found]
        ends = [place + 1 for place, key, _ in tags if key == TX_END]
        starts = [place for place, key, _ in tags if place and key in (RX_TIME, TX_TIME, TX_START)]
        count = min([len(items), *ends, *starts])
        segment = Segment(items[:count].copy(), {key: value for place, key, value in tags if not place}, count in ends)
        self.consume(0, count)
        return [segment]

    def tag(self, place: int, key: str, value: Any = pmt.PMT_T) -> None:
        """Tag the sample at `place` in what `process` is about to return."""
        self.add_item_tag(0, self.nitems_written(0) + place, pmt.intern(key), value)
