"""The settings of the air interface. This module does not load torch."""

from typing import Self

from pydantic import Field

from deepjscc.phy.profiles import PROFILES, Profile
from deepjscc.phy.waveform import OVERSAMPLING
from relay_models.errors import InputError
from relay_models.plan import MAX_PIXELS
from relay_models.settings import Ratio, Settings, suggestion


class AirSettings(Settings):
    """Every node of a link needs the same. docs/air-interface.md explains each setting."""

    sample_rate_hz: float = Field(default=1e6, ge=1e4, le=1e8)
    carrier_hz: float = Field(default=2.45e9, ge=1e6, le=1e11)
    slot_s: float = Field(default=0.02, gt=0, le=1)
    turnaround_s: float = Field(default=0.02, ge=1e-3, le=1)
    guard_s: float = Field(default=5e-4, ge=0, le=1)
    loop_delay_s: float = Field(default=0.0, ge=0, le=1e-2)
    alpha: Ratio | None = Field(default=None, gt=0, lt=1)
    shared_reference: bool = False
    feedback: bool = False
    peak_control: bool = True
    max_pixels: int = Field(default=25_000_000, ge=1, le=MAX_PIXELS)

    @property
    def stream_rate_hz(self) -> float:
        """The rate of the samples that nodes give and take."""
        return self.sample_rate_hz * OVERSAMPLING

    def on(self, profile: Profile) -> Self:
        """These settings, with the reference, the feedback and the guards that a simulated `profile` calls for.

        A value that was given explicitly is never replaced: one that does not suit the profile is refused.
        """
        guard_s = max(self.guard_s, 2 * profile.relay.start_jitter_s)
        changes = {"shared_reference": profile.shared_reference, "feedback": profile.feedback, "guard_s": guard_s}
        for name, value in changes.items():
            if name in self.model_fields_set and getattr(self, name) != value:
                raise InputError(
                    f"{name} is set to {getattr(self, name)}, but this profile needs {value}: "
                    "leave the setting out, or choose another profile"
                )
        return self.model_copy(update=changes)


def find_profile(profile: str | Profile) -> Profile:
    if isinstance(profile, Profile):
        return profile
    if profile not in PROFILES:
        raise InputError(f"there is no profile {profile!r}; {suggestion(profile, PROFILES)}")
    return PROFILES[profile]
