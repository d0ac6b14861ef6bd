"""How this computer keeps up with a bench's model and waveform."""

import itertools
from dataclasses import dataclass

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.simulation import AirSimulation
from deepjscc.phy.profiles import Profile
from deepjscc.phy.waveform import Role
from relay_models.link import Link
from relay_models.samples import sample

_MEASURED_S = 0.2
_FEWEST_SLOTS = 2


@dataclass(frozen=True)
class Pace:
    """Each node's working time over air time in full slots, and the longest that the relay worked on one slot."""

    load: dict[Role, float]
    relay_s: float


def measure_pace(agreement: Agreement, link: Link, profile: Profile) -> Pace:
    simulation = AirSimulation(agreement.system, link, profile, agreement.settings)
    height, width = agreement.system.config.native_size or (128, 160)
    pictures = itertools.repeat(sample("astronaut")[:height, :width].copy())
    for _ in range(simulation.steady_from):
        simulation.step_full(pictures)
    marks = [dict(simulation.busy_s)]
    slots = max(round(_MEASURED_S / agreement.slot_s), _FEWEST_SLOTS)
    for _ in range(slots):
        simulation.step_full(pictures)
        marks.append(dict(simulation.busy_s))
    roles = [*agreement.layout.senders, Role.DESTINATION]
    return Pace(
        {role: (marks[-1][role] - marks[0][role]) / (slots * agreement.slot_s) for role in roles},
        max(after[Role.RELAY] - before[Role.RELAY] for before, after in itertools.pairwise(marks)),
    )
