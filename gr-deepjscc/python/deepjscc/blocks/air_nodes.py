"""The three nodes of the air interface as blocks. Their samples run at twice the waveform's rate."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np
from gnuradio import gr

from deepjscc.blocks.air_setup import AirSetup
from deepjscc.blocks.conveyor import Conveyor, FrameIntake
from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import FRAME_ITEMS, PIXEL, Frame, Header
from deepjscc.blocks.samples import (
    LONGEST_SEGMENT,
    RX_TIME,
    SAMPLE,
    TX_END,
    TX_START,
    TX_TIME,
    SampleBlock,
    Segment,
    time_to_pmt,
)
from deepjscc.nodes.control import FeedbackListener
from deepjscc.phy.timeline import Timeline
from deepjscc.phy.waveform import Role
from relay_models.link import Link
from relay_models.verdict import Verdict

if TYPE_CHECKING:
    from deepjscc.nodes.assembly import Delivery, Observed
    from deepjscc.nodes.destination import DestinationNode
    from deepjscc.nodes.relay import RelayNode
    from deepjscc.nodes.source import SourceNode
    from deepjscc.phy.transmitter import Burst

# How long, after its last block has left, a picture is kept for scoring.
_KEPT_SLOTS = 64
_LARGEST_BATCH = 128


def _slot_samples(setup: AirSetup) -> int:
    return min(round(setup.settings.slot_s * setup.settings.stream_rate_hz), LONGEST_SEGMENT)


def _take_feedback(listener: FeedbackListener | None, node: SourceNode | RelayNode) -> None:
    if listener:
        if feedback := listener.newest():
            node.apply(feedback)
        node.status.feedback_rejected = listener.rejected


class _Transmitting(FrameBlock):
    """The working half of `AirSource`."""

    def __init__(self, name: str, conveyor: Conveyor, setup: AirSetup, link: Link | None, live: bool) -> None:
        super().__init__(name, [], [SAMPLE])
        self._hold(1, _slot_samples(setup))
        self._conveyor, self._setup, self._live = conveyor, setup, live
        self._listener: FeedbackListener | None = None
        self._progress: deque[int] = deque()
        self._applied_link = self.link = link
        self.node: SourceNode | None = None
        self.sent: dict[int, np.ndarray] = {}

    def process(self) -> list[np.ndarray] | None:
        if self.node is None:
            from deepjscc.nodes.source import SourceNode

            self._setup.check(Role.SOURCE)
            self._listener = self._setup.feedback_listener()
            self.node = SourceNode(self._setup.agreement, self.link or self._setup.link)
        node = self.node
        while node.hungry and (frame := self._conveyor.get(wait=not self._live)):
            self.sent |= {node.submit(pixels): pixels for pixels in frame.data}
        if self._conveyor.ended:
            node.close()
        if node.finished:
            return None
        if self.link is not self._applied_link:
            self._applied_link = self.link
            node.link = self.link or self._setup.link
        _take_feedback(self._listener, node)
        self._forget(node)
        return [node.next_slot(self._setup.patience_s(node.status.slots * node.agreement.layout.samples))]

    def _forget(self, node: SourceNode) -> None:
        self._progress.append(node.status.pictures)
        if len(self._progress) > node.agreement.depth + _KEPT_SLOTS:
            for number in range(self._progress.popleft(), self._progress[0]):
                self.sent.pop(number, None)

    def stop(self) -> bool:
        self._conveyor.close()
        if self._listener:
            self._listener.close()
        return True


class AirSource(gr.hier_block2):
    """In: pictures. Out: an unbroken stream of slots, which ends once the last picture's last block is out.

    A `live` source sends idle slots while it has no picture, as a radio needs; otherwise it waits until it can fill a
    slot, and a run repeats exactly. `link` is what the networks assume, by default the setup's, and may change at any
    time.
    """

    def __init__(self, setup: AirSetup, link: Link | None = None, live: bool = False) -> None:
        name = "Air Source"
        super().__init__(name, gr.io_signature(1, 1, gr.sizeof_char), gr.io_signature(1, 1, gr.sizeof_gr_complex))
        conveyor = Conveyor()
        self._intake = FrameIntake(name, conveyor)
        self._working = _Transmitting(name, conveyor, setup, link, live)
        self.connect(self, self._intake)
        self.connect(self._working, self)

    @property
    def node(self) -> SourceNode | None:
        return self._working.node

    @property
    def link(self) -> Link | None:
        return self._working.link

    @link.setter
    def link(self, link: Link | None) -> None:
        self._working.link = link

    def original(self, number: int) -> np.ndarray | None:
        """A picture that was sent lately, for a sink in the same flowgraph to score against. Each is given once."""
        return self._working.sent.pop(number, None)


class AirRelay(SampleBlock):
    """In: what the relay hears, timed by `rx_time` tags if its radio has them. Out: what it sends.

    Each burst runs from `tx_sob` and `tx_time` tags to a `tx_eob`. With a Bench Setup it leaves as soon as it is ready,
    and nothing else does. For the Simulated Air one sample leaves for each that comes in, timed one turnaround later,
    so the block cannot act sooner than a real host could: zeros lie between the bursts, and `late` counts those that
    were not ready in time. The relay is silent while it is not `enabled`, and on the direct schedule.
    """

    def __init__(self, setup: AirSetup, enabled: bool = True) -> None:
        super().__init__("Air Relay", [SAMPLE], [SAMPLE])
        if setup.on_radios:
            self._hold(1, _slot_samples(setup))
        self._setup, self.enabled = setup, enabled
        self._listener: FeedbackListener | None = None
        self._bursts = Timeline()
        self._edges: deque[tuple[int, str]] = deque()
        self._next: int | None = None
        self.node: RelayNode | None = None
        self.late = 0

    def process(self, heard: Segment) -> list[np.ndarray]:
        agreement = self._setup.agreement
        if self.node is None:
            self._setup.check(Role.RELAY)
            if Role.RELAY not in agreement.layout.senders:
                return [np.zeros_like(heard.samples)]

            from deepjscc.nodes.relay import RelayNode

            self.node, self._listener = RelayNode(agreement), self._setup.feedback_listener()
        _take_feedback(self._listener, self.node)
        self.node.enabled, rate_hz = bool(self.enabled), agreement.settings.stream_rate_hz
        bursts = self.node.receive(heard.samples, heard.time(RX_TIME, rate_hz))
        if self._setup.on_radios:
            return self._bursts_alone(bursts, rate_hz)
        stop = self.node.time + agreement.turnaround
        return self._bursts_in_step(bursts, stop - len(heard.samples), stop, rate_hz)

    def _bursts_alone(self, bursts: list[Burst], rate_hz: float) -> list[np.ndarray]:
        place = 0
        for burst in bursts:
            self._setup.expect_burst(burst.time)
            self.tag(place, TX_START)
            self.tag(place, TX_TIME, time_to_pmt(burst.time, rate_hz))
            place += len(burst.samples)
            self.tag(place - 1, TX_END)
        return [np.concatenate([burst.samples for burst in bursts])] if bursts else []

    def _bursts_in_step(self, bursts: list[Burst], start: int, stop: int, rate_hz: float) -> list[np.ndarray]:
        if start != self._next:
            self._bursts, self._edges = Timeline(), deque()
            self.tag(0, TX_TIME, time_to_pmt(start, rate_hz))
        self._next = stop
        for burst in bursts:
            if burst.time < start or (self._edges and burst.time <= self._edges[-1][0]):
                self.late += 1
            else:
                self._bursts.add(burst.time, burst.samples)
                self._edges += [(burst.time, TX_START), (burst.end - 1, TX_END)]
        while self._edges and self._edges[0][0] < stop:
            time, key = self._edges.popleft()
            self.tag(time - start, key)
            if key == TX_START:
                self.tag(time - start, TX_TIME, time_to_pmt(time, rate_hz))
        self._bursts.forget(start)
        return [self._bursts.window(start, stop)]

    def stop(self) -> bool:
        if self._listener:
            self._listener.close()
        return True


class _Listening(SampleBlock):
    """The physical layer of `AirDestination`, which goes on while the network works on earlier pictures."""

    def __init__(self, name: str, conveyor: Conveyor, setup: AirSetup) -> None:
        super().__init__(name, [SAMPLE], [])
        self._conveyor, self._setup = conveyor, setup
        self._sender = setup.feedback_sender()
        self.node: DestinationNode | None = None

    def process(self, heard: Segment) -> list[np.ndarray] | None:
        if self.node is None:
            from deepjscc.nodes.destination import DestinationNode

            self.node = DestinationNode(self._setup.agreement)
        pictures = self.node.listen(heard.samples, heard.time(RX_TIME, self.node.agreement.settings.stream_rate_hz))
        if self._sender and (feedback := self.node.feedback()):
            self._sender.send(feedback)
        return [] if not pictures or self._conveyor.merge(pictures, self._has_room) else None

    def _has_room(self, waiting: list[Observed]) -> bool:
        """A decoder that is behind catches up on larger batches. Their rounding differs, so a simulation has none."""
        return self._setup.in_real_time and sum(picture.plan.tiles for picture in waiting) < _LARGEST_BATCH

    def stop(self) -> bool:
        self._conveyor.close()
        if self._sender:
            self._sender.close()
        return True


class _Decoding(FrameBlock):
    """The network of `AirDestination`."""

    def __init__(self, name: str, conveyor: Conveyor, node: Callable[[], DestinationNode | None]) -> None:
        super().__init__(name, [], [PIXEL])
        self._hold(1, FRAME_ITEMS[PIXEL])
        self._conveyor, self._node = conveyor, node
        self._ready: deque[Delivery] = deque()
        self.decode_s = 0.0

    def process(self) -> list[Frame] | None:
        if not self._ready:
            pictures, node, start_s = self._conveyor.get(), self._node(), perf_counter()
            if node:
                self._ready += node.decode(pictures) if pictures else node.flush()
            self.decode_s = perf_counter() - start_s if self._ready else self.decode_s
        return [self._frame()] if self._ready else None

    def _frame(self) -> Frame:
        """As many of the pictures that are ready as one header can describe."""
        first = self._ready[0]
        pixels: list[np.ndarray] = []
        verdicts: tuple[Verdict, ...] = ()
        while self._ready and (item := self._ready[0]).number == first.number + len(pixels):
            if (item.plan, item.faults) != (first.plan, first.faults):
                break
            pixels.append(self._ready.popleft().pixels)
            verdicts += (item.verdict,) if item.verdict else ()
        header = Header(first.number, len(pixels), first.plan.size, first.plan, faults=first.faults, verdicts=verdicts)
        return Frame(header, np.stack(pixels))

    def stop(self) -> bool:
        self._conveyor.close()
        return True


class AirDestination(gr.hier_block2):
    """In: what the destination hears, timed by `rx_time` tags if its radio has them. Out: pictures.

    Each frame's tag has the source's numbers for its pictures, and their faults. A picture that is lost leaves a gap in
    the numbers.
    """

    def __init__(self, setup: AirSetup) -> None:
        name = "Air Destination"
        super().__init__(name, gr.io_signature(1, 1, gr.sizeof_gr_complex), gr.io_signature(1, 1, gr.sizeof_char))
        conveyor = Conveyor()
        self._listening = listening = _Listening(name, conveyor, setup)
        self._decoding = _Decoding(name, conveyor, lambda: listening.node)
        self.connect(self, self._listening)
        self.connect(self._decoding, self)

    @property
    def node(self) -> DestinationNode | None:
        return self._listening.node

    @property
    def decode_s(self) -> float:
        """The time that the network took over the last pictures."""
        return self._decoding.decode_s
