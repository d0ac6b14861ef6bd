"""The source node: pictures in, an unbroken stream of slots out. It is the link's time master."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np
import torch

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.batch import Batch, pack_link, unpack_link
from deepjscc.nodes.feedback import Feedback
from deepjscc.phy.transmitter import Timing, fill_grid, to_burst
from deepjscc.phy.waveform import RAMP, Role
from relay_models.link import Link
from relay_models.metrics import to_images
from relay_models.pictures import checked_pixels, resize_picture
from relay_models.plan import Plan
from relay_models.threads import keep_cores

_ADAPT_DB = 1.0
# Small pictures are encoded this many tiles at a time, which is quicker, and follows a change of link soon enough.
_TILES_AHEAD = 96


@dataclass
class SourceStatus:
    slots: int = 0
    idle_slots: int = 0
    pictures: int = 0
    pictures_resized: int = 0
    tiles: int = 0
    feedback_messages: int = 0
    feedback_rejected: int = 0


class SourceNode:
    """`link` is what the networks assume, to the nearest dB. It may be set at any time, and feedback corrects it."""

    def __init__(self, agreement: Agreement, link: Link) -> None:
        self.agreement, self.link, self.status = agreement, link, SourceStatus()
        self._waiting: deque[np.ndarray] = deque()
        self._encoded: deque[tuple[Plan, np.ndarray]] = deque()
        self._encoder = ThreadPoolExecutor(1, "encoder", keep_cores)
        self._encoding: tuple[Plan, Future[np.ndarray]] | None = None
        self._group = self._tiles = self.submitted = 0
        silence = np.zeros((0, agreement.schedule.symbols), np.complex64)
        self._in_flight = deque([silence] * (agreement.depth + 1), agreement.depth + 1)
        self._carry = np.zeros(RAMP, np.complex64)
        self._closed = False
        # Idle slots come first, so that the relay is locked, and steered if it will be, before the first picture.
        relayed = Role.RELAY in agreement.layout.senders
        self.lead_in = 2 + relayed * (1 + agreement.settings.feedback * (agreement.delay + 4))
        self._last_busy = self.lead_in - 1

    def submit(self, pixels: np.ndarray) -> int:
        """Queue a picture, uint8 [H, W, 3], and return its number. A model that classifies has it resized."""
        pixels, size = checked_pixels(pixels), self.agreement.system.config.native_size
        self.status.pictures_resized += size not in (None, pixels.shape[:2])
        pixels = resize_picture(pixels, size)
        self._tiles += self._plan(pixels).tiles
        self._waiting.append(pixels)
        self.submitted += 1
        return self.submitted - 1

    @property
    def hungry(self) -> bool:
        """Whether the queue is too short to fill the next slot."""
        return self._tiles - self.status.tiles < self.agreement.layout.tiles

    def close(self) -> None:
        """Say that no picture will follow. The slots that are still needed come from `next_slot` until `finished`."""
        self._closed = True

    @property
    def finished(self) -> bool:
        """Two idle slots follow the last block: one tells of any lost pictures, and the next lets it be read."""
        return self._closing and self.status.slots > self._last_busy + self.agreement.depth + 2

    @property
    def _closing(self) -> bool:
        return self._closed and not self._waiting and not self._encoded

    def apply(self, feedback: Feedback) -> None:
        identity = self.agreement.identity
        if (feedback.model, feedback.waveform) != (identity.model, identity.waveform):
            return
        self.status.feedback_messages += 1
        measured = feedback.model_dump(include={"sr_db", "rd_db", "sd_db"}, exclude_none=True)
        if any(abs(value - getattr(self.link, name)) > _ADAPT_DB for name, value in measured.items()):
            self.link = replace(self.link, **measured)

    def next_slot(self, patience_s: float | None = None) -> np.ndarray:
        """The samples of the next slot, complex64. With nothing queued it carries only the blocks still in flight.

        If the encoder takes longer than `patience_s`, the slot goes without that picture, and a later one takes it.
        """
        agreement, schedule, number = self.agreement, self.agreement.schedule, self.status.slots
        batch, symbols = self._take_batch(patience_s)
        self._in_flight.appendleft(symbols)
        lanes = {
            block: self._in_flight[block * agreement.delay][:, span]
            for block, span in enumerate(schedule.spans)
            if schedule.source_sends(block)
        }
        header = agreement.header(number, closing=self._closing, **batch.fields())
        grid = fill_grid(agreement.layout, Role.SOURCE, header, lanes, None, agreement.settings.peak_control)
        burst = to_burst(agreement.layout, Role.SOURCE, grid, Timing()).samples
        samples = np.concatenate([burst, np.zeros(agreement.layout.samples + RAMP - len(burst), np.complex64)])
        samples[:RAMP] += self._carry
        self._carry = samples[-RAMP:].copy()
        self.status.slots += 1
        self.status.tiles += batch.tiles
        self.status.idle_slots += not batch.count
        self._last_busy = number if batch.count else self._last_busy
        return samples[:-RAMP]

    def _plan(self, pixels: np.ndarray) -> Plan:
        return self.agreement.plan(unpack_link(pack_link(self.link)), (pixels.shape[0], pixels.shape[1]))

    def _take_batch(self, patience_s: float | None) -> tuple[Batch, np.ndarray]:
        room, first = self.agreement.layout.tiles, self.status.pictures
        if self.status.slots >= self.lead_in:
            self._encode(patience_s)
        if not self._encoded:
            idle = Batch(self.agreement.plan(self.link, (1, 1)), first)
            return idle, np.zeros((0, self.agreement.schedule.symbols), np.complex64)
        plan = self._encoded[0][0]
        batch = Batch.filled(plan, first, self._group, len(self._encoded), room)
        symbols = np.concatenate([self._encoded[part.picture - first][1][part.tiles] for part in batch.parts()])
        self.status.pictures, self._group = batch.end
        for _ in range(self.status.pictures - first):
            self._encoded.popleft()
        return batch, symbols

    def _encode(self, patience_s: float | None) -> None:
        """Wait for the encoder only if this slot needs it."""
        while encoding := self._encoding or self._begin_encoding():
            self._encoding = encoding
            if self._ready >= self.agreement.layout.tiles or not wait([encoding[1]], patience_s).done:
                return
            (plan, codewords), self._encoding = encoding, None
            for codeword in codewords.result():
                self._waiting.popleft()
                self._encoded.append((plan, codeword))

    @property
    def _ready(self) -> int:
        """Tiles that are encoded and not sent."""
        if not self._encoded:
            return 0
        plan = self._encoded[0][0]
        return len(self._encoded) * plan.tiles - sum(plan.groups[: self._group])

    def _begin_encoding(self) -> tuple[Plan, Future[np.ndarray]] | None:
        """Take a few slots' worth of the waiting pictures, as long as they share the plan of those before."""
        ahead = max(_TILES_AHEAD, self.agreement.layout.tiles)
        if not self._waiting or self._ready >= ahead:
            return None
        plan = self._plan(self._waiting[0])
        if self._encoded and self._encoded[0][0] != plan:
            return None
        queue = islice(self._waiting, -(-ahead // plan.tiles))
        pictures = list(takewhile(lambda pixels: pixels.shape[:2] == plan.size, queue))
        return plan, self._encoder.submit(self._codewords, pictures, plan)

    @torch.inference_mode()
    def _codewords(self, pictures: list[np.ndarray], plan: Plan) -> np.ndarray:
        symbols = self.agreement.system.source(to_images(np.stack(pictures)), plan).numpy()
        return symbols * np.float32(1 / self.agreement.amplitude(Role.SOURCE, plan.link))
