"""The linear part of the relay code, which all three nodes share.

A codeword is cut into n equal chunks, a whole number of them in each block. The source mixes its streams into the
chunks, the relay sends causal combinations of the chunks that it has heard, and so the symbols at one place in each
chunk form a small MIMO channel. The source's mixing starts on that channel's eigenmodes, strongest first. The
destination undoes it by linear MMSE with the gains that it knows, so the decoder gets much the same input on any link.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from relay_models.backbones.compact.equalizer import estimate
from relay_models.backbones.compact.layers import zero_linear
from relay_models.backbones.compact.runs import in_runs
from relay_models.context import SNR_FEATURES, Context, Gains
from relay_models.power import energy
from relay_models.schedule import Schedule

if TYPE_CHECKING:
    from relay_models.config import SystemConfig

MAX_CHUNKS = 96


def count_chunks(config: SystemConfig) -> int:
    """The fewest chunks that fit every schedule; but six where that fits too, which leaves the code more freedom."""
    fewest = config.symbols // math.gcd(*(length for schedule in config.schedules for length in schedule.lengths))
    return 6 if 6 % fewest == 0 and config.symbols % 6 == 0 else fewest


@dataclass(frozen=True)
class Matrices:
    """The code on one link. Each has a first dimension of M or 1.

    mixing: [sent chunks, streams], from the encoder's streams to the chunks that it sends.
    parity: [n - sent chunks, sent chunks], zero unless the source is systematic.
    relaying: [n, n], from chunks heard to chunks sent, before each block is normalised.
    spread: [streams], the amplitude that the destination expects of each stream.
    """

    mixing: Tensor
    parity: Tensor
    relaying: Tensor
    spread: Tensor


class ScheduleCode(nn.Module):
    """The matrices for one schedule, as a learned function of the link."""

    blocks: Tensor
    repeat: Tensor
    causal: Tensor

    def __init__(self, config: SystemConfig, schedule: Schedule) -> None:
        super().__init__()
        chunks = count_chunks(config)
        lanes = config.symbols // chunks
        streams = config.encoder_symbols // lanes
        sizes = [length // lanes for length in schedule.lengths]
        block = torch.repeat_interleave(torch.tensor(sizes))
        age = block[:, None] - block
        repeat = torch.zeros(chunks, chunks)
        for chunk in range(sizes[0], chunks):
            repeat[chunk, chunk - sizes[0] if len(sizes) > 2 else (chunk - sizes[0]) % sizes[0]] = 1
        learns = (age > 0) & (age <= (config.memory or chunks)) & (config.relay != "af")
        self.register_buffer("blocks", functional.one_hot(block).float(), persistent=False)
        self.register_buffer("repeat", repeat, persistent=False)
        self.register_buffer("causal", learns.float(), persistent=False)
        self.systematic = config.systematic
        self.shapes = [(streams, streams), (chunks - streams, streams), (chunks, chunks), (streams,)]
        sizes = [math.prod(shape) for shape in self.shapes]
        self.hidden = nn.Linear(SNR_FEATURES, 16)
        self.output = zero_linear(16, sum(sizes))
        # With amplify-and-forward at the paper's link, the relay's path is 1.8 times as strong as the direct one.
        channel = (torch.eye(chunks) + 1.8 * repeat)[:, :streams] / (1 + repeat.sum(1, keepdim=True)).sqrt()
        modes = torch.linalg.eigh(channel.T @ channel + torch.linspace(1e-2, 0, streams).diag()).eigenvectors.flip(1)
        self.output.bias.data[: sizes[0]] = modes.flatten()

    def forward(self, features: Tensor) -> Matrices:
        values = self.output(functional.silu(self.hidden(features))).split([math.prod(s) for s in self.shapes], 1)
        mixing, parity, relaying, spread = (v.view(len(v), *s) for v, s in zip(values, self.shapes, strict=True))
        parity = (parity + self.repeat[len(mixing[0]) :, : len(mixing[0])]) * self.systematic
        return Matrices(mixing, parity, self.repeat + relaying * self.causal, spread.exp())


class LinearCode(nn.Module):
    """The three nodes' linear steps. Call them with autocast off."""

    def __init__(self, config: SystemConfig) -> None:
        super().__init__()
        self.lanes = config.symbols // count_chunks(config)
        self.fixed_gains = config.channel == "awgn"
        self._prefix = f"{config.relay.replace('.', '-')}{'-systematic' if config.systematic else ''}-"
        self.codes = nn.ModuleDict({self._prefix + s.label: ScheduleCode(config, s) for s in config.schedules})

    def _code(self, context: Context) -> ScheduleCode:
        code = self.codes[self._prefix + context.schedule.label]
        assert isinstance(code, ScheduleCode)
        return code

    def matrices(self, context: Context) -> Matrices:
        if "matrices" not in context.cache:
            context.cache["matrices"] = self._code(context)(context.features)
        return context.cache["matrices"]

    def combine(self, matrix: Tensor, symbols: Tensor) -> Tensor:
        """Apply a real matrix, [M or 1, outputs, inputs], to the first chunks of complex [M, chunks x lanes]."""
        parts = torch.view_as_real(symbols).reshape(len(symbols), -1, 2 * self.lanes)[:, : matrix.shape[2]]
        return torch.view_as_complex((matrix @ parts).view(len(symbols), -1, 2))

    def relay(self, heard: Tensor, block: int, context: Context) -> Tensor:
        span = context.schedule.spans[block + 1]
        return self.combine(
            self.matrices(context).relaying[:, span.start // self.lanes : span.stop // self.lanes], heard
        )

    def equalize(self, y: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """Estimate the streams from the destination's symbols, complex [M, k].

        Returns what `estimate` does.
        """
        chunks = y.unflatten(1, (-1, self.lanes))
        estimates, captured = self._estimate(chunks, context, context.gains)
        if self.fixed_gains and not context.as_assumed:
            # On a better link than any in training, shrink the cleaner estimates as the decoder expects.
            silence = torch.zeros_like(chunks[: len(context.features), :, :1])
            expected = torch.minimum(captured, self._estimate(silence, context, context.assumed)[1])
            estimates, captured = estimates * (expected / captured.clamp_min(1e-6)), expected
        return estimates, captured

    def _estimate(self, y: Tensor, context: Context, gains: Gains) -> tuple[Tensor, Tensor]:
        """As `equalize`, for chunks [M, n, lanes]. Of the S-R link, only its strength in each chunk counts."""
        matrices, blocks = self.matrices(context), self._code(context).blocks
        chunks = len(blocks)
        sr, rd, sd = (gain.unflatten(1, (min(chunks, gain.shape[1]), -1)) for gain in gains)
        sent = torch.cat([matrices.mixing, matrices.parity @ matrices.mixing], 1) * matrices.spread[:, None]
        sent = sent * (chunks / sent.square().sum((1, 2), keepdim=True)).sqrt()

        # What the relay sends, as a response to the streams and to its own noise, with each block at its share of Pr.
        snr = energy(sr.to(y.dtype)).mean(2)[:, None]
        noise = matrices.relaying * ((snr > 0) * (1 + snr).rsqrt())
        signal = (noise * snr.sqrt()) @ sent
        present = (signal.square().sum(2) + noise.square().sum(2)) @ blocks
        wanted = chunks * functional.pad(context.relay_shares, (1, 0))
        level = (torch.cat([wanted[:, :1], wanted[:, 1:].sqrt()], 1) * present.clamp_min(1e-12).rsqrt()) @ blocks.T

        channel = sd.to(y.dtype), rd.to(y.dtype), sent, level[..., None] * signal, level[..., None] * noise
        varies = max(rd.shape[2], sd.shape[2]) > 1
        return in_runs(estimate, y, *channel) if varies else estimate(y, *channel)
