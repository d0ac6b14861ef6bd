"""`send --bench`: one run of the three nodes on their radios, and its figures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Self

from deepjscc.cli.bench_run import BenchJob, run_on_bench
from deepjscc.cli.transfer import INTERRUPTED, Report, Transfer, import_blocks
from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench

if TYPE_CHECKING:
    from deepjscc.blocks import AirSetup, BenchSetup, Received
    from relay_models.system import System


@dataclass(frozen=True)
class BenchTransfer(Transfer):
    """`profile` is the bench's name. If a node fails, the report has what arrived, and the `failure`."""

    setup: BenchSetup = field(kw_only=True)

    @classmethod
    def on(cls, bench: Bench, name: str, model: str, plugin: Path | None, link: Mapping[str, float]) -> Self:
        """The fields in `link` replace those of the bench's own link, and the transmit gains move to suit."""
        bench.require_frequency()
        blocks = import_blocks()
        setup = blocks.BenchSetup(bench, model, plugin or "")
        model, seed = setup.model, bench.virtual.seed if bench.virtual else 0
        if link:
            setup = blocks.BenchSetup(bench, setup.agreement.system, link=replace(setup.link, **link)).tuned()
        setup.check_one_host()
        return cls(model, plugin, setup.link, setup.agreement.settings.alpha, seed, name, setup=setup)

    def _load(self) -> System:
        return self.setup.agreement.system

    def _setup(self, system: System) -> AirSetup:
        return self.setup

    def _carry(
        self, system: System, setup: AirSetup | None, pictures: Sequence[Path], receive: Callable[[Received], None]
    ) -> Report:
        from deepjscc.nodes.simulation import describe_waveform

        bench, arrived = self.setup.bench.for_run(None, self.alpha), []

        def take(picture: Received) -> None:
            # One that could not be scored has another size than its original, so it is some other source's.
            if not isnan(picture.psnr_db):
                receive(picture)
                arrived.append(picture.index)

        outcome = run_on_bench(BenchJob(bench, self.setup.roles, self.model, self.plugin, self.link, pictures), take)
        if outcome.interrupted and not arrived:
            raise KeyboardInterrupt
        nodes = {role.value: outcome.figures.get(role) or None for role in Role}
        slots = outcome.figures.get(Role.SOURCE, {}).get("slots", 0)
        return {
            "channel": "ofdm",
            "simulated": bench.virtual is not None,
            "propagation": self.profile,
            "air": describe_waveform(self.setup.agreement, slots) | nodes,
            "bench": bench.model_dump(exclude_unset=True),
            "failure": INTERRUPTED if outcome.interrupted else "; ".join(outcome.failures) or None,
        }
