"""The relay node: samples in, timed bursts out, aligned with the source's slots."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.batch import UNKNOWN_BATCH, Batch
from deepjscc.nodes.feedback import Feedback, steering_factors
from deepjscc.nodes.listening import ListenerStatus, pack_heard, started_again
from deepjscc.phy.canceller import Canceller
from deepjscc.phy.receiver import Slot, SlotReceiver
from deepjscc.phy.transmitter import Burst, Timing, fill_grid, to_burst
from deepjscc.phy.waveform import SENDERS, Role, decibels
from relay_models.channel import Csi
from relay_models.errors import InputError
from relay_models.relay import RelayState

_STALE_S = 1.0
_SLIP = 4.0


@dataclass
class RelayStatus(ListenerStatus):
    """`snr_db` is the source's on a data subcarrier, over noise and what is left of the relay's own signal."""

    bursts: int = 0
    blocks_missed: int = 0
    feedback_messages: int = 0
    feedback_rejected: int = 0
    stale_feedback_slots: int = 0
    snr_db: float | None = None
    cancelled_db: float | None = None
    residual_dbfs: float | None = None


class _Job:
    """The relay's work on one batch. Groups of the same size go through the network together."""

    def __init__(self, agreement: Agreement, batch: Batch) -> None:
        self._agreement, self.batch, self.block = agreement, batch, 0
        sizes = np.array(batch.sizes)
        firsts = np.cumsum(sizes) - sizes
        self._rows = {size: firsts[sizes == size, None] + np.arange(size) for size in sorted(set(batch.sizes))}
        self._plans = {size: batch.plan.of_group(size) for size in self._rows}
        self._amplitudes = [np.float32(agreement.amplitude(sender, batch.plan.link)) for sender in SENDERS]
        self._states: dict[int, RelayState] = {}

    def step(self, heard: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """The next block at the waveform's scale, from a lane and its gains at that scale."""
        agreement, plan = self._agreement, self.batch.plan
        gains = gains * (1 / self._amplitudes[0])
        sent = np.empty((self.batch.tiles, plan.lengths[self.block + 1]), np.complex64)
        for size, rows in self._rows.items():
            y, csi = torch.from_numpy(heard[rows]), Csi(sr=torch.from_numpy(gains[rows]))
            state = self._states.get(size)
            symbols, self._states[size] = agreement.system.relay.step(y, self.block, state, self._plans[size], csi)
            sent[rows] = symbols.numpy()
        self.block += 1
        return sent * (1 / self._amplitudes[1])


class RelayNode:
    """Answers each slot that it hears whole with a burst for the slot `agreement.delay` later, while `enabled`."""

    def __init__(self, agreement: Agreement) -> None:
        if Role.RELAY not in agreement.layout.senders:
            raise InputError("this model has the direct schedule, which uses no relay")
        self.agreement, self.status, self.enabled = agreement, RelayStatus(), True
        self._canceller = Canceller(agreement.loop_delay) if agreement.schedule.kind == "full-duplex" else None
        accept = partial(self.status.judge, agreement)
        self._receiver = SlotReceiver(
            agreement.layout, [Role.SOURCE], [0], agreement.carrier_cycles, accept, self._canceller
        )
        self._jobs: dict[int, _Job] = {}
        self._latest: tuple[int, float] | None = None
        self._batch: Batch | None = None
        self.closing = 0
        """Whether the source has said that it has no more pictures."""
        self._anchor = 0.0
        self._steering = 0, steering_factors(None, agreement.layout)
        self._feedback_age = 0

    @property
    def time(self) -> int:
        """The time of the next sample that it expects."""
        return self._receiver.time

    @property
    def finished(self) -> bool:
        """Whether the source has said that it is done, and has been silent for as long as a last burst could take."""
        if not (self.closing and self._latest):
            return False
        return self.time - self._latest[1] > (self.agreement.delay + 2) * self.agreement.layout.samples

    def receive(self, samples: np.ndarray, time: int | None = None) -> list[Burst]:
        """Take samples that start at `time`, or else follow the last ones. Bursts are timed on the same count."""
        bursts = [burst for slot in self._receiver.receive(samples, time) if (burst := self._answer(slot))]
        self.status.gather(self._receiver)
        if self._canceller:
            self.status.cancelled_db = self._canceller.cancelled_db
            self.status.residual_dbfs = self._canceller.residual_db
        return bursts

    def apply(self, feedback: Feedback) -> None:
        """Steer by `feedback` from now on. If no more comes, the last phases stay in use."""
        identity = self.agreement.identity
        if (feedback.model, feedback.waveform) != (identity.model, identity.waveform):
            return
        self.status.feedback_messages += 1
        self._feedback_age = 0
        if feedback.steering and feedback.phases and self.agreement.settings.shared_reference:
            self._steering = feedback.steering, steering_factors(feedback.phases, self.agreement.layout)

    def _answer(self, slot: Slot) -> Burst | None:
        agreement, channel = self.agreement, slot.channels[Role.SOURCE]
        self._begin(slot)
        self.status.snr_db = decibels(channel.strength)
        self._feedback_age += 1
        self.status.stale_feedback_slots += agreement.settings.feedback and (
            self._feedback_age * agreement.slot_s > _STALE_S
        )
        if not channel.whole or not self.enabled:
            return None
        lanes = self._forward(slot)
        number, factors = self._steering
        header = agreement.header(
            slot.number + agreement.delay,
            closing=self.closing,
            valid=sum(1 << block - 1 for block in lanes),
            heard=pack_heard(channel.strength),
            steering=number,
            **(self._batch.fields() if self._batch else UNKNOWN_BATCH),
        )
        grid = fill_grid(agreement.layout, Role.RELAY, header, lanes, factors, agreement.settings.peak_control)
        burst = to_burst(agreement.layout, Role.RELAY, grid, self._timing(slot))
        if self._canceller:
            self._canceller.expect(burst)
        self.status.bursts += 1
        return burst

    def _begin(self, slot: Slot) -> None:
        """Start a job for the batch that begins in `slot`, and drop those whose time has passed."""
        agreement = self.agreement
        latest, start = self._latest or (slot.number - 1, slot.timing.start)
        advance = -1 if started_again(slot.number - latest, slot, start) else slot.number - latest
        self.status.count(agreement, slot, advance)
        self._latest = slot.number, slot.timing.start
        if header := slot.headers.get(Role.SOURCE):
            self._batch, self.closing = self.status.admit(agreement, header), header.closing
        else:
            self._batch = self._batch.sequel(agreement.layout.tiles) if self._batch and advance == 1 else None
        oldest = slot.number - agreement.depth if advance > 0 else slot.number
        self._jobs = {number: job for number, job in self._jobs.items() if oldest < number < slot.number}
        if self._batch and self._batch.count:
            self._jobs[slot.number] = _Job(agreement, self._batch)

    @torch.inference_mode()
    def _forward(self, slot: Slot) -> dict[int, np.ndarray]:
        """The lanes to send. A model that was not trained on lost blocks gives up a batch once it misses one."""
        agreement, gains, lanes = self.agreement, slot.gains(Role.SOURCE), {}
        for block, cells in enumerate(agreement.layout.lanes[:-1]):
            job = self._jobs.get(slot.number - block * agreement.delay)
            if job is None:
                continue
            if job.block < block and agreement.system.config.channel != "air":
                self.status.blocks_missed += 1
                continue
            while job.block < block:
                self.status.blocks_missed += 1
                silence = np.zeros(agreement.layout.lanes[job.block].shape, np.complex64)
                job.step(silence, silence)
            lanes[block + 1] = job.step(slot.lane(block), gains.take(cells))
        return lanes

    def _timing(self, slot: Slot) -> Timing:
        """When, and on what carrier and clock, to send so as to match the source's slot `delay` after this one."""
        agreement, timing = self.agreement, slot.timing
        samples = agreement.layout.samples
        if agreement.settings.shared_reference:
            # The clocks agree, so any correction would only shake the phases that the destination has asked for.
            origin = timing.start - slot.number * samples
            if abs(origin - self._anchor) > _SLIP or not self.status.bursts:
                self._anchor = origin
            timing = Timing(self._anchor + slot.number * samples)
        return replace(timing, start=timing.start + agreement.delay * samples * timing.stretch - agreement.loop_delay)
