"""One node's radio, real or virtual, through SoapySDR."""

import atexit
import threading
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any, Self

import numpy as np

from deepjscc.phy.transmitter import Burst
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench
from deepjscc.radio.drivers import RadioError
from deepjscc.radio.frontend import RX, TX, Frontend, device_arguments
from deepjscc.radio.streams import NO_SAMPLES, Clock, RadioClosed, RadioCounts, ReceiveStream, TransmitStream
from deepjscc.radio.turns import TakingTurns
from deepjscc.radio.virtual.client import STEP, VirtualBench

# A burst that is not handed over this long before its time is not sent at all.
_LEAST_NOTICE_S = 1e-3
# An unbroken stream starts this much later, so that the device's buffer fills first.
_HEAD_START_S = 0.02
_PRIMING = np.zeros(256, np.complex64)
_SILENCING_S = 1.0
_open_radios: set["Radio"] = set()


class Radio:
    """Opens the radio of `role` and sets it up. Closing it, or the end of the program, ends its transmission.

    Samples are complex64 at twice the waveform's rate and centred on the carrier, whatever the device's own rate and
    tuning, and times count them. One thread may read while another sends, and any may close.
    """

    def __init__(self, bench: Bench, role: Role, counts: RadioCounts | None = None) -> None:
        self.bench, self.role, self.counts = bench, role, counts or RadioCounts()
        self.timed, self.closed = bench.radio(role).timed, False
        self._stream_hz = bench.air.stream_rate_hz
        self._receiver: ReceiveStream | None = None
        self._transmitter: TransmitStream | None = None
        self._turns: TakingTurns | None = None
        self._expected: deque[int] = deque()
        self._handed_over = threading.Condition()
        self._controlling = threading.RLock()
        self._opened = ExitStack()
        bench.require_frequency()
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def readback(self) -> dict[str, Any]:
        """The settings as the device reports them."""
        return self._frontend.readback

    @property
    def tx_gain_range(self) -> tuple[float, float]:
        with self._control():
            return self._frontend.gain_range(TX)

    @property
    def rx_gain_range(self) -> tuple[float, float]:
        with self._control():
            return self._frontend.gain_range(RX)

    def set_tx_gain(self, gain_db: float) -> float:
        """Returns the gain that the device took."""
        with self._control():
            return self._frontend.set_gain(TX, gain_db)

    def set_rx_gain(self, gain_db: float) -> float:
        """Returns the gain that the device took."""
        with self._control():
            return self._frontend.set_gain(RX, gain_db)

    def now(self) -> int:
        """The device's time, or on a radio that has none, that of the next sample to be read."""
        if not self.timed:
            return self._rx.time
        with self._control():
            return self._clock.count(self._frontend.device.getHardwareTime())

    def listen(self) -> None:
        """Start to receive. Reading does so too."""
        self._rx.start()

    def stop_listening(self) -> None:
        self._rx.stop()

    def read(self) -> tuple[int, np.ndarray]:
        """The time of the next samples, and the samples: none, if none came within a tenth of a second.

        The time jumps over samples that are known to be lost.
        """
        if not self._may_read():
            return self._rx.time, NO_SAMPLES
        return (self._turns or self._rx).read()

    def capture(self, count: int) -> tuple[int, np.ndarray]:
        """Listen until `count` samples have come with no break, and return the time of the first with them."""
        self.stop_listening()
        parts: list[np.ndarray] = []
        start = end = overflows = -1
        while end - start < count:
            time, samples = self.read()
            if len(samples):
                if time != end or overflows != self.counts.overflows:
                    parts, start, overflows = [], time, self.counts.overflows
                parts.append(samples)
                end = time + len(samples)
        self.stop_listening()
        return start, np.concatenate(parts)[:count]

    def write(self, samples: np.ndarray) -> None:
        """Send the next part of an unbroken stream. This waits while the device's buffer is full."""
        starting = self.timed and not self._tx.sending
        self._tx.write(samples, self.now() + round(_HEAD_START_S * self._stream_hz) if starting else None)

    def send_burst(self, samples: np.ndarray, time: int) -> bool:
        """Send a whole burst at `time`, or count it as late and return False.

        A radio with no clock keeps it until `read` has reached its time, and only then knows whether it is late.
        """
        try:
            if self._turns:
                self._turns.add(Burst(time, samples))
                return True
            if not self.timed:
                raise RadioError(f"{self._frontend.name} has no clock, so it cannot send at a given time")
            # Zeros on both sides let the switch and the amplifier settle, and flush the device's filters.
            settle = round(self._frontend.settings.settle_s * self._stream_hz)
            if time - settle - self.now() < _LEAST_NOTICE_S * self._stream_hz:
                self.counts.late_bursts += 1
                return False
            self._tx.write(np.pad(samples, settle), time - settle, end=True)
            self.counts.bursts += 1
            return True
        finally:
            with self._handed_over:
                while self._expected and self._expected[0] <= time:
                    self._expected.popleft()
                self._handed_over.notify_all()

    def expect(self, time: int) -> None:
        """Say that `send_burst` will get a burst for `time`. A lockstep clock then waits for it."""
        if self.bench.lockstep:
            with self._handed_over:
                self._expected.append(time)

    def drain(self) -> None:
        """End the stream that `write` began, and wait until everything is out."""
        self._tx.drain(patient=self.bench.lockstep)

    def close(self) -> None:
        """Stop sending at once, and release the device. A device that has gone raises nothing."""
        with self._controlling, suppress(RadioError):
            self.closed = True
            for stream in filter(None, (self._receiver, self._transmitter)):
                stream.closing = True
            try:
                self._opened.close()
            finally:
                _open_radios.discard(self)

    def _open(self) -> None:
        bench, opened = self.bench, self._opened
        if bench.virtual:
            arguments = opened.enter_context(VirtualBench(bench, private=False)).device_arguments(self.role)
        else:
            arguments = device_arguments(bench, self.role)
        self._frontend = frontend = Frontend(bench, self.role, arguments)
        opened.callback(frontend.device.close)
        _open_radios.add(self)
        self._clock = Clock(frontend.rate_hz / frontend.ratio)
        if RX in frontend.directions:
            chunk = min(max(round(bench.air.turnaround_s * self._stream_hz / 5), 1024), STEP)
            self._receiver = ReceiveStream(frontend, self._clock, self.counts, chunk)
            opened.callback(self._receiver.close)
        if TX in frontend.directions:
            self._transmitter = TransmitStream(frontend, self._clock, self.counts, bursts=self.role is Role.RELAY)
            opened.callback(self._transmitter.close)
            opened.callback(frontend.set_gain, TX, frontend.gain_range(TX)[0])
            if self.timed:
                # A USRP often spoils its first burst.
                self._transmitter.write(_PRIMING, end=True)
                self.counts.samples_sent = 0
            elif self._receiver:
                self._turns = TakingTurns(bench, frontend, self._receiver, self._transmitter, self.counts)

    def _may_read(self) -> bool:
        """On a lockstep clock, reading moves the air on, which must not pass a burst that is still on its way here."""
        reach = self._rx.time + 2 * STEP + (self._turns.lead if self._turns else 0)

        def clear() -> bool:
            waiting = list(self._expected)[self._tx.begun :] if self._expected else []
            return self.closed or not waiting or waiting[0] > reach

        with self._handed_over:
            return self._handed_over.wait_for(clear, 0.1)

    @contextmanager
    def _control(self) -> Iterator[None]:
        with self._controlling, self._frontend.faults():
            if self.closed:
                raise RadioClosed(f"{self._frontend.name} is closed")
            yield

    @property
    def _rx(self) -> ReceiveStream:
        if self._receiver is None:
            raise RadioError(f"{self._frontend.name} only sends")
        return self._receiver

    @property
    def _tx(self) -> TransmitStream:
        if self._transmitter is None:
            raise RadioError(f"{self._frontend.name} only receives")
        return self._transmitter


@atexit.register
def close_radios(radios: Collection[Radio] = _open_radios) -> None:
    """Close these radios, or all of this process. One whose driver hangs is waited for only briefly."""
    deadline_s = monotonic() + _SILENCING_S
    closers = [threading.Thread(target=radio.close, daemon=True) for radio in list(radios)]
    for closer in closers:
        try:
            closer.start()
        except RuntimeError:
            # From Python 3.12, no thread may start once the interpreter is shutting down.
            closer.run()
    for closer in closers:
        if closer.is_alive():
            closer.join(max(deadline_s - monotonic(), 0))
