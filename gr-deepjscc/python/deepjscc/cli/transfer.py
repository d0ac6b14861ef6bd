"""What `send` and `demo` share: one run of a flowgraph, and its figures."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from relay_models.bundled import locate
from relay_models.errors import InputError
from relay_models.link import Link

if TYPE_CHECKING:
    from deepjscc.blocks import AirSetup, Received
    from relay_models.system import System

Report = dict[str, Any]
INTERRUPTED = "interrupted"
"""The `failure` in the report of a run on a bench that Ctrl-C cut short."""


def import_blocks() -> ModuleType:
    """`deepjscc.blocks`, which needs GNU Radio although the rest of the package does not."""
    try:
        from deepjscc import blocks
    except ImportError as error:
        raise InputError(
            f"this command needs GNU Radio 3.10 ({error}): start it with ./run, or see docs/install.md"
        ) from None
    return blocks


@dataclass(frozen=True)
class Transfer:
    """A model and the simulated channel that it is run on: the air interface if there is a radio `profile`."""

    model: str
    plugin: Path | None
    link: Link
    alpha: float | None
    seed: int
    profile: str | None = None

    @property
    def files(self) -> list[Path]:
        """The files, other than pictures, that the run may read."""
        return [locate(self.model), *([self.plugin] if self.plugin else [])]

    def run(self, pictures: Sequence[Path], on_picture: Callable[[Received], None]) -> Report:
        """Send `pictures` through a flowgraph, whose sink calls `on_picture`, and report on each and on all."""
        import_blocks()

        from rich.console import Console
        from rich.progress import Progress

        from relay_models.pictures import read_picture

        system = self._load()
        schedule = system.plan(self.link, alpha=self.alpha).schedule
        setup = self._setup(system)
        plan = setup.agreement.plan if setup else system.plan
        rows: list[Report] = []
        console = Console(stderr=True)
        with Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal) as bars:
            # Decoding is quick beside the networks, and a bad file should not be found at the end of a long run.
            for path in bars.track(pictures, description="Checking"):
                size = read_picture(path).shape[:2]
                plan(self.link, system.config.native_size or size)
            sending = bars.add_task("Sending", total=len(pictures))

            def receive(picture: Received) -> None:
                on_picture(picture)
                rows.append(_figures(pictures[picture.index], picture))
                bars.advance(sending)

            start = time.perf_counter()
            air = self._carry(system, setup, pictures, receive)
            seconds = time.perf_counter() - start
        if setup and not rows:
            weak = "no picture arrived: the links are too weak for the destination to read a header"
            raise InputError(air.get("failure") or weak)
        if not setup and len(rows) != len(pictures):
            raise InputError(f"the flowgraph ended after {len(rows)} of {len(pictures)} pictures")
        arrived = {row["number"] for row in rows}
        return {
            "model": self.model,
            "fingerprint": system.fingerprint,
            "schedule": schedule.kind,
            "channel": "symbols",
            "simulated": True,
            "propagation": system.config.channel,
            "link": dict(self.link.items()),
            "alpha": schedule.alpha,
            "seed": self.seed,
            "summary": {**_summary(rows), "seconds": seconds},
            "pictures": rows,
            "lost": [str(path) for number, path in enumerate(pictures) if number not in arrived],
        } | air

    def _load(self) -> System:
        from relay_models import load

        return load(self.model, plugin=self.plugin)

    def _setup(self, system: System) -> AirSetup | None:
        from deepjscc.blocks import AirSetup

        return None if self.profile is None else AirSetup(system, "", self.profile, self.link, alpha=self.alpha)

    def _carry(
        self, system: System, setup: AirSetup | None, pictures: Sequence[Path], receive: Callable[[Received], None]
    ) -> Report:
        """Returns what the channel adds to the report."""
        from deepjscc import blocks
        from relay_models.pictures import read_picture

        source = blocks.PictureSource(pictures)
        if setup is None:
            sink = blocks.PictureSink(on_picture=receive)
            blocks.run_to_end(blocks.SymbolGraph(source, sink, system, self.link, seed=self.seed, alpha=self.alpha))
            return {}
        sink = blocks.PictureSink(on_picture=receive, originals=lambda number: read_picture(pictures[number]))
        blocks.run_to_end(graph := blocks.AirGraph(source, sink, setup, self.link, seed=self.seed))
        return {"channel": "ofdm", "propagation": self.profile, "air": graph.describe()}


def _figures(path: Path, picture: Received) -> Report:
    assert picture.plan is not None
    height, width = picture.plan.size
    return {
        "number": picture.index,
        "input": str(path),
        "width": width,
        "height": height,
        "symbols": picture.plan.symbols,
        "bandwidth_ratio": picture.plan.symbols / picture.pixels.size,
        "mse": picture.mse,
        "psnr_db": picture.psnr_db,
        "ssim": picture.ssim,
        "damaged": bool(picture.faults),
        "faults": list(picture.faults),
    } | classification(picture)


def classification(picture: Received) -> Report:
    """What a model that classifies adds to a picture's record."""
    if picture.verdict is None:
        return {}
    size = picture.resized_from and {"width": picture.resized_from[1], "height": picture.resized_from[0]}
    return {"class": picture.verdict.name, "confidence": picture.verdict.confidence, "resized_from": size}


def _summary(rows: list[Report]) -> Report:
    import torch

    from relay_models.metrics import mean_interval, psnr_of_mse

    psnr_db, psnr_interval_db = mean_interval([row["psnr_db"] for row in rows])
    ssim, ssim_interval = mean_interval([row["ssim"] for row in rows])
    return {
        "pictures": len(rows),
        "symbols": sum(row["symbols"] for row in rows),
        "psnr_db": psnr_db,
        "psnr_interval_db": psnr_interval_db,
        "psnr_of_mean_mse_db": float(psnr_of_mse(torch.tensor([row["mse"] for row in rows]).mean())),
        "ssim": ssim,
        "ssim_interval": ssim_interval,
    }
