"""What a classifying system says of a picture."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Verdict:
    """The likeliest class, and the probability that the classifier gives it. `name` is a user's text."""

    name: str
    confidence: float

    @classmethod
    def of(cls, logits: np.ndarray, classes: Sequence[str]) -> Self:
        """From one picture's logits, [classes]."""
        return cls(classes[int(logits.argmax())], float(1 / (math.e ** (logits - logits.max())).sum()))

    def __str__(self) -> str:
        return f"{self.name if self.name.isprintable() else ascii(self.name)} ({self.confidence:.0%})"
