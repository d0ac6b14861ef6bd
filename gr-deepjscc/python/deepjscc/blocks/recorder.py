"""The block that records a node's samples as SigMF."""

from pathlib import Path

import numpy as np
from gnuradio import blocks as stock
from gnuradio import gr

from deepjscc.blocks.air_setup import AirSetup
from deepjscc.blocks.samples import RX_TIME, SAMPLE, TX_TIME, SampleBlock, Segment
from deepjscc.phy.waveform import Role
from deepjscc.radio.recording import RecordingWriter, check_unused
from relay_models.bundled import locate, names

_NAME = "SigMF Recorder"


class _Writing(SampleBlock):
    def __init__(self, setup: AirSetup, path: Path, role: Role) -> None:
        super().__init__(_NAME, [SAMPLE], [])
        self._setup, self._path, self._role = setup, path, role
        self._writer: RecordingWriter | None = None

    def process(self, segment: Segment) -> list[np.ndarray]:
        self._writer = self._writer or self._open()
        key = RX_TIME if RX_TIME in segment.tags else TX_TIME
        self._writer.write(segment.samples, segment.time(key, self._setup.settings.stream_rate_hz))
        return []

    def _open(self) -> RecordingWriter:
        agreement, model = self._setup.agreement, self._setup.model
        settings = agreement.settings
        fields = {
            "role": self._role.value,
            "fingerprint": agreement.system.fingerprint,
            "settings": settings.model_dump(),
        }
        if isinstance(model, str | Path):
            fields["model"] = model if model in names() else str(locate(model).absolute())
        description = f"What the {self._role} {'sent' if self._role is Role.SOURCE else 'heard'}"
        return RecordingWriter(self._path, settings.stream_rate_hz, settings.carrier_hz, description, fields)


class Recorder(gr.hier_block2):
    """In: the samples that the node `role` sends or hears, timed by `rx_time` or `tx_time` tags if they have them.

    They go to `path`.sigmf-data, and all that `deepjscc replay` needs to `path`.sigmf-meta. An existing recording is
    refused at once. With no `path`, nothing is recorded.
    """

    def __init__(self, setup: AirSetup, path: str | Path | None = "", role: Role | str = Role.DESTINATION) -> None:
        super().__init__(_NAME, gr.io_signature(1, 1, gr.sizeof_gr_complex), gr.io_signature(0, 0, 0))
        if path:
            check_unused(path)
        self._sink = _Writing(setup, Path(path), Role(role)) if path else stock.null_sink(gr.sizeof_gr_complex)
        self.connect(self, self._sink)
