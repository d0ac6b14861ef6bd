"""What each node costs: parameters, multiply-accumulates and time."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from relay_models.channel import Channel
from relay_models.system import NODES, System

_DENSE_FLOPS = (
    {torch.ops.mkldnn._linear_pointwise: lambda x, weight, *_, **__: 2 * math.prod(x) * weight[0]}
    if torch.backends.mkldnn.is_available()
    else {}
)


@dataclass(frozen=True)
class NodeCost:
    """`macs` and `seconds` are for one tile. Only matrix products and convolutions count as multiply-accumulates."""

    parameters: int
    macs: int
    seconds: float


@torch.no_grad()
def measure(system: System, tiles: int = 16, repeats: int = 3) -> dict[str, NodeCost]:
    """Each node's cost, on a batch of `tiles`. The time is the best of `repeats`; the relay's covers all its steps.

    The few parameters that the nodes have in common are counted at the source.
    """
    device = next(system.parameters()).device
    generator = torch.Generator(device).manual_seed(0)
    plan = system.plan(system.config.links.centre)
    images = torch.rand(tiles, 3, *plan.size, generator=generator, device=device)
    channel = Channel.draw(plan, tiles, generator)
    x_s = system.source(images, plan)
    y_r = channel.to_relay(x_s)
    y_d = channel.to_destination(x_s, system.relay(y_r, plan))
    parameters = {node: _count(getattr(system, node)) for node in NODES}
    parameters["source"] += _count(system) - sum(parameters.values())
    costs = {}
    for node, values in zip(NODES, (images, y_r, y_d), strict=True):
        run = partial(getattr(system, node), values, plan)
        # The counter knows neither the CPU's fused attention nor oneDNN's products.
        counter = FlopCounterMode(display=False, custom_mapping=_DENSE_FLOPS)
        with sdpa_kernel(SDPBackend.MATH), counter:
            run()
        seconds = min(_seconds(run, device) for _ in range(repeats))
        costs[node] = NodeCost(parameters[node], counter.get_total_flops() // (2 * tiles), seconds / tiles)
    return costs


def _count(module: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _seconds(run: Callable[[], object], device: torch.device) -> float:
    start = time.perf_counter()
    run()
    torch.get_device_module(device).synchronize()
    return time.perf_counter() - start
