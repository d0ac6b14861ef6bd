"""One sender's channel in one slot: a response smoothed over delay, times a phase smoothed over time."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from deepjscc.phy.layout import Pilots
from deepjscc.phy.waveform import CELLS, EVEN, FFT_SIZE, SUBCARRIERS, Role, mean_power, power, preamble

_DELAYS = np.arange(-20, 33)
_LAGS = np.subtract.outer(_DELAYS, _DELAYS) % FFT_SIZE
# Noise alone passes this ratio in about one preamble of 100,000.
_PRESENT = 17.0
_PROFILE_MEMORY = 0.7
_STEEPEST = 0.3
_SLOPE_SPREAD = 0.1
_PHASE_WALK = 1e-4
_LOST_LOG_ODDS = 12.0


@dataclass(frozen=True)
class Sighting:
    """What a preamble alone shows: `response` [CELLS], the noise power of a cell, and the mean delay in samples."""

    response: np.ndarray
    noise: float
    delay: float


@dataclass(frozen=True)
class Estimate:
    """The gain of cell (m, k) is `turns[m] * response[k]`, and `turns` is zero on symbols that did not arrive.

    `slope` is the carrier's turn in radians a symbol. `errors` holds the squared error at each scattered pilot.
    """

    response: np.ndarray
    turns: np.ndarray
    slope: float
    errors: np.ndarray
    whole: bool

    @property
    def strength(self) -> float:
        """Mean power gain."""
        return mean_power(self.response)


class ChannelEstimator:
    """A Wiener estimator that learns the delay profile of one sender's channel from slot to slot."""

    def __init__(self, sender: Role) -> None:
        self._preamble = preamble(sender)
        self._energies = power(self._preamble).astype(np.float64)
        self._overlaps = _by_delay(self._energies)[_LAGS]
        self._energy = float(self._energies.sum())
        self._profile: np.ndarray | None = None
        self._prior = np.ones(len(_DELAYS))

    def sight(self, cells: np.ndarray) -> Sighting | None:
        """Look for the preamble in `cells` [CELLS], whose odd subcarriers hold only noise."""
        cells = cells.astype(np.complex128)
        noise = max(mean_power(cells[~EVEN]), 1e-5 * mean_power(cells))
        matched = _by_delay(cells * self._preamble.conj())[_DELAYS]
        profile = power(matched) / self._energy**2
        floor = noise / self._energy
        if not profile.max() > _PRESENT * floor:
            return None
        paths = np.maximum(profile - max(6 * floor, 0.05 * profile.max()), 0)
        known = profile if self._profile is None else self._profile
        self._profile = _PROFILE_MEMORY * known + (1 - _PROFILE_MEMORY) * profile
        self._prior = np.maximum(self._profile - 1.3 * floor, 0.05 * floor) * CELLS / FFT_SIZE
        return Sighting(
            self._smooth(matched, self._overlaps.copy(), noise), noise, float(paths @ _DELAYS / paths.sum())
        )

    def refine(self, grid: np.ndarray, sync: int, pilots: Pilots, sighting: Sighting, noise: float) -> Estimate:
        """Follow the channel through `grid` [symbols, CELLS] from the preamble at symbol `sync`, by the pilots."""
        received = grid[pilots.symbols[:, None], pilots.columns].astype(np.complex128)
        expected = pilots.values * sighting.response[pilots.columns]
        agreement = (received * expected.conj()).sum(1) / noise
        weights = power(expected).sum(1) / noise
        times = pilots.symbols - sync
        slopes, untwists, walk = _tables(tuple(times.tolist()))
        slope = float(slopes[(2 * (untwists @ agreement).real - (slopes / _SLOPE_SPREAD) ** 2 / 2).argmax()])
        agreement *= np.exp(-1j * slope * times)
        arrived = _arrived(weights - 2 * agreement.real) & received.any(1)
        anchor = float(self._energies @ power(sighting.response)) / noise
        wander = _smooth_phase(walk + 1 / (2 * anchor), agreement.imag * arrived, weights * arrived)
        turns = np.exp(1j * (slope * times + wander)) * arrived
        slope += float(wander @ times / (times @ times))

        matched = grid[sync] * self._preamble.conj().astype(np.complex128)
        np.add.at(matched, pilots.columns, received * (pilots.values * turns[:, None]).conj())
        energies = np.bincount(pilots.columns.ravel(), (power(pilots.values) * arrived[:, None]).ravel(), CELLS)
        response = self._smooth(_by_delay(matched)[_DELAYS], _by_delay(self._energies + energies)[_LAGS], noise)
        errors = power(received - pilots.values * turns[:, None] * response[pilots.columns])[arrived]
        all_turns = np.zeros(len(grid), np.complex64)
        all_turns[pilots.symbols] = turns
        return Estimate(response, all_turns, slope, errors.ravel(), bool(arrived.all()))

    def _smooth(self, matched: np.ndarray, overlaps: np.ndarray, noise: float) -> np.ndarray:
        """The response, from each delay's `matched` filter and the `overlaps` of those filters, which it spoils."""
        overlaps.flat[:: len(_DELAYS) + 1] += noise / self._prior
        taps = np.zeros(FFT_SIZE, np.complex128)
        taps[_DELAYS] = lapack.zposv(overlaps, matched)[1]
        return np.fft.fft(taps)[SUBCARRIERS].astype(np.complex64)


def _by_delay(cells: np.ndarray) -> np.ndarray:
    """The sum of `cells` [CELLS] with each delay from 0 to `FFT_SIZE` undone."""
    spectrum = np.zeros(FFT_SIZE, np.complex128)
    spectrum[SUBCARRIERS] = cells
    return np.fft.ifft(spectrum, norm="forward")


@lru_cache(8)
def _tables(times: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Slopes to try, what undoes each at `times`, and the covariance there of what slope is left and a random walk.

    The nearest slope is within a fifth of a radian at the furthest of the times.
    """
    spans = np.abs(times)
    slopes = np.linspace(-_STEEPEST, _STEEPEST, 2 * max(30, 3 * spans.max() // 4) + 1)
    walk = 0.02**2 * np.outer(times, times) + _PHASE_WALK * np.minimum.outer(spans, spans)
    return slopes, np.exp(-1j * np.outer(slopes, times)), walk


def _arrived(log_odds_lost: np.ndarray) -> np.ndarray:
    """False on the run of symbols, if there is one, whose pilots are far likelier missing than present."""
    totals = np.concatenate([[0], log_odds_lost.cumsum()])
    rises = totals - np.minimum.accumulate(totals)
    stop = int(rises.argmax())
    arrived = np.ones(len(log_odds_lost), bool)
    if rises[stop] > _LOST_LOG_ODDS:
        arrived[max(int(totals[:stop].argmin()) - 1, 0) : stop + 1] = False
    return arrived


def _smooth_phase(prior: np.ndarray, pulls: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The likeliest small phases, whose covariance is `prior`.

    Each symbol observes `pulls / weights`, with a variance of 1 / (2 weights).
    """
    system = weights[:, None] * prior
    system.flat[:: len(prior) + 1] += 0.5
    return prior @ lapack.dgesv(system, pulls)[2]


class NoiseTracker:
    """The noise power of a cell, averaged over slots until a change too large for chance restarts the average."""

    _MEMORY = 2000

    def __init__(self) -> None:
        self.value = 0.0
        self._count = 0

    def update(self, errors: np.ndarray) -> None:
        count = len(errors)
        if count:
            mean = float(errors.mean())
            if abs(mean - self.value) > 4 * self.value / np.sqrt(count):
                self._count = 0
            self._count = min(self._count, self._MEMORY) + count
            self.value += (mean - self.value) * count / self._count
