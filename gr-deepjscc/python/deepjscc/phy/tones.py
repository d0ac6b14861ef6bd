"""Removing a receiver's DC, other radios' oscillator leakage, and stray carriers."""

from functools import lru_cache

import numpy as np
from scipy import fft

from deepjscc.phy.waveform import FFT_SIZE, tone, turn

BLOCK = 120
_MOST = 3
# The signal fills half of the band, so its own bins reach this many times the mean with a probability of e^-20.
_THRESHOLD = 45
_DEGREE = 5


@lru_cache(8)
def _slow_shapes(blocks: int) -> np.ndarray:
    shapes = np.polynomial.legendre.legvander(np.linspace(-1, 1, blocks), min(_DEGREE, blocks - 1))
    return np.linalg.qr(shapes)[0].astype(np.complex64)


@lru_cache(8)
def _twiddles(size: int) -> np.ndarray:
    return turn(-np.outer(np.arange(size // BLOCK), np.arange(BLOCK)) / size)


def _periodogram(samples: np.ndarray, size: int) -> np.ndarray:
    """The power of one long transform, done as two sets of short ones, which SciPy runs several at a time."""
    columns = fft.fft(samples.reshape(-1, BLOCK), size // BLOCK, axis=0)
    columns *= _twiddles(size)
    return np.square(np.abs(fft.fft(columns, overwrite_x=True)).T, order="C").ravel()


def remove_tones(samples: np.ndarray, spare: float | None = None) -> np.ndarray:
    """`samples`, a whole number of `BLOCK`s, without their mean and their strongest steady tones.

    A tone at the frequency `spare` is left alone: on the empty centre subcarrier it does no harm.
    """
    samples = samples - samples.mean()
    size = BLOCK * fft.next_fast_len(len(samples) // BLOCK)
    for _ in range(_MOST):
        spectrum = _periodogram(samples, size)
        floor = spectrum.mean()
        if spare is not None:
            reach = max(2, size // (8 * FFT_SIZE))
            spectrum[(round(spare * size) + np.arange(-reach, reach + 1)) % size] = 0
        peak = int(spectrum.argmax())
        if spectrum[peak] <= _THRESHOLD * floor:
            break
        carrier = tone(peak / size, len(samples)).reshape(-1, BLOCK)
        envelope = (samples.reshape(-1, BLOCK) * carrier.conj()).mean(1)
        shapes = _slow_shapes(len(envelope))
        samples -= (carrier * (shapes @ (envelope @ shapes))[:, None]).ravel()
    return samples
