"""The compact encoder, relay function and decoder."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.compact.basis import PatchBasis
from relay_models.backbones.compact.equalizer import relative_level
from relay_models.backbones.compact.layers import Layer, SeamLayer, Stem, rms_norm, zero_linear
from relay_models.backbones.compact.linear_code import LinearCode
from relay_models.backbones.compact.runs import in_runs
from relay_models.backbones.compact.tones import COEFFICIENTS, Tones
from relay_models.backbones.tokens import from_tokens, to_tokens
from relay_models.context import SNR_FEATURES, Context
from relay_models.power import energy
from relay_models.precision import dense, in_float32

if TYPE_CHECKING:
    from relay_models.backbones.compact import Compact
    from relay_models.config import SystemConfig

_NEIGHBOUR_VALUES = 48
# Tiles differ in power by 11.3 dB at most. Training would give a blank tile among busy ones so little that its tones
# are now and then all read a turn off, and the whole tile changes colour.
_MOST_LOG_GAIN = 0.65
Pair = tuple[Tensor, Tensor]


class Common(nn.Module):
    """What the three nodes must have alike. Networks that mix and equalise for themselves need no linear code."""

    def __init__(self, settings: Compact, config: SystemConfig, with_code: bool = True) -> None:
        super().__init__()
        self.side = config.tile // settings.patch
        self.tokens = self.side**2
        self.columns = config.encoder_symbols // self.tokens
        self.basis = PatchBasis(settings.patch)
        if with_code:
            self.code = LinearCode(config)
        self.tones = Tones(self.basis, settings.tones)


class UsesCommon(nn.Module):
    """Refers to the common parts without owning them, so that a checkpoint stores them once."""

    common: Common

    def __init__(self, common: Common) -> None:
        super().__init__()
        object.__setattr__(self, "common", common)


def _conditions(context: Context) -> Tensor:
    return functional.pad(context.features, (0, 1), value=3 * (context.schedule.alpha - 5 / 6))


class Encoder(UsesCommon):
    """Gives each token a few complex columns: one from the network, then the tones, then the network's others."""

    def __init__(self, settings: Compact, config: SystemConfig, common: Common) -> None:
        super().__init__(common)
        values, width = 3 * settings.patch**2, settings.width
        self.stem = Stem(values, min(values, _NEIGHBOUR_VALUES), SNR_FEATURES + 1, common.tokens, width)
        self.layers = nn.ModuleList(Layer(width, common.side) for _ in range(settings.encoder_layers))
        self.head = nn.Linear(width, 2 * (common.columns - settings.tones))
        self.head.weight.data[2:] *= 0.6
        self.loudness = zero_linear(width, settings.tones)
        self.loudness.bias.data[1:] = -0.4
        self.tile_gain = zero_linear(width + 1, 1) if config.group_limit > 1 else None

    def forward(self, tiles: Tensor, context: Context) -> Tensor:
        return self.encode(tiles, context)

    def mix(self, streams: Tensor, context: Context) -> Tensor:
        return self.common.code.combine(self.common.code.matrices(context).mixing, streams)

    def encode(self, tiles: Tensor, context: Context, factors: Sequence[Tensor] = ()) -> Tensor:
        """`factors`, if there are any, multiply the output of each layer."""
        layers = [layer.bound() for layer in self.layers if isinstance(layer, Layer)]
        with in_float32(tiles):
            coefficients = in_runs(self.common.basis.analyse, tiles)
            directions, rates = self.common.tones.axes(context)

        def run(coefficients: Tensor, around: Tensor, conditions: Tensor, rates: Tensor, *factors: Tensor) -> Pair:
            x = self.stem(around, conditions)
            for index, layer in enumerate(layers):
                x = layer(x) * factors[index] if factors else layer(x)
            with in_float32(x):
                return self._streams(x, coefficients, (directions, rates))

        around = self.stem.gather(coefficients, context.grid)
        streams, log_gain = in_runs(run, coefficients, around, _conditions(context), rates, *factors)
        with in_float32(tiles):
            symbols = self.mix(streams, context)
            if self.tile_gain is None:
                return symbols
            gain = (1.5 * (log_gain / 1.5).tanh()).clamp(-_MOST_LOG_GAIN, _MOST_LOG_GAIN).exp()
            return symbols * (gain * energy(symbols).mean(1, keepdim=True).rsqrt())

    def _streams(self, x: Tensor, coefficients: Tensor, axes: Pair) -> Pair:
        """The columns end to end, complex [M, symbols], and the logarithm of each tile's gain, [M, 1]."""
        normed = rms_norm(x)
        free = rms_norm(dense(self.head, x).flatten(1)).view(*x.shape[:2], -1, 2)
        # The bounds keep a tone from fading away before the decoder has learned to use it.
        loudness = 1.9 * self.loudness(normed).tanh().exp()
        phases = self.common.tones.phases(coefficients, axes)
        tones = torch.stack([phases.cos(), phases.sin()], -1) * loudness[..., None]
        columns = torch.view_as_complex(torch.cat([free[:, :, :1], tones, free[:, :, 1:]], 2)).mT.flatten(1)
        if self.tile_gain is None:
            return columns, x.new_zeros(len(x), 1)
        detail = ((coefficients - coefficients.mean(1, keepdim=True)).square().mean((1, 2))[:, None] + 0.1).log()
        return columns, 0.2 * detail + 0.3 * self.tile_gain(torch.cat([normed.mean(1), detail], 1))


class Parity(UsesCommon):
    """A systematic source's second block: a learned combination of its first."""

    def forward(self, heard: Tensor, sent: Tensor, block: int, context: Context) -> Tensor:
        with in_float32(heard):
            return self.common.code.combine(self.common.code.matrices(context).parity, heard)


class RelayFunction(UsesCommon):
    """The linear code's relay, plus a small network over all that was heard about each token."""

    def __init__(self, settings: Compact, config: SystemConfig, common: Common) -> None:
        super().__init__(common)
        self.places = math.gcd(common.tokens, common.code.lanes)
        values = 2 * config.symbols // self.places
        self.expand = nn.Linear(values + 1, settings.relay_width)
        self.condition = nn.Linear(SNR_FEATURES + 2, settings.relay_width, bias=False)
        self.contract = zero_linear(settings.relay_width, values)

    def forward(self, heard: Tensor, sent: Tensor, block: int, context: Context) -> Tensor:
        span = context.schedule.spans[block + 1]
        rows = slice(2 * span.start // self.places, 2 * span.stop // self.places)
        values = to_tokens(heard, self.places)
        level = values.square().sum(2, keepdim=True).log1p()
        conditions = functional.pad(_conditions(context), (0, 1), value=6 * span.start / heard.shape[1] - 3)
        with in_float32(heard):
            hidden = self.expand(torch.cat([values, level], 2)) + self.condition(conditions)[:, None]
            change = functional.linear(functional.silu(hidden), self.contract.weight[rows], self.contract.bias[rows])
            return self.common.code.relay(heard, block, context) + from_tokens(change)


class Decoder(UsesCommon):
    """Equalises, estimates the picture, and in its last layers corrects the estimate by the phases of the tones."""

    def __init__(self, settings: Compact, config: SystemConfig, common: Common) -> None:
        super().__init__(common)
        width, tones = settings.width, settings.tones
        self.stem = Stem(3 * common.columns, 2 * common.columns, SNR_FEATURES + 2, common.tokens, width)
        self.layers = nn.ModuleList(Layer(width, common.side) for _ in range(settings.decoder_layers))
        self.seams = nn.ModuleList(SeamLayer(width, common.side) for _ in range(settings.seam_layers))
        self.rounds = min(2, settings.decoder_layers - 1)
        self.listen = nn.ModuleList(nn.Linear(2 * tones, width, bias=False) for _ in range(self.rounds))
        self.trust = nn.ModuleList(zero_linear(width, tones) for _ in range(self.rounds))
        self.head = nn.Linear(width, 3 * settings.patch**2)
        self.head.weight.data *= 0.3

    def forward(self, y: Tensor, context: Context) -> Tensor:
        with in_float32(y):
            estimates, captured = self.common.code.equalize(y, context)
        return self.decode(estimates, captured, context)

    def decode(self, estimates: Tensor, captured: Tensor, context: Context, factor: Tensor | None = None) -> Tensor:
        """Tiles from an equaliser's output. `factor` multiplies the tokens before the tones are read."""
        common, y = self.common, estimates
        layers = [layer.bound() for layer in self.layers if isinstance(layer, Layer)]
        with in_float32(y):
            level = relative_level(estimates, captured)
            columns = (estimates * (2 * level.rsqrt())[:, None, None]).reshape(len(y), -1, common.tokens).mT
            doubt = (0.5 * (1.01 - captured).log() + 0.5).expand(y.shape).reshape(len(y), -1, common.tokens).mT
            tokens = torch.cat([torch.view_as_real(columns).flatten(2), doubt], 2)
            conditions = torch.cat([_conditions(context).expand(len(y), -1), level.log()[:, None]], 1)
            directions, rates = common.tones.axes(context)

        def begin(around: Tensor, conditions: Tensor) -> Tensor:
            x = self.stem(around, conditions)
            for layer in layers[: -self.rounds]:
                x = layer(x)
            return x

        def finish(x: Tensor, heard: Tensor, rates: Tensor) -> Tensor:
            return self._read_tones(x, heard, (directions, rates), layers[-self.rounds :])

        x = in_runs(begin, self.stem.gather(tokens, context.grid), conditions)
        for seam in self.seams:
            assert isinstance(seam, SeamLayer)
            x = seam.across(x, context.grid)
        return in_runs(finish, x if factor is None else x * factor, columns[..., 1 : 1 + common.tones.count], rates)

    def _read_tones(self, x: Tensor, heard: Tensor, axes: Pair, layers: Sequence[Callable[[Tensor], Tensor]]) -> Tensor:
        """The last layers, each of which is shown how the tones `heard` lie to the phases of the estimate so far."""
        tones, advance = self.common.tones, x.new_zeros(heard.shape)
        real, imaginary = heard.real.contiguous(), heard.imag.contiguous()
        for layer, listen, trust in zip(layers, self.listen, self.trust, strict=True):
            with in_float32(x):
                coarse = functional.linear(x, self.head.weight[:COEFFICIENTS], self.head.bias[:COEFFICIENTS])
                phases = tones.phases(coarse, axes) + advance
                cos, sin = phases.cos(), phases.sin()
                ahead, along = imaginary * cos - real * sin, real * cos + imaginary * sin
                x = x + listen(torch.cat([ahead, along], 2))
            x = layer(x)
            with in_float32(x):
                advance = advance + (0.3 / self.rounds + trust(x)) * ahead
        with in_float32(x):
            return self.common.basis.synthesise(tones.shifted(dense(self.head, x), advance, axes))
