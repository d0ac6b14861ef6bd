"""Transformer layers over the tokens of a tile."""

from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.compact.runs import in_runs
from relay_models.backbones.tokens import from_mosaic, side_of, to_mosaic
from relay_models.precision import dense, in_float32

HEAD_WIDTH = 32
# This factor makes a position bias learn as fast as the scores that it competes with.
BIAS_SPEED = 4
_SAMPLED_TOKENS = 256


def rms_norm(x: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], eps=1e-6)


def zero_linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    """A linear layer that starts by doing nothing."""
    layer = nn.Linear(inputs, outputs, bias)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Stem(nn.Module):
    """Embeds each token with the first `shared` values of its eight neighbours, which may lie in other tiles."""

    def __init__(self, values: int, shared: int, conditions: int, tokens: int, width: int) -> None:
        super().__init__()
        self.shared = shared
        self.mix = nn.Linear(values + 8 * shared, width)
        self.condition = nn.Linear(conditions, width, bias=False)
        self.position = nn.Parameter(torch.zeros(tokens, width))

    def gather(self, tokens: Tensor, grid: tuple[int, int]) -> Tensor:
        """[M, tokens, values] -> each token, followed by what its neighbours share."""
        if torch.is_autocast_enabled(tokens.device.type):
            tokens = tokens.bfloat16()
        padded = functional.pad(to_mosaic(tokens[..., : self.shared], grid), (0, 0, 1, 1, 1, 1))
        side = side_of(tokens)
        tiles = padded.unfold(1, side + 2, side).unfold(2, side + 2, side).movedim(3, 5).flatten(0, 2)
        around = [tiles[:, y : y + side, x : x + side] for y in range(3) for x in range(3) if (y, x) != (1, 1)]
        return torch.cat([tokens.unflatten(1, (side, side)), *around], 3).flatten(1, 2)

    def forward(self, gathered: Tensor, conditions: Tensor) -> Tensor:
        """What `gather` gave and [M or 1, conditions] -> float32 [M, tokens, width]."""
        with in_float32(gathered):
            offset = self.position + self.condition(conditions)[:, None]
        return dense(self.mix, gathered) + offset


class Mixer(nn.Module):
    """Pre-norm attention and a squared-ReLU MLP."""

    compiles_well = True

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.merge = zero_linear(width, width, bias=False)
        self.expand = nn.Linear(width, 3 * width)
        self.contract = zero_linear(3 * width, width, bias=False)
        self._seen: Tensor | None = None

    def forward(self, x: Tensor, bias: Tensor, mask: Tensor | None = None) -> Tensor:
        """[M, tokens, width] -> the same. `bias` and `mask` broadcast to the scores, [M, heads, keys, queries]."""
        heads = dense(self.project, rms_norm(x)).unflatten(2, (3, -1, HEAD_WIDTH))
        query, key, value = heads.permute(2, 0, 3, 1, 4).contiguous()
        scores = torch.add(bias, key @ query.mT, alpha=HEAD_WIDTH**-0.5)
        # With the keys first, each vector operation of the softmax serves many queries, which halves its time.
        weights = (scores if mask is None else scores + mask).softmax(2)
        x = x + dense(self.merge, (weights.mT @ value).transpose(1, 2).flatten(2))
        normed = rms_norm(x)
        if self.training:
            self._seen = normed.detach()
        hidden = dense(self.expand, normed, relu=True)
        return x + dense(self.contract, hidden * hidden)

    def idleness(self) -> Tensor | float:
        """A penalty on the MLP's units that fired for less than about a third of the last training call's tokens.

        An MLP that has learned nothing yet only adds the optimiser's noise to the signal, so the loss alone switches
        all its units off, after which they get no gradient.
        """
        seen, self._seen = self._seen, None
        if seen is None:
            return 0.0
        tokens = seen.flatten(0, 1)
        inputs = self.expand(tokens[:: len(tokens) // _SAMPLED_TOKENS | 1].float())
        return (-0.5 - inputs.mean(0) / (inputs.detach().std(0) + 1e-3)).relu().square().mean()


class Layer(nn.Module):
    """Attention within each tile, with a learned relative position bias that starts as a distance penalty."""

    offsets: Tensor
    penalty: Tensor

    def __init__(self, width: int, side: int) -> None:
        super().__init__()
        places = torch.cartesian_prod(torch.arange(side), torch.arange(side))
        apart = places - places[:, None]
        slopes = torch.logspace(0, -3, width // HEAD_WIDTH, base=2)[:, None, None]
        index = (apart[..., 0] + side - 1) * (2 * side - 1) + apart[..., 1] + side - 1
        self.register_buffer("offsets", index.flatten(), persistent=False)
        self.register_buffer("penalty", -slopes * apart.float().norm(dim=-1), persistent=False)
        self.relative = nn.Parameter(torch.zeros(len(slopes), (2 * side - 1) ** 2))
        self.mixer = Mixer(width)

    def bound(self) -> Callable[..., Tensor]:
        """The layer as a function of [M, tokens, width] and perhaps a `mask`, with its position bias worked out."""
        learned = self.relative.gather(1, self.offsets.expand(len(self.relative), -1))
        bias = torch.add(self.penalty, learned.view_as(self.penalty), alpha=BIAS_SPEED)
        bias = bias.bfloat16() if torch.is_autocast_enabled(bias.device.type) else bias
        return lambda x, mask=None: self.mixer(x, bias, mask)


class SeamLayer(Layer):
    """Attention within windows that are centred on the corners of tiles, so that no border shows."""

    def across(self, x: Tensor, grid: tuple[int, int]) -> Tensor:
        order, inverse, masks, kinds = _windows(grid, side_of(x), x.device)
        tokens, layer = x.flatten(0, 1), self.bound()
        firsts = torch.arange(0, len(tokens), len(order), device=x.device)[:, None]

        def attend(places: Tensor, kinds: Tensor) -> Tensor:
            return layer(tokens.index_select(0, places.flatten()).unflatten(0, places.shape), masks[kinds])

        windows = in_runs(attend, (firsts + order).view(x.shape[:2]), kinds.repeat(len(firsts)))
        return windows.flatten(0, 1).index_select(0, (firsts + inverse).flatten()).view_as(x)


@lru_cache(16)
@torch.inference_mode(False)
def _windows(grid: tuple[int, int], side: int, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """A picture's tokens in the order of its windows, the inverse of that order, a few masks, and each window's mask.

    The windows wrap round, which brings the first rows and columns next to the last. They must not see each other.
    """
    up, left = (side // 2 if tiles > 1 else 0 for tiles in grid)
    places = to_mosaic(torch.arange(grid[0] * grid[1] * side**2, device=device).view(-1, side**2, 1), grid)
    region = torch.zeros_like(places)
    region[:, :up] += 1
    region[:, :, :left] += 2
    order, region = (from_mosaic(values.roll((-up, -left), (1, 2)), grid)[..., 0] for values in (places, region))
    regions, kinds = region.unique(dim=0, return_inverse=True)
    masks = torch.where(regions[:, None] == regions[..., None], 0.0, -1e4)[:, None].bfloat16()
    return order.flatten(), order.flatten().argsort(), masks, kinds
