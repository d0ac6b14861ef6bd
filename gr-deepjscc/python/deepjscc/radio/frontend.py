"""Opening one node's device, setting it up, and checking that it did what was asked."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from deepjscc.phy.waveform import Role
from deepjscc.radio import hackrf
from deepjscc.radio.bench import Bench
from deepjscc.radio.drivers import RadioError, load_driver, soapy
from deepjscc.radio.settings import DRIVERS

TX, RX = 0, 1
"""SoapySDR's directions."""

_SIDES = {TX: "tx", RX: "rx"}
_DIRECTIONS = {Role.SOURCE: (TX,), Role.RELAY: (TX, RX), Role.DESTINATION: (RX,)}
# A node takes its clock's error from its carrier's, so the two must come from the crystal alone.
_RATE_TOLERANCE = 1e-7
_FREQUENCY_TOLERANCE_HZ = 200.0
# Not zero, since a filter's delay is taken off the first sample's time, and a tag cannot hold less than zero.
_FIRST_TIME_NS = 10**9
_LOCK_POLLS, _LOCK_POLL_S = 40, 0.05


def device_arguments(bench: Bench, role: Role) -> str:
    """The string that opens a real radio. Its driver's module is loaded first."""
    settings = bench.radio(role)
    if reason := load_driver(settings.kind):
        raise RadioError(reason)
    return ",".join(
        f"{key}={value}" for key, value in ({"driver": DRIVERS[settings.kind]} | settings.arguments).items()
    )


class Frontend:
    """The SoapySDR `device` that `arguments` names, tuned for `role`. `readback` is what it says of its settings.

    The device has `ratio` samples for each of the node's, and the carrier lies at `centre` cycles for each of those.
    """

    def __init__(self, bench: Bench, role: Role, arguments: str) -> None:
        self.settings, self.name = bench.radio(role), f"the {role}'s radio"
        self.directions = _DIRECTIONS[role]
        self._role, self._channel, stream_hz = role.value, self.settings.channel, bench.air.stream_rate_hz
        self.ratio, self.rate_hz = self.settings.oversampling(stream_hz), bench.rate_hz(role)
        self._carrier_hz, self._offset_hz = bench.require_frequency(), self.settings.offset_hz(stream_hz)
        # A USRP takes the offset out in its FPGA.
        self.centre = 0.0 if self.settings.timed else -self._offset_hz / stream_hz
        self.readback: dict[str, Any] = {}
        self.running: int | None = None
        """The direction in which a HackRF is known to be streaming."""
        try:
            # A dictionary in place of this string makes some builds search with every driver.
            self.device = soapy().Device(arguments)
        except RuntimeError as error:
            raise RadioError(
                f"cannot open {self.name} ({_one_line(error)}): check that it is plugged in, that no other program "
                f"has it, and {self._role}.device"
            ) from None
        try:
            with self.faults("refused a setting", f"check the {self._role} section of the bench file"):
                self._configure()
        except BaseException:
            self.device.close()
            raise

    @contextmanager
    def faults(self, what: str = "failed", cure: str = "is it unplugged?") -> Iterator[None]:
        """Turn the driver's exceptions into one line."""
        try:
            yield
        except (RuntimeError, ValueError) as error:
            if isinstance(error, RadioError):
                raise
            raise RadioError(f"{self.name} {what} ({_one_line(error)}): {cure}") from None

    def gain_range(self, direction: int) -> tuple[float, float]:
        if not self.settings.timed:
            return 0.0, hackrf.TX_GAIN_DB if direction == TX else hackrf.RX_GAIN_DB
        with self.faults():
            limits = self.device.getGainRange(direction, self._channel)
        return limits.minimum(), limits.maximum()

    def set_gain(self, direction: int, gain_db: float) -> float:
        """Set a gain, and return the one that the device took."""
        key, (low, high) = f"{_SIDES[direction]}_gain_db", self.gain_range(direction)
        if not low <= gain_db <= high:
            raise RadioError(f"{self._role}.{key} is {gain_db:g}, and this radio has {low:g} to {high:g} dB")
        where = direction, self._channel
        with self.faults():
            if self.settings.timed:
                self.device.setGain(*where, float(gain_db))
                self.readback[key] = self.device.getGain(*where)
            else:
                # The driver's overall gain would switch the amplifier on by itself, and choose steps that do not exist.
                stages = {"VGA": round(gain_db)} if direction == TX else hackrf.receive_gains(gain_db)
                for name, value in stages.items():
                    self.device.setGain(*where, name, float(value))
                self.readback[key] = sum(self.device.getGain(*where, name) for name in stages)
        return float(self.readback[key])

    def set_amplifier(self, direction: int) -> None:
        """A HackRF's, which serves both directions."""
        self.device.setGain(direction, self._channel, "AMP", self.settings.amplifier_db)

    def _configure(self) -> None:
        settings, device = self.settings, self.device
        self.readback["hardware"] = device.getHardwareKey()
        if TX in self.directions:
            self.set_gain(TX, self.gain_range(TX)[0])
        if settings.timed:
            self._choose_references()
        for direction in self.directions:
            self._tune(direction)
        # Only now, since setting one direction's rate can change a USRP's master clock under the other.
        for direction in self.directions:
            self._verify(direction)
        for direction in self.directions:
            self.set_gain(direction, settings.tx_gain_db if direction == TX else settings.rx_gain_db)
        if settings.timed:
            pulsed = settings.time_source not in (None, "none", "internal")
            device.setHardwareTime(_FIRST_TIME_NS, "UNKNOWN_PPS" if pulsed else "")

    def _choose_references(self) -> None:
        settings, device = self.settings, self.device
        device.setClockSource(self._one_of("clock_source", settings.clock_source, device.listClockSources()))
        self.readback["clock_source"] = device.getClockSource()
        if settings.time_source:
            device.setTimeSource(self._one_of("time_source", settings.time_source, device.listTimeSources()))
            self.readback["time_source"] = device.getTimeSource()
        if settings.clock_source == "internal" or "ref_locked" not in device.listSensors():
            return
        for _ in range(_LOCK_POLLS):
            if device.readSensor("ref_locked") == "true":
                return
            time.sleep(_LOCK_POLL_S)
        raise RadioError(f"{self.name} does not lock to its {settings.clock_source} reference: check the 10 MHz cable")

    def _tune(self, direction: int) -> None:
        settings, device, where = self.settings, self.device, (direction, self._channel)
        port = settings.tx_antenna if direction == TX else settings.receive_port
        device.setAntenna(*where, self._one_of(f"{_SIDES[direction]}_antenna", port, device.listAntennas(*where)))
        device.setSampleRate(*where, self.rate_hz)
        if settings.bandwidth_hz:
            device.setBandwidth(*where, settings.bandwidth_hz)
        if settings.timed:
            device.setFrequency(*where, self._carrier_hz, soapy().KwargsFromString(f"OFFSET={self._offset_hz:f}"))
        else:
            device.setFrequency(*where, self._carrier_hz + self._offset_hz)
            self.set_amplifier(direction)
        if direction == RX and device.hasGainMode(*where):
            device.setGainMode(*where, False)

    def _verify(self, direction: int) -> None:
        device, where, side = self.device, (direction, self._channel), _SIDES[direction]
        rate_hz = device.getSampleRate(*where)
        carrier_hz = device.getFrequency(*where) - (0 if self.settings.timed else self._offset_hz)
        self.readback |= {
            f"{side}_rate_hz": rate_hz,
            f"{side}_frequency_hz": carrier_hz,
            f"{side}_oscillator_hz": device.getFrequency(*where, "RF"),
            f"{side}_antenna": device.getAntenna(*where),
        }
        if not math.isclose(rate_hz, self.rate_hz, rel_tol=_RATE_TOLERANCE):
            raise RadioError(
                f"{self.name} runs at {rate_hz:.1f} samples a second when asked for {self.rate_hz:.1f}: set "
                f"{self._role}.rate_hz or air.sample_rate_hz so that the rate divides its master clock"
            )
        if abs(carrier_hz - self._carrier_hz) > _FREQUENCY_TOLERANCE_HZ:
            raise RadioError(
                f"{self.name} tunes to {carrier_hz:.0f} Hz when asked for {self._carrier_hz:.0f}: "
                "choose a frequency within its range"
            )
        self.rate_hz = rate_hz

    def _one_of(self, key: str, value: str, choices: tuple[str, ...]) -> str:
        if value not in choices:
            raise RadioError(f"{self._role}.{key} is {value!r}, and this radio has {', '.join(choices)}")
        return value


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
