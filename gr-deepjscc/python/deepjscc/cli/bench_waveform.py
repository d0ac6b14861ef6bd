"""A bench as the channel of `deepjscc sweep`."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from torch import Tensor

from deepjscc.cli.bench_options import open_bench
from deepjscc.cli.bench_run import BenchJob, run_on_bench
from deepjscc.cli.transfer import import_blocks
from deepjscc.cli.waveform import arrival
from deepjscc.nodes.assembly import Delivery
from deepjscc.phy.waveform import Role
from relay_models import save
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.metrics import to_pixels
from relay_models.plan import Plan
from relay_models.system import System
from relay_sim.sweep.waveforms import Arrival

if TYPE_CHECKING:
    from deepjscc.blocks import BenchSetup, Received


class OnBench:
    """Each link is set by the two transmit gains, and measured in a run of its own."""

    def __init__(self, file: Path, frequency: float | None, virtual: bool, plugin: Path | None) -> None:
        self._bench, self._plugin = open_bench(file, frequency, virtual, None), plugin
        self.simulated = self._bench.virtual is not None
        carrier_hz = self._bench.require_frequency()
        # Stored results are kept by the description, so it must change whenever the bench does.
        digest = hashlib.sha256(self._bench.model_dump_json(exclude={"virtual": {"room"}}).encode()).hexdigest()
        self.description = f"OFDM link on the bench {file.stem} ({digest[:8]}) at {carrier_hz / 1e6:g} MHz"

    def check(self, system: System, links: Sequence[Link]) -> None:
        for link in links:
            self._setup(system, link, 0, None).check_one_host()

    def send(
        self, system: System, batches: Iterable[Tensor], link: Link, seed: int, alpha: float | None
    ) -> Iterator[tuple[Tensor, Plan, Arrival]]:
        setup, batches = self._setup(system, link, seed, alpha), list(batches)
        pictures = [pixels for batch in batches for pixels in to_pixels(batch)]
        arrived: dict[int, Delivery] = {}

        def keep(picture: "Received") -> None:
            if picture.plan and picture.pixels.shape == pictures[picture.index].shape:
                notes = picture.plan, picture.faults, picture.verdict
                arrived[picture.index] = Delivery(picture.index, picture.pixels, *notes)

        with tempfile.TemporaryDirectory() as folder:
            save(system, model := Path(folder) / "model.safetensors")
            job = BenchJob(setup.bench, setup.roles, model, self._plugin, link, pictures, scored=False)
            outcome = run_on_bench(job, keep)
        if outcome.interrupted:
            raise KeyboardInterrupt
        if outcome.failures:
            raise InputError(f"{outcome.failures[0]}; the same command resumes the sweep")
        heard = outcome.figures[Role.DESTINATION]
        snrs = {
            f"measured_{name}": value for name, value in heard.items() if name.endswith("snr_db") and value is not None
        }
        pairs = ((pixels, arrived.get(number)) for number, pixels in enumerate(pictures))
        for images in batches:
            plan = setup.agreement.plan(link, (images.shape[2], images.shape[3]))
            yield images, plan, arrival(system, [next(pairs) for _ in images], snrs)

    def _setup(self, system: System, link: Link, seed: int, alpha: float | None) -> "BenchSetup":
        setup: BenchSetup = import_blocks().BenchSetup(self._bench.for_run(seed, alpha), system, link=link)
        return setup.tuned()
