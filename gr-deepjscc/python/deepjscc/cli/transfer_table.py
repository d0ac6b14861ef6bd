"""The report of a transfer, in words for the terminal."""

from collections import Counter

from deepjscc.cli.node_status import describe_snrs, radio_faults
from deepjscc.cli.transfer import Report
from relay_models.link import Link
from relay_models.verdict import Verdict
from relay_sim.commands.printing import CHANNEL_NAMES, describe_link


def describe_class(row: Report) -> str:
    return str(Verdict(row["class"], row["confidence"])) if "class" in row else ""


def _class_rows(rows: list[Report]) -> list[tuple[str, str]]:
    lines = []
    if resized := sum(bool(row.get("resized_from")) for row in rows):
        size = f"{rows[0]['width']} x {rows[0]['height']}"
        lines.append(("Resized", f"{resized} of {len(rows)}, to the model's {size}; the figures are at that size"))
    if len(rows) == 1 and "class" in rows[0]:
        lines.append(("Class", describe_class(rows[0])))
    elif "class" in rows[0]:
        counts = Counter(row["class"] for row in rows).most_common()
        lines.append(("Classes", ", ".join(f"{count} {name}" for name, count in counts)))
    return lines


def describe_channel(report: Report) -> str:
    name = report["propagation"]
    channel = f"OFDM on {name} radios" if "air" in report else CHANNEL_NAMES[name]
    if "bench" in report:
        channel = f"OFDM on the bench {name}, at {report['air']['settings']['carrier_hz'] / 1e6:g} MHz"
    return f"{describe_link(Link(**report['link']))}; {'simulated ' * report['simulated']}{channel}"


def _air_rows(report: Report) -> list[tuple[str, str]]:
    air, damaged = report["air"], sum(row["damaged"] for row in report["pictures"])
    nodes = [role for role in ("source", "relay", "destination") if "radio" in (air[role] or ())]
    faults = "; ".join(f"{role}: {', '.join(found)}" for role in nodes if (found := radio_faults(air[role])))
    seconds = air["samples"] / air["settings"]["sample_rate_hz"]
    return [
        ("On the air", f"{air['samples']:,} samples, {seconds:.2f} s, with the start and the tail"),
        ("Last SNRs (dB)", describe_snrs(air["destination"]) if air["destination"] else ""),
        *([("Radios", faults or "no overflow, underflow, late burst or clipping")] if nodes else ()),
        ("Pictures", f"{len(report['pictures'])} arrived, {damaged} of them damaged; {len(report['lost'])} lost"),
    ]


def summary_rows(report: Report) -> list[tuple[str, str]]:
    """The figures of a whole run, for `print_table`."""
    summary = report["summary"]
    psnr, ssim = f"{summary['psnr_db']:.2f} dB", f"{summary['ssim']:.4f}"
    if summary["pictures"] > 1:
        psnr = f"{summary['psnr_db']:.2f} ± {summary['psnr_interval_db']:.2f} dB (95%, {summary['pictures']} pictures)"
        ssim += f" ± {summary['ssim_interval']:.4f} (95%)"
    values = sum(3 * row["width"] * row["height"] for row in report["pictures"])
    return [
        ("Model", f"{report['model']} ({report['fingerprint'][:8]}), {report['schedule']}"),
        ("Link", describe_channel(report)),
        ("Symbols", f"{summary['symbols']:,} (bandwidth ratio {summary['symbols'] / values:.3f})"),
        *(_air_rows(report) if "air" in report else ()),
        *_class_rows(report["pictures"]),
        ("PSNR", psnr),
        ("SSIM", ssim),
        ("Flowgraph time", f"{summary['seconds']:.1f} s"),
    ]
