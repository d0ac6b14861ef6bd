"""The relay channel at the level of symbols (eqs. 3 to 10 and 27 to 32). It is differentiable."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

from relay_models.link import Decibels, Link
from relay_models.plan import Plan


@dataclass(frozen=True)
class Csi:
    """Complex amplitude gains over unit noise, which broadcast to the symbols [N, T, n].

    They include the link's mean gain but not the transmit power. Zero means a lost block or an absent node, and None
    means the gain that the plan assumes.
    """

    sr: Tensor | None = None
    rd: Tensor | None = None
    sd: Tensor | None = None

    def __post_init__(self) -> None:
        for field, gain in zip(fields(self), self.gains, strict=True):
            if gain is not None:
                object.__setattr__(self, field.name, torch.as_tensor(gain))

    @property
    def gains(self) -> tuple[Tensor | None, ...]:
        return tuple(getattr(self, field.name) for field in fields(self))

    def by_tile(self, count: int, tiles: int, device: torch.device) -> list[Tensor | None]:
        """The gains of `count` pictures, each [N T, n or 1]."""
        return [
            None if gain is None else torch.atleast_1d(gain).to(device).expand(count, tiles, -1).flatten(0, 1)
            for gain in self.gains
        ]

    def during(self, span: slice) -> "Csi":
        """The gains of the symbols in `span`."""
        return Csi(*(g if g is None or g.ndim == 0 or g.shape[-1] == 1 else g[..., span] for g in self.gains))


def amplitude(gain_db: Decibels, device: torch.device | None = None) -> Tensor:
    """The amplitude of a power gain in dB, shaped to broadcast to symbols [N, T, n]."""
    return 10 ** (torch.as_tensor(gain_db, dtype=torch.float32, device=device).reshape(-1, 1, 1) / 20)


def counter_phase(gain: Tensor) -> Tensor:
    """conj(h) / |h|: the factor that cancels a gain's phase (eqs. 28 and 31). It is 1 where the gain is zero."""
    gain = gain.to(torch.complex64)
    return (gain + (gain == 0)).sgn().conj_physical()


def complex_noise(shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    """CN(0, 1): variance 1/2 in each real dimension."""
    return torch.randn(shape, dtype=torch.complex64, generator=generator, device=generator.device)


@dataclass(frozen=True)
class Channel:
    """One draw of the channel: each link's gain, the noise at both receivers, and what the receivers are told."""

    sr: Tensor
    rd: Tensor
    sd: Tensor
    relay_noise: Tensor
    destination_noise: Tensor
    csi: Csi | None = None

    @classmethod
    def draw(
        cls, plan: Plan, count: int, generator: torch.Generator, link: Link | None = None, fading: bool = False
    ) -> Self:
        """Draw for `count` pictures on the true `link`, by default the plan's, on the generator's device.

        With `fading`, each link has one Rayleigh coefficient for each group. Both transmitters precode, so the gains
        here are those that the symbols meet from before the precoder (eqs. 29 and 32).
        """
        link = link or plan.link
        shape = (count, plan.tiles, plan.schedule.symbols)
        noise = complex_noise(shape, generator), complex_noise(shape, generator)
        sr, rd, sd = (amplitude(gain_db, generator.device) for gain_db in (link.sr_db, link.rd_db, link.sd_db))
        if not fading:
            return cls(sr, rd, sd, *noise)
        fades = complex_noise((3, count, len(plan.groups), 1), generator)
        h_sr, h_rd, h_sd = fades.repeat_interleave(torch.tensor(plan.groups, device=generator.device), dim=2)
        sr, rd, sd = sr * h_sr * counter_phase(h_sd), rd * h_rd.abs(), sd * h_sd.abs()
        return cls(sr, rd, sd, *noise, Csi(sr, rd, sd))

    @property
    def relay_csi(self) -> Csi | None:
        """What the relay is told: as `csi`, but with its own link in full."""
        return self.csi and replace(self.csi, sr=self.sr)

    @property
    def mirrored(self) -> Self:
        """The draw with the same gains and the opposite noise, which is just as likely."""
        return replace(self, relay_noise=-self.relay_noise, destination_noise=-self.destination_noise)

    def to_relay(self, x_s: Tensor) -> Tensor:
        """What the relay hears, complex [N, T, k], in every block whether it listens or not."""
        return torch.addcmul(self.relay_noise, self.sr, x_s)

    def to_destination(self, x_s: Tensor, x_r: Tensor) -> Tensor:
        """What the destination hears, complex [N, T, k]."""
        return torch.addcmul(self.destination_noise, self.sd, x_s).addcmul_(self.rd, x_r)


def draw_fast_fading(plan: Plan, count: int, generator: torch.Generator, link: Link | None = None) -> Channel:
    """Draw a Rayleigh coefficient for each link and symbol. Only the receiver of a link knows its coefficients."""
    mean = Channel.draw(plan, count, generator, link)
    h_sr, h_rd, h_sd = complex_noise((3, *mean.relay_noise.shape), generator)
    rd, sd = mean.rd * h_rd, mean.sd * h_sd
    return replace(mean, sr=mean.sr * h_sr, rd=rd, sd=sd, csi=Csi(mean.sr, rd, sd))
