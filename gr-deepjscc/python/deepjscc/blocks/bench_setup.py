"""The setup of blocks that run on a bench's radios."""

from __future__ import annotations

import gc
import math
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepjscc.blocks.air_setup import AirSetup
from deepjscc.blocks.bench_agreement import agree_on_bench, bench_for_link, link_on_bench
from deepjscc.blocks.networks import Model, Plugin
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench, load_bench
from deepjscc.radio.device import Radio, close_radios
from deepjscc.radio.streams import RadioClosed, RadioCounts
from relay_models.link import Link

if TYPE_CHECKING:
    from deepjscc.nodes.agreement import Agreement
    from relay_models.system import System

# A source sends idle slots rather than let the queue to its radio fall below this, or half of a shorter one.
_RESERVE_S = 0.15


class BenchSetup(AirSetup):
    """An `AirSetup` from a bench file, which also holds each radio that its blocks use.

    `model` and `frequency_hz` replace the file's, and `virtual` chooses its twin. The networks assume the link that the
    file's SNRs describe, unless `link` is given.
    """

    on_radios = True

    def __init__(
        self,
        bench: str | Path | Bench = "virtual_usrp",
        model: Model = "",
        plugin: Plugin = "",
        frequency_hz: float = 0.0,
        virtual: bool = False,
        link: Link | None = None,
    ) -> None:
        changes: dict[str, Any] = {"virtual": {}} if virtual else {}
        changes |= {"frequency_hz": frequency_hz} if frequency_hz else {}
        self.bench = bench.changed(changes) if isinstance(bench, Bench) else load_bench(bench, changes)
        settings = self.bench.settings.model_dump()
        super().__init__(
            model or self.bench.model, plugin, self.bench.profile, link, self.bench.control_address, **settings
        )
        self._assumed, self.in_real_time = link, not self.bench.lockstep
        self._counts = {role: RadioCounts() for role in Role}
        self._radios: dict[Role, Radio] = {}
        self._opening = threading.Lock()
        self._closed = False

    def __repr__(self) -> str:
        return "BenchSetup"

    @property
    def link(self) -> Link:
        return self._assumed or link_on_bench(self.bench, self.agreement)

    @property
    def roles(self) -> list[Role]:
        """The nodes that the model has work for."""
        return [*self.agreement.layout.senders, Role.DESTINATION]

    def tuned(self) -> BenchSetup:
        """A setup whose transmit gains make `link` true, as far as the file's SNRs are."""
        bench = bench_for_link(self.bench, self.agreement, self.link)
        return BenchSetup(bench, self.agreement.system, link=self.link)

    def counts(self, role: Role | str) -> RadioCounts:
        return self._counts[Role(role)]

    def radio(self, role: Role | str) -> Radio:
        """The radio of `role`. The first call opens it, once the model is known to suit the bench."""
        role = Role(role)
        self.check(role)
        with self._opening:
            if role not in self._radios and not self._closed:
                self._radios[role] = Radio(self.bench, role, self._counts[role])
            if self._closed:
                self.close_radios()
                raise RadioClosed("the flowgraph has ended")
            return self._radios[role]

    def check(self, role: Role) -> None:
        """Raise whatever would keep `role` from starting, without opening its radio."""
        self.bench.require_frequency()
        agreement = self.agreement
        if role is Role.RELAY:
            self.bench.check_relay(agreement.schedule.kind)

    def check_one_host(self) -> None:
        """Raise whatever would keep any node from starting, with all the radios on this computer."""
        for role in self.roles:
            self.check(role)
        self.bench.require_one_host(self.roles)

    def opened(self, role: Role) -> Radio | None:
        return self._radios.get(role)

    def expect_burst(self, time: int) -> None:
        if radio := self.opened(Role.RELAY):
            radio.expect(time)

    def patience_s(self, samples: int) -> float | None:
        sent = self.counts(Role.SOURCE).samples_sent
        if not (self.in_real_time and sent):
            return None
        reserve_s = min(_RESERVE_S, (self.bench.source.buffer_s or math.inf) / 2)
        return max((samples - sent) / self.settings.stream_rate_hz - reserve_s, 0)

    def close_radios(self) -> None:
        """End every transmission at once. No radio opens afterwards."""
        self._closed = True
        close_radios(list(self._radios.values()))

    def _agree(self, system: System) -> Agreement:
        agreement = agree_on_bench(system, self.bench, self._assumed)
        if self.in_real_time:
            _warm_up(agreement)
        return agreement


def _warm_up(agreement: Agreement) -> None:
    """A network's first call is slow enough to make a relay late. So is a garbage collection of all that is loaded."""
    import torch

    from relay_models.simulate import draw_channel, transmit

    config = agreement.system.config
    plan = agreement.plan(Link(), config.native_size or (config.tile, config.tile))
    with torch.inference_mode():
        channel = draw_channel(config.channel, plan, 1, torch.Generator())
        transmit(agreement.system, torch.zeros(1, 3, *plan.size), plan, channel)
    gc.collect()
    gc.freeze()
