"""The relay node."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from relay_models.channel import Csi, counter_phase
from relay_models.config import SystemConfig
from relay_models.context import Context, pick
from relay_models.errors import InputError
from relay_models.node import Node, checked, linear_power
from relay_models.plan import Plan
from relay_models.power import RecordedStatistics, energy, normalize_energy
from relay_models.tiling import Piece


@dataclass(frozen=True)
class RelayState:
    """The blocks heard so far, equalised, and the relay's own from block 0 on: each complex [N T, its length].

    The `context` of the last step's `plan` is kept, so that the next need not work it out again.
    """

    heard: tuple[Tensor, ...]
    sent: tuple[Tensor, ...]
    plan: Plan
    context: Context


class Relay(Node):
    """A causal step function (eq. 9). Its network is shown no later block, and none from before its memory.

    Each group's mean power over all its blocks, silent ones included, is Pr: exactly, or on average if the backbone
    asks for the paper's recorded statistics.
    """

    def __init__(self, config: SystemConfig, condition: Callable[..., Context], function: nn.Module | None) -> None:
        super().__init__(config, condition)
        self.function = function
        self.statistics = RecordedStatistics() if config.records_relay_power else None

    def step(
        self, y: Tensor, block: int, state: RelayState | None, plan: Plan, csi: Csi | None = None
    ) -> tuple[Tensor, RelayState]:
        """Take block `block` as heard, complex64 [N, T, its length], and give the next block to send.

        `state` is None for block 0, and after that the one that the last step returned.
        """
        expected = len(state.heard) if state else 0
        if not plan.schedule.relay_listens(expected):
            raise InputError(f"the relay listens to {len(plan.lengths) - 1} blocks on this schedule, and no more")
        if block != expected:
            raise InputError(f"the relay's state expects block {expected}, not {block}")
        self._check(plan, f"block {block}", y, (plan.tiles, plan.lengths[block]), torch.complex64)
        self._check_csi(csi, y)
        context = state.context if state and state.plan is plan else self.condition(plan, len(y))
        symbols, state = self._advance(y, state, plan, context, csi)
        return self._amplify(symbols, plan), state

    def forward(self, y_r: Tensor, plan: Plan, csi: Csi | None = None, labels: Tensor | None = None) -> Tensor:
        """Step through whole codewords: complex64 [N, T, k] heard -> [N, T, k] sent, zero in the silent blocks."""
        self._check(plan, "y_r", y_r, (plan.tiles, self.config.symbols), torch.complex64)
        self._check_csi(csi, y_r)
        if self.function is None:
            return torch.zeros_like(y_r)
        return functional.pad(self._amplify(self._blocks(y_r, plan, csi, labels), plan), (plan.lengths[0], 0))

    def _blocks(self, y_r: Tensor, plan: Plan, csi: Csi | None, labels: Tensor | None) -> Tensor:
        """All the blocks to send, end to end, before `_amplify`."""
        blocks, state, context = [], None, self._taught(self.condition(plan, len(y_r)), labels)
        for span in plan.schedule.spans[:-1]:
            symbols, state = self._advance(y_r[..., span], state, plan, context, csi and csi.during(span))
            blocks.append(symbols)
        return torch.cat(blocks, -1)

    def _advance(
        self, y: Tensor, state: RelayState | None, plan: Plan, planned: Context, csi: Csi | None
    ) -> tuple[Tensor, RelayState]:
        """The next block, [N, T, its length], before `_amplify`."""
        context = planned.knowing(csi.by_tile(len(y), plan.tiles, y.device)) if csi else planned
        heard = (*(state.heard if state else ()), self.equalize(y.flatten(0, 1), context))
        sent = state.sent if state else (torch.zeros_like(heard[0]),)
        block = len(heard) - 1

        def process(piece: Piece) -> Tensor:
            assert self.function is not None
            inputs = [self._remembered([pick(part, piece.tiles) for part in blocks], plan) for blocks in (heard, sent)]
            symbols = self.function(*inputs, block, context.select(piece.tiles, piece.grid))
            return checked("relay function", symbols, (len(inputs[0]), plan.lengths[block + 1]), torch.complex64)

        symbols = self._run(process, heard[0]).unflatten(0, (len(y), plan.tiles))
        if self.statistics is None:
            share = context.relay_shares[:: plan.tiles, block]
            symbols = normalize_energy(symbols, share * sum(plan.lengths[1:]), plan.groups)
        return symbols, RelayState(heard, (*sent, symbols.flatten(0, 1)), plan, planned)

    def _amplify(self, symbols: Tensor, plan: Plan) -> Tensor:
        """Bring blocks to unit power, if they are not there yet, and then to the power that spends all of Pr."""
        if self.statistics is not None:
            symbols = self.statistics(symbols)
        power = linear_power(plan.link.pr_db, symbols) * self.config.symbols / sum(plan.lengths[1:])
        return symbols * power.sqrt()[:, None, None]

    def equalize(self, y: Tensor, context: Context) -> Tensor:
        """Remove the S-R phase and scale to unit power. Under fading, keep the weight |h| that eq. 30 gives."""
        gain = context.gains[0]
        weight = gain.abs() / context.planned[0] if self.config.channel == "rayleigh" else gain != 0
        return y * (counter_phase(gain) * weight * (1 + energy(gain)).rsqrt())

    def _remembered(self, blocks: list[Tensor], plan: Plan) -> Tensor:
        """The blocks in their places in a codeword, with zeros for the forgotten and the future (eqs. 22 and 34)."""
        first = max(0, len(blocks) - (self.config.memory or len(blocks)))
        before, after = sum(plan.lengths[:first]), sum(plan.lengths[len(blocks) :])
        return functional.pad(torch.cat(blocks[first:], 1), (before, after))
