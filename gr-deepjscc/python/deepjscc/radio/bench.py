"""A bench: the radios of the three nodes and all that they must agree on, from one YAML file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from deepjscc.nodes.settings import AirSettings
from deepjscc.phy.profiles import HACKRF, PROFILES, USRP, Profile
from deepjscc.phy.waveform import Role
from deepjscc.radio import hackrf
from deepjscc.radio.settings import RadioSettings, Snrs, VirtualSettings
from relay_models.errors import InputError
from relay_models.settings import Settings, merge, read_yaml, suggestion, validate
from relay_models.shipped import BENCH_DIR

LINKS = {"sr": (Role.SOURCE, Role.RELAY), "rd": (Role.RELAY, Role.DESTINATION), "sd": (Role.SOURCE, Role.DESTINATION)}
# Time that a HackRF relay keeps in hand for its errors in judging how long it was deaf.
_TURN_SPARE_S = 0.02
# What a relay's flowgraph may have read and not yet answered, with one step of the virtual air, in samples.
_LOCKSTEP_TURNAROUND = 36_000
_SAME_SHIFT_DB = 1.0


class Bench(Settings):
    """A validated bench file. With a `virtual` section every radio is simulated, and none is opened."""

    model: str = ""
    frequency_hz: float | None = Field(default=None, ge=1e6, le=1e11)
    snr_db: Snrs = Snrs()
    air: AirSettings = AirSettings()
    control_address: str = "tcp://127.0.0.1:5600"
    source: RadioSettings
    relay: RadioSettings | None = None
    destination: RadioSettings
    virtual: VirtualSettings | None = None

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, role.value)]

    @property
    def lockstep(self) -> bool:
        """Whether air time waits for the nodes."""
        return self.virtual is not None and self.virtual.clock == "lockstep"

    @property
    def settings(self) -> AirSettings:
        return self.air.model_copy(update={"carrier_hz": self.frequency_hz}) if self.frequency_hz else self.air

    @property
    def profile(self) -> Profile:
        """Simulated radios of the same kinds."""
        faults = {role: USRP if self.radio(role).timed else HACKRF for role in self.roles}
        room = self.virtual or VirtualSettings()
        return replace(
            PROFILES["usrp"],
            ends=faults[Role.SOURCE],
            relay=faults.get(Role.RELAY, USRP),
            destination=faults[Role.DESTINATION],
            shared_reference=self.air.shared_reference,
            feedback=self.air.feedback,
            delay_spread=room.delay_spread,
            doppler_hz=room.doppler_hz,
        )

    def radio(self, role: Role) -> RadioSettings:
        settings: RadioSettings | None = getattr(self, role.value)
        if settings is None:
            raise InputError(f"this bench has no {role}: add a {role} section, or choose another bench")
        return settings

    def rate_hz(self, role: Role) -> float:
        """The rate at which a node's device runs."""
        return self.radio(role).oversampling(self.air.stream_rate_hz) * self.air.stream_rate_hz

    def changed(self, overrides: Mapping[str, Any]) -> "Bench":
        """This bench with nested `overrides` laid over it."""
        return validate(Bench, merge(self.model_dump(exclude_unset=True), overrides), "")

    def for_run(self, seed: int | None, alpha: float | None) -> "Bench":
        """This bench with a virtual room's `seed`, and a half-duplex relay's `alpha`, where those are given."""
        changes: dict[str, Any] = {} if alpha is None else {"air": {"alpha": alpha}}
        return self.changed(changes | ({"virtual": {"seed": seed}} if self.virtual and seed is not None else {}))

    def at(self, snr_db: Mapping[str, float]) -> "Bench":
        """This bench with the transmit gains moved so that the named links have these SNRs."""
        shifts = {name: snr - getattr(self.snr_db, name) for name, snr in snr_db.items()}
        if abs(shifts.get("sr", shifts["sd"]) - shifts["sd"]) > _SAME_SHIFT_DB:
            raise InputError(
                f"the source's gain moves S-R and S-D together, and on this bench S-R is "
                f"{self.snr_db.sr - self.snr_db.sd:g} dB above S-D, not {snr_db['sr'] - snr_db['sd']:g} dB: "
                "ask for that difference, or move the radios and update snr_db"
            )
        moves = {Role.SOURCE: shifts["sd"]} | ({Role.RELAY: shifts["rd"]} if "rd" in shifts else {})
        changes: dict[str, Any] = {
            "snr_db": {name: getattr(self.snr_db, name) + moves.get(role, 0) for name, (role, _) in LINKS.items()}
        }
        for role, move in moves.items():
            radio = self.radio(role)
            gain_db = round(radio.tx_gain_db + move, 1)
            if not 0 <= gain_db <= radio.tx_ceiling_db:
                cure = "add an attenuator" if gain_db < 0 else f"raise {role}.max_tx_gain_db if that is safe"
                raise InputError(
                    f"this link needs a transmit gain of {gain_db:g} dB at the {role}, "
                    f"outside 0 to {radio.tx_ceiling_db:g} dB: {cure}"
                )
            changes[role.value] = {"tx_gain_db": gain_db, "max_tx_gain_db": radio.tx_ceiling_db}
        return self.changed(changes)

    def check(self, schedule: str) -> None:
        """Refuse a model with this kind of schedule if the radios could not keep to it."""
        if schedule == "direct":
            return
        if self.relay is None:
            raise InputError(f"this bench has no relay for the {schedule} schedule: use a model such as air-direct")
        if not self.relay.timed and schedule != "orthogonal":
            lack = "receive while it sends" if schedule == "full-duplex" else "time its bursts to fall on the source's"
            raise InputError(
                f"a HackRF cannot be a {schedule} relay, since it cannot {lack}: "
                "use a model with the orthogonal schedule, such as air-orthogonal, or a USRP as the relay"
            )
        if schedule == "full-duplex" and self.relay.receive_port == self.relay.tx_antenna:
            raise InputError(
                f"a full-duplex relay cannot send and receive on the one port {self.relay.tx_antenna}: "
                "set relay.rx_antenna to RX2, or use a half-duplex model such as air-hd"
            )

    def require_frequency(self) -> float:
        """The carrier, which on real radios only the user may choose."""
        if self.frequency_hz is None and self.virtual is None:
            raise InputError(
                "no frequency is set: choose one on which you may transmit, "
                "and give it as frequency_hz in the bench file or with --frequency"
            )
        return self.settings.carrier_hz

    def check_relay(self, schedule: str) -> None:
        """Refuse to start a relay that has no work, or whose bursts would miss the source's symbols."""
        if schedule == "direct":
            raise InputError("this model has the direct schedule, which uses no relay")
        if schedule != "orthogonal" and self.virtual is None and "loop_delay_s" not in self.air.model_fields_set:
            raise InputError(
                "the relay cannot align its bursts until air.loop_delay_s is set: "
                "measure it with deepjscc doctor --bench FILE"
            )

    def require_one_host(self, roles: Sequence[Role] = ()) -> None:
        """Refuse the radios of `roles`, or of all nodes, if one computer could not tell them apart."""
        for first, second in combinations((roles or self.roles) if self.virtual is None else (), 2):
            pair = self.radio(first), self.radio(second)
            if pair[0].kind == pair[1].kind and not all(map(_identity, pair)):
                raise InputError(
                    f"the {first.value} and the {second.value} might open the same {pair[0].kind}: "
                    "give each a device with its serial= or addr="
                )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if "carrier_hz" in self.air.model_fields_set:
            raise ValueError("give the carrier as frequency_hz, not as air.carrier_hz")
        for first, second in combinations(self.roles, 2):
            if shared := _identity(self.radio(first)) & _identity(self.radio(second)):
                raise ValueError(
                    f"the {first.value} and the {second.value} are both {min(shared)}: each needs a radio of its own"
                )
        for role in self.roles:
            self._check_rates(role)
        if self.air.shared_reference:
            self._check_reference()
        if self.relay:
            self._check_relay_timing(self.relay)
        return self

    def _check_rates(self, role: Role) -> None:
        radio, stream_hz, rate_hz = self.radio(role), self.air.stream_rate_hz, self.rate_hz(role)
        if radio.rate_hz and not math.isclose(radio.rate_hz, rate_hz):
            raise ValueError(
                f"{role}.rate_hz must be a whole multiple of {stream_hz:g}, which is twice air.sample_rate_hz"
            )
        width_hz = 2 * abs(radio.offset_hz(stream_hz)) + 0.6 * stream_hz
        if radio.bandwidth_hz and radio.bandwidth_hz < width_hz:
            raise ValueError(
                f"{role}.bandwidth_hz would cut off the signal, which lies to one side of the oscillator: "
                f"make it {width_hz:g} or more"
            )
        if radio.timed:
            return
        if not hackrf.RATES_HZ[0] <= rate_hz <= hackrf.RATES_HZ[1]:
            raise ValueError(
                f"the {role}'s HackRF would run at {rate_hz / 1e6:g} MS/s, outside 8 to 20: "
                f"change {role}.rate_hz or air.sample_rate_hz"
            )
        # Its baseband filter passes three quarters of its rate.
        if width_hz > 0.75 * rate_hz:
            most_hz = 0.375 * rate_hz - 0.3 * stream_hz
            raise ValueError(f"{role}.lo_offset_hz puts the signal outside the filter: keep within {most_hz:g}")
        if not hackrf.FREQUENCIES_HZ[0] <= self.settings.carrier_hz <= hackrf.FREQUENCIES_HZ[1]:
            raise ValueError(f"the {role}'s HackRF tunes from 1 MHz to 6 GHz: change frequency_hz")

    def _check_reference(self) -> None:
        radios = [self.radio(role) for role in self.roles]
        if not all(radio.timed for radio in radios):
            raise ValueError("air.shared_reference needs USRPs, which report their lock: leave it out")
        if sum(radio.clock_source == "internal" for radio in radios) > 1:
            raise ValueError(
                "air.shared_reference is set, but the radios run on their own crystals: set clock_source: external"
            )

    def _check_relay_timing(self, relay: RadioSettings) -> None:
        if not relay.timed:
            least_s = math.ceil(500 * (hackrf.turn_overhead_s(self.rate_hz(Role.RELAY)) + _TURN_SPARE_S)) / 1e3
            if self.air.guard_s < least_s:
                raise ValueError(
                    "a HackRF relay cannot receive while it sends, and is slow to switch: use a model such as "
                    f"air-orthogonal, with air.guard_s of {least_s:g} or more and a long slot, as hackrf.yaml does"
                )
        elif relay.offset_hz(self.air.stream_rate_hz) % self.air.stream_rate_hz:
            raise ValueError(
                "a USRP restarts its offset's phase with every burst, which would spoil cancelling and steering: "
                f"make relay.lo_offset_hz a whole multiple of {self.air.stream_rate_hz:g}"
            )
        elif self.lockstep and self.air.turnaround_s < (least_s := _LOCKSTEP_TURNAROUND / self.air.stream_rate_hz):
            raise ValueError(
                f"the lockstep clock needs air.turnaround_s of {least_s:g} or more: raise it, or use the wall clock"
            )


def _identity(radio: RadioSettings) -> set[str]:
    """The arguments that single out one device."""
    return {f"{key}={value}" for key, value in radio.arguments.items() if key in ("serial", "addr", "name", "resource")}


def shipped_benches() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BENCH_DIR.glob("*.yaml"))}


def locate_bench(file: str | Path) -> Path:
    """The path of a bench file, or of a shipped one that is given by name."""
    path, shipped = Path(file).expanduser(), shipped_benches()
    name = str(file).removeprefix("hw_configs/").removesuffix(".yaml")
    if path.is_file() or name not in shipped:
        if not path.exists():
            raise InputError(f"there is no bench file {file}; {suggestion(path.stem, shipped)}")
        return path
    return shipped[name]


def load_bench(file: str | Path, overrides: Mapping[str, Any] | None = None) -> Bench:
    """Read a bench file. A model's path in it starts from the file's folder."""
    path = locate_bench(file)
    data = read_yaml(path)
    if "virtual" in data and data["virtual"] is None:
        # A heading with nothing under it must not mean real radios.
        data["virtual"] = {}
    model = data.get("model")
    if isinstance(model, str) and ("/" in model or "." in model):
        data["model"] = str(path.parent.absolute() / Path(model).expanduser())
    changes = dict(overrides or {})
    if "virtual" in changes and changes["virtual"] is None:
        changes["virtual"] = {}
    bench = validate(Bench, merge(data, changes), str(file))
    if bench.virtual and not bench.virtual.room:
        return bench.changed({"virtual": {"room": str(path.resolve())}})
    return bench
