"""The streaming layer, through SoapySDR's own API and the virtual driver."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import numpy as np
import pytest

from deepjscc.phy.waveform import Role
from deepjscc.radio import device, streams
from deepjscc.radio.bench import load_bench
from deepjscc.radio.device import Radio
from deepjscc.radio.drivers import RadioError
from deepjscc.radio.frontend import RX, TX, Frontend
from deepjscc.radio.streams import Clock, RadioClosed
from deepjscc.radio.virtual import build
from deepjscc.radio.virtual.client import VirtualBench

SoapySDR = pytest.importorskip("SoapySDR")
LOOP_DELAY = 48
LOUD = {"snr_db": {"sr": 30, "rd": 30, "sd": 30}, "virtual": {"paths_db": dict.fromkeys(["sr", "rd", "sd", "rr"])}}


@pytest.fixture(scope="module")
def rooms():
    """The servers so far, which are slow to start."""
    started = {}
    yield started
    for air in started.values():
        air.close()


@pytest.fixture
def bench(rooms):
    """Gives a virtual bench, and the radios of the named roles."""
    with ExitStack() as stack:

        def start(name, *roles, **changes):
            key = name, repr(changes)
            air = rooms[key] = rooms.get(key) or VirtualBench(load_bench(name, changes))
            radios = [stack.enter_context(Radio(air.bench, Role(role))) for role in roles]
            assert not any(map(len, map(SoapySDR.getLoaderResult, SoapySDR.listModules()))), "a real driver is loaded"
            return air, *radios

        yield start


def probe(count, level=0.2):
    """Noise that fills the band of the waveform."""
    spectrum = np.exp(2j * np.pi * np.random.default_rng(0).random(count)) * (np.abs(np.fft.fftfreq(count)) < 0.24)
    samples = np.fft.ifft(spectrum)
    return (samples * level / samples.std()).astype(np.complex64)


def find(heard, sent):
    """Where `sent` begins in `heard`, and how alike the two are there, from 0 to 1."""
    heard = heard - heard.mean()
    scores = np.abs(np.fft.ifft(np.fft.fft(heard) * np.fft.fft(sent, len(heard)).conj()))
    place = int(scores.argmax())
    return place, scores[place] / np.linalg.norm(sent) / np.linalg.norm(heard[place : place + len(sent)])


def hear(sender, receiver, samples, count):
    with ThreadPoolExecutor() as pool:
        receiver.listen()
        sending = pool.submit(lambda: (sender.write(samples), sender.drain()))
        parts = []
        while sum(map(len, parts)) < count:
            parts.append(receiver.read()[1])
        receiver.stop_listening()
        sending.result()
    return np.concatenate(parts)


@pytest.mark.parametrize("rate_hz", [2e6, 8e6])
def test_a_timed_burst_lands_on_its_sample_through_partial_writes_and_a_late_one_is_skipped(bench, rate_hz):
    [air] = bench("virtual_usrp")
    with Radio(air.bench.changed({"relay": {"rate_hz": rate_hz}}), Role.RELAY) as relay:
        burst, start = probe(50_000), relay.now() + 20_000
        assert not relay.send_burst(burst, relay.now() + 100)
        assert relay.send_burst(burst, start)
        first, heard = relay.capture(80_000)
    place, likeness = find(heard, burst)
    assert 0 <= first + place - start - LOOP_DELAY <= 2 and likeness > 0.85
    assert np.std(heard[: place - 100]) < 0.05 * np.std(heard[place : place + len(burst)])
    assert (relay.counts.bursts, relay.counts.late_bursts, relay.counts.underflows) == (1, 1, 0)


def test_a_burst_that_the_device_finds_late_is_counted_once_and_the_next_is_on_time(bench, monkeypatch):
    monkeypatch.setattr(device, "_LEAST_NOTICE_S", -1)
    _, relay = bench("virtual_usrp", "relay")
    burst, now = probe(30_000), relay.now()
    relay.send_burst(burst, now - 500)
    relay.send_burst(burst[:5000], now + 20_000)
    first, heard = relay.capture(30_000)
    assert 0 <= first + find(heard, burst[:5000])[0] - now - 20_000 - LOOP_DELAY <= 2
    assert relay.counts.late_bursts == 1


@pytest.mark.parametrize(("name", "rate_hz"), [("virtual_usrp", 2e6), ("virtual_hackrf", 8e6)])
def test_the_oscillator_is_tuned_off_the_band_and_every_setting_is_read_back(bench, name, rate_hz):
    _, relay = bench(name, "relay")
    for side in "tx", "rx":
        found = [relay.readback[f"{side}_{key}"] for key in ("frequency_hz", "oscillator_hz", "rate_hz", "gain_db")]
        assert found == [2.45e9, 2.452e9, rate_hz, getattr(relay.bench.relay, f"{side}_gain_db")]


def test_transmit_times_keep_the_fraction_of_a_sample_at_which_reception_began():
    clock = Clock(2e6)
    assert clock.align(1_000_000_125) == 2_000_000
    assert clock.nanoseconds(2_000_010) == 1_000_005_125
    assert clock.count(1_000_005_125) == 2_000_010


@pytest.mark.parametrize(("name", "timed"), [("virtual_usrp", True), ("virtual_hackrf", False)])
def test_an_overflow_is_counted_and_shows_in_the_time_if_the_radio_has_one(bench, name, timed):
    air, radio = bench(name, "destination")
    while not len((before := radio.read())[1]):
        pass
    air.overflow(Role.DESTINATION, 0.02)
    while not len((after := radio.read())[1]):
        pass
    gap = after[0] - before[0] - len(before[1])
    assert radio.counts.overflows == 1 and (gap >= 40_000 if timed else gap == 0)


def test_what_a_usrp_held_when_it_stopped_is_not_taken_for_the_present(bench):
    _, relay = bench("virtual_usrp", "relay")
    relay.capture(1000)
    relay.send_burst(probe(1000), relay.now() + 40_000)
    relay.drain()
    restart = relay.now()
    while not len((heard := relay.read())[1]):
        pass
    assert heard[0] == pytest.approx(restart, abs=64)


def test_a_short_burst_leaves_a_hackrf_whole_and_overload_is_clipped_and_not_wrapped(bench):
    _, source, destination = bench("virtual_hackrf", "source", "destination", frequency_hz=1e7, **LOUD)
    burst = probe(2000, level=1.2)
    assert find(hear(source, destination, burst, 200_000), burst)[1] > 0.8
    assert source.counts.clipped_values > 1000 and source.counts.underflows == 0


def test_the_virtual_hackrf_has_the_faults_that_the_streams_guard_against(bench, monkeypatch):
    monkeypatch.setattr(streams, "_FULL_SCALE", 100)
    _, source, destination = bench("virtual_hackrf", "source", "destination", frequency_hz=1e7, **LOUD)
    burst = probe(2000, level=1.2)
    assert find(hear(source, destination, burst, 200_000), burst)[1] < 0.5


def test_gains_move_the_snr_and_the_level_and_too_much_saturates(bench):
    _, source, destination = bench("virtual_usrp", "source", "destination", virtual={"noise_dbfs": -70})
    noise = np.var(destination.capture(30_000)[1])
    assert 10 * np.log10(noise) == pytest.approx(-40, abs=0.2)
    assert source.set_tx_gain(65.1) == 65
    snr = np.var(hear(source, destination, probe(60_000, 0.25), 90_000)[60_000:90_000]) / noise - 1
    assert 10 * np.log10(snr * 1024 / 480) == pytest.approx(65 - 47, abs=0.5)
    assert destination.counts.saturated_values == 0
    destination.set_rx_gain(76)
    destination.capture(1000)
    assert destination.counts.saturated_values > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tx_gain_db": 95, "max_tx_gain_db": 95}, "relay.tx_gain_db is 95, and this radio has 0 to 89.75 dB"),
        ({"rx_antenna": "RX1"}, "has TX/RX, RX2"),
        ({"time_source": "pps"}, "relay.time_source is 'pps'"),
    ],
)
def test_a_setting_that_the_radio_lacks_is_refused_and_the_radio_is_released(bench, changes, message):
    [air] = bench("virtual_usrp")
    with pytest.raises(RadioError, match=message):
        Radio(air.bench.changed({"relay": changes}), Role.RELAY)
    assert Role.RELAY not in air.left_on()
    Radio(air.bench, Role.RELAY).close()


@pytest.mark.parametrize(
    ("getter", "value", "message"),
    [
        ("getSampleRate", 2_000_100.0, "runs at 2000100.0 samples a second"),
        ("getFrequency", 2.2e9, "tunes to 2200000000 Hz"),
        ("readSensor", "false", "does not lock to its external reference"),
    ],
)
def test_a_radio_that_did_not_do_as_asked_is_refused(bench, monkeypatch, getter, value, message):
    [air] = bench("virtual_usrp")
    locked = air.bench.changed({"source": {"clock_source": "external"}})
    monkeypatch.setattr(SoapySDR.Device.__base__, getter, lambda *_: value)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(RadioError, match=message):
        Radio(locked, Role.SOURCE)


@pytest.mark.parametrize("name", ["virtual_usrp", "virtual_hackrf"])
def test_an_unplugged_radio_raises_one_line_in_both_directions(bench, monkeypatch, name):
    monkeypatch.setattr(streams, "_SILENT_TIMEOUTS", 2)
    air, source, destination = bench(name, "source", "destination")
    for radio, call in (destination, destination.read), (source, lambda: source.write(np.zeros(50_000))):
        air.unplug(radio.role)
        with pytest.raises(RadioError, match=f"the {radio.role}'s radio .*is it unplugged"):
            for _ in range(20):
                call()


@pytest.mark.parametrize("name", ["virtual_usrp", "virtual_hackrf"])
def test_closing_from_another_thread_ends_a_transmission_that_is_waiting(bench, name):
    air, source, destination = bench(name, "source", "destination")
    destination.listen()
    source.write(probe(1000))
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(source.write, probe(1_000_000))
        assert air.left_on() == [Role.SOURCE]
        source.close()
        assert isinstance(sending.exception(), RadioClosed)
    assert air.left_on() == []


@pytest.mark.parametrize(("ending", "left_on"), [("1 / 0", []), ("os._exit(1)", [Role.SOURCE])])
def test_a_program_that_never_closes_its_radio_still_ends_its_transmission(bench, ending, left_on):
    [air] = bench("virtual_usrp")
    program = f"""
import os, sys, numpy
from deepjscc.radio.device import Bench, Radio, Role
radio = Radio(Bench.model_validate_json(sys.argv[1]), Role.SOURCE)
radio.write(numpy.ones(1000) / 4)
{ending}"""
    subprocess.run([sys.executable, "-c", program, air.bench.model_dump_json(exclude_unset=True)], capture_output=True)
    assert air.left_on() == left_on


def test_on_the_wall_clock_a_host_that_stalls_underflows_and_overflows(bench):
    _, source, destination, relay = bench("virtual_usrp", "source", "destination", "relay", virtual={"clock": "wall"})
    source.write(probe(1000))
    destination.listen()
    until = relay.now() + 400_000
    while relay.now() < until:
        time.sleep(0.02)
    source.write(probe(1000))
    destination.read()
    assert source.counts.underflows >= 1 and destination.counts.overflows == 1


def test_a_hackrf_relay_skips_a_turn_that_has_passed_and_counts_its_deafness(bench):
    _, relay = bench("virtual_hackrf", "relay")
    burst = probe(40_000)
    relay.send_burst(burst, -200_000)
    relay.send_burst(burst, 250_000)
    reads = []
    while relay.now() < 400_000:
        reads += [read for read in [relay.read()] if len(read[1])]
    gaps = [(time + len(samples), later) for (time, samples), (later, _) in pairwise(reads)]
    [(deaf_from, deaf_until)] = [gap for gap in gaps if gap[0] != gap[1]]
    guard = 150_000
    assert 250_000 - guard < deaf_from < 250_000 and deaf_from + 40_000 < deaf_until < 290_000 + guard
    assert (relay.counts.bursts, relay.counts.late_bursts, relay.counts.underflows) == (1, 1, 0)


def test_a_hackrf_keeps_its_amplifier_through_stops_and_turns(bench, monkeypatch):
    _, relay = bench("virtual_hackrf", "relay", relay={"amplifier": True}, virtual={"noise_dbfs": -66})
    write, amplified = SoapySDR.Device.__base__.writeStream, []

    def watched(device, *arguments):
        amplified.append(device.getGain(TX, 0, "AMP"))
        return write(device, *arguments)

    monkeypatch.setattr(SoapySDR.Device.__base__, "writeStream", watched)
    heard = [relay.capture(30_000)[1] for _ in range(2)]
    for turn in 1, 2:
        relay.send_burst(probe(1000), relay.now() + 150_000)
        amplified.clear()
        while relay.counts.bursts < turn:
            relay.read()
        # The first write of a turn is what changes the direction, and its samples wait behind those in flight.
        assert set(amplified[1:]) == {14}
        heard.append(np.concatenate([relay.read()[1] for _ in range(4)])[-30_000:])
    assert 10 * np.log10(np.var(heard, axis=1)) == pytest.approx([-66 + 32 + 14] * 4, abs=2)


def test_a_second_program_cannot_open_a_radio_that_is_in_use(bench):
    air, _ = bench("virtual_usrp", "source")
    with pytest.raises(RadioError, match=r"cannot open the source's radio \(device busy\)"):
        Frontend(air.bench, Role.SOURCE, air.device_arguments(Role.SOURCE) + ",another=1")


def test_our_copies_of_soapysdrs_constants_are_right():
    from deepjscc.radio.virtual import radio

    names = "END_BURST", "HAS_TIME", "TIMEOUT", "OVERFLOW", "TIME_ERROR", "UNDERFLOW"
    ours = {"TX": TX, "RX": RX} | {name: getattr(radio, name) for name in names}
    assert ours == {name: getattr(SoapySDR, f"SOAPY_SDR_{name}") for name in ours}


@pytest.mark.parametrize(("compiler", "message"), [("no-such-compiler", "is missing"), ("false", "does not compile")])
def test_a_driver_that_cannot_be_built_says_what_to_install(tmp_path, monkeypatch, compiler, message):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(RadioError, match=f"{message}.*install g"):
        build.build_driver()
    assert not list(tmp_path.rglob("*.so"))


def test_the_installed_uhd_and_hackrf_modules_load():
    """In a process of its own, which opens nothing."""
    if sum(any(name in path for path in SoapySDR.listModules()) for name in ("libuhd", "libHackRF")) < 2:
        pytest.skip("the driver modules of docs/install.md are not installed")
    program = "from deepjscc.radio.drivers import load_driver; print([load_driver('usrp'), load_driver('hackrf')])"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "['', '']"
