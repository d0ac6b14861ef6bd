"""The nodes as a radio drives them: in pieces of any size, and with no time to wait."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepjscc.nodes.destination import DestinationNode
from deepjscc.nodes.relay import RelayNode
from deepjscc.nodes.settings import AirSettings
from deepjscc.nodes.simulation import AirSimulation
from deepjscc.phy.waveform import Role
from relay_models import Link

SHORT = AirSettings(slot_s=0.006, turnaround_s=0.004)


@pytest.fixture(scope="module")
def recorded(small_system, noise_pictures):
    run, heard, bursts = AirSimulation(small_system(blocks=2), Link(), "usrp", SHORT), {}, []
    run.on_hear = lambda role, time, samples: heard.setdefault(role, []).append(samples)
    run.on_send = lambda role, burst: bursts.append(burst) if role is Role.RELAY else None
    pictures = [delivery.pixels for delivery in run.run(noise_pictures((40, 90), (1, 1), (33, 31)))]
    return run.agreement, {role: np.concatenate(parts) for role, parts in heard.items()}, bursts, pictures


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 1), max_size=30))
def test_bursts_and_pictures_do_not_depend_on_how_the_stream_is_cut(recorded, cuts):
    agreement, heard, bursts, pictures = recorded
    pieces = {role: np.split(whole, sorted(int(cut * len(whole)) for cut in cuts)) for role, whole in heard.items()}
    relay, destination = RelayNode(agreement), DestinationNode(agreement)
    answers = [burst for piece in pieces[Role.RELAY] for burst in relay.receive(piece)]
    arrived = [delivery for piece in pieces[Role.DESTINATION] for delivery in destination.receive(piece)]
    assert len(pictures) == 3
    for answer, burst in zip(answers, bursts, strict=True):
        assert answer.time == burst.time and np.allclose(answer.samples, burst.samples, atol=1e-4)
    for delivery, pixels in zip([*arrived, *destination.flush()], pictures, strict=True):
        assert np.abs(delivery.pixels.astype(int) - pixels).max() <= 1


def test_a_slow_encoder_costs_idle_slots_and_no_picture(small_system, noise_pictures):
    system, ready = small_system(blocks=2), threading.Event()
    system.source.register_forward_pre_hook(lambda *_: ready.wait() and None)
    run = AirSimulation(system, Link(), "usrp", SHORT)
    patient, run.source.next_slot = run.source.next_slot, lambda: patient(None if ready.is_set() else 0)
    run.source.submit(*noise_pictures((64, 96)))
    try:
        assert [run.step() for _ in range(12)] == 12 * [[]]
        assert run.source.status.idle_slots == 12
    finally:
        ready.set()
    assert [(item.number, item.faults) for item in run.run([])] == [(0, ())]
