"""Picture quality. Images are float [N, 3, H, W] in 0..1, or uint8. Every metric is per image, on 8-bit levels."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import stdtrit
from torch import Tensor

PEAK = 255.0
MAX_PSNR_DB = 100.0
_WINDOW, _WINDOW_SIGMA = 11, 1.5
_BAND_PIXELS, _FEWEST_ROWS = 2**15, 32


def to_images(pixels: np.ndarray) -> Tensor:
    """uint8 [N, H, W, 3] -> float [N, 3, H, W] in 0..1."""
    return torch.from_numpy(np.array(pixels.transpose(0, 3, 1, 2), np.float32, order="C")).div_(PEAK)


def to_pixels(images: Tensor) -> np.ndarray:
    """float [N, 3, H, W] in 0..1 -> uint8 [N, H, W, 3], clipped and rounded."""
    pixels = np.empty((len(images), *images.shape[2:], images.shape[1]), np.uint8)
    for rows in _bands(images):
        for colour, plane in enumerate(_levels(images[:, :, rows]).to(torch.uint8).cpu().numpy().swapaxes(0, 1)):
            pixels[:, rows, :, colour] = plane
    return pixels


def _levels(images: Tensor) -> Tensor:
    if images.dtype == torch.uint8:
        return images.to(torch.float32, memory_format=torch.contiguous_format)
    return images.detach().float().clamp(0, 1).mul_(PEAK).round_()


def _bands(images: Tensor, overlap: int = 0) -> list[slice]:
    """Runs of rows that bound the working memory. Each shares its last `overlap` rows with the next."""
    step = max(_BAND_PIXELS // (len(images) * images.shape[3]), _FEWEST_ROWS)
    return [slice(top, top + step + overlap) for top in range(0, images.shape[2] - overlap, step)]


def squared_error(a: Tensor, b: Tensor) -> Tensor:
    """Squared error of each pixel, [N, H, W], in grey levels squared and averaged over the colours."""
    return torch.cat([(_levels(a[:, :, rows]) - _levels(b[:, :, rows])).square_().mean(1) for rows in _bands(a)], 1)


def mse(a: Tensor, b: Tensor) -> Tensor:
    """Mean squared error, [N], in grey levels squared."""
    return squared_error(a, b).mean((1, 2))


def psnr_of_mse(error: Tensor) -> Tensor:
    """PSNR in dB for errors from `mse`. An exact copy counts as `MAX_PSNR_DB`, so that means stay finite."""
    return (10 * torch.log10(PEAK**2 / error)).clamp(max=MAX_PSNR_DB)


def psnr(a: Tensor, b: Tensor) -> Tensor:
    """Peak signal-to-noise ratio in dB, [N], with a peak of 255."""
    return psnr_of_mse(mse(a, b))


def ssim(a: Tensor, b: Tensor) -> Tensor:
    """Structural similarity, [N] (Wang et al., 2004): an 11x11 Gaussian window, averaged over the colours.

    The window is cut down to fit a picture that is smaller than it.
    """
    height, width = (size - min(_WINDOW, size) + 1 for size in a.shape[2:])
    bands = _bands(a, a.shape[2] - height)
    sums = [_similarities(a[:, :, rows], b[:, :, rows]).sum((1, 2, 3)) for rows in bands]
    return torch.stack(sums).sum(0) / (a.shape[1] * height * width)


def _similarities(a: Tensor, b: Tensor) -> Tensor:
    # Centring keeps the variances, which are differences of large squares, accurate in float32.
    centre = PEAK / 2
    x, y = _levels(a).sub_(centre), _levels(b).sub_(centre)
    mean_x, mean_y, squares, product = map(_blur, (x, y, torch.addcmul(x * x, y, y), x * y))
    c1, c2 = (0.01 * PEAK) ** 2, (0.03 * PEAK) ** 2
    both, apart = mean_x * mean_y, (mean_x - mean_y).square_()
    covariance = product.sub_(both).mul_(2).add_(c2)
    structure = covariance / squares.sub_(apart).sub_(both, alpha=2).add_(c2)
    agreement = (mean_x.add_(centre) * mean_y.add_(centre)).mul_(2).add_(c1)
    return structure.mul_(agreement).div_(apart.add_(agreement))


def _blur(planes: Tensor) -> Tensor:
    for axis in (2, 3):
        size = min(_WINDOW, planes.shape[axis])
        window = torch.softmax(-((torch.arange(size) - (size - 1) / 2) ** 2) / (2 * _WINDOW_SIGMA**2), 0).tolist()
        shifts = [planes.narrow(axis, start, planes.shape[axis] - size + 1) for start in range(size)]
        planes = shifts[0] * window[0]
        for shifted, weight in zip(shifts[1:], window[1:], strict=True):
            planes.add_(shifted, alpha=weight)
    return planes


def mean_interval(values: Tensor | np.ndarray | Sequence[float]) -> tuple[float, float]:
    """The mean, and the half width of its 95% interval by Student's t. The half width of one value is given as 0."""
    samples = torch.as_tensor(values, dtype=torch.float64).flatten()
    count = len(samples)
    half_width = stdtrit(count - 1, 0.975) * float(samples.std()) / math.sqrt(count) if count > 1 else 0.0
    return float(samples.mean()), float(half_width)


def share_interval(share: float, count: int) -> float:
    """How far Wilson's 95% interval reaches from a `share` of `count` trials, on its longer side. It is never 0."""
    spread = 1.96**2 / count
    return (abs(0.5 - share) * spread + math.sqrt(spread * (share * (1 - share) + spread / 4))) / (1 + spread)
