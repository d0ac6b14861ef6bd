"""The coordinates in which the compact networks see a patch."""

import math
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from relay_models.backbones.tokens import side_of, to_patches

_COLOURS = ((1.0, 1.0, 1.0), (1.0, 0.0, -1.0), (1.0, -2.0, 1.0))
_COLOUR_VARIANCE = (0.137, 0.0077, 0.0022)
_SPECTRAL_SLOPE = 3.5
_GREY = 0.47


class PatchBasis(nn.Module):
    """A DCT in opponent colours, strongest coefficient first, half whitened.

    Scaling a coefficient by variance^(-1/4) is the best linear code for a noisy channel, so the networks start near
    one. The variances are a power law that fits photographs; nothing here is learned or stored.
    """

    cosines: Tensor
    colours: Tensor
    weights: Tensor
    rank: Tensor

    def __init__(self, patch: int) -> None:
        super().__init__()
        self.patch = patch
        steps = torch.arange(patch, dtype=torch.float64)
        variance, order = _ranked(patch)
        self.gain = 2 / float(variance.sqrt().mean().sqrt())
        buffers = {
            "cosines": normalize(torch.cos(math.pi / patch * steps[:, None] * (steps + 0.5))).float(),
            "colours": normalize(torch.tensor(_COLOURS)),
            "weights": (self.gain * variance**-0.25).float(),
            "rank": order.argsort(),
        }
        for name, values in buffers.items():
            self.register_buffer(name, values, persistent=False)

    def index(self, colour: int, vertical: int, horizontal: int) -> int:
        """The place of a coefficient, given its colour (0 is luminance) and its two frequencies."""
        return int(self.rank[(colour * self.patch + vertical) * self.patch + horizontal])

    def analyse(self, tiles: Tensor) -> Tensor:
        """[M, 3, tile, tile] -> coefficients [M, tokens, 3 patch^2]."""
        spectra = self._transform(tiles - _GREY, self.colours, self.cosines).flatten(1)
        places, _ = _places(self.patch, tiles.shape[3], tiles.device)
        return spectra.gather(1, places.expand_as(spectra)).view(len(tiles), -1, len(self.weights)) * self.weights

    def synthesise(self, coefficients: Tensor) -> Tensor:
        tile, spectra = side_of(coefficients) * self.patch, (coefficients / self.weights).flatten(1)
        _, places = _places(self.patch, tile, spectra.device)
        spectra = spectra.gather(1, places.expand_as(spectra)).view(-1, 3, tile, tile)
        return self._transform(spectra, self.colours.T, self.cosines.T) + _GREY

    def _transform(self, tiles: Tensor, colours: Tensor, cosines: Tensor) -> Tensor:
        """One matrix across the colours, and the other along the rows and the columns of each patch."""
        rows = (colours @ tiles.flatten(2)).reshape(-1, self.patch) @ cosines.T
        return (cosines @ rows.view(-1, self.patch, tiles.shape[3])).view(tiles.shape)


def _ranked(patch: int) -> tuple[Tensor, Tensor]:
    """The coefficients' variances from the largest down, and their places in [colour, vertical, horizontal]."""
    steps = torch.arange(patch, dtype=torch.float64)
    spectrum = patch**2 * (1 + steps[:, None] + steps) ** -_SPECTRAL_SLOPE
    variance = torch.outer(torch.tensor(_COLOUR_VARIANCE, dtype=torch.float64), spectrum.flatten()).flatten()
    return variance.sort(descending=True, stable=True)


@lru_cache(8)
@torch.inference_mode(False)
def _places(patch: int, tile: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Where each coefficient of each token lies in a flattened tile of spectra, and the inverse."""
    places = to_patches(torch.arange(3 * tile**2).view(1, 3, tile, tile), patch)[..., _ranked(patch)[1]].flatten()
    return places.to(device), places.argsort().to(device)
