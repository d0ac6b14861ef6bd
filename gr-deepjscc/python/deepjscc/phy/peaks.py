"""Peak control by clipping and filtering."""

import math

import numpy as np

from deepjscc.phy.ofdm import to_cells, to_time
from deepjscc.phy.waveform import CELLS, FFT_SIZE, energy

CLIP_DB = 5.95
# Filtering gives back about half of each clipped peak, so each pass takes off more than the excess.
_OVERSHOOT = 1.4


def limit_peaks(cells: np.ndarray, mean_power: float, passes: int = 1) -> np.ndarray:
    """Symbols [M, CELLS] whose peaks are cut to about `CLIP_DB` over a signal with cells of `mean_power`.

    Their energy is kept. The distortion stays on the used subcarriers, so the spectrum does not widen.
    """
    ceiling = math.sqrt(mean_power * CELLS / FFT_SIZE) * 10 ** (CLIP_DB / 20)
    before = energy(cells)
    for _ in range(passes):
        periods = to_time(cells)
        periods *= _OVERSHOOT - _OVERSHOOT * ceiling / np.maximum(np.abs(periods), ceiling)
        cells = cells - to_cells(periods)
        cells *= math.sqrt(before / energy(cells))
    return cells
