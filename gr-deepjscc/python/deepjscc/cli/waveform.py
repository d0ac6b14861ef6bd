"""The air interface as a channel of `deepjscc sweep`."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from torch import Tensor

from deepjscc.nodes.assembly import Delivery, pixels_or_grey
from deepjscc.nodes.defaults import DEFAULT_PROFILE
from deepjscc.nodes.settings import AirSettings, find_profile
from deepjscc.nodes.simulation import AirSimulation, agree
from relay_models.link import Link
from relay_models.metrics import to_images, to_pixels
from relay_models.plan import Plan
from relay_models.system import System
from relay_sim.evaluation import NO_ANSWER
from relay_sim.sweep.waveforms import Arrival


class Ofdm:
    """The three nodes on the simulated radios of `profile`, with no flowgraph."""

    simulated = True

    def __init__(self, profile: str | None) -> None:
        self.description = f"OFDM link on the {profile or DEFAULT_PROFILE} profile"
        self._profile = find_profile(profile or DEFAULT_PROFILE)

    def check(self, system: System, links: Sequence[Link]) -> None:
        agree(system, Link(), self._profile, AirSettings())

    def send(
        self, system: System, batches: Iterable[Tensor], link: Link, seed: int, alpha: float | None
    ) -> Iterator[tuple[Tensor, Plan, Arrival]]:
        simulation = AirSimulation(system, link, self._profile, AirSettings(alpha=alpha), seed)
        under_way: deque[Tensor] = deque()

        def pictures() -> Iterator[np.ndarray]:
            for batch in batches:
                under_way.append(batch)
                yield from to_pixels(batch)

        carried = simulation.carry(pictures())
        for first in carried:
            images = under_way.popleft()
            pairs = [first, *islice(carried, len(images) - 1)]
            plan = simulation.agreement.plan(link, (images.shape[2], images.shape[3]))
            yield images, plan, arrival(system, pairs, {})


def arrival(system: System, pairs: Sequence[tuple[np.ndarray, Delivery | None]], figures: dict[str, float]) -> Arrival:
    """A batch, from each picture as sent and its delivery or None."""
    deliveries, classes = [delivery for _, delivery in pairs], system.config.classes
    verdicts = [delivery.verdict if delivery else None for delivery in deliveries] if classes else []
    return Arrival(
        to_images(np.stack([pixels_or_grey(delivery, sent) for sent, delivery in pairs])),
        [delivery is None for delivery in deliveries],
        [delivery is not None and delivery.damaged for delivery in deliveries],
        [(classes.index(verdict.name), verdict.confidence) if verdict else NO_ANSWER for verdict in verdicts],
        figures,
    )
