"""A Qt panel of one node's figures and their last minute. Like the picture display, it is imported only by name."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np
from PyQt5 import QtCore, QtWidgets

# isort: split
# It takes whichever Qt is already imported, and GNU Radio's is PyQt5.
import pyqtgraph

from deepjscc.blocks import readings
from deepjscc.blocks.air_nodes import AirRelay, AirSource
from deepjscc.blocks.air_setup import AirSetup
from deepjscc.blocks.bench_setup import BenchSetup
from deepjscc.blocks.display import PictureDisplay
from deepjscc.nodes.presence import Activity
from deepjscc.phy.waveform import Role

_REFRESH_MS = 250
_HISTORY_S = 60
_COLUMNS = 3
_LEAST_SPAN_DB = 10
# These stay apart for a colour-blind viewer.
_COLOURS = ("#0072b2", "#d55e00", "#009e73")
_INK, _FAINT_INK, _ALARM = "#1a1a1a", "#5f6368", "#c62828"


def _label(scale: float, bold: bool = False) -> QtWidgets.QLabel:
    label = QtWidgets.QLabel()
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setBold(bold)
    label.setFont(font)
    label.setTextFormat(QtCore.Qt.TextFormat.PlainText)
    label.setAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
    # A number that grows must not move the window's other parts.
    label.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Preferred)
    return label


class _Tile(QtWidgets.QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet(f"QFrame {{background: white; border-radius: 6px; color: {_FAINT_INK}}}")
        self.setMinimumWidth(185)
        self._title, self._value, self._note = _label(1.1), _label(2.1, bold=True), _label(0.9)
        layout = QtWidgets.QVBoxLayout(self)
        layout.setSpacing(0)
        layout.setContentsMargins(4, 6, 4, 6)
        for label in self._title, self._value, self._note:
            layout.addWidget(label)

    def present(self, figure: readings.Figure) -> None:
        self._title.setText(figure.title)
        self._value.setText(figure.value)
        self._value.setStyleSheet(f"color: {_ALARM if figure.alarming else _INK}")
        self._note.setText(figure.note)


class _Plot(pyqtgraph.PlotWidget):
    def __init__(self, title: str, names: list[str]) -> None:
        super().__init__(background="w", enableMenu=False)
        self.setMinimumHeight(150)
        self.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Ignored)
        self.setYRange(0, _LEAST_SPAN_DB)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.showGrid(True, True, 0.15)
        self.setXRange(-_HISTORY_S, 0, 0.01)
        for side, text in ("left", title), ("bottom", "Seconds before now"):
            self.getAxis(side).setTextPen(_INK)
            self.getAxis(side).setStyle(maxTickLevel=0)
            self.setLabel(side, text)
        self.getAxis("left").setWidth(50)
        if len(names) > 1:
            self.addLegend(offset=(4, 1), labelTextColor=_INK, colCount=len(names))
        pens = [pyqtgraph.mkPen(colour, width=2) for colour in _COLOURS]
        self._curves = [self.plot(name=name, pen=pen, connect="finite") for name, pen in zip(names, pens, strict=False)]
        self._rows: deque[list[float]] = deque(maxlen=_HISTORY_S * 1000 // _REFRESH_MS)

    def extend(self, now_s: float, values: list[float]) -> None:
        self._rows.append([now_s, *values])
        times, *columns = np.array(self._rows).T
        known = [value for row in self._rows for value in row[1:] if math.isfinite(value)]
        if not known:
            return
        for curve, column in zip(self._curves, columns, strict=True):
            curve.setData(times - now_s, column)
        # A steady value should look steady, and the legend needs room above the curves.
        middle, span = (max(known) + min(known)) / 2, max(max(known) - min(known), _LEAST_SPAN_DB)
        self.setYRange(math.floor(middle - 0.55 * span), math.ceil(middle + 0.95 * span), 0)


class NodePanel:
    """`widget` shows the Air Source, Air Relay or Air Destination that `node` returns. `reading` is what is on show.

    `display` returns a destination's picture sink, from which PSNR and latency come. A radio's overflows, underflows
    and late bursts are shown if `radio_counts` is set and the setup is a bench's.
    """

    def __init__(
        self,
        setup: AirSetup,
        node: Callable[[], Any],
        display: Callable[[], PictureDisplay] | None = None,
        radio_counts: bool = True,
    ) -> None:
        self._setup, self._node, self._display, self._radio_counts = setup, node, display, radio_counts
        self._activity = Activity()
        self._tiles: defaultdict[int, _Tile] = defaultdict(_Tile)
        self._plots: dict[str, _Plot] = {}
        self.reading = readings.Reading([])
        self.widget = QtWidgets.QWidget()
        self._heading, self._grid = _label(1.15, bold=True), QtWidgets.QGridLayout()
        self._heading.setText("Waiting for the model and the radio")
        self._layout = QtWidgets.QVBoxLayout(self.widget)
        self._alert = _label(1.0, bold=True)
        self._alert.setWordWrap(True)
        self._alert.setStyleSheet(f"color: {_ALARM}")
        self._alert.hide()
        self._layout.addWidget(self._heading)
        self._layout.addWidget(self._alert)
        self._layout.addLayout(self._grid)
        self._timer = QtCore.QTimer(self.widget)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(_REFRESH_MS)

    def _refresh(self) -> None:
        block = self._node()
        if block.node is None:
            return
        now_s = time.monotonic()
        role, self.reading = self._read(block)
        bench = self._setup.bench if isinstance(self._setup, BenchSetup) else None
        place = "simulated radios" if bench is None else "virtual bench" if bench.virtual else "real radios"
        kind, carrier_mhz = block.node.agreement.schedule.kind, self._setup.settings.carrier_hz / 1e6
        self._heading.setText(f"{role.value.capitalize()}: {kind}, {carrier_mhz:g} MHz, {place}")
        self._alert.setText(self.reading.alert)
        self._alert.setVisible(bool(self.reading.alert))
        for index, figure in enumerate(self.reading.figures):
            if index not in self._tiles:
                self._grid.addWidget(self._tiles[index], *divmod(index, _COLUMNS))
            self._tiles[index].present(figure)
        for title, values in self.reading.traces.items():
            if title not in self._plots:
                self._plots[title] = _Plot(title, list(values))
                self._layout.addWidget(self._plots[title], 1)
            self._plots[title].extend(now_s, list(values.values()))

    def _read(self, block: Any) -> tuple[Role, readings.Reading]:
        role = Role.SOURCE if isinstance(block, AirSource) else Role.RELAY
        role = role if isinstance(block, AirSource | AirRelay) else Role.DESTINATION
        counts = self._setup.counts(role) if self._radio_counts and isinstance(self._setup, BenchSetup) else None
        if role is Role.DESTINATION:
            picture = self._display().newest if self._display else None
            return role, readings.read_destination(block, counts, self._activity, picture)
        read = readings.read_source if role is Role.SOURCE else readings.read_relay
        return role, read(block, counts, self._activity)
