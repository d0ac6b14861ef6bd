"""The destination node."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from relay_models.backbones.base import Networks
from relay_models.channel import Csi, counter_phase
from relay_models.config import SystemConfig
from relay_models.context import Context, pick
from relay_models.node import Node, checked
from relay_models.plan import Plan
from relay_models.power import energy
from relay_models.tiling import Piece, join_tiles, pixels_of, sending_order


@dataclass(frozen=True)
class Reconstruction:
    """`images` is float [N, 3, H, W], in 0..1 except during training. `logits` is None unless the system classifies."""

    images: Tensor
    logits: Tensor | None = None


class Destination(Node):
    """Symbols over unit noise, complex64 [N, T, k], in time order -> pictures (eq. 19)."""

    def __init__(self, config: SystemConfig, condition: Callable[..., Context], networks: Networks) -> None:
        super().__init__(config, condition)
        self.decoder = networks.decoder
        self.classifier = networks.classifier

    def forward(self, y_d: Tensor, plan: Plan, csi: Csi | None = None, labels: Tensor | None = None) -> Reconstruction:
        self._check(plan, "y_d", y_d, (plan.tiles, self.config.symbols), torch.complex64)
        self._check_csi(csi, y_d)
        y, context = y_d.flatten(0, 1), self._taught(self.condition(plan, len(y_d)), labels)
        told = csi and csi.by_tile(len(y_d), plan.tiles, y.device)
        order = sending_order(plan, len(y_d))
        by_rows = order if isinstance(order, slice) else order.argsort()

        def heard(piece: Piece) -> tuple[Tensor, Context]:
            """The symbols and the context of a piece, with the direct link's phase removed."""
            sent = piece.tiles if isinstance(by_rows, slice) else by_rows[piece.tiles]
            known = context.select(sent, piece.grid)
            if not told:
                return pick(y, sent), known
            sr, rd, sd = (known := known.knowing([gain if gain is None else pick(gain, sent) for gain in told])).gains
            turn = counter_phase(torch.where(sd != 0, sd, rd))
            return pick(y, sent) * turn, replace(known, gains=(energy(sr).sqrt().to(sr.dtype), rd * turn, sd * turn))

        def decode(piece: Piece) -> Tensor:
            symbols, known = heard(piece)
            decoded = self.decoder(symbols, *([] if logits is None else [pick(logits, piece.tiles)]), known)
            decoded = checked("decoder", decoded, (len(symbols), 3, plan.tile, plan.tile), torch.float32)
            return decoded if self.training else decoded.clamp(0, 1)

        logits = None if self.classifier is None else self._run(lambda piece: self._classify(*heard(piece)), y)
        images = torch.empty(len(y_d), 3, *plan.size, device=y.device)
        for piece, tiles in self._outputs(decode, y_d, plan.grid):
            place = pixels_of(piece.kept, plan.tile)
            images[place] = join_tiles(tiles, images[place].shape[2:])
        return Reconstruction(images, logits)

    def _classify(self, y: Tensor, context: Context) -> Tensor:
        assert self.classifier is not None
        return checked("classifier", self.classifier(y, context), (len(y), len(self.config.classes)), torch.float32)
