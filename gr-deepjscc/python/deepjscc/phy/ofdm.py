"""Between cells and samples, for OFDM symbols that start at any fractional time."""

import numpy as np
from scipy import fft

from deepjscc.phy.overlap import windows
from deepjscc.phy.waveform import CELLS, FFT_SIZE, PREFIX, RAMP, SYMBOL, delay_cells, tone, turn

EARLY = 10
"""Samples by which the FFT window starts before the prefix ends, so that a path may come early as well as late."""

_RISE = (np.sin(np.pi / 2 * (np.arange(RAMP) + 0.5) / RAMP) ** 2).astype(np.float32)
_HALF = CELLS // 2


def to_time(cells: np.ndarray) -> np.ndarray:
    """Cells [..., CELLS] -> one period [..., FFT_SIZE]. The transform is unitary."""
    spectrum = np.zeros((*cells.shape[:-1], FFT_SIZE), np.complex64)
    spectrum[..., -_HALF:], spectrum[..., 1 : _HALF + 1] = cells[..., :_HALF], cells[..., _HALF:]
    return fft.ifft(spectrum, norm="ortho", overwrite_x=True)


def to_cells(periods: np.ndarray) -> np.ndarray:
    """The inverse of `to_time`, which drops whatever lies off the subcarriers. It overwrites `periods`."""
    spectrum = fft.fft(periods, norm="ortho", overwrite_x=True)
    return np.concatenate([spectrum[..., -_HALF:], spectrum[..., 1 : _HALF + 1]], axis=-1)


def modulate(cells: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Samples of the symbols `cells` [M, CELLS], whose prefixes start at the non-negative times `starts` [M].

    Each symbol fades in over the first `RAMP` samples of its prefix, while the one before it fades out.
    """
    whole = np.round(starts).astype(int)
    fractions = starts - whole
    periods = to_time(cells * delay_cells(fractions) if fractions.any() else cells)
    samples = np.zeros(whole[-1] + SYMBOL + RAMP, np.complex64)
    windows(samples, FFT_SIZE)[whole + PREFIX] = periods
    prefixes = periods[:, -PREFIX:]
    prefixes[:, :RAMP] *= _RISE
    windows(samples, PREFIX)[whole] += prefixes
    windows(samples, RAMP)[whole + SYMBOL] += periods[:, :RAMP] * _RISE[::-1]
    return samples


def demodulate(samples: np.ndarray, starts: np.ndarray, offset: float) -> np.ndarray:
    """Cells [M, CELLS] of the symbols at times `starts` [M] in `samples`, with the carrier `offset` taken out."""
    firsts = np.round(starts).astype(int) + PREFIX - EARLY
    periods = windows(samples, FFT_SIZE)[firsts]
    periods *= tone(-offset, FFT_SIZE)
    cells = to_cells(periods)
    cells *= delay_cells(firsts - starts - PREFIX)
    cells *= turn(-offset * firsts % 1)[:, None]
    return cells
