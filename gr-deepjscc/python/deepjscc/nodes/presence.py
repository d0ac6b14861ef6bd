"""Which of a node's counts have moved lately. A node keeps its last measurement for ever, and a display must not."""

from __future__ import annotations

import math
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from deepjscc.nodes.destination import DestinationNode
    from deepjscc.nodes.relay import RelayNode

# A sender counts as heard for this long in air time, and for three slots at least. A fault lasts on the wall clock.
_HEARD_S, _HEARD_SLOTS, _ALARM_S = 0.2, 3, 1.5


class Activity:
    """Remembers when each named count last changed."""

    def __init__(self) -> None:
        self._moved: dict[str, tuple[int, float]] = {}

    def __call__(self, name: str, count: int) -> bool:
        """By the wall clock."""
        return self._within(name, count, time.monotonic(), _ALARM_S)

    def on_air(self, name: str, count: int, node: RelayNode | DestinationNode) -> bool:
        """By the samples that `node` has taken, which stand still while it is busy."""
        spell_s = max(_HEARD_S, _HEARD_SLOTS * node.agreement.slot_s)
        return self._within(name, count, node.time / node.agreement.settings.stream_rate_hz, spell_s)

    def _within(self, name: str, count: int, now_s: float, spell_s: float) -> bool:
        last, moved_s = self._moved.get(name, (0, -math.inf))
        if count != last:
            self._moved[name], moved_s = (count, now_s), now_s
        return abs(now_s - moved_s) < spell_s
