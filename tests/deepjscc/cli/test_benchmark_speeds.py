"""The measurements of speed do their work and their sums rightly. No test judges a time."""

import math

import numpy as np
import pytest

from deepjscc.cli.benchmark import commands, long_runs, models, real_time, timing
from deepjscc.cli.benchmark.long_runs import Attempt
from relay_models import InputError


def test_rivals_take_turns_and_their_first_spell_is_not_counted(monkeypatch):
    clock, calls = [0.0], []
    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])

    def rival(name, warm_s):
        def work():
            clock[0] += warm_s if calls[-1:] == [name] else 100
            calls.append(name)

        return work

    assert timing.race(2, rival("a", 1), rival("b", 2)) == [1, 2]
    assert "".join(calls) == "aabbaabb"


def test_the_ratio_to_the_paper_is_of_pictures_a_second(tiny_system, monkeypatch):
    monkeypatch.setattr(models, "race", lambda rounds, *rivals: [8.0, 2.0])
    batch, single = models.against_the_paper(tiny_system, 0.25)
    assert [(item.value, item.verdict) for item in (batch, single)] == [(16, "MISSED"), (4, "MISSED")]


def test_each_node_does_all_its_work_alone(small_system):
    results = list(real_time.nodes(small_system(blocks=2), 0.005))
    assert [item.name.split()[1] for item in results if item.at_least] == 2 * ["source", "relay", "destination"]
    assert all(0 < item.value < math.inf for item in results)


def test_a_turnaround_counts_from_the_end_of_the_slot_that_is_answered(small_system, monkeypatch):
    alone = real_time._Alone(small_system(blocks=2), timing.photographs(timing.THUMBNAIL, 1))
    graph, ends_s = alone._graph(real_time.Role.RELAY), []
    monkeypatch.setattr(alone, "_graph", lambda *_, **__: graph)
    answer = graph.node._bursts_alone

    def note(bursts, rate_hz):
        ends_s.extend(graph.source.due_s(graph.node.node._latest[1]) + alone.agreement.slot_s for _ in bursts)
        return answer(bursts, rate_hz)

    graph.node._bursts_alone = note
    turnarounds_s = alone.turnarounds_s()
    assert turnarounds_s[-1] == pytest.approx(graph.sink.bursts[-1][1] - ends_s[-1], abs=1e-5)


def test_a_command_that_fails_is_not_timed():
    with commands._shell() as shell, pytest.raises(InputError, match="no such file"):
        shell.run("send absent --out received")


def test_a_commands_memory_leaves_out_the_benchmarks_own():
    ballast = np.ones(200_000_000, np.uint8)
    with commands._shell() as shell:
        assert 0.005 < shell.run("--help").gigabytes < ballast.nbytes / 1e9


@pytest.mark.parametrize(("order", "verdict"), [(1, "met"), (2, "MISSED")])
def test_a_slow_start_does_not_hide_time_that_grows_faster_than_the_picture(order, verdict, monkeypatch):
    def run(shell, line):
        [size] = [word for word in line.split() if word[0].isdigit()]
        return commands._Cost(10 + (math.prod(map(int, size.split("x"))) / 60_000) ** order, 1)

    monkeypatch.setattr(commands._Shell, "run", run)
    assert [item.verdict for item in commands.large_pictures(0.01) if item.unit == "times"] == 3 * [verdict]


@pytest.mark.parametrize("fault", [{"late": 1}, {"faults": 1}, {"fill": 0.8}])
def test_the_wall_clock_steps_down_until_the_long_run_holds(fault, monkeypatch):
    tried = []

    def attempt(model, plugin, rate_hz, seconds):
        tried.append((rate_hz, seconds))
        good = {"bursts": 1000, "late": 0, "faults": 0, "fill": 0.95, "latencies_s": [1, 2, 9]}
        return Attempt(**good | (fault if rate_hz > 4e5 or (rate_hz == 4e5 and seconds > 10) else {}))

    monkeypatch.setattr(long_runs, "attempt", attempt)
    assert [item.value for item in long_runs.wall_clock("", None, 1, 5e5)] == [320, 2]
    assert tried == [(5e5, 10), (4e5, 10), (4e5, 600), (320e3, 10), (320e3, 600)]


def test_a_long_run_keeps_its_lock_and_its_pictures(small_system):
    slips, lost, *_ = long_runs.endurance(small_system(blocks=2), 1e-3)
    assert (slips.value, lost.value, lost.method) == (0, 0, "1,998,000 samples, 2 pictures")
