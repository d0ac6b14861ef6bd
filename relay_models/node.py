"""What the source, the relay and the destination have in common."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor, nn

from relay_models.channel import Csi
from relay_models.config import SystemConfig
from relay_models.context import Context
from relay_models.errors import InputError
from relay_models.link import Decibels
from relay_models.memory import keep_freed_memory
from relay_models.plan import Plan
from relay_models.threads import all_cores
from relay_models.tiling import Piece, pieces

_HEAVY_PARAMETERS = 100_000
Network = Callable[[Piece], Tensor]


class Node(nn.Module):
    """Runs a network over tiles. `bf16` lets the network's hidden layers use bfloat16."""

    def __init__(self, config: SystemConfig, condition: Callable[..., Context]) -> None:
        super().__init__()
        self.config = config
        self.condition = condition
        self.bf16 = False
        keep_freed_memory()

    @cached_property
    def _is_heavy(self) -> bool:
        """Whether the network gains from other cores. A small relay would only wait for them."""
        return sum(values.numel() for values in self.parameters()) > _HEAVY_PARAMETERS

    def _check(self, plan: Plan, name: str, values: Tensor, shape: tuple[int, ...], dtype: torch.dtype) -> None:
        fits = plan.tile == self.config.tile and self.config.native_size in (None, plan.size)
        if plan.schedule not in self.config.schedules or not fits:
            raise InputError("this plan is for another system: make it with system.plan()")
        if values.shape[1:] != shape or values.dtype != dtype or len(values) == 0:
            raise InputError(
                f"{name} must be {dtype} [N, {', '.join(map(str, shape))}] for this plan, "
                f"not {values.dtype} {list(values.shape)}"
            )
        for field, value in plan.link.items():
            if getattr(value, "shape", ()) not in ((), (1,), (len(values),)):
                raise InputError(f"{field} must hold one value, or one for each of the {len(values)} pictures")

    def _check_csi(self, csi: Csi | None, symbols: Tensor) -> None:
        for gain in csi.gains if csi else ():
            sizes = () if gain is None else gain.shape
            fits = all(size in (1, whole) for size, whole in zip(sizes[::-1], symbols.shape[::-1], strict=False))
            if len(sizes) > symbols.ndim or not fits:
                raise InputError(
                    f"a gain of shape {list(sizes)} does not broadcast to the symbols, {list(symbols.shape)}"
                )

    def _taught(self, context: Context, labels: Tensor | None) -> Context:
        """The only way for a true label to reach a network. It is shut outside training."""
        return replace(context, labels=labels) if self.training else context

    def _outputs(self, network: Network, like: Tensor, grid: tuple[int, int]) -> Iterator[tuple[Piece, Tensor]]:
        """Each piece of as many pictures as `like` has, with what `network` gives for its kept tiles."""
        reach = self.config.backbone.reach if grid != (1, 1) else 0
        for piece in pieces(len(like), grid, reach, bounded=not self.training):
            cores = all_cores() if self._is_heavy else nullcontext()
            with cores, torch.autocast(like.device.type, torch.bfloat16, enabled=self.bf16):
                output = network(piece)
            yield piece, piece.keep(output)

    def _run(self, network: Network, like: Tensor, grid: tuple[int, int] = (1, 1)) -> Tensor:
        """All those outputs, [N T, ...], row by row."""
        whole = None
        for piece, output in self._outputs(network, like, grid):
            if isinstance(piece.tiles, slice):
                return output.flatten(0, 2)
            whole = output.new_empty(len(like), *grid, *output.shape[3:]) if whole is None else whole
            whole[piece.kept] = output
        assert whole is not None
        return whole.flatten(0, 2)


def checked(network: str, output: Tensor, shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """The output of a network, which may be a user's, if it is what the node needs."""
    if not isinstance(output, Tensor) or output.shape != shape or output.is_complex() != dtype.is_complex:
        found = f"{output.dtype} {list(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
        raise InputError(f"the {network} must return {dtype} {list(shape)}, not {found}")
    return output.to(dtype).resolve_conj()


def linear_power(power_db: Decibels, like: Tensor) -> Tensor:
    """A transmit power in dB as a linear one, [N] or [1], on the device of `like`."""
    return 10 ** (torch.as_tensor(power_db, dtype=torch.float32, device=like.device).reshape(-1) / 10)
