"""Telling the user how a running node is doing: a status line, and a notice when a sender comes or goes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

from deepjscc.nodes.presence import Activity

if TYPE_CHECKING:
    from deepjscc.nodes.destination import DestinationNode
    from deepjscc.nodes.relay import RelayNode

Figures = dict[str, Any]

_PLAIN_PERIOD_S = 5.0
_RADIO_FAULTS = {
    "overflows": "overflows",
    "underflows": "underflows",
    "late_bursts": "late bursts",
    "clipped_values": "values clipped",
    "saturated_values": "values saturated",
}


def status_line(role: str, figures: Figures) -> str:
    """From what `NodeGraph.describe` gives. The radio's faults are named only once they have happened."""
    if not figures:
        return f"{role} | starting"
    if role == "source":
        parts = [f"{figures['pictures']} pictures", f"{figures['slots']} slots, {figures['idle_slots']} idle"]
        parts += [f"{count} resized for the model"] if (count := figures["pictures_resized"]) else []
    elif figures["carrier_offset_hz"] is None or figures.get("snr_db", 0) is None:
        parts = ["listening"]
    elif role == "relay":
        parts = [f"S-R {figures['snr_db']:.1f} dB", f"{figures['carrier_offset_hz']:+.0f} Hz"]
        parts += [f"echo down {figures['cancelled_db']:.0f} dB"] if figures["cancelled_db"] is not None else []
        parts += [f"{figures['radio']['bursts']} bursts", f"{figures['slots_lost']} slots lost"]
    else:
        parts = [f"{describe_snrs(figures)} dB", f"{figures['carrier_offset_hz']:+.0f} Hz"]
        parts += ["{pictures} pictures, {pictures_damaged} damaged, {pictures_lost} lost".format_map(figures)]
        parts += [f"PSNR {figures['psnr_db']:.2f} dB"] if figures.get("psnr_db") is not None else []
        parts += [f"last: {figures['verdict']}"] if figures.get("verdict") else []
    return " | ".join([role, *parts, *radio_faults(figures)])


def describe_snrs(figures: Figures) -> str:
    """The links that a destination has heard."""
    snrs = {"S-R": figures["sr_snr_db"], "R-D": figures["rd_snr_db"], "S-D": figures["sd_snr_db"]}
    return ", ".join(f"{name} {value:.1f}" for name, value in snrs.items() if value is not None)


def radio_faults(figures: Figures) -> list[str]:
    return [f"{count} {name}" for key, name in _RADIO_FAULTS.items() if (count := figures["radio"][key])]


@contextmanager
def live_status() -> Iterator[tuple[Callable[[str], None], Callable[[str], None]]]:
    """Gives two functions on standard error: one shows the status, and one adds a line above it.

    Where that is not a terminal, the status is a line of its own every few seconds.
    """
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True, highlight=False)
    due_s = monotonic() + _PLAIN_PERIOD_S

    def say(line: str) -> None:
        console.print(Text(line), soft_wrap=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:

        def show(line: str) -> None:
            nonlocal due_s
            if console.is_terminal:
                live.update(Text(line), refresh=True)
            elif line and monotonic() >= due_s:
                due_s = monotonic() + _PLAIN_PERIOD_S
                say(line)

        yield show, say


class Senders:
    """Follows, in air time, which senders a listening node hears."""

    def __init__(self) -> None:
        self._activity = Activity()
        self._heard: set[str] = set()

    def fresh(self, figures: Figures) -> Figures:
        """A destination's figures, less the last SNRs of a sender that has gone while the other is still heard."""
        gone = {"source": ["sr_snr_db", "rd_snr_db"], "relay": ["sd_snr_db"]}.get("".join(self._heard), [])
        return figures | {name: None for name in gone if name in figures}

    def news(self, node: RelayNode | DestinationNode) -> Iterator[str]:
        """What has changed since the last call."""
        status = vars(node.status)
        counts = {"source": status.get("source_slots", status["slots"]), "relay": status.get("relay_slots", 0)}
        for sender, count in counts.items():
            heard = self._activity.on_air(sender, count, node)
            if heard and sender not in self._heard:
                self._heard.add(sender)
                yield f"hearing the {sender}"
            elif sender in self._heard and not heard:
                self._heard.remove(sender)
                if not node.closing:
                    rest = ": pictures now come over the direct link alone" * (self._heard == {"source"})
                    yield f"the {sender} is no longer heard{rest}"
                elif sender == "source":
                    yield "the source has finished"
