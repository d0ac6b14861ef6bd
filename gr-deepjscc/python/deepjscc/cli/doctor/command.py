"""The `deepjscc doctor` command."""

from __future__ import annotations

import math
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from deepjscc.cli.bench_options import BenchOption, BenchSetOption, FrequencyOption, VirtualOption, open_bench
from deepjscc.cli.doctor.install import Finding, checks
from deepjscc.cli.transfer import import_blocks
from relay_models.errors import InputError
from relay_sim.commands import options
from relay_sim.commands.printing import print_json, print_table

if TYPE_CHECKING:
    from deepjscc.cli.doctor.advice import Diagnosis
    from deepjscc.radio.bench import Bench
    from deepjscc.radio.survey import Snapshot


def doctor(
    bench_file: BenchOption = None,
    frequency: FrequencyOption = None,
    virtual: VirtualOption = False,
    assignments: BenchSetOption = None,
    keep_gains: Annotated[bool, typer.Option("--keep-gains", help="Measure, but try no other gains.")] = False,
    relay_only: Annotated[
        bool, typer.Option("--relay-only", help="Open only the relay's radio, as when the others are elsewhere.")
    ] = False,
    plugin: options.PluginOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Check the install, or measure a bench.

    With no --bench, no device is opened or looked for. With one, its radios TRANSMIT in turn, with gains up to each
    one's max_tx_gain_db, and the gains that give its snr_db are printed. No file is changed.
    """
    if bench_file is not None:
        bench = open_bench(bench_file, frequency, virtual, assignments)
        _report_bench(_diagnose(bench, keep_gains, relay_only, plugin), as_json, dry_run=virtual)
    elif frequency is not None or virtual or assignments or keep_gains or relay_only or plugin:
        raise InputError("these options are for measuring a bench: give its file with --bench")
    else:
        with Console(stderr=True).status("Checking the install"):
            findings = [check.run() for check in checks()]
        _report_install(findings, as_json)


def _report_install(findings: list[Finding], as_json: bool) -> None:
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        marks = ["ok" if item.passed else "FAILED" if item.needed else "missing" for item in findings]
        print_table([(item.name, mark, item.detail) for item, mark in zip(findings, marks, strict=True)])
        if fixes := [f"{item.name}: {item.fix}." for item in findings if item.fix]:
            print("", *fixes, sep="\n")
    if failed := [item.name for item in findings if item.needed and not item.passed]:
        raise InputError(f"the install is broken: {', '.join(failed)}")


def _diagnose(bench: Bench, keep_gains: bool, relay_only: bool, plugin: Path | None) -> Diagnosis:
    from deepjscc.cli.doctor.advice import Diagnosis
    from deepjscc.cli.doctor.host import measure_pace
    from deepjscc.phy.waveform import Role
    from deepjscc.radio.sounder import Sounder
    from deepjscc.radio.survey import Survey
    from deepjscc.radio.virtual.client import VirtualBench

    bench.require_frequency()
    if not relay_only:
        bench.require_one_host()
    elif not bench.radio(Role.RELAY).timed:
        raise InputError("--relay-only measures how a relay hears itself, which a HackRF cannot")
    with Console(stderr=True).status("Timing the nodes") as status, ExitStack() as stack:
        setup = import_blocks().BenchSetup(bench, plugin=plugin)
        schedule, pace = setup.agreement.schedule.kind, measure_pace(setup.agreement, setup.link, bench.profile)
        status.update("Measuring the bench")
        opened = stack.enter_context(VirtualBench(bench)).bench if bench.virtual else bench
        sounder = stack.enter_context(Sounder(opened, [Role.RELAY] if relay_only else bench.roles))
        survey = Survey(sounder)
        final = initial = survey.measure()
        if not (keep_gains or relay_only):
            status.update("Finding the gains")
            final = survey.tune(schedule == "full-duplex")
        round_trip_s = (sounder.round_trip_s() or math.inf) if final.echo and not bench.lockstep else None
    return Diagnosis(bench, schedule, initial, final, pace, round_trip_s)


def _report_bench(diagnosis: Diagnosis, as_json: bool, dry_run: bool) -> None:
    """A `dry_run` gives no settings: a made-up loop delay in a real bench's file would pass for a measured one."""
    import yaml

    if as_json:
        print_json(_figures(diagnosis) | ({"settings": None} if dry_run else {}))
    else:
        snapshots = {"As configured": diagnosis.initial}
        if diagnosis.final is not diagnosis.initial:
            snapshots["With the gains found"] = diagnosis.final
        columns = [_rows(diagnosis.bench, snapshot) for snapshot in snapshots.values()]
        title = "Virtual bench" if diagnosis.bench.virtual else "Bench"
        print_table([(name, *(column[name] for column in columns)) for name in columns[0]], (title, *snapshots))
        print()
        print_table(_host_rows(diagnosis))
        if dry_run:
            print("\nThis was a dry run. Leave out --virtual to get settings for the bench file.\n")
        else:
            print("\nFor the bench file, beside each section's other settings:\n")
            print(yaml.safe_dump(diagnosis.settings(), default_flow_style=None, sort_keys=False))
        print(*diagnosis.advice() or ["Nothing else needs to change."], sep="\n")
    links = diagnosis.final.links
    if links and all(link.snr_db is None for name, link in links.items() if name != "sr"):
        raise InputError("the destination heard nothing")


def _figures(diagnosis: Diagnosis) -> dict[str, Any]:
    def finite(value: float | None) -> float | None:
        return None if value == math.inf else value

    return {
        "simulated": diagnosis.bench.virtual is not None,
        "schedule": diagnosis.schedule,
        "initial": asdict(diagnosis.initial),
        "final": asdict(diagnosis.final),
        "pace": asdict(diagnosis.pace),
        "round_trip_s": finite(diagnosis.round_trip_s),
        "turnaround_s": finite(diagnosis.turnaround_s),
        "half_duplex": diagnosis.half_duplex,
        "settings": diagnosis.settings(),
        "advice": diagnosis.advice(),
    }


def _rows(bench: Bench, snapshot: Snapshot) -> dict[str, str]:
    from deepjscc.cli.doctor.advice import LINK_NAMES

    rows = {f"Transmit gain, {role}": f"{gain:g} dB" for role, gain in snapshot.tx_gain_db.items()}
    rows |= {f"Receive gain, {role}": f"{gain:g} dB" for role, gain in snapshot.rx_gain_db.items()}
    for name, label in LINK_NAMES.items():
        if link := snapshot.links.get(name):
            heard = "not heard" if link.offset_hz is None else f"{link.snr_db:.1f} dB, {link.offset_hz / 1e3:+.1f} kHz"
            rows[f"{label} SNR (target {getattr(bench.snr_db, name):g} dB)"] = heard + ", clipped" * link.level.clipped
    if sounding := snapshot.echo:
        echo, source = sounding.echo, snapshot.links.get("sr")
        level = f"{echo.level_db:.1f} dB" if echo else "not heard"
        rows["Relay's echo over the noise"] = level + ", clipped" * sounding.level.clipped
        if source:
            over = f"{echo.level_db - source.snr_db:.1f} dB" if echo and source.snr_db is not None else ""
            rows["Relay's echo over the source"] = over
        rows["S-R SNR lost to it in full duplex"] = f"{sounding.loss_db:.1f} dB" if echo else ""
        rows["Loop delay"] = f"{1e6 * echo.delay / bench.settings.stream_rate_hz:.2f} us" if echo else ""
    return rows


def _host_rows(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    loads = ", ".join(f"{role} {load:.0%}" for role, load in diagnosis.pace.load.items())
    rows = [("Working time over air time, full slots", loads)]
    if diagnosis.turnaround_s is not None:
        trip_s, allowed_ms = diagnosis.round_trip_s, 1e3 * diagnosis.bench.settings.turnaround_s
        radio = "the radio is not timed in lockstep" if trip_s is None else f"{1e3 * trip_s:g} ms in the radio"
        rows.append(
            (f"Turnaround ({allowed_ms:g} ms allowed)", f"{1e3 * diagnosis.pace.relay_s:.1f} ms of work; {radio}")
        )
    return rows
