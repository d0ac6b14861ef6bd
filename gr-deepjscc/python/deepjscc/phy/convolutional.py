"""The header's code: constraint length 9, rate 1/3, punctured to 2/5, with a soft Viterbi decoder."""

import numpy as np

MEMORY = 8
STEPS = 192
MESSAGE_BITS = STEPS - MEMORY

_GENERATORS = (0o557, 0o663, 0o711)
_TAPS = np.array([[generator >> (MEMORY - age) & 1 for age in range(MEMORY + 1)] for generator in _GENERATORS])
_SENT = np.tile([True, True, True, True, True, False], STEPS // 2)
_STATES = 1 << MEMORY
# The decoder takes two steps of the trellis at a time, which halves the calls into NumPy.
_STRIDE = 2
_FAN = 1 << _STRIDE


def _branch_signs() -> np.ndarray:
    """[code bits of a stride, branches]. A branch's number is the bits that it spans, with the oldest lowest."""
    bits = np.arange(_STATES * _FAN)[:, None] >> np.arange(MEMORY + _STRIDE) & 1
    code = np.hstack([bits[:, step : step + MEMORY + 1] @ _TAPS[:, ::-1].T % 2 for step in range(_STRIDE)])
    return (1 - 2 * code.T[_SENT[: code.shape[1]]]).astype(np.float32)


def _inverse_of_first_generator() -> np.ndarray:
    response = np.zeros(STEPS, np.int64)
    response[MEMORY] = 1
    for step in range(1, MESSAGE_BITS):
        response[MEMORY + step] = response[step : step + MEMORY] @ _TAPS[0, :0:-1] % 2
    return response[MEMORY:].astype(np.float32)


_BRANCH_SIGNS, _INVERSE = _branch_signs(), _inverse_of_first_generator()
_FIRST_OUTPUTS = np.flatnonzero(np.flatnonzero(_SENT) % len(_GENERATORS) == 0)


def encode(message: np.ndarray) -> np.ndarray:
    """`MESSAGE_BITS` bits -> 480 code bits. The register starts and ends at zero."""
    return np.array([np.convolve(message, taps) for taps in _TAPS]).T.ravel()[_SENT] & 1


def decode(soft: np.ndarray) -> np.ndarray:
    """The likeliest message for 480 soft values, each positive for a code bit of 0."""
    # If the signs alone make a codeword, as they do at a good SNR, no other can be likelier.
    hard = soft < 0
    message = np.convolve(hard[_FIRST_OUTPUTS], _INVERSE)[:MESSAGE_BITS].astype(np.uint8) & 1
    return message if np.array_equal(encode(message), hard) else _viterbi(soft)


def _viterbi(soft: np.ndarray) -> np.ndarray:
    scores = soft.astype(np.float32).reshape(STEPS // _STRIDE, -1) @ _BRANCH_SIGNS
    best, pairs = np.full(_STATES, -np.inf, np.float32), np.empty(2 * _STATES, np.float32)
    best[0] = 0
    left, right = pairs[::2], pairs[1::2]
    for leaving, even, odd in zip(scores.reshape(-1, _FAN, _STATES), scores[:, ::2], scores[:, 1::2], strict=True):
        leaving += best
        np.fmax(even, odd, out=pairs)
        np.fmax(left, right, out=best)
    state, inputs = 0, []
    for arriving in scores.reshape(-1, _STATES, _FAN)[::-1]:
        newest, state = divmod(state * _FAN + int(arriving[state].argmax()), _STATES)
        inputs.append(newest)
    return (np.array(inputs[::-1], np.uint8)[:, None] >> np.arange(_STRIDE, dtype=np.uint8) & 1).ravel()[:MESSAGE_BITS]
