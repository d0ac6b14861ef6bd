"""The block that scores and keeps the received pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gnuradio import gr

from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import PIXEL, Frame, Header
from relay_models.errors import InputError
from relay_models.pictures import resize_picture, write_picture
from relay_models.plan import Plan
from relay_models.verdict import Verdict

Originals = Callable[[int], np.ndarray | None]


@dataclass(frozen=True, eq=False)
class Received:
    """Picture number `index` of a run, as uint8 [H, W, 3]. The figures are NaN where the sent picture is unknown.

    With a model that classifies there is a `verdict`, and `sent` is the original after it was `resized_from` its own
    (height, width).
    """

    index: int
    pixels: np.ndarray
    sent: np.ndarray | None
    plan: Plan | None
    mse: float
    psnr_db: float
    ssim: float
    faults: tuple[str, ...] = ()
    verdict: Verdict | None = None
    resized_from: tuple[int, int] | None = None


class PictureSink(FrameBlock):
    """In: received pictures and, optionally, the sent ones. Out, both optional: PSNR in dB, and SSIM.

    Each picture gives one item on each output: a vector of the last `trace_length` values, the newest last. It is also
    written to `directory`, if there is one, and handed to `on_picture` in the block's own thread.

    Over the air interface pictures come late and may be lost, so the second input cannot keep step. There, `originals`
    gives the sent picture for a number, or None.
    """

    def __init__(
        self,
        directory: str | Path = "",
        trace_length: int = 1,
        on_picture: Callable[[Received], None] | None = None,
        originals: Originals | None = None,
    ) -> None:
        if trace_length < 1:
            raise InputError(f"trace_length must be 1 or more, not {trace_length}")
        trace = np.dtype((np.float32, (trace_length,)))
        signature = gr.gateway.py_io_signature
        super().__init__("Picture Sink", signature(1, 2, [PIXEL]), signature(0, 2, [trace]))
        self._directory = Path(directory) if directory else None
        self._on_picture, self._originals = on_picture, originals
        self._past = np.zeros((2, trace_length), np.float32)

    def process(self, received: Frame, sent: Frame | None = None) -> list[np.ndarray]:
        header = received.header
        originals = self._look_up(header) if sent is None else list(sent.data)
        fitted = [resize_picture(pixels, header.size) for pixels in originals]
        figures = _score(np.stack(fitted), received.data) if fitted else np.full((3, header.count), np.nan)
        for number, pixels in enumerate(received.data):
            index = header.first + number
            if self._directory is not None:
                self._directory.mkdir(parents=True, exist_ok=True)
                write_picture(self._directory / f"received-{index:06d}.png", pixels)
            if self._on_picture is not None:
                original, size = (fitted[number], originals[number].shape[:2]) if fitted else (None, header.size)
                verdict = header.verdicts[number] if header.verdicts else None
                notes = header.faults, verdict, None if size == header.size else (size[0], size[1])
                mse, psnr_db, ssim = figures[:, number].tolist()
                self._on_picture(Received(index, pixels, original, header.plan, mse, psnr_db, ssim, *notes))
        values = np.concatenate([self._past[:, 1:], figures[1:]], axis=1)
        traces = np.lib.stride_tricks.sliding_window_view(values, self._past.shape[1], axis=1)
        self._past = traces[:, -1]
        return list(traces)

    def _look_up(self, header: Header) -> list[np.ndarray]:
        """The frame's originals, or none unless all are known. Only a model that classifies changes their size."""
        found = [self._originals(header.first + number) for number in range(header.count)] if self._originals else []
        fit = [
            pixels for pixels in found if pixels is not None and (header.verdicts or pixels.shape[:2] == header.size)
        ]
        return fit if len(fit) == header.count else []


def _score(sent: np.ndarray, received: np.ndarray) -> np.ndarray:
    """MSE, PSNR and SSIM, [3, N]."""
    import torch

    from relay_models import metrics

    a, b = (torch.from_numpy(pixels).permute(0, 3, 1, 2) for pixels in (sent, received))
    error = metrics.mse(a, b)
    return np.stack([error.numpy(), metrics.psnr_of_mse(error).numpy(), metrics.ssim(a, b).numpy()])
