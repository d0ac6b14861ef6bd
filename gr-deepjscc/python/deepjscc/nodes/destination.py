"""The destination node: samples in, pictures out, from whichever senders it hears."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.assembly import (
    HEARD,
    LOST_SYMBOLS,
    NO_RELAY,
    NO_SOURCE,
    NOT_ALIGNED,
    RD,
    SD,
    SR,
    Assembler,
    Delivery,
    Observed,
    decode,
)
from deepjscc.nodes.batch import Batch
from deepjscc.nodes.feedback import Feedback, LinkMeter, Steering, steering_factors
from deepjscc.nodes.listening import ListenerStatus, started_again, unpack_heard
from deepjscc.phy.header import Header, unwrap, wrap
from deepjscc.phy.receiver import Slot, SlotReceiver
from deepjscc.phy.waveform import Role, decibels
from relay_models.link import Link

# Slots to wait for one that was not where it was due, since a search may still find it.
_PATIENCE = 3
_SILENCE_SLOTS = 50
_ALIGNED = math.cos(math.radians(30))


@dataclass
class DestinationStatus(ListenerStatus):
    """The SNRs are those on a data subcarrier, when that link was last heard."""

    source_slots: int = 0
    relay_slots: int = 0
    pictures: int = 0
    pictures_damaged: int = 0
    pictures_lost: int = 0
    sr_snr_db: float | None = None
    rd_snr_db: float | None = None
    sd_snr_db: float | None = None


class _Record:
    """What has arrived of one batch."""

    def __init__(self, agreement: Agreement) -> None:
        self.batch: Batch | None = None
        self.observations = np.zeros((4, agreement.layout.tiles, agreement.schedule.symbols), np.complex64)
        self.relay_heard: dict[int, float] = {}
        """The S-R amplitude of each block about which the relay has spoken, or kept silent."""
        self.aligned = True


class DestinationNode:
    """It can join at any time. A picture comes out once its last block has arrived, or is overdue."""

    def __init__(self, agreement: Agreement) -> None:
        self.agreement, self.status = agreement, DestinationStatus()
        layout, accept = agreement.layout, partial(self.status.judge, agreement)
        # Senders that never overlap are followed apart, so that such a relay needs no timed bursts.
        if agreement.schedule.kind == "orthogonal":
            shares = [(region.senders, [index]) for index, region in enumerate(layout.regions)]
        else:
            shares = [(layout.senders, list(range(len(layout.regions))))]
        self._receivers = [SlotReceiver(layout, *share, agreement.carrier_cycles, accept) for share in shares]
        blocks = range(len(layout.lanes))
        self._blocks = [[block] for block in blocks] if len(shares) > 1 else [list(blocks)]
        self._records: dict[int, _Record] = {}
        self._assembler, self._steering, self._meter = Assembler(agreement), Steering(), LinkMeter()
        self._latest: tuple[int, float] | None = None
        self._done: tuple[int, Batch | None] | None = None
        self._relay_header: Header | None = None
        self._link: Link | None = None
        self._source_start = -math.inf
        self._news = False
        self.closing = False
        """Whether the source has said that it has no more pictures."""

    @property
    def time(self) -> int:
        """The time of the next sample that it expects."""
        return self._receivers[0].time

    @property
    def finished(self) -> bool:
        """Whether the source has said that it is done, and every picture that is known of has been dealt with.

        Any thread may ask.
        """
        pending = any(record.batch and record.batch.count for record in list(self._records.values()))
        return self.closing and not pending and not self._assembler.waiting

    def receive(self, samples: np.ndarray, time: int | None = None) -> list[Delivery]:
        """Take samples that start at `time`, or else follow the last ones, and return the pictures that they end."""
        return self.decode(self.listen(samples, time))

    def listen(self, samples: np.ndarray, time: int | None = None) -> list[Observed]:
        """The physical layer's half of `receive`."""
        step = self.agreement.layout.samples // 2
        for start in range(0, len(samples), step):
            for receiver, blocks in zip(self._receivers, self._blocks, strict=True):
                for slot in receiver.receive(samples[start : start + step], None if time is None else time + start):
                    self._take(slot, blocks)
            if self._latest:
                number, started = self._latest
                overdue = math.floor((self.time - started) / self.agreement.layout.samples) - 1 - _PATIENCE
                self._complete(number + overdue - self.agreement.depth)
                if overdue > self.agreement.depth + _SILENCE_SLOTS:
                    self._assembler.close()
        self.status.gather(*self._receivers)
        return self._ended()

    def decode(self, pictures: list[Observed]) -> list[Delivery]:
        """The network's half of `receive`, which may run in another thread."""
        deliveries = list(decode(self.agreement.system, pictures))
        self.status.pictures += len(deliveries)
        self.status.pictures_damaged += sum(delivery.damaged for delivery in deliveries)
        return deliveries

    def flush(self) -> list[Delivery]:
        """Decode whatever is unfinished, at the end of the samples."""
        self._complete(math.inf)
        self._assembler.close()
        return self.decode(self._ended())

    def feedback(self) -> Feedback | None:
        """A report for the transmitters, if the link has feedback and a slot has come since the last report."""
        if not (self.agreement.settings.feedback and self._news):
            return None
        self._news = False
        identity, number = self.agreement.identity, self._steering.number
        return Feedback(
            model=identity.model,
            waveform=identity.waveform,
            steering=number,
            phases=self._steering.phases(number),
            **self._meter.decibels(),
        )

    def _take(self, slot: Slot, blocks: list[int]) -> None:
        agreement = self.agreement
        number = self._place(slot)
        if number is None:
            return
        for sender, header in slot.headers.items():
            record = self._record(number - agreement.delay * (sender is Role.RELAY))
            if batch := self.status.admit(agreement, header):
                record.batch, self._link = batch, batch.plan.link
            self.closing = bool(header.closing)
        # A relay whose header is lost is taken to go on as before.
        relay = self._relay_header = slot.headers.get(Role.RELAY, self._relay_header)
        relay = relay if Role.RELAY in slot.channels else None
        self._measure(slot, relay)
        direct, relayed = slot.gains(Role.SOURCE), None
        if relay:
            relayed = slot.gains(Role.RELAY, steering_factors(self._steering.phases(relay.steering), slot.layout))
        aligned = relayed is None or not agreement.system.config.coherent or _in_phase(direct, relayed)
        for block in blocks:
            record, span = self._record(number - block * agreement.delay), agreement.schedule.spans[block]
            cells = slot.layout.lanes[block]
            record.observations[HEARD, :, span] = slot.lane(block)
            record.observations[SD, :, span] = direct.take(cells)
            if relay and relayed is not None and block and relay.valid >> block - 1 & 1:
                record.observations[RD, :, span] = relayed.take(cells)
                record.relay_heard[block - 1] = math.sqrt(unpack_heard(relay.heard))
                record.aligned &= aligned
            elif block:
                record.relay_heard[block - 1] = 0.0
        if blocks[-1] == len(slot.layout.lanes) - 1:
            self._complete(number - agreement.depth)

    def _place(self, slot: Slot) -> int | None:
        """The slot's number on this node's own count. If the source has started again, so does the count.

        None for a relay's burst that is out of step with a source that is still heard: it has been held up.
        """
        if Role.SOURCE in slot.channels:
            self._source_start = slot.timing.start
        latest, start = self._latest or (slot.number - 1, slot.timing.start)
        number = unwrap(wrap(slot.number, "slot"), latest, "slot")
        if started_again(number - latest, slot, start):
            since_source = abs(slot.timing.start - self._source_start) / slot.layout.samples
            if Role.SOURCE not in slot.channels and since_source < _PATIENCE:
                return None
            self._complete(math.inf)
            self._assembler.restart()
            self._done, latest = None, number - 1
        self.status.count(self.agreement, slot, max(number - latest, 0))
        if number > latest:
            self._latest = number, slot.timing.start
        return number

    def _measure(self, slot: Slot, relay: Header | None) -> None:
        status, snrs = self.status, {}
        if Role.SOURCE in slot.channels:
            status.source_slots += 1
            snrs["sd"] = slot.channels[Role.SOURCE].strength, Role.SOURCE
        if relay:
            status.relay_slots += 1
            snrs["rd"] = slot.channels[Role.RELAY].strength, Role.RELAY
            snrs["sr"] = unpack_heard(relay.heard), Role.SOURCE
        for name, (snr, sender) in snrs.items():
            setattr(status, f"{name}_snr_db", decibels(snr))
            if self._link:
                self._meter.observe(f"{name}_db", snr / self.agreement.amplitude(sender, self._link) ** 2)
        if relay and Role.SOURCE in slot.channels and self.agreement.settings.shared_reference:
            self._steering.observe(slot, relay.steering)
        self._news = True

    def _record(self, number: int) -> _Record:
        if self._done and number <= self._done[0]:
            return _Record(self.agreement)
        return self._records.get(number) or self._records.setdefault(number, _Record(self.agreement))

    def _complete(self, last: float) -> None:
        """Hand the batches up to number `last` to the assembler."""
        for number in sorted(number for number in self._records if number <= last):
            record = self._records.pop(number)
            batch = record.batch
            if batch is None and self._done and self._done[0] == number - 1 and self._done[1]:
                batch = self._done[1].sequel(self.agreement.layout.tiles)
            self._done = number, batch
            if batch:
                self._assembler.add(batch, record.observations, self._finish(record))

    def _finish(self, record: _Record) -> set[str]:
        """Fill in the S-R gains and silence what nobody was heard on. Returns the batch's faults."""
        schedule, observations = self.agreement.schedule, record.observations
        usual = max(record.relay_heard.values(), default=0.0)
        direct, relayed = observations[SD].astype(bool), observations[RD].astype(bool)
        either = direct | relayed
        faults = set() if record.aligned else {NOT_ALIGNED}
        if not either.all():
            observations[HEARD] *= either
            faults.add(LOST_SYMBOLS)
        only_relayed, only_direct = (relayed > direct).any(0), (direct > relayed).any(0)
        for block, span in enumerate(schedule.spans):
            observations[SR, :, span] = record.relay_heard.get(block, usual)
            if schedule.source_sends(block) and only_relayed[span].any():
                faults.add(NO_SOURCE)
            if schedule.relay_sends(block) and only_direct[span].any():
                faults.add(NO_RELAY)
        return faults

    def _ended(self) -> list[Observed]:
        self.status.pictures_lost = self._assembler.lost
        return self._assembler.take()


def _in_phase(direct: np.ndarray, relayed: np.ndarray) -> bool:
    return bool(np.vdot(direct, relayed).real >= _ALIGNED * np.vdot(np.abs(direct), np.abs(relayed)))
