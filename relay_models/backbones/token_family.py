"""What the paper's three backbones share: the frame of Fig. 2, the knowledge matrix and the LA module."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.base import Backbone, Networks
from relay_models.backbones.tokens import to_symbols
from relay_models.context import Context
from relay_models.precision import in_float32

if TYPE_CHECKING:
    from relay_models.config import SystemConfig


class TokenFamily(Backbone):
    """Networks that meet the channel as a matrix of p^2 tokens, whose columns are sent one after another (eq. 21)."""

    relay_power: Literal["exact", "recorded"] = "recorded"
    side: int = Field(8, ge=1, le=32)
    width: int = Field(256, ge=8, le=2048)
    encoder_layers: int = Field(6, ge=1, le=32)
    relay_layers: int = Field(4, ge=1, le=32)
    decoder_layers: int = Field(8, ge=1, le=32)

    @abstractmethod
    def analysis(self, patch: int) -> nn.Module:
        """Tiles [M, 3, tile, tile] -> tokens [M, p^2, width], each for `patch` pixels a side."""

    @abstractmethod
    def stack(self, layers: int) -> nn.Module:
        """Tokens -> tokens."""

    @abstractmethod
    def synthesis(self, patch: int) -> nn.Module:
        """Tokens -> tiles."""

    def check(self, config: SystemConfig) -> None:
        if config.tile % self.side or 2 * config.encoder_symbols % self.side**2:
            raise ValueError(f"{self.side}x{self.side} tokens must share a tile's pixels and its symbols equally")
        if config.channel in ("air", "fast-rayleigh"):
            raise ValueError(f"the {self.name} backbone takes no channel state for each symbol: use compact")

    def build(self, config: SystemConfig) -> Networks:
        return Networks(_Encoder(self, config), _Decoder(self, config), lambda: _RelayFunction(self, config))


class LinkAdaptation(nn.Module):
    """The LA module (eq. 26): weighs each token, given every token's mean and the side information u.

    The paper's u is (c_sr, c_rd, Ps, Pr). The S-D gain, alpha and the fades join it in systems where they vary. A
    system for one fixed link has no such module.
    """

    def __init__(self, family: TokenFamily, config: SystemConfig) -> None:
        super().__init__()
        links, tokens = config.links, family.side**2
        several, fading = len(config.schedules) > 1, config.channel != "awgn"
        used = [True, True, links.spans[2][0] < links.spans[2][1], True, True, several, fading, fading, fading]
        self.used = [index for index, wanted in enumerate(used) if wanted]
        self.mlp: nn.Module | None = None
        if links.adaptive or several or fading:
            hidden = nn.Linear(tokens + len(self.used), tokens)
            self.mlp = nn.Sequential(hidden, nn.GELU(), nn.Linear(tokens, tokens), nn.Sigmoid())

    def forward(self, tokens: Tensor, context: Context) -> Tensor:
        if self.mlp is None:
            return tokens
        link = functional.pad(context.link_db / 5, (0, 1), value=context.schedule.alpha)
        side = torch.cat([part.expand(len(tokens), -1) for part in (link, context.fades)], 1)[:, self.used]
        return self.mlp(torch.cat([tokens.mean(2), side], 1))[..., None] * tokens


def _columns(symbols: Tensor, tokens: int) -> Tensor:
    """Complex [M, n] -> real [M, tokens, columns]. A last column that is not full is filled with zeros."""
    values = torch.view_as_real(symbols).flatten(1)
    return functional.pad(values, (0, -values.shape[1] % tokens)).unflatten(1, (-1, tokens)).mT


def _count_columns(symbols: int, tokens: int) -> int:
    return -(-2 * symbols // tokens)


def _project(head: nn.Linear, tokens: Tensor, symbols: int) -> Tensor:
    """The first `symbols` symbols of the matrix that `head` makes, in float32."""
    with in_float32(tokens):
        return to_symbols(head(tokens.float()).mT.flatten(1)[:, : 2 * symbols])


class _Encoder(nn.Module):
    def __init__(self, family: TokenFamily, config: SystemConfig) -> None:
        super().__init__()
        self.symbols = config.encoder_symbols
        self.analysis = family.analysis(config.tile // family.side)
        self.stack = family.stack(family.encoder_layers)
        self.adapt = LinkAdaptation(family, config)
        self.head = nn.Linear(family.width, _count_columns(self.symbols, family.side**2))

    def forward(self, tiles: Tensor, context: Context) -> Tensor:
        return _project(self.head, self.adapt(self.stack(self.analysis(tiles - 0.5)), context), self.symbols)


class _RelayFunction(nn.Module):
    """One network for every block. In full duplex its input is the knowledge matrix of eq. 22."""

    def __init__(self, family: TokenFamily, config: SystemConfig) -> None:
        super().__init__()
        self.tokens = family.side**2
        self.known = max(sum(schedule.lengths[:-1]) for schedule in config.schedules)
        self.parts = 2 if config.schedule == "full-duplex" else 1
        longest = max(schedule.lengths[-1] for schedule in config.schedules)
        self.embed = nn.Linear(self.parts * _count_columns(self.known, self.tokens), family.width)
        self.stack = family.stack(family.relay_layers)
        self.adapt = LinkAdaptation(family, config)
        self.head = nn.Linear(family.width, _count_columns(longest, self.tokens))

    def forward(self, heard: Tensor, sent: Tensor, block: int, context: Context) -> Tensor:
        knowledge = torch.cat([_columns(part[:, : self.known], self.tokens) for part in (heard, sent)[: self.parts]], 2)
        tokens = self.adapt(self.stack(self.embed(knowledge)), context)
        return _project(self.head, tokens, context.schedule.lengths[block + 1])


class _Decoder(nn.Module):
    def __init__(self, family: TokenFamily, config: SystemConfig) -> None:
        super().__init__()
        self.tokens = family.side**2
        self.embed = nn.Linear(_count_columns(config.symbols, self.tokens), family.width)
        self.stack = family.stack(family.decoder_layers)
        self.adapt = LinkAdaptation(family, config)
        self.synthesis = family.synthesis(config.tile // family.side)

    def forward(self, y: Tensor, context: Context) -> Tensor:
        tokens = self.stack(self.embed(_columns(context.at_unit_power(y), self.tokens)))
        return self.synthesis(self.adapt(tokens, context)).float() + 0.5
