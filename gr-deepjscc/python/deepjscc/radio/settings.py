"""The sections of a bench file. docs/benches.md explains each setting."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from deepjscc.radio import hackrf
from relay_models.settings import Settings

Decibels = Annotated[float, Field(ge=-200, le=200)]
Gain = Annotated[float, Field(ge=0, le=120)]
DRIVERS = {"usrp": "uhd", "hackrf": "hackrf"}
"""The SoapySDR driver of each kind of radio."""


class RadioSettings(Settings):
    """One node's radio."""

    kind: Literal["usrp", "hackrf"]
    device: str = ""
    channel: int = Field(default=0, ge=0, le=7)
    tx_gain_db: Gain = 0.0
    max_tx_gain_db: Gain | None = None
    rx_gain_db: Gain = 30.0
    amplifier: bool = False
    tx_antenna: str = "TX/RX"
    rx_antenna: str | None = None
    clock_source: str = "internal"
    time_source: str | None = None
    rate_hz: float | None = Field(default=None, gt=0, le=1e9)
    lo_offset_hz: float | None = Field(default=None, ge=-1e8, le=1e8)
    bandwidth_hz: float | None = Field(default=None, gt=0, le=1e9)
    settle_s: float = Field(default=8e-6, ge=0, le=1e-3)
    buffer_s: float | None = Field(default=None, gt=0, le=10)

    @property
    def timed(self) -> bool:
        """Whether it stamps what it receives, and sends at a given time."""
        return self.kind == "usrp"

    @property
    def tx_ceiling_db(self) -> float:
        """The most transmit gain that a program may choose by itself."""
        return self.tx_gain_db if self.max_tx_gain_db is None else self.max_tx_gain_db

    @property
    def amplifier_db(self) -> float:
        return float(self.amplifier * hackrf.AMPLIFIER_DB)

    @property
    def receive_port(self) -> str:
        return self.rx_antenna or ("RX2" if self.timed else "TX/RX")

    @property
    def arguments(self) -> dict[str, str]:
        """The keys and values in `device`."""
        pairs = (part.partition("=") for part in self.device.split(",") if part.strip())
        return {key.strip(): value.strip() for key, _, value in pairs}

    def oversampling(self, stream_rate_hz: float) -> int:
        """The device's samples for each of a node's."""
        if self.rate_hz:
            return round(self.rate_hz / stream_rate_hz)
        return 1 if self.timed else max(math.ceil(hackrf.RATES_HZ[0] / stream_rate_hz), 4)

    def offset_hz(self, stream_rate_hz: float) -> float:
        """How far above the carrier the oscillator is tuned."""
        return stream_rate_hz if self.lo_offset_hz is None else self.lo_offset_hz

    @model_validator(mode="after")
    def _possible(self) -> Self:
        driver = DRIVERS[self.kind]
        if not all(key and value and "=" not in value for key, value in self.arguments.items()):
            raise ValueError(f"write device as KEY=VALUE pairs, such as type=b200,serial=30F4A1C, not {self.device!r}")
        if self.arguments.get("driver", driver) != driver:
            raise ValueError(f"a {self.kind} uses the driver {driver}: take driver= out of device")
        if self.tx_gain_db > self.tx_ceiling_db:
            raise ValueError(f"tx_gain_db is {self.tx_gain_db:g}, above max_tx_gain_db: lower it, or raise that")
        if self.timed:
            if self.amplifier:
                raise ValueError("only a HackRF has a separate amplifier: use tx_gain_db and rx_gain_db")
        elif self.clock_source != "internal" or self.time_source or self.channel:
            raise ValueError("a HackRF's driver has no clock_source, time_source or channel to set: leave them out")
        elif self.tx_ceiling_db > hackrf.TX_GAIN_DB or self.rx_gain_db > hackrf.RX_GAIN_DB:
            raise ValueError(
                f"a HackRF's gain goes up to {hackrf.TX_GAIN_DB} dB to send and {hackrf.RX_GAIN_DB} dB to receive"
            )
        return self


class Snrs(Settings):
    """Each link's SNR on a data subcarrier, while its sender is on the air."""

    sr: float = Field(default=8.0, ge=-20, le=60)
    rd: float = Field(default=8.0, ge=-20, le=60)
    sd: float = Field(default=3.0, ge=-20, le=60)


class Paths(Settings):
    """The SNRs at a transmit gain of 0 dB. `rr` is the relay's own signal at its receiver."""

    sr: Decibels | None = None
    rd: Decibels | None = None
    sd: Decibels | None = None
    rr: Decibels | None = None


class VirtualSettings(Settings):
    """The simulated room. What is left out is chosen so that the rest of the bench file is true."""

    clock: Literal["lockstep", "wall"] = "lockstep"
    seed: int = Field(default=0, ge=0, lt=2**32)
    paths_db: Paths = Paths()
    noise_dbfs: Decibels | None = None
    loop_delay_s: float | None = Field(default=None, ge=0, le=1e-2)
    delay_spread: float = Field(default=0.0, ge=0, le=8)
    doppler_hz: float = Field(default=0.0, ge=0, le=1e3)
    room: str = ""
