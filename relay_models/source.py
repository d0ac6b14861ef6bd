"""The source node."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from relay_models.backbones.base import Networks
from relay_models.config import SystemConfig
from relay_models.context import Context, pick
from relay_models.node import Node, checked, linear_power
from relay_models.plan import Plan
from relay_models.power import normalize_energy
from relay_models.tiling import Piece, cut_tiles, pixels_of, sending_order


class Source(Node):
    """Pictures, float [N, 3, H, W] in 0..1 -> symbols, complex64 [N, T, k], in time order (eq. 1).

    Each group's mean power over all its blocks, silent ones included, is exactly Ps (eq. 2).
    """

    def __init__(self, config: SystemConfig, condition: Callable[..., Context], networks: Networks) -> None:
        super().__init__(config, condition)
        self.encoder = networks.encoder
        self.parity = (networks.parity or networks.relay)() if config.systematic else None

    def forward(self, images: Tensor, plan: Plan) -> Tensor:
        self._check(plan, "images", images, (3, *plan.size), torch.float32)
        context = self.condition(plan, len(images))

        def encode(piece: Piece) -> Tensor:
            tiles = cut_tiles(images[pixels_of(piece.seen, plan.tile)], plan.tile)
            return self._encode(tiles, context.select(piece.tiles, piece.grid))

        symbols = self._run(encode, images, plan.grid)
        symbols = pick(symbols, sending_order(plan, len(images))).unflatten(0, (-1, plan.tiles))
        return normalize_energy(symbols, self.config.symbols * linear_power(plan.link.ps_db, images), plan.groups)

    def _encode(self, tiles: Tensor, context: Context) -> Tensor:
        symbols = checked(
            "encoder", self.encoder(tiles, context), (len(tiles), self.config.encoder_symbols), torch.complex64
        )
        codeword = functional.pad(symbols, (0, self.config.symbols - self.config.encoder_symbols))
        if self.parity is None:
            return codeword
        # Section V-B3: the second block is made from the first alone, so it brings no new information.
        parity = self.parity(codeword, torch.zeros_like(codeword), 0, context)
        shape = len(tiles), context.schedule.lengths[1]
        return torch.cat([symbols, checked("parity function", parity, shape, torch.complex64)], 1)
