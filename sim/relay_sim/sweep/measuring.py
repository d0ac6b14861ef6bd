"""Measuring one model, or one baseline, on one link of a sweep."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict

import numpy as np
from torch import Tensor

from relay_models import cost
from relay_models.metrics import to_pixels
from relay_models.plan import Plan
from relay_models.simulate import Transmission
from relay_models.system import System
from relay_sim import hevc
from relay_sim.baseline import Delivery, DigitalBaseline
from relay_sim.cooperation import Cooperation
from relay_sim.evaluation import Tally, answers_in, transmissions
from relay_sim.sweep.results import Measurement
from relay_sim.sweep.spec import Baseline, Place, Sweep, link_at
from relay_sim.sweep.waveforms import Arrival, Waveform

_TIMED_QP = 32


def send_learned(
    sweep: Sweep, waveform: Waveform | None, system: System, batches: Iterable[Tensor], place: Place
) -> Iterator[tuple[Tensor, Plan, Transmission | Arrival]]:
    """The channel of every learned result of a sweep."""
    if waveform:
        return waveform.send(system, batches, link_at(place), sweep.seed, place.get("alpha"))
    return transmissions(system, batches, link_at(place), sweep.seed, alpha=place.get("alpha"), fading=sweep.fading)


def send_digital(
    sweep: Sweep, sender: DigitalBaseline, baseline: Baseline, batches: Iterable[Tensor], place: Place
) -> Iterator[tuple[Tensor, Plan, Delivery]]:
    """The channel of every digital result of a sweep."""
    return sender.deliveries(
        batches,
        link_at(place),
        sweep.seed,
        duplex=baseline.duplex,
        rate=baseline.rate,
        fading=bool(sweep.fading),
        design_link=link_at(baseline.fixed_for.places[0]) if baseline.fixed_for else None,
    )


def measure_learned(
    sent: Iterable[tuple[Tensor, Plan, Transmission | Arrival]], labels: Tensor | None = None
) -> Measurement:
    tally, cooperation, figures = Tally(labels=labels), Cooperation(), {}
    lost: list[bool] = []
    damaged: list[bool] = []
    for images, plan, transmission in sent:
        answers = transmission.answers if isinstance(transmission, Arrival) else answers_in(transmission.logits)
        tally.add(images, transmission.images, plan.symbols, plan.tile, answers)
        if isinstance(transmission, Arrival):
            lost, damaged = lost + transmission.lost, damaged + transmission.damaged
            figures = {"lost_share": float(np.mean(lost)), "damaged_share": float(np.mean(damaged))}
            figures |= transmission.figures
        elif len(plan.lengths) == 2:
            cooperation.add(transmission.x_s, transmission.x_r, plan.schedule)
            figures = {"alpha": plan.schedule.alpha, "gamma": cooperation.gamma, "beta": cooperation.beta}
    return _measurement(tally, figures)


def measure_digital(sent: Iterable[tuple[Tensor, Plan, Delivery]]) -> Measurement:
    tally, rates, lost = Tally(), [], []
    for images, plan, delivery in sent:
        tally.add(images, delivery.images, plan.symbols)
        rates += delivery.rate_bits.tolist()
        lost += delivery.lost.tolist()
    return _measurement(tally, {"rate_bits": float(np.mean(rates)), "lost_share": float(np.mean(lost))})


def _measurement(tally: Tally, figures: dict[str, float]) -> Measurement:
    scores = {name: value for name, value in asdict(tally.scores()).items() if value is not None}
    right = [] if tally.right is None else tally.right.int().tolist()
    return Measurement(scores | figures, [round(value, 5) for value in tally.psnr_db.tolist()], right)


def learned_costs(system: System) -> dict[str, float]:
    """Seconds for a tile by itself at each node, and the three nodes' parameters and multiply-accumulates together."""
    nodes = cost.measure(system, tiles=1, repeats=10)
    return {
        "encode_s": nodes["source"].seconds,
        "relay_s": nodes["relay"].seconds,
        "decode_s": nodes["destination"].seconds,
        "parameters": sum(values.numel() for values in system.parameters()),
        "macs": sum(node.macs for node in nodes.values()),
    }


def digital_costs(images: Tensor, tile: int) -> dict[str, float]:
    """Median seconds to code and decode a tile by itself, at one middling QP, with no search and no channel code."""
    seconds = []
    for picture in to_pixels(images[:, :, :tile, :tile]):
        start = time.perf_counter()
        streams = hevc.encode(picture[None], _TIMED_QP)
        middle = time.perf_counter()
        hevc.decode(streams, picture.shape[:2])
        seconds.append((middle - start, time.perf_counter() - middle))
    return dict(zip(("encode_s", "decode_s"), np.median(seconds, axis=0).tolist(), strict=True))
