"""Sending pictures through all three nodes and the symbol channel."""

from dataclasses import dataclass

from torch import Generator, Tensor

from relay_models.air_channel import draw_air
from relay_models.channel import Channel, draw_fast_fading
from relay_models.link import Link
from relay_models.plan import Plan
from relay_models.system import System


@dataclass(frozen=True)
class Transmission:
    """What the source and the relay sent, complex [N, T, k], and what the destination made of it."""

    x_s: Tensor
    x_r: Tensor
    images: Tensor
    logits: Tensor | None


def draw_channel(
    kind: str, plan: Plan, count: int, generator: Generator, link: Link | None = None, faults: bool = False
) -> Channel:
    """One draw of the channel that `SystemConfig.channel` calls `kind`. Only `air` has `faults`."""
    if kind == "air":
        return draw_air(plan, count, generator, link, faults)
    if kind == "fast-rayleigh":
        return draw_fast_fading(plan, count, generator, link)
    return Channel.draw(plan, count, generator, link, fading=kind == "rayleigh")


def transmit(
    system: System,
    images: Tensor,
    plan: Plan,
    channel: Channel,
    labels: Tensor | None = None,
    *,
    x_s: Tensor | None = None,
) -> Transmission:
    """Send `images`, float [N, 3, H, W] in 0..1, over one draw of the channel.

    `labels`, long [N], are for class-aided networks in training. A system in eval mode ignores them. `x_s` is the
    source's output from an earlier call with the same pictures and plan, which saves encoding them again.
    """
    x_s = system.source(images, plan) if x_s is None else x_s
    x_r = system.relay(channel.to_relay(x_s), plan, channel.relay_csi, labels)
    y_d, csi = channel.to_destination(x_s, x_r), channel.csi
    del channel  # Unless the caller keeps it, a large picture's noise is freed for the decoder.
    received = system.destination(y_d, plan, csi, labels)
    return Transmission(x_s, x_r, received.images, received.logits)
