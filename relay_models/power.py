"""Power limits."""

import torch
from torch import Tensor, nn


def energy(symbols: Tensor) -> Tensor:
    """|x|^2 of each complex symbol."""
    return (symbols * symbols.conj_physical()).real


def group_mean(values: Tensor, groups: tuple[int, ...]) -> Tensor:
    """Replace each tile's value, [N, T], by the mean over its group. `groups` gives their sizes."""
    if len(groups) == values.shape[1]:
        return values
    if len(groups) == 1:
        return values.mean(1, keepdim=True).expand_as(values)
    sizes = torch.tensor(groups, device=values.device)
    owner = torch.repeat_interleave(sizes, output_size=values.shape[1])
    return (values.new_zeros(len(values), len(groups)).index_add(1, owner, values) / sizes)[:, owner]


def normalize_energy(symbols: Tensor, tile_energy: Tensor, groups: tuple[int, ...]) -> Tensor:
    """Scale each group of `symbols`, complex [N, T, n], to a mean energy a tile of `tile_energy`, [N] or [1] (eq. 2).

    A group that is all zeros stays silent.
    """
    parts = torch.view_as_real(symbols)
    present = group_mean(parts.square().sum((2, 3)), groups)
    scale = tile_energy[:, None].sqrt() * present.clamp_min(1e-20).rsqrt()
    return torch.view_as_complex(parts * scale[..., None, None])


class RecordedStatistics(nn.Module):
    """The paper's normalisation at the relay (eqs. 24 and 25), which meets the power limit on average only.

    Training uses each batch's mean and variance and records them; inference uses the record.
    """

    REMEMBERED_BATCHES = 16
    mean: Tensor
    variance: Tensor
    batches: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("variance", torch.ones(()))
        self.register_buffer("batches", torch.zeros(()))

    def forward(self, symbols: Tensor) -> Tensor:
        """Complex symbols of zero mean and unit power."""
        parts = torch.view_as_real(symbols)
        variance, mean = self.variance, self.mean
        if self.training:
            variance, mean = torch.var_mean(parts, correction=0)
            with torch.no_grad():
                weight = (1 / self.batches.add_(1)).clamp_min(1 / self.REMEMBERED_BATCHES)
                self.mean.lerp_(mean, weight)
                self.variance.lerp_(variance, weight)
        return torch.view_as_complex((parts - mean) * (2 * variance + 1e-20).rsqrt())
