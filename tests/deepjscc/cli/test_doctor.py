"""The doctor, against what a virtual bench's file says is true."""

import json
import math
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from deepjscc.cli import app
from deepjscc.cli.doctor import command, install
from deepjscc.cli.doctor.advice import Diagnosis
from deepjscc.cli.doctor.command import _report_bench
from deepjscc.cli.doctor.host import Pace
from deepjscc.phy.sounding import Echo
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import load_bench
from deepjscc.radio.sounder import EchoSounding, Level, LinkSounding, Sounder
from deepjscc.radio.survey import Snapshot, Survey, overloaded
from deepjscc.radio.virtual.client import VirtualBench
from relay_models import InputError

DEFINITIONS = Path(__file__).parents[3] / "gr-deepjscc/grc"
QUIET = Level(-20, False)


def doctor(*options):
    return CliRunner().invoke(app, ["doctor", *map(str, options)], catch_exceptions=False).stdout


def diagnosis(links=None, echo=None, relay_s=0.001, round_trip_s=None, load=0.5, gain_db=50):
    snrs = {"sr": 8, "rd": 8, "sd": 3} | (links or {})
    found = {name: LinkSounding(QUIET, snr, None if snr is None else 0) for name, snr in snrs.items()}
    echo = echo or EchoSounding(QUIET, Echo(48, 33), 0.7)
    snapshot = Snapshot({Role.SOURCE: gain_db, Role.RELAY: gain_db}, {}, found, echo)
    pace = Pace({Role.RELAY: load}, relay_s)
    return Diagnosis(load_bench("virtual_usrp"), "full-duplex", snapshot, snapshot, pace, round_trip_s)


def test_it_finds_the_gains_the_loop_delay_and_poor_isolation(air_checkpoint):
    settings = {
        "model": air_checkpoint,
        "source.tx_gain_db": 36,
        "relay.tx_gain_db": 62,
        "virtual.paths_db.rr": 0,
        "virtual.noise_dbfs": -70,
        "virtual.loop_delay_s": 61e-6,
    }
    report = json.loads(doctor("--bench", "virtual_usrp", "--json", *(f"--set={k}={v}" for k, v in settings.items())))
    assert report["initial"]["links"]["sd"]["snr_db"] is None
    assert report["initial"]["echo"]["level"]["clipped"]
    found, echo = report["settings"], report["final"]["echo"]
    assert [found[role]["tx_gain_db"] for role in ("source", "relay")] == pytest.approx([50, 50], abs=1)
    assert found["snr_db"]["rd"] == pytest.approx(found["relay"]["tx_gain_db"] - 42, abs=0.6)
    assert echo["echo"]["level_db"] == pytest.approx(found["relay"]["tx_gain_db"], abs=0.6)
    assert not echo["level"]["clipped"]
    # The medium adds up to one sample of the waveform to every path.
    assert 61e-6 <= found["air"]["loop_delay_s"] <= 62e-6
    assert report["simulated"] and report["half_duplex"]
    assert any("Use half duplex" in line for line in report["advice"])
    load_bench("virtual_usrp", found)


def test_a_relay_alone_with_good_isolation_keeps_full_duplex(air_checkpoint):
    text = doctor("--bench", "virtual_usrp", "--relay-only", "--set", f"model={air_checkpoint}")
    [level] = [line.split()[-2] for line in text.splitlines() if "over the noise" in line]
    assert float(level) == pytest.approx(50 - 17, abs=0.6)
    assert "loop_delay_s: 2.4" in text
    assert "half duplex" not in text


def test_hackrfs_get_their_gains_and_a_ceiling_holds():
    changes = {
        "source": {"tx_gain_db": 18},
        "relay": {"tx_gain_db": 12, "max_tx_gain_db": 15.6, "rx_gain_db": 40},
        "destination": {"rx_gain_db": 16},
        "virtual": {"noise_dbfs": -62},
    }
    with VirtualBench(load_bench("virtual_hackrf", changes)) as air, Sounder(air.bench, list(Role)) as sounder:
        found = Survey(sounder).tune(full_duplex=False)
    assert found.tx_gain_db == {Role.SOURCE: pytest.approx(20, abs=1), Role.RELAY: 15}
    assert found.links["rd"].snr_db == pytest.approx(15 - 9, abs=1)
    assert found.rx_gain_db[Role.RELAY] < 40 and found.rx_gain_db[Role.DESTINATION] > 16
    assert not any(overloaded(link.level) for link in found.links.values())


def test_a_blocked_direct_link_does_not_drive_the_source_to_its_ceiling():
    tried = []
    radio = SimpleNamespace(tx_gain_range=(0, 90), set_tx_gain=lambda db: tried.append(db) or db, set_rx_gain=float)

    def links(sender):
        snrs = {Role.RELAY: tried[-1] - 42, Role.DESTINATION: None}
        return {role: LinkSounding(QUIET, snr, 0) for role, snr in snrs.items()}

    radios = dict.fromkeys(Role, radio) | {Role.RELAY: SimpleNamespace(**vars(radio) | {"set_tx_gain": float})}
    bench = load_bench("virtual_usrp")
    sounder = SimpleNamespace(bench=bench, radios=radios, links=links, noise=lambda _: QUIET, echo=lambda _: None)
    assert Survey(sounder).tune(full_duplex=False).tx_gain_db[Role.SOURCE] == 50
    assert max(tried) < 70


def test_the_round_trip_is_the_first_lead_with_no_late_burst():
    with VirtualBench(load_bench("virtual_usrp")) as air, Sounder(air.bench, [Role.RELAY]) as sounder:
        # In lockstep a chunk of 7,800 samples has just arrived, one or two steps of 8,192 have passed since it began,
        # and a burst needs a millisecond's notice.
        assert 0.005 < sounder.round_trip_s() <= 0.010


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"links": {"sd": None}}, "S-D was not heard"),
        ({"links": {"rd": 2}, "gain_db": 80}, "R-D is 6 dB under its target: raise relay.max_tx_gain_db"),
        ({"links": {"sr": 18}}, "S-R is 10 dB over"),
        ({"echo": EchoSounding(QUIET, None, 0)}, "does not hear itself"),
        ({"echo": EchoSounding(QUIET, Echo(48, 45), 4)}, "Use half duplex"),
        ({"relay_s": 0.02, "round_trip_s": 0.01}, "longer air.turnaround_s"),
        ({"round_trip_s": math.inf}, "late with every lead"),
        ({"load": 1.2}, "too slow for full slots (relay)"),
    ],
)
def test_each_fault_gets_its_one_piece_of_advice(changes, expected):
    assert diagnosis().advice() == []
    [line] = diagnosis(**changes).advice()
    assert expected in line


def test_a_longer_turnaround_has_a_margin():
    assert diagnosis(relay_s=0.02, round_trip_s=0.012).settings()["air"]["turnaround_s"] == 0.048


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bench", "b2xx"], "no frequency is set"),
        (["--bench", "b2xx", "--frequency", "915e6"], "might open the same usrp"),
        (["--bench", "virtual_hackrf", "--relay-only"], "a HackRF cannot"),
        (["--virtual"], "give its file with --bench"),
    ],
)
def test_what_cannot_be_measured_is_refused_before_a_radio_opens(monkeypatch, options, message):
    monkeypatch.delattr(Sounder, "__enter__")
    with pytest.raises(InputError, match=message):
        doctor(*options)


def test_this_install_passes(monkeypatch):
    """The checks of the USRP's and the HackRF's modules are left out, since tests load only the virtual driver."""
    chosen = [check for check in install.checks() if "usrp" not in check.probe and "hackrf" not in check.probe]
    monkeypatch.setattr(command, "checks", lambda: chosen)
    findings = json.loads(doctor("--json"))
    assert len(findings) == 6
    assert [finding for finding in findings if not finding["passed"]] == []


def test_a_check_that_crashes_is_reported_and_fails_the_command(monkeypatch):
    crash = install.Check("GNU Radio", ("os:abort",), "mend it")
    assert crash.run().detail == "crashed (Aborted)"
    monkeypatch.setattr(command, "checks", lambda: [crash, replace(crash, name="Extra", needed=False)])
    with pytest.raises(InputError, match=r"broken: GNU Radio$"):
        doctor()


def test_a_stale_copy_of_the_blocks_is_found(monkeypatch, tmp_path):
    shutil.copy(DEFINITIONS / "deepjscc_link.block.yml", tmp_path)
    monkeypatch.setenv("GRC_BLOCKS_PATH", f"{DEFINITIONS}:{tmp_path}")
    with pytest.raises(InputError, match="different versions"):
        install.companion()


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_dry_run_gives_no_loop_delay_to_copy(dry_run, capsys):
    _report_bench(diagnosis(), False, dry_run)
    assert ("loop_delay_s:" in capsys.readouterr().out) != dry_run
