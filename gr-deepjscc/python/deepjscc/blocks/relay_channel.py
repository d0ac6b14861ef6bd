"""The simulated three-node channel, symbol by symbol."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

from gnuradio import gr

from deepjscc.blocks.frame_block import FrameBlock
from deepjscc.blocks.frames import FRAME_ITEMS, SYMBOL, Frame, Header
from relay_models.errors import InputError
from relay_models.link import Link

if TYPE_CHECKING:
    from torch import Generator

    from relay_models.channel import Channel, Csi

_NAME = "Relay Channel"
KINDS = ("awgn", "rayleigh", "fast-rayleigh", "air")


class _ToRelay(FrameBlock):
    """In: the source's symbols. Out: what the relay hears, and the input again. Draws each frame's noise and fades."""

    def __init__(self, link: Link | None, seed: int, kind: str, draws: deque[Channel]) -> None:
        super().__init__(_NAME, [SYMBOL], [SYMBOL, SYMBOL])
        self._hold(2, FRAME_ITEMS[SYMBOL])
        self.link = link
        self._seed, self._kind, self._draws = seed, kind, draws
        self._generator: Generator | None = None

    def process(self, source: Frame) -> list[Frame]:
        import torch

        from relay_models.simulate import draw_channel

        if self._generator is None:
            self._generator = torch.Generator().manual_seed(self._seed)
        header = source.header
        plan, kind = header.require_plan(), self._kind or header.channel
        channel = draw_channel(kind, plan, header.count, self._generator, self.link)
        self._draws.append(channel)
        heard = channel.to_relay(torch.from_numpy(source.data))
        return [Frame(_with_csi(header, channel.relay_csi), heard.numpy()), source]


class _ToDestination(FrameBlock):
    """In: the relay's symbols, and the source's. Out: their sum at the destination, on the draw of `_ToRelay`."""

    def __init__(self, draws: deque[Channel]) -> None:
        super().__init__(_NAME, [SYMBOL, SYMBOL], [SYMBOL])
        self._hold(1, FRAME_ITEMS[SYMBOL])
        self._draws = draws

    def process(self, relay: Frame, source: Frame) -> list[Frame]:
        import torch

        channel = self._draws.popleft()
        heard = channel.to_destination(torch.from_numpy(source.data), torch.from_numpy(relay.data))
        return [Frame(_with_csi(source.header, channel.csi), heard.numpy())]


def _with_csi(header: Header, csi: Csi | None) -> Header:
    gains = {link: gain.numpy() for link, gain in vars(csi).items() if gain is not None} if csi else None
    return replace(header, csi=gains)


class RelayChannel(gr.hier_block2):
    """In: the relay's symbols (0) and the source's (1). Out: what the relay (0) and the destination (1) hear.

    `link` gives the true gains, by default those that the encoder assumed, and may change at any time. `kind` is one of
    `KINDS`, by default the one that the model was trained on. The path through the relay only looks like a loop, which
    GNU Radio would refuse: inside are two blocks, one before the relay and one after.
    """

    def __init__(self, link: Link | None = None, seed: int = 0, kind: str = "") -> None:
        if kind and kind not in KINDS:
            raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
        ports = gr.io_signature(2, 2, gr.sizeof_gr_complex)
        super().__init__(_NAME, ports, ports)
        draws: deque[Channel] = deque()
        self._to_relay = _ToRelay(link, seed, kind, draws)
        self._to_destination = _ToDestination(draws)
        self.connect((self, 1), self._to_relay, (self, 0))
        self.connect((self._to_relay, 1), (self._to_destination, 1))
        self.connect((self, 0), self._to_destination, (self, 1))

    @property
    def link(self) -> Link | None:
        return self._to_relay.link

    @link.setter
    def link(self, link: Link | None) -> None:
        self._to_relay.link = link
