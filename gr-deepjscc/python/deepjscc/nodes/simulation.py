"""All three nodes on a simulated medium, stepped slot by slot with no flowgraph."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from time import perf_counter
from typing import Any

import numpy as np

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.assembly import Delivery
from deepjscc.nodes.defaults import DEFAULT_PROFILE
from deepjscc.nodes.destination import DestinationNode
from deepjscc.nodes.relay import RelayNode
from deepjscc.nodes.settings import AirSettings, find_profile
from deepjscc.nodes.source import SourceNode
from deepjscc.phy.medium import R_D, S_D, S_R, Medium
from deepjscc.phy.profiles import Profile
from deepjscc.phy.transmitter import Burst
from deepjscc.phy.waveform import Role, decibels
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.system import System
from relay_models.threads import cores_kept


def agree(system: System, link: Link, profile: Profile, settings: AirSettings) -> Agreement:
    """The agreement for `system` on simulated radios. Refuses what those radios could not do."""
    schedule = system.plan(link, alpha=settings.alpha).schedule
    if schedule.kind in ("full-duplex", "half-duplex") and not profile.relay.timestamps:
        raise InputError(
            f"a relay with no timestamps cannot keep to the {schedule.kind} schedule: "
            "use the profile hackrf-ends, or a model with the orthogonal schedule"
        )
    alpha = schedule.alpha if len(system.config.schedules) > 1 else settings.alpha
    return Agreement(system, settings.on(profile).model_copy(update={"alpha": alpha}))


def path_snrs(agreement: Agreement, link: Link) -> dict[tuple[Role, Role], float]:
    """The medium's SNRs for a true `link`. A sender that is silent for part of each codeword is louder in the rest."""
    gains = {S_R: link.sr_db, R_D: link.rd_db, S_D: link.sd_db}
    return {
        ends: float(gain_db) + decibels(agreement.amplitude(ends[0], link) ** 2)
        for ends, gain_db in gains.items()
        if ends[0] in agreement.layout.senders
    }


def build_medium(
    agreement: Agreement, link: Link, profile: Profile, seed: int, ppm: Mapping[Role, float] | None = None
) -> Medium:
    medium = Medium(
        profile,
        path_snrs(agreement, link),
        rate_hz=agreement.settings.stream_rate_hz,
        carrier_hz=agreement.settings.carrier_hz,
        seed=seed,
        full_duplex=agreement.schedule.kind == "full-duplex",
        loop_delay=agreement.loop_delay,
        ppm=ppm,
    )
    if Role.RELAY not in agreement.layout.senders:
        medium.remove(Role.RELAY)
    return medium


def describe(
    agreement: Agreement, source: SourceNode, relay: RelayNode | None, destination: DestinationNode
) -> dict[str, Any]:
    """The waveform's figures and each node's counts, for a report."""
    return describe_waveform(agreement, source.status.slots) | {
        "source": asdict(source.status),
        "relay": asdict(relay.status) if relay else None,
        "destination": asdict(destination.status),
    }


def describe_waveform(agreement: Agreement, slots: int) -> dict[str, Any]:
    return {
        "settings": agreement.settings.model_dump(),
        "slot_s": agreement.slot_s,
        "tiles_per_slot": agreement.layout.tiles,
        "payload_per_sample": agreement.efficiency,
        "latency_s": agreement.latency_s,
        "samples": round(slots * agreement.slot_s * agreement.settings.sample_rate_hz),
    }


class AirSimulation:
    """The same seed gives the same run.

    `link` gives the true gains and powers. The source is configured with `assumed`, or else with that same link.
    To make a fault, change it between steps: set `relay` or `destination` to None or to a new node, clear
    `feedback_flows`, or use the `medium`. `on_send` is shown all that a transmitter sends, and `on_hear` all that a
    receiver hears. `busy_s` is the time that each node has taken, without the medium's.
    """

    def __init__(
        self,
        system: System,
        link: Link,
        profile: str | Profile = DEFAULT_PROFILE,
        settings: AirSettings | None = None,
        seed: int = 0,
        ppm: Mapping[Role, float] | None = None,
        assumed: Link | None = None,
    ) -> None:
        profile, assumed = find_profile(profile), assumed or link
        self.agreement = agree(system, assumed, profile, settings or AirSettings())
        self.medium = build_medium(self.agreement, link, profile, seed, ppm)
        self.source = SourceNode(self.agreement, assumed)
        self.relay = RelayNode(self.agreement) if Role.RELAY in self.agreement.layout.senders else None
        self.destination: DestinationNode | None = DestinationNode(self.agreement)
        self.feedback_flows = True
        self.on_send: Callable[[Role, Burst], None] = lambda sender, burst: None
        self.on_hear: Callable[[Role, Any, np.ndarray], None] = lambda receiver, time, samples: None
        self.busy_s = dict.fromkeys(Role, 0.0)
        self._time = 0

    @property
    def steady_from(self) -> int:
        """The first slot in which every node has all its work, if the source is never short of pictures."""
        return self.source.lead_in + self.agreement.depth + self.agreement.delay

    @cores_kept()
    def step(self) -> list[Delivery]:
        """Send one slot, and let both receivers hear up to its end."""
        with self._timed(Role.SOURCE):
            samples = self.source.next_slot()
        self._send(Role.SOURCE, Burst(self._time, samples))
        self._time += self.agreement.layout.samples
        for burst in self._listen(Role.RELAY, self.relay):
            self._send(Role.RELAY, burst)
        deliveries = self._listen(Role.DESTINATION, self.destination)
        if self.destination and (feedback := self.destination.feedback()) and self.feedback_flows:
            self.source.apply(feedback)
            if self.relay:
                self.relay.apply(feedback)
        return deliveries

    def step_full(self, pictures: Iterator[np.ndarray]) -> list[Delivery]:
        """Like `step`, having first queued enough of `pictures` to fill the slot."""
        while self.source.hungry:
            self.source.submit(next(pictures))
        return self.step()

    def run(self, pictures: Iterable[np.ndarray]) -> Iterator[Delivery]:
        """Send `pictures`, each uint8 [H, W, 3], in full slots, and yield those that arrive."""
        for pixels in pictures:
            self.source.submit(pixels)
            while not self.source.hungry:
                yield from self.step()
        self.source.close()
        while not self.source.finished:
            yield from self.step()
        if self.destination:
            yield from self.destination.flush()

    def carry(self, pictures: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, Delivery | None]]:
        """Like `run`, but yield every picture that was sent, in order, with its delivery or None if it was lost."""
        sent: deque[tuple[int, np.ndarray]] = deque()

        def noted() -> Iterator[np.ndarray]:
            for number, pixels in enumerate(pictures, self.source.submitted):
                sent.append((number, pixels))
                yield pixels

        for delivery in self.run(noted()):
            while sent and sent[0][0] <= delivery.number:
                number, pixels = sent.popleft()
                yield pixels, delivery if number == delivery.number else None
        yield from ((pixels, None) for _, pixels in sent)

    def _send(self, sender: Role, burst: Burst) -> None:
        self.on_send(sender, burst)
        self.medium.write(sender, burst.time, burst.samples)

    def _listen(self, role: Role, node: RelayNode | DestinationNode | None) -> list[Any]:
        if role not in self.medium.position:
            return []
        count = self.medium.readable(role, {Role.SOURCE: self._time})
        if node is None or not count:
            self.medium.drop(role, count)
            return []
        time, samples = self.medium.read(role, count)
        self.on_hear(role, time, samples)
        with self._timed(role):
            return node.receive(samples, time)

    @contextmanager
    def _timed(self, role: Role) -> Iterator[None]:
        start = perf_counter()
        yield
        self.busy_s[role] += perf_counter() - start
