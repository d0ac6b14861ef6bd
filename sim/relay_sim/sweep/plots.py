"""A sweep's plot, and its strip of sample pictures."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.typing import RcKeyType

from relay_sim.sweep.results import INTERVALS, PERCENTAGES, Row, varying

_AXIS_LABELS = {
    "sr_db": "S-R gain (dB)",
    "rd_db": "R-D gain (dB)",
    "sd_db": "S-D gain (dB)",
    "power_db": "Power (dB)",
    "snr_db": "SNR of the direct link (dB)",
    "d_sr": "Distance from source to relay",
    "exponent": "Path-loss exponent",
    "psnr_db": "PSNR (dB)",
    "accuracy": "Accuracy (%)",
    "alpha": "Relay's listening share \N{GREEK SMALL LETTER ALPHA}",
    "blocks": "Blocks B",
    "memory": "Relay memory t (blocks)",
}
_SHORT_LABELS = {
    "sr_db": "S-R {} dB",
    "rd_db": "R-D {} dB",
    "sd_db": "S-D {} dB",
    "power_db": "P {} dB",
    "snr_db": "SNR {} dB",
    "d_sr": "relay at {}",
    "exponent": "path-loss exponent {}",
}
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")  # Okabe and Ito
_MARKERS = "osD^vPX<"
_PANEL_COLUMNS = 4
_STYLE: dict[RcKeyType, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.9",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "savefig.bbox": "tight",
}


def describe_place(place: dict[str, float], names: Sequence[str]) -> str:
    """Some of a point's coordinates, in words."""
    return ", ".join(
        _SHORT_LABELS[name].format(f"{place[name]:.3g}") if name in _SHORT_LABELS else f"{name} {place[name]:.3g}"
        for name in names
        if name in place
    )


@matplotlib.rc_context(_STYLE)
def draw_plot(rows: Sequence[Row], title: str, caption: str, x: str | None) -> dict[str, bytes]:
    """PSNR, and any accuracy, against `x`, as PNG and PDF. With no `x`, the series are listed one under another."""
    names = [name for name in varying(rows) if name != x]
    panels = _panels(rows, names, x)
    labels = list(dict.fromkeys(row.series for row in rows))
    columns = min(len(panels), _PANEL_COLUMNS)
    lines = math.ceil(len(panels) / columns)
    shown = [name for name in ("psnr_db", "accuracy") if any(name in row.figures for row in rows)]
    width, height = max(5.5, 2.5 * columns), 3.7 - 0.7 * len(shown) if x else 0.9 + 0.28 * len(labels)
    figure = Figure(figsize=(width, 0.4 + height * lines * len(shown)), layout="constrained")
    for y, part in zip(shown, figure.add_gridspec(len(shown), 1), strict=True):  # type: ignore[call-overload]
        grid = part.subgridspec(lines, columns).subplots(sharex=True, sharey=True, squeeze=False)
        for axes, members in zip(grid.flat, panels, strict=False):
            constant = [name for name in names if name not in varying(members)]
            axes.set_title(describe_place(members[0].place, constant))
            measured = [row for row in members if y in row.figures]
            if x:
                _draw_curves(axes, measured, labels, x, y)
            else:
                _draw_list(axes, measured, labels, y)
            axes.grid()
            axes.label_outer()
        for axes in grid.flat[len(panels) :]:
            axes.remove()
    published = {row.series for row in rows if row.published.keys() & set(shown)}
    if entries := _legend_entries(labels, published, curves=bool(x)):
        legend = figure.legend(*zip(*entries, strict=True), loc="upper left", bbox_to_anchor=(1, 0.88), frameon=False)
        legend.set_in_layout(True)
    figure.suptitle(textwrap.fill(title, int(12 * width)))
    figure.supxlabel(textwrap.fill(caption, int(18 * width)), fontsize=7, color="0.35")
    return {kind: _render(figure, kind) for kind in ("png", "pdf")}


def _legend_entries(labels: list[str], published: set[str], curves: bool) -> list[tuple[Line2D, str]]:
    """Among curves, a published value may lie on another series' line, so each series names its own."""
    if not curves:
        return [(Line2D([], [], **_published_look("0.3")), "Published")] if published else []
    entries = []
    for index, label in enumerate(labels):
        entries.append((Line2D([], [], **_look(index)), label))
        if label in published:
            entries.append((Line2D([], [], **_published_look(_look(index)["color"])), f"Published, for {label}"))
    return entries


def _panels(rows: Sequence[Row], names: list[str], x: str | None) -> list[list[Row]]:
    """Split the rows by as few coordinates as leave each series one value for each x."""

    def key(row: Row, coordinates: Sequence[str | None]) -> tuple[float | None, ...]:
        return tuple(row.place.get(name or "") for name in coordinates)

    kept = list(names)
    for name in reversed(names):
        fewer = [other for other in kept if other != name]
        if len({(row.series, key(row, [x, *fewer])) for row in rows}) == len(rows):
            kept = fewer
    panels: dict[tuple[float | None, ...], list[Row]] = {}
    for row in rows:
        panels.setdefault(key(row, kept), []).append(row)
    return list(panels.values())


def _look(index: int) -> dict:
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)], "markersize": 4}


def _published_look(colour: str) -> dict:
    return {"color": colour, "marker": "*", "markersize": 9, "fillstyle": "none", "linestyle": "none", "zorder": 3}


def _scaled(figures: dict[str, float], y: str) -> tuple[float, float]:
    """A figure and its interval, in the units of the axis."""
    scale = 100 if y in PERCENTAGES else 1
    return scale * figures[y], scale * figures.get(INTERVALS[y], 0.0)


def _draw_curves(axes: Axes, rows: Sequence[Row], labels: list[str], x: str, y: str) -> None:
    ticks = sorted({row.place[x] for row in rows if x in row.place})
    for index, label in enumerate(labels):
        look = _look(index)
        members = [row for row in rows if row.series == label]
        curve = sorted((row for row in members if x in row.place), key=lambda row: row.place[x])
        levels, intervals = np.reshape([_scaled(row.figures, y) for row in curve], (-1, 2)).T
        axes.errorbar([row.place[x] for row in curve], levels, intervals, capsize=2, linewidth=1.2, **look)
        for row in members:
            if x not in row.place:
                level, interval = _scaled(row.figures, y)
                axes.axhline(level, color=look["color"], linewidth=1.2)
                axes.axhspan(level - interval, level + interval, color=look["color"], alpha=0.12, linewidth=0)
                axes.plot(ticks[:1], [level] * len(ticks[:1]), **look)
            if y in row.published and ticks:
                axes.plot(row.place.get(x, ticks[0]), _scaled(row.published, y)[0], **_published_look(look["color"]))
    if len(ticks) <= 8:
        axes.set_xticks(ticks, [f"{round(tick, 2):g}" for tick in ticks])
    axes.set(xlabel=_AXIS_LABELS.get(x, x), ylabel=_AXIS_LABELS[y])


def _draw_list(axes: Axes, rows: Sequence[Row], labels: list[str], y: str) -> None:
    for row in rows:
        line, look = labels.index(row.series), _look(0)
        level, interval = _scaled(row.figures, y)
        axes.errorbar(level, line, xerr=interval, capsize=2, **look)
        if y in row.published:
            axes.plot(_scaled(row.published, y)[0], line, **_published_look("0.3"))
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=_AXIS_LABELS[y], ylim=(len(labels) - 0.5, -0.5))


@dataclass(frozen=True)
class StripColumn:
    """The same few pictures, each uint8 [H, W, 3], as one series delivered them."""

    title: str
    pictures: list[np.ndarray]
    captions: list[str]


@matplotlib.rc_context(_STYLE)
def draw_strip(columns: Sequence[StripColumn], title: str) -> bytes:
    """The pictures side by side, as PNG."""
    pictures = columns[0].pictures
    side = 1.3 if max(pictures[0].shape) <= 128 else 2.6
    heights = [side * min(1.5, picture.shape[0] / picture.shape[1]) for picture in pictures]
    figure = Figure(figsize=(side * len(columns), sum(heights) + 0.1 * len(pictures) + 0.55), layout="constrained")
    grid = figure.subplots(len(pictures), len(columns), squeeze=False, height_ratios=heights)
    for column, stack in zip(columns, grid.T, strict=True):
        stack[0].set_title(textwrap.fill(column.title, int(14 * side)), fontsize=8)
        for axes, picture, caption in zip(stack, column.pictures, column.captions, strict=True):
            axes.imshow(picture)
            axes.set(xticks=[], yticks=[], frame_on=False)
            axes.set_xlabel(caption, fontsize=7, labelpad=2)
    figure.suptitle(textwrap.fill(title, int(14 * side * len(columns))), fontsize=9)
    return _render(figure, "png")


def _render(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind)
    return content.getvalue()
