"""All three nodes for a long time: on the wall clock, and for a billion samples."""

import mmap
import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from deepjscc.cli.bench_run import BenchJob, run_on_bench
from deepjscc.cli.benchmark.quality import usual_profile
from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.timing import SLOTFUL, describe, photographs, scaled
from deepjscc.cli.benchmark.trials import PAPER_POINT
from deepjscc.cli.transfer import import_blocks
from deepjscc.nodes.simulation import AirSimulation
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import load_bench
from relay_models import System
from relay_models.errors import InputError
from relay_models.metrics import psnr, to_images

RATES_HZ = (1e6, 8e5, 640e3, 5e5, 4e5, 320e3, 250e3, 2e5, 160e3, 125e3, 1e5, 5e4)
_TRIAL_S, _LONG_S = 10, 600
_LOAD = 0.95
_MOST_LATE = 1e-3
_SLOTS_A_PICTURE = 50


class _Stamped(Sequence[np.ndarray]):
    """One picture `count` times. `taken_s` tells any process when the source read each."""

    def __init__(self, count: int) -> None:
        [self._pixels] = photographs(SLOTFUL, 1)
        self.taken_s = multiprocessing.get_context("forkserver").RawArray("d", count)

    def __len__(self) -> int:
        return len(self.taken_s)

    def __getitem__(self, number: Any) -> Any:
        self.taken_s[number] = monotonic()
        return self._pixels


@dataclass(frozen=True)
class Attempt:
    """A run on the wall clock. `faults` counts overflows, underflows and lost pictures, and `fill` is of the slots."""

    bursts: int
    late: int
    faults: int
    fill: float
    latencies_s: list[float]

    @property
    def holds(self) -> bool:
        return self.late < _MOST_LATE * self.bursts and not self.faults and self.fill > 0.9 * _LOAD


def attempt(model: str, plugin: Path | None, rate_hz: float, seconds: float) -> Attempt:
    """Each slot has as many samples as at 1 MS/s, and so lasts longer at a lower rate. So does the turnaround."""
    air = load_bench("virtual_usrp").air
    slower = air.sample_rate_hz / rate_hz
    changes = {"sample_rate_hz": rate_hz, "slot_s": air.slot_s * slower, "turnaround_s": air.turnaround_s * slower}
    bench = load_bench("virtual_usrp", {"air": changes, "virtual": {"clock": "wall"}})
    setup = import_blocks().BenchSetup(bench, model, plugin or "")
    agreement = setup.agreement
    pictures_hz = _LOAD * agreement.layout.tiles / agreement.plan(setup.link, SLOTFUL).tiles / agreement.slot_s
    pictures, latencies_s = _Stamped(scaled(1, seconds * pictures_hz, 2)), []
    job = BenchJob(bench, setup.roles, model, plugin, setup.link, pictures, scored=False, rate_hz=pictures_hz)
    outcome = run_on_bench(job, lambda picture: latencies_s.append(monotonic() - pictures.taken_s[picture.index]))
    if outcome.interrupted:
        raise KeyboardInterrupt
    if outcome.failures:
        raise InputError(outcome.failures[0])
    radios = {role: figures["radio"] for role, figures in outcome.figures.items()}
    faults = sum(radio["overflows"] + radio["underflows"] for radio in radios.values())
    late = radios[Role.RELAY]["late_bursts"]
    fill = _LOAD * (len(pictures) - 1) / pictures_hz / (pictures.taken_s[-1] - pictures.taken_s[0])
    return Attempt(
        radios[Role.RELAY]["bursts"] + late, late, faults + len(pictures) - len(latencies_s), fill, latencies_s
    )


def wall_clock(model: str, plugin: Path | None, scale: float, highest_hz: float) -> Iterator[Result]:
    """Three processes and the virtual bench. A rate gets the long run only if it holds for a short one."""
    name, long_s = "Highest rate that holds on the wall clock", _LONG_S * scale
    for rate_hz in (rate_hz for rate_hz in RATES_HZ if rate_hz <= highest_hz):
        for seconds in sorted({min(_TRIAL_S, long_s), long_s}):
            run = attempt(model, plugin, rate_hz, seconds)
            method = f"{seconds:g} s, slots {run.fill:.0%} full; {run.late} of {run.bursts:,} bursts late"
            print(f"{rate_hz / 1e3:g} kS/s: {method}, {run.faults} other faults", file=sys.stderr)
            if not run.holds:
                break
        else:
            yield Result(name, rate_hz / 1e3, "kS/s", f"{method}, and nothing lost")
            method = (
                f"median for {describe(SLOTFUL)}, from reading to decoded; the longest {max(run.latencies_s):.2f} s"
            )
            yield Result("End-to-end latency at that rate", float(np.median(run.latencies_s)), "s", method)
            return
    yield Result(name, None, "", f"not even {RATES_HZ[-1] / 1e3:g} kS/s holds")


def endurance(system: System, scale: float) -> Iterator[Result]:
    """The nodes stay locked through idle slots, and one picture is sent again and again among them."""
    run, [pixels] = AirSimulation(system, PAPER_POINT, usual_profile(system)), photographs(SLOTFUL, 1)
    slot = run.agreement.slot_s * run.agreement.settings.sample_rate_hz
    rounds = max(int(np.ceil(1e9 * scale / slot / _SLOTS_A_PICTURE)), 2)
    psnrs_db, resident = np.full(rounds, np.nan), np.zeros(rounds)
    for number in range(rounds):
        run.source.submit(pixels)
        for delivery in (delivery for _ in range(_SLOTS_A_PICTURE) for delivery in run.step() if not delivery.damaged):
            psnrs_db[delivery.number] = psnr(to_images(pixels[None]), to_images(delivery.pixels[None]))
        resident[number] = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
    assert run.relay and run.destination
    listeners, tenth = (run.relay.status, run.destination.status), max(rounds // 10, 1)
    method = f"{rounds * _SLOTS_A_PICTURE * slot:,.0f} samples, {rounds} pictures"
    slips = sum(status.acquisitions - 1 + status.slots_lost for status in listeners)
    yield Result("Long run: slots lost, and locks made anew", slips, "", method, at_most=0)
    yield Result("Long run: pictures lost or damaged", int(np.isnan(psnrs_db).sum()), "", method, at_most=0)
    drift_db = float(np.nanmean(psnrs_db[-tenth:]) - np.nanmean(psnrs_db[:tenth]))
    yield Result("Long run: PSNR, last tenth less first", drift_db, "dB", method, at_least=-0.1)
    growth = (resident[-tenth:].max() - resident[:tenth].max()) / 1e6
    yield Result("Long run: memory, last tenth less first", growth, "MB", method, at_most=10)
