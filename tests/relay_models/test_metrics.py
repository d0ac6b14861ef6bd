import numpy as np
import pytest
import scipy.stats
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from relay_models import metrics
from relay_models.samples import sample


@pytest.fixture
def pairs():
    clean = np.stack([sample("astronaut")[40:100, 180:260], sample("coffee")[:60, :80]])
    noise = np.random.default_rng(0).normal(size=clean.shape) * np.array([3, 25])[:, None, None, None]
    return clean, (clean + noise).clip(0, 255).astype(np.uint8)


def test_psnr_matches_scikit_image(pairs):
    expected = [peak_signal_noise_ratio(a, b) for a, b in zip(*pairs, strict=True)]
    assert metrics.psnr(*map(metrics.to_images, pairs)).tolist() == pytest.approx(expected, abs=1e-4)


def test_ssim_matches_scikit_image(pairs):
    options = {"channel_axis": 2, "gaussian_weights": True, "use_sample_covariance": False}
    expected = [structural_similarity(a, b, **options) for a, b in zip(*pairs, strict=True)]
    assert metrics.ssim(*map(metrics.to_images, pairs)).tolist() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("size", [(1, 1), (4, 40), (11, 10)])
def test_ssim_takes_pictures_smaller_than_its_window(size):
    images = torch.rand(1, 3, *size, generator=torch.Generator().manual_seed(0))
    assert metrics.ssim(images, images).item() == pytest.approx(1, abs=1e-4)
    assert metrics.ssim(images, images / 2).item() < 0.9


def test_images_are_clipped_and_rounded_first():
    white = torch.ones(1, 3, 2, 2)
    assert metrics.psnr(white, white + 1).item() == metrics.MAX_PSNR_DB
    assert metrics.mse(white, white - 0.4 / 255).item() == 0
    assert metrics.mse(white, white - 0.6 / 255).item() == 1


def test_pixels_survive_the_trip_through_floats():
    pixels = np.arange(768).astype(np.uint8).reshape(2, 8, 16, 3)
    assert np.array_equal(metrics.to_pixels(metrics.to_images(pixels)), pixels)


def test_the_interval_is_students():
    values = [30.0, 31.5, 29.0, 35.0]
    low, high = scipy.stats.ttest_1samp(values, 0).confidence_interval()
    assert metrics.mean_interval(values) == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert metrics.mean_interval([3.0]) == (3.0, 0.0)


@pytest.mark.parametrize(("right", "count"), [(2, 2), (0, 5), (40, 100), (8510, 10_000)])
def test_a_shares_interval_is_wilsons(right, count):
    low, high = scipy.stats.binomtest(right, count).proportion_ci(method="wilson")
    reach = max(right / count - low, high - right / count)
    assert metrics.share_interval(right / count, count) == pytest.approx(reach, rel=1e-3)
