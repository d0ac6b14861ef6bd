"""What a node's panel shows, worked out from the counts of its blocks. This module needs no Qt."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deepjscc.blocks.air_nodes import AirDestination, AirRelay, AirSource
    from deepjscc.blocks.picture_sink import Received
    from deepjscc.nodes.agreement import Agreement
    from deepjscc.nodes.listening import ListenerStatus
    from deepjscc.nodes.presence import Activity
    from deepjscc.radio.streams import RadioCounts

NOTHING = "\u2013"


@dataclass(frozen=True)
class Figure:
    title: str
    value: str
    note: str = ""
    alarming: bool = False


@dataclass(frozen=True)
class Reading:
    """`traces` holds the newest value of each curve by plot and by name, or NaN for a gap.

    `alert` says why the node refuses the headers that it hears, if it does.
    """

    figures: list[Figure]
    traces: dict[str, dict[str, float]] = field(default_factory=dict)
    alert: str = ""


def latency_s(agreement: Agreement, tiles: int) -> float:
    """Air time from the start of a picture's first slot to the end of its last."""
    return agreement.latency_s + (math.ceil(tiles / agreement.layout.tiles) - 1) * agreement.slot_s


def read_source(block: AirSource, counts: RadioCounts | None, moving: Activity) -> Reading:
    node = block.node
    assert node is not None
    status, link, busy = node.status, node.link, node.status.slots - node.status.idle_slots
    feedback = "corrected by feedback" if moving("feedback", status.feedback_messages) else "assumed"
    figures = [
        Figure("On the air", f"{status.slots * node.agreement.slot_s:,.1f} s", f"{status.slots:,} slots"),
        Figure("Pictures", f"{status.pictures:,}", f"in {busy / max(status.slots, 1):.0%} of the slots"),
        Figure("S-R, R-D, S-D gains", f"{link.sr_db:.0f}, {link.rd_db:.0f}, {link.sd_db:.0f} dB", feedback),
    ]
    return Reading([*figures, *_radio(counts, moving, "underflows", "clipped_values")])


def read_relay(block: AirRelay, counts: RadioCounts | None, moving: Activity) -> Reading:
    node = block.node
    assert node is not None
    status = node.status
    locked, sending = moving.on_air("slots", status.slots, node), moving.on_air("bursts", status.bursts, node)
    snr_db = _fresh(status.snr_db, locked)
    state = "Off" if not block.enabled else "Forwarding" if sending else "Searching"
    figures = [
        Figure("State", state, f"{status.bursts:,} bursts", state != "Forwarding"),
        _snr("Source to relay", snr_db),
        Figure("Slots lost", f"{status.slots_lost:,}", f"of {status.slots + status.slots_lost:,}"),
    ]
    traces = {"SNR (dB)": {"Source to relay": snr_db}}
    if node.agreement.schedule.kind == "full-duplex":
        residual_db, cancelled_db = _fresh(status.residual_dbfs, sending), _fresh(status.cancelled_db, sending)
        figures += [
            Figure("Self-interference", _number(residual_db + cancelled_db, "dBFS"), "as it arrives"),
            Figure("Cancelled", _number(cancelled_db, "dB")),
            Figure("Residual", _number(residual_db, "dBFS"), "with the receiver's noise"),
        ]
        traces["Own signal (dBFS)"] = {"Arriving": residual_db + cancelled_db, "Residual": residual_db}
    figures += [*_radio(counts, moving, "late_bursts", "overflows"), _clipped(status, counts, moving)]
    return Reading(figures, traces, _objection(status, moving))


def read_destination(
    block: AirDestination, counts: RadioCounts | None, moving: Activity, picture: Received | None
) -> Reading:
    node = block.node
    assert node is not None
    status = node.status
    direct = moving.on_air("source", status.source_slots, node)
    relayed = moving.on_air("relay", status.relay_slots, node)
    snrs = {
        "Source to relay": _fresh(status.sr_snr_db, relayed),
        "Relay to destination": _fresh(status.rd_snr_db, relayed),
        "Direct": _fresh(status.sd_snr_db, direct),
    }
    if node.agreement.schedule.kind == "direct":
        snrs = {"Direct": snrs["Direct"]}
    psnr_db = _fresh(picture.psnr_db if picture else None, direct or relayed)
    latency = Figure("Latency", NOTHING)
    if picture and picture.plan:
        air_ms, decode_ms = 1e3 * latency_s(node.agreement, picture.plan.tiles), 1e3 * block.decode_s
        latency = Figure("Latency", f"{air_ms + decode_ms:.0f} ms", f"{air_ms:.0f} on air, {decode_ms:.0f} decoding")
    unscored = "no original to compare" if picture and picture.sent is None else ""
    arrived = f"{status.pictures:,} arrived, {status.pictures_damaged:,} damaged"
    offset_hz = _fresh(status.carrier_offset_hz, direct or relayed)
    figures = [
        *(_snr(name, snr_db) for name, snr_db in snrs.items()),
        Figure("PSNR", _number(psnr_db, "dB"), unscored),
        latency,
        Figure("Pictures lost", f"{status.pictures_lost:,}", arrived, moving("lost", status.pictures_lost)),
        Figure("Carrier offset", _number(offset_hz / 1e3, "kHz")),
        *_radio(counts, moving, "overflows"),
        _clipped(status, counts, moving),
    ]
    return Reading(figures, {"PSNR (dB)": {"PSNR": psnr_db}, "SNR (dB)": snrs}, _objection(status, moving))


def _fresh(value: float | None, fresh: bool) -> float:
    return value if fresh and value is not None else math.nan


def _number(value: float, unit: str) -> str:
    return NOTHING if math.isnan(value) else f"{value:.1f} {unit}"


def _snr(title: str, snr_db: float) -> Figure:
    return Figure(title, _number(snr_db, "dB"), "not heard" if math.isnan(snr_db) else "SNR", math.isnan(snr_db))


def _count(title: str, count: int, moving: Activity) -> Figure:
    return Figure(title, f"{count:,}", alarming=moving(title, count))


def _radio(counts: RadioCounts | None, moving: Activity, *names: str) -> list[Figure]:
    if counts is None:
        return []
    return [_count(name.replace("_", " ").capitalize(), getattr(counts, name), moving) for name in names]


def _clipped(status: ListenerStatus, counts: RadioCounts | None, moving: Activity) -> Figure:
    """A radio sees clipping before any resampling hides it from the node."""
    return _count("Clipped input", counts.saturated_values if counts else status.clipped_values, moving)


def _objection(status: ListenerStatus, moving: Activity) -> str:
    return status.mismatches[-1] if moving("refused", status.headers_refused) else ""
