"""Frames, the unit that every stream carries, and the tag that describes one."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pmt

from relay_models.link import Link
from relay_models.plan import Plan
from relay_models.schedule import Schedule
from relay_models.verdict import Verdict

FRAME_KEY = pmt.intern("deepjscc_frame")
PIXEL = np.uint8
SYMBOL = np.complex64
FRAME_ITEMS: dict[type, int] = {PIXEL: 2**17, SYMBOL: 2**15}
"""What a buffer passes on at a time. More would only keep more pictures waiting."""


@dataclass(frozen=True, eq=False)
class Header:
    """Describes `count` pictures of `size` (height, width), the first of which is number `first` of the run.

    The encoder adds the `plan`, its model's `fingerprint` and the kind of `channel` that the model was trained on. A
    receiver that knows the gains adds `csi`: any of "sr", "rd" and "sd", each broadcasting to the frame's symbols.
    The air interface's destination adds the `faults` that damaged the pictures, if any.

    With a model that classifies, the encoder notes the size that it `resized_from`, and the decoder adds `verdicts`.
    """

    first: int
    count: int
    size: tuple[int, int]
    plan: Plan | None = None
    fingerprint: str = ""
    channel: str = "awgn"
    csi: dict[str, np.ndarray] | None = None
    faults: tuple[str, ...] = ()
    resized_from: tuple[int, int] | None = None
    verdicts: tuple[Verdict, ...] = ()

    def require_plan(self) -> Plan:
        if self.plan is None:
            raise ValueError("the frame has no plan: it did not come from an encoder")
        return self.plan

    def shape(self, dtype: np.dtype | type) -> tuple[int, ...]:
        """The frame's shape: [N, H, W, 3] on a stream of pixels, and [N, T, k] on a stream of symbols."""
        if dtype == PIXEL:
            return self.count, *self.size, 3
        plan = self.require_plan()
        return self.count, plan.tiles, plan.schedule.symbols

    def to_pmt(self) -> Any:
        """The value of the frame's tag: a PMT dictionary."""
        fields: dict[str, Any] = {"first": self.first, "count": self.count, "size": self.size}
        if self.plan is not None:
            fields |= {
                "schedule": self.plan.schedule.kind,
                "lengths": list(self.plan.lengths),
                "link": {name: float(value) for name, value in self.plan.link.items()},
                "tile": self.plan.tile,
                "group_limit": self.plan.group_limit,
                "fingerprint": self.fingerprint,
                "channel": self.channel,
            }
        if self.csi:
            fields["csi"] = {link: (gain.shape, np.asarray(gain, SYMBOL).ravel()) for link, gain in self.csi.items()}
        if self.faults:
            fields["faults"] = self.faults
        if self.resized_from:
            fields["resized_from"] = self.resized_from
        if self.verdicts:
            # A list, since a PMT tuple made from Python holds ten items at most.
            fields["verdicts"] = [(verdict.name, verdict.confidence) for verdict in self.verdicts]
        return pmt.to_pmt(fields)

    @classmethod
    def from_pmt(cls, value: Any) -> Self:
        fields = pmt.to_python(value)
        pictures = fields["first"], fields["count"], fields["size"]
        if "schedule" not in fields:
            return cls(*pictures)
        schedule = Schedule(fields["schedule"], tuple(fields["lengths"]))
        plan = Plan(schedule, Link(**fields["link"]), fields["size"], fields["tile"], fields["group_limit"])
        csi = {link: gain.reshape(shape) for link, (shape, gain) in fields.get("csi", {}).items()} or None
        verdicts = tuple(Verdict(*verdict) for verdict in fields.get("verdicts", ()))
        notes = fields.get("faults", ()), fields.get("resized_from"), verdicts
        return cls(*pictures, plan, fields["fingerprint"], fields["channel"], csi, *notes)


@dataclass(frozen=True, eq=False)
class Frame:
    """Pixels or symbols, in the shape that `header` gives them."""

    header: Header
    data: np.ndarray

    def __post_init__(self) -> None:
        if self.data.dtype not in (PIXEL, SYMBOL):
            raise ValueError(f"a frame holds uint8 pixels or complex64 symbols, not {self.data.dtype}")
        expected = self.header.shape(self.data.dtype)
        if self.data.shape != expected:
            raise ValueError(f"the frame should have the shape {expected}, not {self.data.shape}")
        if self.data.dtype == SYMBOL and not np.isfinite(self.data).all():
            raise ValueError("the symbols hold NaN or infinity")
