"""The three blocks that run a model: encoder, relay and decoder. Subclass one and override its tensor method."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import FRAME_ITEMS, PIXEL, SYMBOL, Frame
from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.pictures import resize_picture
from relay_models.plan import Plan
from relay_models.verdict import Verdict

if TYPE_CHECKING:
    from torch import Tensor

    from relay_models.channel import Csi
    from relay_models.destination import Reconstruction
    from relay_models.system import System

Model: TypeAlias = "str | Path | System"
Plugin: TypeAlias = str | Path | None


def open_model(model: Model, plugin: Plugin = None) -> System:
    """The system that a Model parameter stands for: "" is the default, and a loaded system is itself."""
    from relay_models import load
    from relay_models.bundled import DEFAULT_MODEL

    if isinstance(model, str | Path):
        return load(model or DEFAULT_MODEL, plugin=Path(plugin) if plugin else None)
    return model


class _ModelBlock(FrameBlock):
    def __init__(self, name: str, in_type: type, out_type: type, model: Model, plugin: Plugin) -> None:
        super().__init__(name, [in_type], [out_type])
        self._hold(1, FRAME_ITEMS[out_type])
        self._model, self._plugin = model, plugin
        self._system: System | None = None

    @property
    def system(self) -> System:
        assert self._system is not None, "the model loads with the first frame"
        return self._system

    @cached_property
    def _fingerprint(self) -> str:
        return self.system.fingerprint

    def process(self, frame: Frame) -> list[Frame]:
        import torch

        if self._system is None:
            self._system = open_model(self._model, self._plugin)
        with torch.inference_mode():
            return [self._convert(frame)]

    def _convert(self, frame: Frame) -> Frame:
        raise NotImplementedError

    def _unpack(self, frame: Frame) -> tuple[Tensor, Plan, Csi | None]:
        """The symbols, plan and channel state of a frame, which this block's own model must have encoded."""
        import torch

        from relay_models.channel import Csi

        header = frame.header
        if header.fingerprint != self._fingerprint:
            raise InputError(
                f"its model ({self._fingerprint[:8]}) is not the encoder's ({header.fingerprint[:8]}): "
                "give every node the same one"
            )
        csi = Csi(**{link: torch.tensor(gain) for link, gain in header.csi.items()}) if header.csi else None
        return torch.from_numpy(frame.data), header.require_plan(), csi


class Encoder(_ModelBlock):
    """In: pictures. Out: the source's symbols, tagged with the plan that the other nodes follow.

    `link` is what the nodes assume, and `alpha` the relay's listening share in half duplex. Both may change at any
    time, and apply from the next frame. For a model that classifies, pictures are resized to its own size.
    """

    def __init__(
        self, model: Model = "", plugin: Plugin = "", link: Link | None = None, alpha: float | None = None
    ) -> None:
        super().__init__("DeepJSCC Encoder", PIXEL, SYMBOL, model, plugin)
        self.link = link
        self.alpha = alpha

    def encode(self, images: Tensor, plan: Plan) -> Tensor:
        """float [N, 3, H, W] in 0..1 -> complex64 [N, T, k]."""
        return self.system.source(images, plan)

    def _convert(self, frame: Frame) -> Frame:
        from relay_models.metrics import to_images

        size = self.system.config.native_size
        if size and size != frame.header.size:
            pixels = np.stack([resize_picture(picture, size) for picture in frame.data])
            frame = Frame(replace(frame.header, size=size, resized_from=frame.header.size), pixels)
        plan = self.system.plan(self.link or Link(), size=frame.header.size, alpha=self.alpha)
        channel = self.system.config.channel
        header = replace(frame.header, plan=plan, fingerprint=self._fingerprint, channel=channel, csi=None)
        return Frame(header, self.encode(to_images(frame.data), plan).numpy(force=True))


class Relay(_ModelBlock):
    """In: what the relay hears. Out: what it sends at the same instants, which is zero in its silent blocks."""

    def __init__(self, model: Model = "", plugin: Plugin = "") -> None:
        super().__init__("DeepJSCC Relay", SYMBOL, SYMBOL, model, plugin)

    def forward(self, heard: Tensor, plan: Plan, csi: Csi | None) -> Tensor:
        """complex64 [N, T, k] -> the same shape. A block that is sent may depend only on earlier ones."""
        return self.system.relay(heard, plan, csi)

    def _convert(self, frame: Frame) -> Frame:
        return Frame(frame.header, self.forward(*self._unpack(frame)).numpy(force=True))


class Decoder(_ModelBlock):
    """In: what the destination hears. Out: pictures, tagged with their classes if the model gives any."""

    def __init__(self, model: Model = "", plugin: Plugin = "") -> None:
        super().__init__("DeepJSCC Decoder", SYMBOL, PIXEL, model, plugin)

    def decode(self, heard: Tensor, plan: Plan, csi: Csi | None) -> Reconstruction:
        """complex64 [N, T, k] -> a result with `images`, float [N, 3, H, W] in 0..1, and perhaps `logits`."""
        return self.system.destination(heard, plan, csi)

    def _convert(self, frame: Frame) -> Frame:
        from relay_models.metrics import to_pixels

        result = self.decode(*self._unpack(frame))
        if result.images.isnan().any():
            raise ValueError("the decoded pictures hold NaN")
        logits = () if result.logits is None else result.logits.numpy(force=True)
        verdicts = tuple(Verdict.of(row, self.system.config.classes) for row in logits)
        return Frame(replace(frame.header, verdicts=verdicts), to_pixels(result.images))
