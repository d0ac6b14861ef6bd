"""The configuration that the blocks of one air interface are all given."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from deepjscc.blocks.networks import Model, Plugin, open_model
from deepjscc.nodes.control import ANY_LOOPBACK_PORT, FeedbackListener, FeedbackSender
from deepjscc.nodes.defaults import DEFAULT_AIR_MODEL, DEFAULT_PROFILE
from deepjscc.nodes.settings import AirSettings, find_profile
from deepjscc.phy.profiles import Profile
from deepjscc.phy.waveform import Role
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.settings import validate

if TYPE_CHECKING:
    from deepjscc.nodes.agreement import Agreement
    from relay_models.system import System


class AirSetup:
    """A model, a profile of simulated radios, and any fields of `AirSettings`. The model loads when a block needs it.

    A half-duplex model with several values of alpha takes the best for `link`, unless `alpha` is set. With feedback,
    the destination binds `control_address` and the transmitters connect to it. The default is a free port of the
    loopback interface, which only blocks with this same setup can find.

    Each of `adapters` is called with the agreement as that is built.
    """

    on_radios = in_real_time = False

    def __init__(
        self,
        model: Model = "",
        plugin: Plugin = "",
        profile: str | Profile = DEFAULT_PROFILE,
        link: Link | None = None,
        control_address: str = ANY_LOOPBACK_PORT,
        **settings: Any,
    ) -> None:
        self._plugin, self._link = plugin, link or Link()
        self.model = model or DEFAULT_AIR_MODEL
        """As it was given: a name, a path or a system."""
        self.profile = find_profile(profile)
        self.settings = validate(AirSettings, settings, "").on(self.profile)
        self._control_address = control_address or ANY_LOOPBACK_PORT
        self._lock = threading.Lock()
        self._agreement: Agreement | None = None
        self._sender: FeedbackSender | None = None
        self.adapters: list[Callable[[Agreement], None]] = []

    def __repr__(self) -> str:
        return "AirSetup"

    @property
    def link(self) -> Link:
        """What a source assumes if it is given no link."""
        return Link()

    @property
    def agreement(self) -> Agreement:
        with self._lock:
            if self._agreement is None:
                agreement = self._agree(open_model(self.model, self._plugin))
                for adapt in self.adapters:
                    adapt(agreement)
                self._agreement = agreement
            return self._agreement

    def check(self, role: Role) -> None:
        """Raise whatever would keep `role` from starting."""

    def expect_burst(self, time: int) -> None:
        """Note that the relay has put out a burst for `time`."""

    def patience_s(self, samples: int) -> float | None:
        """How long a source that has put out `samples` may wait for its encoder, or None if the air waits too."""
        return None

    def feedback_sender(self) -> FeedbackSender | None:
        """The destination's end of the control link, if the profile has one."""
        with self._lock:
            if self.profile.feedback and self._sender is None:
                self._sender = FeedbackSender(self._control_address)
            return self._sender

    def feedback_listener(self) -> FeedbackListener | None:
        """A transmitter's own end of the control link, if the profile has one."""
        if not self.profile.feedback:
            return None
        address = self._sender.address if self._sender else self._control_address
        if address.endswith(":*"):
            raise InputError(
                "this setup has no Air Destination to give feedback: "
                "set control_address to the destination's, such as tcp://127.0.0.1:5600"
            )
        return FeedbackListener(address)

    def _agree(self, system: System) -> Agreement:
        from deepjscc.nodes.simulation import agree

        return agree(system, self._link, self.profile, self.settings)
