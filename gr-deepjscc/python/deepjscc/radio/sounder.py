"""Single measurements on a bench's radios, all of which this process opens."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deepjscc.phy.sounding import SLOT, Echo, EchoProbe, density, hear_link, link_probe
from deepjscc.phy.timeline import Timeline
from deepjscc.phy.waveform import Role, decibels, power
from deepjscc.radio.bench import Bench
from deepjscc.radio.device import Radio
from deepjscc.radio.drivers import RadioError

_TAG = 0xD0C
_PROBE_SLOTS, _HEARD_SLOTS, _QUIET_SLOTS, _ECHO_SLOTS = 64, 20, 4, 8
_CLIPPED_SHARE = 1e-4
# Time enough for a host that has no other work, and few enough samples for a device to hold.
_ECHO_LEAD_S = 0.016
_LONGEST_LOOP_S = 0.011
_ECHO_ATTEMPTS = 3
_LEADS_S = (0.002, 0.003, 0.004, 0.006, 0.008, 0.010, 0.012, 0.016, 0.020, 0.024, 0.032, 0.048, 0.064)
_TRIALS = 12


@dataclass(frozen=True)
class Level:
    """What a receiver delivered: its mean power, and whether it reached the converter's limits."""

    dbfs: float
    clipped: bool

    @classmethod
    def of(cls, samples: np.ndarray, saturated: int) -> Self:
        return cls(decibels(float(power(samples).mean())), saturated > _CLIPPED_SHARE * len(samples))


@dataclass(frozen=True)
class LinkSounding:
    """The SNR and the carrier offset are None if the probe was not heard."""

    level: Level
    snr_db: float | None
    offset_hz: float | None


@dataclass(frozen=True)
class EchoSounding:
    """`echo` is None if the relay does not hear itself. `loss_db` is what it costs the source after cancelling."""

    level: Level
    echo: Echo | None
    loss_db: float


class Sounder:
    """Opens the radios of `roles` for the length of a `with` block. Only one of them ever sends at a time."""

    def __init__(self, bench: Bench, roles: Sequence[Role]) -> None:
        self.bench, self._roles, self._rate_hz = bench, roles, bench.settings.stream_rate_hz
        self.radios: dict[Role, Radio] = {}

    def __enter__(self) -> Self:
        with ExitStack() as opening:
            self.radios = {role: opening.enter_context(Radio(self.bench, role)) for role in self._roles}
            self._opened = opening.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def noise(self, receiver: Role) -> Level:
        """What `receiver` hears while the bench is silent, without its DC."""
        samples, saturated = self._capture(receiver, _QUIET_SLOTS)
        return Level.of(samples - samples.mean(), saturated)

    def links(self, sender: Role) -> dict[Role, LinkSounding]:
        """How each node after `sender` hears it."""
        receivers = [role for role in self.radios if role not in (Role.SOURCE, sender)]
        with self._probing(self.radios[sender]):
            heard = {role: self._capture(role, _HEARD_SLOTS) for role in receivers}
        found: dict[Role, LinkSounding] = {}
        for role, (samples, saturated) in heard.items():
            hearing = hear_link(samples, _TAG, self.bench.settings.carrier_hz / self._rate_hz)
            figures = (hearing.snr_db, hearing.offset * self._rate_hz) if hearing else (None, None)
            found[role] = LinkSounding(Level.of(samples, saturated), *figures)
        return found

    def echo(self, source_snr_db: float) -> EchoSounding:
        """How a relay with timestamps hears its own bursts."""
        radio, probe = self.radios[Role.RELAY], EchoProbe(_ECHO_SLOTS, _TAG)
        noise = density(self._capture(Role.RELAY, _QUIET_SLOTS)[0])
        for _ in range(_ECHO_ATTEMPTS):
            before = radio.counts.saturated_values
            if (heard := self._hear_own(radio, probe)) is not None:
                echo = probe.find(heard, noise)
                loss_db = probe.loss_db(heard, noise, echo.delay, source_snr_db) if echo else 0.0
                level = Level.of(heard[: len(probe.samples)], radio.counts.saturated_values - before)
                return EchoSounding(level, echo, loss_db)
        raise RadioError("the relay dropped samples or was late in every attempt to hear itself: close other programs")

    def round_trip_s(self) -> float | None:
        """The least time from a sample's arrival at the relay to a burst that answers it, if the host does no work.

        None if bursts were late even with the longest lead. The bursts are silent.
        """
        radio, silence = self.radios[Role.RELAY], np.zeros(256, np.complex64)
        for lead_s in _LEADS_S:
            late, free = radio.counts.late_bursts, 0
            for _ in range(_TRIALS):
                due = self._listen_until(radio, free) + round(lead_s * self._rate_hz)
                radio.send_burst(silence, due)
                free = due + 2 * len(silence)
            radio.stop_listening()
            radio.drain()
            if radio.counts.late_bursts == late:
                return lead_s
        return None

    def _capture(self, receiver: Role, slots: int) -> tuple[np.ndarray, int]:
        """Samples, and how many values among them arrived at full scale."""
        radio = self.radios[receiver]
        before = radio.counts.saturated_values
        return radio.capture(slots * SLOT)[1], radio.counts.saturated_values - before

    @cached_property
    def _probe(self) -> list[np.ndarray]:
        return np.split(link_probe(_PROBE_SLOTS, _TAG)[: _PROBE_SLOTS * SLOT], _PROBE_SLOTS)

    @contextmanager
    def _probing(self, radio: Radio) -> Iterator[None]:
        probe, started, done = self._probe, threading.Event(), threading.Event()

        def send() -> None:
            try:
                while not done.is_set():
                    for slot in probe:
                        radio.write(slot)
                        started.set()
                        if done.is_set():
                            break
                radio.drain()
            finally:
                started.set()

        with ThreadPoolExecutor(1, "probe") as pool:
            sending = pool.submit(send)
            try:
                started.wait()
                yield
            finally:
                done.set()
            sending.result()

    def _hear_own(self, radio: Radio, probe: EchoProbe) -> np.ndarray | None:
        """What arrives from the probe's transmit time on, or None after an overflow or a late burst."""
        lead = max(round(_ECHO_LEAD_S * self._rate_hz), 2 * SLOT)
        heard, waiting = Timeline(), list(probe.bursts)
        try:
            start = self._listen_until(radio, 0) + lead
            stop = start + len(probe.samples) + round(_LONGEST_LOOP_S * self._rate_hz)
            faults, now = (radio.counts.overflows, radio.counts.late_bursts), start - lead
            while now < stop:
                while waiting and start + waiting[0].time <= now + lead:
                    burst = waiting.pop(0)
                    radio.send_burst(burst.samples, start + burst.time)
                time, samples = radio.read()
                if len(samples):
                    heard.add(time, samples)
                    now = time + len(samples)
        finally:
            radio.stop_listening()
        radio.drain()
        return heard.window(start, stop) if faults == (radio.counts.overflows, radio.counts.late_bursts) else None

    @staticmethod
    def _listen_until(radio: Radio, time: int) -> int:
        """Read until a chunk begins at `time` or later, and return its time."""
        while True:
            start, samples = radio.read()
            if len(samples) and start >= time:
                return start
