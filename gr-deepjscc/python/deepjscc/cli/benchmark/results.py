"""One measured figure and its target."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from relay_models.metrics import mean_interval


@dataclass(frozen=True)
class Result:
    """`interval` is the half width of a 95% interval over seeds. A `value` of None was not measured: see `method`."""

    name: str
    value: float | None
    unit: str
    method: str
    at_least: float | None = None
    at_most: float | None = None
    interval: float | None = None

    @classmethod
    def over_seeds(cls, name: str, values: np.ndarray, unit: str, method: str, **bounds: float) -> Self:
        """The mean of one value for each seed."""
        mean, interval = mean_interval(values)
        return cls(name, mean, unit, method, interval=interval if len(values) > 1 else None, **bounds)

    @property
    def verdict(self) -> str:
        """Met, missed, or undecided if the interval spans the target. Empty with nothing to judge."""
        if self.value is None or (self.at_least is None and self.at_most is None):
            return ""
        least = -math.inf if self.at_least is None else self.at_least
        most = math.inf if self.at_most is None else self.at_most
        low, high = self.value - (self.interval or 0), self.value + (self.interval or 0)
        if least <= low and high <= most:
            return "met"
        return "undecided" if least <= high and low <= most else "MISSED"

    def document(self) -> dict[str, Any]:
        return asdict(self) | {"met": {"met": True, "MISSED": False}.get(self.verdict), "verdict": self.verdict.lower()}

    def row(self) -> tuple[str, ...]:
        """Name, value, target, verdict and method, for a table."""
        value = "not measured" if self.value is None else f"{round(self.value, 2):g}"
        value += "" if self.interval is None else f" ± {self.interval:.2f}"
        value += "" if self.value is None else f" {self.unit}"
        bounds = [
            f"{sign} {bound:g}" for sign, bound in (("≥", self.at_least), ("≤", self.at_most)) if bound is not None
        ]
        return self.name, value.strip(), ", ".join(bounds), self.verdict, self.method
