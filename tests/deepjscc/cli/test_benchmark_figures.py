from itertools import count

import numpy as np
import pytest

from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.suite import Suite
from deepjscc.cli.benchmark.trials import Trials
from deepjscc.cli.benchmark.waveform import Recording, peaks_and_spectrum
from deepjscc.phy.waveform import Role, power, tone


@pytest.mark.parametrize(
    ("value", "interval", "bounds", "verdict", "met"),
    [
        (1.2, 1.0, {"at_least": 1}, "undecided", None),
        (0.6, 0.15, {"at_most": 0.5}, "undecided", None),
        (1.27, 0.09, {"at_most": 1.5}, "met", True),
        (1.89, 0.32, {"at_most": 1.5}, "MISSED", False),
        (0.5, 0.2, {"at_least": 1}, "MISSED", False),
        (0, None, {"at_most": 0}, "met", True),
        (1, 0.1, {}, "", None),
    ],
)
def test_a_verdict_takes_the_whole_interval(value, interval, bounds, verdict, met):
    result = Result("x", value, "dB", "", interval=interval, **bounds)
    assert (result.row()[3], result.document()["verdict"], result.document()["met"]) == (verdict, verdict.lower(), met)


@pytest.fixture
def pictures(noise_pictures):
    return np.stack(noise_pictures(*[(64, 64)] * 4))


@pytest.mark.parametrize("sender", [Role.SOURCE, Role.RELAY])
def test_the_spectrum_is_the_worse_transmitters(small_system, pictures, sender):
    trials = Trials(pictures, 1, 0.05)
    recording = Recording(trials, small_system(blocks=2))
    samples = recording.samples[sender]
    samples += np.sqrt(power(samples).mean() / 99) * tone(0.4, len(samples))
    *_, leak, skirt = peaks_and_spectrum(trials, recording)
    assert leak.value == pytest.approx(20, abs=0.1) and leak.verdict == skirt.verdict == "MISSED"


def test_peaks_and_spectrum_are_measured_for_each_seed(small_system, pictures):
    trials = Trials(pictures, 2, 0.05)
    ratio, _, leak, skirt = peaks_and_spectrum(trials, Recording(trials, small_system(blocks=2)))
    assert min(ratio.interval, leak.interval, skirt.interval) > 0


def test_the_physical_layers_speed_is_samples_over_each_nodes_own_time_in_steady_state(
    small_system, pictures, monkeypatch
):
    ticks = count(step=0.01)
    monkeypatch.setattr("deepjscc.nodes.simulation.perf_counter", lambda: next(ticks))
    results = list(Suite(Trials(pictures, 1, 0.05), None, small_system(blocks=2), None).run(["phy"]))
    assert [item.name.split()[-1] for item in results] == ["source", "relay", "destination"]
    assert [item.value for item in results] == pytest.approx([19.98 / 10] * 3)
