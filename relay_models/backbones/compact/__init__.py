"""A small backbone that trains and runs well on a CPU. docs/models.md describes it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from relay_models.backbones.base import Backbone, Networks
from relay_models.backbones.compact.layers import HEAD_WIDTH
from relay_models.backbones.compact.linear_code import MAX_CHUNKS, count_chunks
from relay_models.backbones.compact.networks import Common, Decoder, Encoder, Parity, RelayFunction
from relay_models.backbones.compact.tones import MAX_TONES

if TYPE_CHECKING:
    from relay_models.config import SystemConfig


class Compact(Backbone):
    """Transformers at both ends, around a learned linear relay code and phase-modulated tones."""

    patch: int = Field(4, ge=4, le=32)
    width: int = Field(128, ge=HEAD_WIDTH, le=1024, multiple_of=HEAD_WIDTH)
    encoder_layers: int = Field(4, ge=0, le=32)
    decoder_layers: int = Field(5, ge=2, le=32)
    seam_layers: int = Field(0, ge=0, le=4)
    relay_width: int = Field(48, ge=1, le=1024)
    tones: int = Field(2, ge=1, le=MAX_TONES)

    @property
    def reach(self) -> int:
        return 2 if self.seam_layers else 0

    def check(self, config: SystemConfig) -> None:
        if config.tile % (2 * self.patch) or config.tile > 16 * self.patch:
            raise ValueError(f"a tile of {config.tile} pixels must be 2, 4, ... or 16 patches of {self.patch} wide")
        tokens = (config.tile // self.patch) ** 2
        if config.encoder_symbols % tokens or config.encoder_symbols <= tokens * self.tones:
            raise ValueError(
                f"the encoder's {config.encoder_symbols} symbols must give each of {tokens} patches a whole number, "
                f"more than its {self.tones} tones: change the ratio, the patch or the tones"
            )
        if count_chunks(config) > MAX_CHUNKS:
            raise ValueError(
                f"the compact backbone needs blocks that are multiples of 1/{MAX_CHUNKS} of a tile or more"
            )

    def build(self, config: SystemConfig) -> Networks:
        common = Common(self, config)
        return Networks(
            encoder=Encoder(self, config, common),
            decoder=Decoder(self, config, common),
            relay=lambda: RelayFunction(self, config, common),
            parity=lambda: Parity(common),
            common=common,
        )
