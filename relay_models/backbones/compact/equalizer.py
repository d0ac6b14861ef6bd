"""Linear MMSE estimation on many small MIMO channels at once."""

import torch
from torch import Tensor

from relay_models.power import energy

# The linear code only approximates the nodes, and weak modes amplify its error. So no chunk is trusted beyond an SNR of
# 35 dB, which also keeps the covariance positive definite in single precision.
LOADING = 3e-4


def estimate(
    y: Tensor, sd: Tensor, rd: Tensor, direct: Tensor, relayed: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor]:
    """Estimate streams s of unit variance from y = sd (direct s) + rd (relayed s + noise u) + v, in each lane.

    u and v are white noise of unit variance. `y` is complex [M, n, lanes], and the gains `sd` and `rd` are complex
    [M or 1, n or 1, lanes or 1]. The matrices are real: [M or 1, n, streams], the same, and [M or 1, n, n].

    Returns the estimates, complex [M, streams, lanes], and the share of each one's variance that they capture, real
    [M, streams, lanes or 1].
    """
    # With the tiles and the lanes last, every step is one long vector operation, which is many times quicker than a
    # solver that takes the small matrices one by one.
    cross = direct @ relayed.mT
    real = direct, relayed, direct @ direct.mT, cross, relayed @ relayed.mT + noise @ noise.mT
    direct, relayed, of_direct, cross, of_relayed = (matrix.permute(1, 2, 0)[..., None].to(y.dtype) for matrix in real)
    sd, rd = (gain.transpose(0, 1).contiguous() for gain in (sd, rd))
    sd_h, rd_h = sd.conj_physical(), rd.conj_physical()
    response = torch.addcmul(sd[:, None] * direct, rd[:, None], relayed)
    by_direct = torch.addcmul(of_direct * sd_h, cross, rd_h)
    by_relay = torch.addcmul(cross.transpose(0, 1) * sd_h, of_relayed, rd_h)
    signal = torch.addcmul(sd[:, None] * by_direct, rd[:, None], by_relay)

    # Gaussian elimination turns the chunks, one by one, into innovations that are uncorrelated.
    rows, y = torch.cat([signal, response], 1), y.transpose(0, 1)
    estimates, captured, streams = y.new_zeros(()), y.new_zeros(()), direct.shape[1]
    for noise_level in 1 + LOADING * signal.diagonal(0, 0, 1).real.movedim(-1, 0):
        weight = (rows[0, 0].real + noise_level).reciprocal().to(y.dtype)
        gains = (rows[0, 1:] * weight).conj_physical()
        estimates = torch.addcmul(estimates, gains[-streams:], y[0])
        captured = torch.addcmul(captured, gains[-streams:], rows[0, -streams:])
        y = torch.addcmul(y[1:], gains[:-streams], y[0], value=-1)
        rows = torch.addcmul(rows[1:, 1:], gains[:-streams, None], rows[0, 1:], value=-1)
    return estimates.transpose(0, 1), captured.real.transpose(0, 1).expand(estimates.shape[1], -1, -1)


def relative_level(estimates: Tensor, captured: Tensor) -> Tensor:
    """[M]: a tile's power over that of an average tile, judged from its estimates."""
    return (energy(estimates).mean((1, 2)) + 1e-4) / (captured.mean((1, 2)) + 1e-4)
