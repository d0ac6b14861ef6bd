"""Rates of the Gaussian relay channel, in bits per complex channel use (Høst-Madsen and Zhang, 2005).

In half duplex each rate is maximised over alpha, the relay's listening share, and gamma, the share of the source's
energy that it spends meanwhile. The relay then sends with power Pr / (1 - alpha). In full duplex both powers are
constant, so far below 0 dB, where sending in bursts pays, a half-duplex rate can be the higher one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from relay_models.link import Link

Duplex = Literal["direct", "half-duplex", "full-duplex"]
_GRID_POINTS, _ZOOMS, _BISECTIONS, _MARGIN = 9, 7, 14, 1e-4


@dataclass(frozen=True)
class Snrs:
    """Linear signal-to-noise ratios of the three links: floats, or arrays of one shape with a value for each fade."""

    sr: Any
    rd: Any
    sd: Any

    @classmethod
    def of(cls, link: Link) -> Self:
        decibels = (link.ps_db + link.sr_db, link.pr_db + link.rd_db, link.ps_db + link.sd_db)
        return cls(*(10 ** (np.asarray(value, float) / 10) for value in decibels))


def direct_rate(snrs: Snrs) -> np.ndarray:
    """The capacity of the S-D link alone."""
    return _capacity(snrs.sd)


def decode_forward_rate(snrs: Snrs, duplex: Duplex) -> np.ndarray:
    """Decode-and-forward. Where the relay hears less than the destination, it is left out."""
    return _coherent_rate(Snrs(np.maximum(snrs.sr, snrs.sd), snrs.rd, snrs.sd), duplex)


def cut_set_bound(snrs: Snrs, duplex: Duplex) -> np.ndarray:
    """The rate that no scheme can pass: decode-and-forward by a relay that also hears what the destination hears."""
    return _coherent_rate(Snrs(snrs.sr + snrs.sd, snrs.rd, snrs.sd), duplex)


def compress_forward_rate(snrs: Snrs, duplex: Duplex) -> np.ndarray:
    """Compress-and-forward with Wyner-Ziv coding."""
    if duplex == "direct":
        return direct_rate(snrs)
    if duplex == "full-duplex":
        return _capacity(snrs.sd + snrs.sr * snrs.rd / (1 + snrs.sr + snrs.rd + snrs.sd))

    def rate(first: Snrs, second: Snrs, alpha: np.ndarray) -> np.ndarray:
        description_bits = (1 - alpha) / alpha * _capacity(second.rd / (1 + second.sd))
        fineness = 2 ** np.minimum(description_bits, 200) - 1
        kept = fineness / (fineness + 1 + first.sr / (1 + first.sd))
        return alpha * _capacity(first.sd + kept * first.sr) + (1 - alpha) * _capacity(second.sd)

    return _best_split(rate, snrs)


def achievable_rate(snrs: Snrs, duplex: Duplex) -> np.ndarray:
    """The better of decode-and-forward and compress-and-forward (eq. 33)."""
    return np.maximum(decode_forward_rate(snrs, duplex), compress_forward_rate(snrs, duplex))


def _capacity(snr: Any) -> np.ndarray:
    return np.log2(1 + snr)


def _joint_capacity(snrs: Snrs, correlation: np.ndarray) -> np.ndarray:
    return _capacity(snrs.sd + snrs.rd + 2 * correlation * np.sqrt(snrs.sd * snrs.rd))


def _coherent_rate(snrs: Snrs, duplex: Duplex) -> np.ndarray:
    if duplex == "direct":
        return direct_rate(snrs)
    if duplex == "full-duplex":
        return _best_correlation(lambda c: _capacity((1 - c**2) * snrs.sr), lambda c: _joint_capacity(snrs, c))

    def rate(first: Snrs, second: Snrs, alpha: np.ndarray) -> np.ndarray:
        at_relay, at_destination = alpha * _capacity(first.sr), alpha * _capacity(first.sd)
        return _best_correlation(
            lambda c: at_relay + (1 - alpha) * _capacity((1 - c**2) * second.sd),
            lambda c: at_destination + (1 - alpha) * _joint_capacity(second, c),
        )

    return _best_split(rate, snrs)


def _best_correlation(
    falling: Callable[[np.ndarray], np.ndarray], rising: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The largest value of the lesser of two cuts, over the correlation of source and relay in 0..1."""
    low = np.zeros(())
    for step in range(1, _BISECTIONS + 1):
        middle = low + 0.5**step
        low = np.where(falling(middle) > rising(middle), middle, low)
    return np.minimum(falling(low), rising(low))


def _best_split(rate: Callable[[Snrs, Snrs, np.ndarray], np.ndarray], snrs: Snrs) -> np.ndarray:
    """Maximise `rate(SNRs while the relay listens, SNRs while it sends, alpha)` on ever finer grids."""
    sr, rd, sd = (value[..., None] for value in np.broadcast_arrays(snrs.sr, snrs.rd, snrs.sd))
    offsets = np.linspace(-0.5, 0.5, _GRID_POINTS)
    alpha_offsets, gamma_offsets = (axis.ravel() for axis in np.meshgrid(offsets, offsets))
    alpha = gamma = np.full(sr.shape, 0.5)
    for zoom in range(_ZOOMS):
        alphas = np.clip(alpha + alpha_offsets * 0.5**zoom, _MARGIN, 1 - _MARGIN)
        gammas = np.clip(gamma + gamma_offsets * 0.5**zoom, 0, 1)
        listening, sending = gammas / alphas, (1 - gammas) / (1 - alphas)
        rates = rate(Snrs(sr * listening, 0, sd * listening), Snrs(0, rd / (1 - alphas), sd * sending), alphas)
        best = rates.argmax(-1)[..., None]
        alpha, gamma = np.take_along_axis(alphas, best, -1), np.take_along_axis(gammas, best, -1)
    return np.maximum(rates.max(-1), direct_rate(snrs))
