"""The OFDM numerology and the fixed sequences that every node knows.

Times count stream samples, of which there are `OVERSAMPLING` in each sample of the waveform. The spare band lets a node
take out a large carrier offset by itself, and keeps the signal clear of a radio's filter skirts. Frequencies are in
cycles per stream sample.
"""

import hashlib
from enum import StrEnum
from functools import cache

import numpy as np

OVERSAMPLING = 2
FFT_SIZE = 512 * OVERSAMPLING
PREFIX = 28 * OVERSAMPLING
RAMP = 14 * OVERSAMPLING
SYMBOL = FFT_SIZE + PREFIX

SUBCARRIERS = np.r_[-240:0, 1:241]
CELLS = len(SUBCARRIERS)
EVEN = SUBCARRIERS % 2 == 0

LEVEL = 0.25
"""RMS amplitude of a transmitter whose cells have unit power, where full scale is 1."""
BOOST = 2.0
"""Power of the preamble, the header and each pilot, over that of the payload."""


class Role(StrEnum):
    SOURCE = "source"
    RELAY = "relay"
    DESTINATION = "destination"


SENDERS = (Role.SOURCE, Role.RELAY)

_CYCLES_PER_DELAY = (SUBCARRIERS / -FFT_SIZE).astype(np.float32)
_FINE = np.arange(256.0)
_QUARTERS = np.array([1, 1j, -1, -1j], np.complex64)
# Powers of j, two bits each, found by a search for low peaks: 3.7 dB over the mean.
_PREAMBLES = {
    Role.SOURCE: "27d8f240973d0a24d9e3255a00d5371e0617f19e742c571a2521119e8723"
    "dd11daa476d5fb57028361237d7192cceff0f8013bd9d829651508dfaaa7",
    Role.RELAY: "2d0cd85cc9bb92bef81883a4719a1a94ff2613c6336f4d30fb24aabb0bbc"
    "a769ecf7ea058cce7effaa7e8240dd21b03d0359ef4b155f532d7a3c4a1e",
}


def _words(label: str, count: int) -> np.ndarray:
    return np.frombuffer(hashlib.shake_128(label.encode()).digest(4 * count), "<u4")


def quarter_turns(label: str, count: int) -> np.ndarray:
    """`count` pseudo-random powers of j, complex64, fixed by `label`."""
    return _QUARTERS[_words(label, count) % 4]


def permutation(label: str, count: int) -> np.ndarray:
    """A pseudo-random order of 0..count-1, fixed by `label`."""
    return np.argsort(_words(label, count), kind="stable")


@cache
def preamble(sender: Role) -> np.ndarray:
    """Cells [CELLS] of a sender's preamble. It uses only the even subcarriers, so its two halves are equal."""
    bits = np.unpackbits(np.frombuffer(bytes.fromhex(_PREAMBLES[sender]), np.uint8))
    cells = np.zeros(CELLS, np.complex64)
    cells[EVEN] = _QUARTERS[2 * bits[::2] + bits[1::2]] * np.sqrt(2 * BOOST)
    return cells


def turn(cycles: np.ndarray) -> np.ndarray:
    """exp(2 pi j cycles) as complex64, for angles of a few cycles at most."""
    angles = np.float32(2 * np.pi) * np.asarray(cycles, np.float32)
    result = np.empty(angles.shape, np.complex64)
    result.real, result.imag = np.cos(angles), np.sin(angles)
    return result


def tone(frequency: float, count: int) -> np.ndarray:
    """`count` samples of exp(2 pi j frequency n), as the product of a coarse and a fine table."""
    coarse, fine = (turn(frequency * steps % 1) for steps in (np.arange(0, count, len(_FINE)), _FINE))
    return (coarse[:, None] * fine).ravel()[:count]


def delay_cells(delays: np.ndarray) -> np.ndarray:
    """What a delay of `delays` [M] samples multiplies the cells by: [M, CELLS]."""
    return turn(np.asarray(delays, np.float32)[:, None] * _CYCLES_PER_DELAY)


def power(values: np.ndarray) -> np.ndarray:
    """Squared magnitudes."""
    return values.real**2 + values.imag**2


def energy(values: np.ndarray) -> float:
    """The sum of `power`, without making that array."""
    return float(np.vdot(values, values).real)


def mean_power(values: np.ndarray) -> float:
    return energy(values) / values.size


def decibels(ratio: float) -> float:
    """A power ratio in dB, with zero given as -200 dB."""
    return float(10 * np.log10(max(ratio, 1e-20)))
