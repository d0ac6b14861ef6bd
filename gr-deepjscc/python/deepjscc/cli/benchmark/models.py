"""The speed of the models: through the Python API against the paper's backbone, and through a flowgraph."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial

import numpy as np
import torch

from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.timing import PHOTO, THUMBNAIL, Size, describe, photographs, race, scaled
from deepjscc.cli.transfer import import_blocks
from relay_models import Link, System, load, transmit
from relay_models.bundled import DEFAULT_MODEL
from relay_models.metrics import to_images
from relay_models.simulate import draw_channel
from relay_sim.recipe import load_recipe

_BATCH = 128
# A batch of this size already takes the paper's backbone about a second.
_PAPER_BATCH = 32


def against_the_paper(system: System, scale: float) -> Iterator[Result]:
    """All three nodes and the channel. The paper's backbone is untrained, which takes it no more or less time."""
    paper = System(load_recipe("paper").system).eval().requires_grad_(False)
    ours = {"float32": deepcopy(system).use_bf16(False)}
    ours = ({"bfloat16, the default here": system} if system.source.bf16 else {}) | ours
    cases = [
        ("in a batch", scaled(_BATCH, scale, 2), scaled(_PAPER_BATCH, scale, 2), scaled(3, scale), 20),
        ("one at a time", 1, 1, scaled(5, scale), 8),
    ]
    for case, count, paper_count, rounds, target in cases:
        rivals = [_sending(paper, THUMBNAIL, paper_count), *(_sending(own, THUMBNAIL, count) for own in ours.values())]
        paper_s, *times = race(rounds, *rivals)
        for place, (precision, own_s) in enumerate(zip(ours, times, strict=True)):
            rate, paper_rate = count / own_s, paper_count / paper_s
            method = f"{rate:,.0f} against {paper_rate:.1f} pictures a second; {_threads()}"
            name = f"Against the paper's backbone, {case}, {precision}"
            yield Result(name, rate / paper_rate, "times", method, at_least=None if place else target)


def other_models(scale: float) -> Iterator[Result]:
    for name, size, count in ("cifar-mtml", THUMBNAIL, _BATCH), (DEFAULT_MODEL, PHOTO, 1), ("air-fd-low", PHOTO, 1):
        count = scaled(count, scale)
        [own_s] = race(scaled(3, scale), _sending(load(name), size, count))
        method = f"all three nodes, batches of {count}; {_threads()}"
        yield Result(f"{name}, {describe(size)}", count / own_s, "pictures a second", method)


def flowgraph(system: System, scale: float) -> Iterator[Result]:
    """The bare model gets the batches that the flowgraph forms. Only the flowgraph scores what arrives."""
    blocks = import_blocks()
    for model, size, count, batch in (system, THUMBNAIL, 1024, 256), (load(DEFAULT_MODEL), PHOTO, 4, 1):
        count = scaled(count, scale)
        batch = min(batch, count)
        count -= count % batch
        through_blocks = partial(blocks.run_pictures, photographs(size, count), model)
        bare_s, graph_s = race(scaled(3, scale), _sending(model, size, batch, count // batch), through_blocks)
        method = f"{count / graph_s:,.1f} against {count / bare_s:,.1f} pictures a second; {_threads()}"
        name = f"Flowgraph against the bare model, {describe(size)}"
        yield Result(name, 100 * bare_s / graph_s, "%", method, at_least=80)


def _sending(system: System, size: Size, count: int, times: int = 1) -> Callable[[], None]:
    images, plan = to_images(np.stack(photographs(size, count))), system.plan(Link(), size)
    generator = torch.Generator().manual_seed(0)

    @torch.inference_mode()
    def send() -> None:
        for _ in range(times):
            transmit(system, images, plan, draw_channel(system.config.channel, plan, count, generator))

    return send


def _threads() -> str:
    return f"{torch.get_num_threads()} threads"
