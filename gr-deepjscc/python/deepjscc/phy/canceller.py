"""Cancelling a full-duplex relay's own signal from what it receives."""

from collections import deque
from functools import lru_cache

import numpy as np
from scipy import fft

from deepjscc.phy.overlap import overlapping, windows
from deepjscc.phy.transmitter import Burst
from deepjscc.phy.waveform import LEVEL, RAMP, SYMBOL, decibels, energy, mean_power

TAPS = 40
_PRECURSORS = 14
_SHAPES = 10
_PARAMETERS = TAPS + _SHAPES + 2
_DISTORTION = slice(TAPS, TAPS + _SHAPES + 1)
_DISTORTION_SPREAD = 0.3
# Damping, as a share of each weight's own information. The taps start stiff, or their response outside the band would
# grow to explain the distortion there. The two images are nearly the same signal, and would drift against each other.
_FRESH_STEPS = (3e-2, 3e-2, 3e-3, 3e-4, 3e-5)
_DAMPING = np.r_[np.zeros(TAPS), 1e-2, np.full(_SHAPES - 1, 1e-7), 1e-2, 0]
_MEMORY = 0.8
_CHANGED = 1.3
# A fit is the costliest step. Once this many have agreed, an echo that has not drifted is fitted only now and then.
_SETTLING_FITS = 8
_DRIFTED = 1.05
_RESTING_SLOTS = 7
_FILTER_BLOCK = 512
# As many samples as have their shapes stay in the processor's cache.
_SHAPED_AT_ONCE = 4096
_PHASE_BLOCK = 8
_PHASE_BANDS = 14
_SUM_OF_IMAGINARY = np.tile(np.array([0, 1], np.float32), _PHASE_BLOCK)
# An echo less than this many times as strong as the rest has no phase noise worth the risk of following.
_FAINT = 10
# The relay's preamble and header end its burst. Their edges are left out, where the source's echoes may reach.
_TRAINING = slice(-2 * SYMBOL - RAMP + 64, -RAMP - 48)


def _shapes(sent: np.ndarray) -> np.ndarray:
    """What a transmitter may add to `sent`: its image, odd powers, and what those make of leakage and of the image."""
    shapes = np.empty((_SHAPES, len(sent)), np.complex64)
    image, third, fifth, seventh, level, level_squared, square, square_by_level, fifth_image, cube_by_level = shapes
    np.conjugate(sent, out=image)
    for left, right, product in [
        (sent, image, level),
        (sent, sent, square),
        (sent, level, third),
        (third, level, fifth),
        (fifth, level, seventh),
        (level, level, level_squared),
        (square, level, square_by_level),
        (image, level_squared, fifth_image),
        (third, square, cube_by_level),
    ]:
        np.multiply(left, right, out=product)
    return shapes


def _filtered(signal: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The valid part of `signal` convolved with the `TAPS` taps whose transform is `response`."""
    spectra = fft.fft(overlapping(signal, _FILTER_BLOCK, TAPS - 1))
    spectra *= response
    return fft.ifft(spectra, overwrite_x=True)[:, TAPS - 1 :].ravel()[: len(signal) - TAPS + 1]


class Canceller:
    """Models the echo as a distorting transmitter, a filter of `TAPS` taps, a receiver's image and a constant.

    It is fitted only on the relay's preamble and header, during which the source is silent. The payloads of the two
    are correlated, so a fit on them would remove the wanted signal too. `loop_delay` is the number of samples from a
    transmit time to the receive time at which it is heard.
    """

    def __init__(self, loop_delay: float) -> None:
        self._delay = round(loop_delay)
        self._bursts: deque[Burst] = deque()
        self._weights = np.zeros(_PARAMETERS, np.complex128)
        self._information = np.zeros((_PARAMETERS, _PARAMETERS), np.complex128)
        self._response = np.zeros(_FILTER_BLOCK, np.complex64)
        self._floor = self._fitted_floor = 0.0
        self._fits = self._rested = 0
        self.cancelled_db: float | None = None
        """Power before cancelling over power after, on the last training symbols."""
        self.residual_db: float | None = None
        """What was left on them, noise included, in dB of full scale."""

    def expect(self, burst: Burst) -> None:
        """Note a burst that the relay will send."""
        self._bursts.append(Burst(burst.time + self._delay, burst.samples))

    def __call__(self, time: int, samples: np.ndarray) -> np.ndarray:
        """`samples`, received from `time` on, without the echoes of the bursts that fall in them."""
        while self._bursts and self._bursts[0].end <= time:
            self._bursts.popleft()
        samples, stop = samples.copy(), time + len(samples)
        quiet = np.ones(len(samples), bool)
        for burst in self._bursts:
            low, high = max(time, burst.time), min(stop, burst.end)
            if low >= high:
                continue
            first, last = burst.end + _TRAINING.start, burst.end + _TRAINING.stop
            if time <= first and last <= stop:
                self._train(_reference(burst, first, last), samples[first - time : last - time])
            echo, rest = self._echo(_reference(burst, low, high)), samples[low - time : high - time]
            rest -= echo
            shared = max(min(high, first) - low, 0)
            _remove_phase_noise(rest[:shared], echo[:shared] - np.complex64(self._weights[-1]))
            quiet[low - time : high - time] = False
        if quiet.any():
            samples[quiet] -= samples[quiet].mean()
        return samples

    def _distorted(self, sent: np.ndarray) -> np.ndarray:
        weights, distorted = self._weights[TAPS:-2].astype(np.complex64), sent.copy()
        for start in range(0, len(sent), _SHAPED_AT_ONCE):
            part = distorted[start : start + _SHAPED_AT_ONCE]
            part += weights @ _shapes(part)
        return distorted

    def _echo(self, sent: np.ndarray) -> np.ndarray:
        image, constant = self._weights[-2:].astype(np.complex64)
        echo = _filtered(self._distorted(sent), self._response)
        echo += image * echo.conj()
        echo += constant
        return echo

    def _train(self, sent: np.ndarray, heard: np.ndarray) -> None:
        """Start afresh if the echo has changed, and otherwise refine the model if it may be stale."""
        error = heard - self._echo(sent)
        left = mean_power(error)
        self._rested += 1
        if left > _CHANGED * self._floor:
            self._weights[:] = self._response[:] = self._information[:] = self._fits = 0
            left = self._fit(sent, heard, heard, _FRESH_STEPS)
        elif self._fits < _SETTLING_FITS or self._rested > _RESTING_SLOTS or left > _DRIFTED * self._fitted_floor:
            left = self._fit(sent, heard, error, _FRESH_STEPS[-1:])
        self._floor, self.residual_db = left, decibels(left)
        self.cancelled_db = decibels(mean_power(heard)) - self.residual_db

    def _fit(self, sent: np.ndarray, heard: np.ndarray, error: np.ndarray, stiffnesses: tuple[float, ...]) -> float:
        """A Gauss-Newton step for each stiffness, on top of earlier slots' evidence. Returns the power that is left."""
        earlier = self._information * _MEMORY
        for stiffness in stiffnesses:
            slopes = self._slopes(sent)
            self._information = earlier + _gram(slopes)
            prior = np.zeros(_PARAMETERS)
            prior[_DISTORTION] = mean_power(error) / _DISTORTION_SPREAD**2
            damping = _DAMPING.copy()
            damping[:TAPS] = stiffness
            damping = damping * self._information.diagonal().real + 1e-30
            pull = (error.conj() @ slopes).conj() - prior * self._weights
            self._weights += np.linalg.solve(self._information + np.diag(prior + damping), pull)
            self._response = fft.fft(self._weights[:TAPS], _FILTER_BLOCK).astype(np.complex64)
            error = heard - self._echo(sent)
        left = mean_power(error)
        self._fits, self._rested = self._fits + 1, 0
        self._fitted_floor += (left - self._fitted_floor) * max(1 - _MEMORY, 1 / self._fits)
        return left

    def _slopes(self, sent: np.ndarray) -> np.ndarray:
        """The echo's derivative by each weight, [samples, parameters]."""
        slopes = np.ones((len(sent) - TAPS + 1, _PARAMETERS), np.complex128)
        slopes[:, :TAPS] = windows(self._distorted(sent), TAPS)[:, ::-1]
        # The signals are filtered end to end, as one.
        filtered = windows(_filtered(np.append(_shapes(sent), sent), self._response), len(slopes), len(sent))
        slopes[:, TAPS:-2], slopes[:, -2] = filtered[:-1].T, filtered[-1].conj()
        return slopes


def _gram(columns: np.ndarray) -> np.ndarray:
    """`columns.conj().T @ columns`, at half the cost: NumPy knows that a real product of this kind is symmetric."""
    parts = columns.view(np.float64)
    products = parts.T @ parts
    return products[::2, ::2] + products[1::2, 1::2] + 1j * (products[::2, 1::2] - products[1::2, ::2])


@lru_cache(8)
def _phase_bands(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts and widths of bands that cover a cosine transform, all but its mean."""
    edges = np.r_[1, np.unique(np.geomspace(16, size, _PHASE_BANDS).round().astype(int))]
    return edges[:-1], np.diff(edges)


def _remove_phase_noise(rest: np.ndarray, echo: np.ndarray) -> None:
    """Take from `rest` what slow changes in the phase of `echo` explain, by a Wiener filter measured on this slot.

    The wanted signal disturbs the measurement equally at all rates, so whatever stands above the fastest band is the
    echo's. The mean is left out, because that is where the correlation of the two payloads falls.
    """
    blocks = len(rest) // _PHASE_BLOCK
    if blocks < 256 or (strength := energy(echo)) < _FAINT * energy(rest):
        return
    rest, echo = rest[: blocks * _PHASE_BLOCK], echo[: blocks * _PHASE_BLOCK]
    turns = (rest * echo.conj()).view(np.float32).reshape(blocks, -1) @ _SUM_OF_IMAGINARY
    size = fft.next_fast_len(blocks, real=True)
    spectrum = fft.dct(turns * np.float32(blocks / (strength + 1e-30)), n=size, norm="ortho")
    starts, widths = _phase_bands(size)
    levels = np.add.reduceat(spectrum**2, starts) / widths + 1e-30
    spectrum[0] = 0
    spectrum[1:] *= np.maximum(1 - levels[-1] * (1 + np.sqrt(2 / widths)) / levels, 0).repeat(widths)
    rest -= echo * (1j * fft.idct(spectrum, norm="ortho")[:blocks]).repeat(_PHASE_BLOCK)


def _reference(burst: Burst, start: int, stop: int) -> np.ndarray:
    """The sent samples on which the echo from `start` to `stop` depends, scaled so that their powers stay near 1."""
    first = start - burst.time - (TAPS - 1 - _PRECURSORS)
    reference = np.zeros(stop - start + TAPS - 1, np.complex64)
    known = burst.samples[max(first, 0) : first + len(reference)]
    np.multiply(known, np.float32(0.5 / LEVEL), out=reference[max(-first, 0) :][: len(known)])
    return reference
