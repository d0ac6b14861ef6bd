"""What one simulated radio does to the samples that it sends and receives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft
from scipy.signal import lfilter

from deepjscc.phy.profiles import Radio
from deepjscc.phy.waveform import LEVEL, power

PHASE_NOISE_CORNER_HZ = 20e3
_WANDER_PERIOD_S = 60.0


def complex_noise(generator: np.random.Generator, count: int) -> np.ndarray:
    """CN(0, 1): variance 1/2 in each real dimension."""
    return generator.standard_normal(2 * count, np.float32).view(np.complex64) * np.float32(0.5**0.5)


def _draw_gain(level_db: float | None, generator: np.random.Generator) -> np.complex64:
    """An amplitude of the given level at a random phase, or zero."""
    phase = np.exp(2j * np.pi * generator.random())
    return np.complex64(0 if level_db is None else 10 ** (level_db / 20) * phase)


@dataclass(frozen=True)
class Oscillator:
    """A crystal that drives both carrier and sample clock, fast by the ratio `error` plus a slow swing."""

    error: float = 0.0
    swing: float = 0.0
    period: float = 1.0
    phase: float = 0.0

    @classmethod
    def draw(cls, radio: Radio, rate_hz: float, generator: np.random.Generator) -> Self:
        swing = radio.wander_ppb_per_s * 1e-9 * _WANDER_PERIOD_S / (2 * np.pi)
        error = generator.uniform(-1, 1) * radio.ppm * 1e-6
        return cls(error, swing, _WANDER_PERIOD_S * rate_hz, generator.uniform(0, 2 * np.pi))

    def lead(self, times: np.ndarray) -> np.ndarray:
        """Samples by which this clock is ahead at the true `times`."""
        angles = 2 * np.pi * times / self.period + self.phase
        return self.error * times + self.swing * self.period / (2 * np.pi) * (np.sin(angles) - np.sin(self.phase))


class _PhaseNoise:
    """A first-order process, held for a few samples at a time."""

    _HOLD = 8

    def __init__(self, level_dbc: float | None, rate_hz: float, generator: np.random.Generator) -> None:
        self._generator = generator
        self._pole = np.exp(-2 * np.pi * PHASE_NOISE_CORNER_HZ * self._HOLD / rate_hz)
        self._drive = 0 if level_dbc is None else 10 ** (level_dbc / 20) * np.sqrt(1 - self._pole**2)
        self._state = np.zeros(1)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        if not self._drive:
            return samples
        steps = self._generator.standard_normal(-(-len(samples) // self._HOLD))
        phases, self._state = lfilter([self._drive], [1, -self._pole], steps, zi=self._state)
        return samples * np.exp(1j * phases).astype(np.complex64).repeat(self._HOLD)[: len(samples)]


def _quantize(samples: np.ndarray, bits: int | None) -> np.ndarray:
    if bits is None:
        return samples
    steps = np.float32(2 ** (bits - 1))
    return (np.clip(np.rint(samples.view(np.float32) * steps), -steps, steps - 1) / steps).view(np.complex64)


def _amplify(samples: np.ndarray, back_off_db: float | None) -> np.ndarray:
    """Rapp's amplifier with p = 2. Its distortion is formed at twice the rate, so that it does not alias."""
    if back_off_db is None:
        return samples
    size = fft.next_fast_len(len(samples) + 32)
    half = size // 2
    spectrum = fft.fft(samples, size, norm="forward")
    fine = fft.ifft(np.concatenate([spectrum[:half], np.zeros(size, np.complex64), spectrum[half:]]), norm="forward")
    drive = power(fine) / np.float32(LEVEL**2 * 10 ** (back_off_db / 10))
    spectrum = fft.fft(fine * (1 / np.sqrt(np.sqrt(1 + drive * drive)) - 1), norm="forward")
    distortion = fft.ifft(np.concatenate([spectrum[:half], spectrum[size + half :]]), norm="forward")
    return samples + distortion[: len(samples)]


class TransmitChain:
    """Converter, mixer with image and leakage, synthesiser and amplifier."""

    def __init__(self, radio: Radio, rate_hz: float, generator: np.random.Generator) -> None:
        self._radio = radio
        self._image = _draw_gain(radio.image_db, generator)
        self._leakage = _draw_gain(radio.leakage_dbc, generator) * np.float32(LEVEL)
        self._phase_noise = _PhaseNoise(radio.phase_noise_dbc, rate_hz, generator)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        samples = _quantize(samples, self._radio.bits)
        samples = samples + self._image * samples.conj() + self._leakage
        return _amplify(self._phase_noise(samples), self._radio.back_off_db)


class ReceiveChain:
    """Synthesiser, noise of unit power, mixer with image and DC, gain and converter."""

    def __init__(self, radio: Radio, rate_hz: float, generator: np.random.Generator) -> None:
        self._radio, self._generator = radio, generator
        self._image = _draw_gain(radio.image_db, generator)
        self._dc = _draw_gain(radio.dc_dbc, generator)
        self._phase_noise = _PhaseNoise(radio.phase_noise_dbc, rate_hz, generator)

    def usual_gain(self, wanted_power: float, own_power: float) -> float:
        """The amplitude gain that an operator would set, so that the expected input comes out at `LEVEL`."""
        return float(LEVEL / np.sqrt(1 + wanted_power * (1 + abs(self._dc) ** 2) + own_power))

    def __call__(self, samples: np.ndarray, wanted_power: float, gain: float) -> np.ndarray:
        dc = self._dc * np.float32(wanted_power**0.5)
        samples = self._phase_noise(samples) + complex_noise(self._generator, len(samples))
        samples += self._image * samples.conj() + dc
        return _quantize(samples * np.float32(gain), self._radio.bits)
