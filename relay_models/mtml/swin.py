"""MTML-RSC at the paper's size: two-stage Swin Transformers (Liu et al., 2021) for every coder and classifier."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.tokens import from_patches, from_tokens, to_patches
from relay_models.context import SNR_FEATURES, Context
from relay_models.mtml.attention import LabelAttention, MutualAttention
from relay_models.mtml.family import MtmlFamily, Parts
from relay_models.mtml.hop import Hop
from relay_models.mtml.swin_layers import HEAD_WIDTH, SwinStage, merge_patches, split_patches
from relay_models.precision import in_float32

if TYPE_CHECKING:
    from relay_models.config import Mtml, SystemConfig

_Width = Annotated[int, Field(ge=HEAD_WIDTH, le=2048, multiple_of=HEAD_WIDTH)]
_Depth = Annotated[int, Field(ge=1, le=32)]
_PATCH = 2


class Swin(MtmlFamily):
    """At its defaults, the paper's model. The first stage works on 2x2 patches, and the second on 4x4."""

    widths: tuple[_Width, _Width] = (128, 256)
    depths: tuple[_Depth, _Depth] = (2, 4)
    window: int = Field(8, ge=1, le=32)

    def check(self, config: SystemConfig) -> None:
        super().check(config)
        if config.tile % 8 or config.encoder_symbols % _side(config) ** 2:
            raise ValueError("the swin backbone needs a tile that is a multiple of 8, and whole symbols for each 4x4")

    def parts(self, config: SystemConfig, settings: Mtml) -> Parts:
        aided = settings.label_attention
        return Parts(
            source_encoder=_Encoder(self, config, aided=False),
            relay_decoder=_Decoder(self, config, aided=False, hops=1),
            relay_classifier=_PictureClassifier(self, config) if aided else None,
            relay_encoder=_Encoder(self, config, aided),
            destination_classifier=_SignalClassifier(self, config, settings.mutual_attention),
            destination_decoder=_Decoder(self, config, aided, hops=1 + settings.direct_decoding),
        )

    def stage(self, index: int, side: int) -> SwinStage:
        return SwinStage(self.widths[index], self.depths[index], side, self.window)


def _side(config: SystemConfig) -> int:
    """Patches along a side, where they meet the channel."""
    return config.tile // (2 * _PATCH)


def _length(config: SystemConfig) -> int:
    """The paper's l: real values that each patch sends."""
    return 2 * config.encoder_symbols // _side(config) ** 2


def _link_factor(config: SystemConfig, width: int) -> nn.Module | None:
    """A model for a range of links weighs its patches by the SNRs, as label attention does by the class."""
    return LabelAttention(SNR_FEATURES, width) if config.links.adaptive else None


class _Analysis(nn.Module):
    """Both stages: [M, side^2, values] -> [M, side^2 / 4, second width]. Label attention can end each."""

    def __init__(self, family: Swin, values: int, side: int, classes: int = 0) -> None:
        super().__init__()
        narrow, wide = family.widths
        self.first = nn.Sequential(nn.Linear(values, narrow), family.stage(0, side))
        self.second = nn.Sequential(nn.LayerNorm(4 * narrow), nn.Linear(4 * narrow, wide), family.stage(1, side // 2))
        self.focus = nn.ModuleList(LabelAttention(classes, width) for width in family.widths if classes)
        self.norm = nn.LayerNorm(wide)

    def forward(self, tokens: Tensor, classes: Tensor | None = None) -> Tensor:
        factors = [focus(classes) for focus in self.focus] or [1, 1]
        return self.norm(self.second(merge_patches(self.first(tokens) * factors[0])) * factors[1])


class _Encoder(nn.Module):
    def __init__(self, family: Swin, config: SystemConfig, aided: bool) -> None:
        super().__init__()
        self.analysis = _Analysis(family, 3 * _PATCH**2, 2 * _side(config), len(config.classes) * aided)
        self.adapt = _link_factor(config, family.widths[1])
        self.head = nn.Linear(family.widths[1], _length(config))

    def forward(self, tiles: Tensor, context: Context, classes: Tensor | None = None) -> Tensor:
        x = self.analysis(to_patches(tiles - 0.5, _PATCH), classes)
        x = x * self.adapt(context.features) if self.adapt else x
        with in_float32(x):
            return from_tokens(self.head(x.float()))


class _Decoder(nn.Module):
    """The encoder backwards. Label attention ends the second stage, which here comes first."""

    def __init__(self, family: Swin, config: SystemConfig, aided: bool, hops: int) -> None:
        super().__init__()
        (narrow, wide), self.side = family.widths, _side(config)
        self.embed = nn.Linear(hops * _length(config), wide)
        self.adapt = _link_factor(config, wide)
        self.second = family.stage(1, self.side)
        self.focus = LabelAttention(len(config.classes), wide) if aided else None
        self.grow = nn.Sequential(nn.LayerNorm(wide), nn.Linear(wide, 4 * narrow))
        self.first = nn.Sequential(family.stage(0, 2 * self.side), nn.LayerNorm(narrow))
        self.head = nn.Linear(narrow, 3 * _PATCH**2)

    def forward(self, hops: Sequence[Hop], context: Context, classes: Tensor | None = None) -> Tensor:
        x = self.embed(torch.cat([hop.tokens(self.side**2) for hop in hops], 2))
        x = self.second(x * self.adapt(context.features) if self.adapt else x)
        x = self.first(split_patches(self.grow(x * self.focus(classes) if self.focus else x)))
        with in_float32(x):
            return from_patches(self.head(x.float()), _PATCH) + 0.5


class _Classifier(nn.Module):
    """An encoder whose last patches are averaged and given to an MLP."""

    def __init__(self, family: Swin, values: int, side: int, classes: int) -> None:
        super().__init__()
        self.analysis = _Analysis(family, values, side)
        self.hidden = nn.Linear(family.widths[1], family.widths[1])
        self.head = nn.Linear(family.widths[1], classes)

    def classify(self, tokens: Tensor) -> Tensor:
        return self.head(functional.gelu(self.hidden(self.analysis(tokens).mean(1))))


class _PictureClassifier(_Classifier):
    def __init__(self, family: Swin, config: SystemConfig) -> None:
        super().__init__(family, 3 * _PATCH**2, 2 * _side(config), len(config.classes))

    def forward(self, tiles: Tensor) -> Tensor:
        return self.classify(to_patches(tiles - 0.5, _PATCH))


class _SignalClassifier(_Classifier):
    def __init__(self, family: Swin, config: SystemConfig, fuses: bool) -> None:
        super().__init__(family, _length(config), _side(config), len(config.classes))
        self.tokens = _side(config) ** 2
        self.fusion = MutualAttention(self.tokens, _length(config), family.widths[0] // 2) if fuses else None

    def forward(self, hops: Sequence[Hop], context: Context) -> Tensor:
        tokens = [hop.tokens(self.tokens) for hop in hops]
        return self.classify(self.fusion(*tokens) if self.fusion else tokens[0])
