"""One path from a transmitter to a receiver: delay, multipath, and the difference between their oscillators."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from deepjscc.phy.impairments import Oscillator
from deepjscc.phy.overlap import windows
from deepjscc.phy.timeline import Timeline
from deepjscc.phy.waveform import FFT_SIZE, OVERSAMPLING, SUBCARRIERS, tone, turn

REACH = 64
"""Samples on either side of its own time on which a received sample depends."""

_SIZE = 2 * FFT_SIZE
_HOP = _SIZE - 2 * REACH
_FREQUENCIES = fft.fftfreq(_SIZE).astype(np.float32)
# The radios' filters: flat to 0.35 of the stream's rate, and gone at half of it.
_FILTER = np.sin(np.pi / 2 * np.clip((0.5 - np.abs(_FREQUENCIES)) / 0.15, 0, 1)) ** 2
_FROM_CENTRE = np.arange(_HOP, dtype=np.float32) - _HOP // 2
_RAYS = 8
_LAST_TAP = 16


@dataclass(frozen=True)
class Clock:
    """A radio's sample count, which stood at `epoch` at true time zero."""

    oscillator: Oscillator
    epoch: int

    def local(self, times: np.ndarray) -> np.ndarray:
        return times + self.epoch + self.oscillator.lead(times)

    def true(self, counts: np.ndarray) -> np.ndarray:
        times = counts - self.epoch
        for _ in range(3):
            times = counts - self.epoch - self.oscillator.lead(times)
        return times


class Path:
    """A path of unit mean power gain. `delay` is in stream samples, and `doppler` in cycles per stream sample.

    With a `spread` (RMS, in samples of the waveform) it has Rayleigh taps whose powers fall exponentially.
    """

    def __init__(
        self,
        clocks: tuple[Clock, Clock],
        carrier_cycles: float,
        generator: np.random.Generator,
        delay: float,
        spread: float = 0.0,
        doppler: float = 0.0,
    ) -> None:
        (self._sender, self._receiver), self._carrier_cycles, self._delay = clocks, carrier_cycles, delay
        powers, rays = np.ones(1), 1
        if spread:
            decay = 1 + (1 - np.sqrt(1 + 4 * spread**2)) / (2 * spread**2)
            powers, rays = decay ** np.arange(_LAST_TAP + 1), _RAYS
        phases = np.exp(2j * np.pi * generator.random((len(powers), rays)))
        self._rays = np.sqrt(powers / powers.sum() / rays)[:, None] * phases
        self._dopplers = doppler * np.cos(2 * np.pi * generator.random(phases.shape))
        self._taps = turn(-np.outer(OVERSAMPLING * np.arange(len(powers)), _FREQUENCIES)) * _FILTER

    def sent_at(self, counts: np.ndarray | float) -> np.ndarray:
        """The sender's sample counts for what arrives at the receiver's `counts`."""
        return self._sender.local(self._receiver.true(np.asarray(counts, float))) - self._delay

    def arrives_at(self, count: float) -> float:
        """The inverse of `sent_at`."""
        return float(self._receiver.local(self._sender.true(np.asarray(count + self._delay))))

    def response(self, count: float) -> np.ndarray:
        """The multipath's gain on each subcarrier at the receiver's `count`. Only measurements may ask for it."""
        return self._responses(np.array([count]))[0, SUBCARRIERS * (_SIZE // FFT_SIZE)]

    def _responses(self, counts: np.ndarray) -> np.ndarray:
        taps = (self._rays * np.exp(2j * np.pi * self._dopplers * counts[:, None, None])).sum(2)
        return taps.astype(np.complex64) @ self._taps

    def carry(self, sent: Timeline, start: int, count: int) -> np.ndarray | None:
        """What arrives in `count` samples from the receiver's time `start`, or None if the sender was silent.

        Each block is delayed exactly at its centre, and to first order in the clocks' drift away from it.
        """
        centres = start + _HOP // 2 + np.arange(0, count, _HOP, dtype=float)
        positions = self.sent_at(centres)
        firsts = np.floor(positions).astype(int) - _SIZE // 2
        if not sent.touches(firsts[0], firsts[-1] + _SIZE):
            return None
        window = sent.window(firsts[0], firsts[-1] + _SIZE)
        spectra = fft.fft(windows(window, _SIZE)[firsts - firsts[0]])
        spectra *= self._responses(centres) * turn(np.outer((positions % 1).astype(np.float32), _FREQUENCIES))
        blocks = fft.ifft(spectra)[:, REACH:-REACH]
        drift = float(self.sent_at(centres[0] + count) - positions[0]) / count - 1
        if abs(drift) > 1e-6:
            slopes = fft.ifft(spectra * (np.complex64(2j * np.pi * drift) * _FREQUENCIES))[:, REACH:-REACH]
            blocks += slopes * _FROM_CENTRE
        offset = drift * self._carrier_cycles
        cycles = (positions - centres) * self._carrier_cycles - offset * (_HOP // 2)
        return (blocks * tone(offset, _HOP) * turn(cycles % 1)[:, None]).ravel()[:count]
