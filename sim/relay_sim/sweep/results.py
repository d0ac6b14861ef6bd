"""A sweep's results: one row for each point, and paired comparisons between series."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from relay_models.metrics import mean_interval, share_interval
from relay_sim.sweep.spec import Comparison

Verdict = Literal["holds", "undecided", "fails"]
INTERVALS = {
    "psnr_db": "psnr_interval_db",
    "psnr_gain_db": "psnr_gain_interval_db",
    "accuracy": "accuracy_interval",
    "accuracy_gain": "accuracy_gain_interval",
}
"""The figures that are shown with an interval, and its name."""
PERCENTAGES = ("accuracy", "accuracy_gain", "confidence")
"""Shares that the files hold as fractions, and that tables and plots show in per cent."""


@dataclass(frozen=True)
class Measurement:
    """One model, or one baseline, on one link."""

    figures: dict[str, float]
    picture_psnr_db: list[float]
    picture_right: list[int] = field(default_factory=list)
    """1 for each picture that was given its true class and 0 for the others, if they were classified."""


@dataclass(frozen=True)
class Row:
    """One series at one point of the grid, with a measurement for each training seed."""

    series: str
    place: dict[str, float]
    """The link, and whatever else the series varies."""
    measurements: list[Measurement]
    backbone: str = ""
    budget: str = ""
    adaptive: bool = False
    fingerprints: tuple[str, ...] = ()
    published: dict[str, float] = field(default_factory=dict)
    gains: dict[str, float] = field(default_factory=dict)

    @property
    def picture_psnr_db(self) -> np.ndarray:
        """[seeds, pictures]."""
        return np.array([measurement.picture_psnr_db for measurement in self.measurements])

    @property
    def picture_right(self) -> np.ndarray:
        """[seeds, pictures or 0]."""
        return np.array([measurement.picture_right for measurement in self.measurements], float)

    def meets(self, other: "Row") -> bool:
        """Whether the two were measured at the same point."""
        return all(other.place.get(name, value) == value for name, value in self.place.items())

    @property
    def figures(self) -> dict[str, float]:
        """Means over the seeds. With several, the PSNR's interval also covers the spread between them."""
        names = self.measurements[0].figures
        means = {name: float(np.mean([each.figures[name] for each in self.measurements])) for name in names}
        means["psnr_interval_db"] = _mean_interval(self.picture_psnr_db)[1]
        if len(self.measurements) > 1:
            means["psnr_seed_interval_db"] = mean_interval(self.picture_psnr_db.mean(1))[1]
        if self.picture_right.size:
            of_one = share_interval(float(self.picture_right.mean()), self.picture_right.shape[1])
            means["accuracy_interval"] = max(_mean_interval(self.picture_right)[1], of_one)
        return means | self.gains


def with_gains(rows: Sequence[Row], reference: str | None) -> list[Row]:
    """The rows, each with its gains over the series `reference`, paired picture by picture."""

    def gains(row: Row) -> dict[str, float]:
        base = next((other for other in rows if other.series == reference != row.series and row.meets(other)), None)
        if base is None:
            return {}
        found = {}
        found["psnr_gain_db"], found["psnr_gain_interval_db"] = _mean_interval(
            row.picture_psnr_db - base.picture_psnr_db
        )
        if row.picture_right.size and base.picture_right.size:
            found["accuracy_gain"], found["accuracy_gain_interval"] = _mean_interval(
                row.picture_right - base.picture_right
            )
        return found

    return [replace(row, gains=gains(row)) for row in rows]


def _mean_interval(values: np.ndarray) -> tuple[float, float]:
    """Over [seeds, pictures]: the two 95% intervals, added in quadrature."""
    mean, over_pictures = mean_interval(values.mean(0))
    return mean, math.hypot(over_pictures, mean_interval(values.mean(1))[1])


@dataclass(frozen=True)
class Difference:
    """The PSNR of `first` less that of `second`, paired picture by picture, and what it says of the claim."""

    claim: str
    first: str
    second: str
    place: dict[str, float]
    difference_db: float
    interval_db: float
    verdict: Verdict


def compare(rows: Sequence[Row], comparison: Comparison) -> Iterator[Difference]:
    """Test each neighbouring pair of the comparison's series, wherever both were measured."""
    for first, second in pairwise(comparison.series):
        for a in (row for row in rows if row.series == first):
            for b in (row for row in rows if row.series == second):
                if a.meets(b):
                    yield _difference(a, b, comparison)


def _difference(a: Row, b: Row, comparison: Comparison) -> Difference:
    mean, interval = _mean_interval(a.picture_psnr_db - b.picture_psnr_db)
    # With one seed the interval misses the luck of training, so a fixed allowance stands in for that.
    doubt = interval if max(len(a.measurements), len(b.measurements)) > 1 else max(interval, comparison.tie_db)
    within_db = comparison.within_db
    if within_db is None:
        claim, margin = f"{a.series} > {b.series}", mean
    else:
        claim, margin = f"{a.series} within {within_db:g} dB of {b.series}", within_db - abs(mean)
    verdict: Verdict = "holds" if margin > doubt else "fails" if margin < -doubt else "undecided"
    return Difference(claim, a.series, b.series, a.place | b.place, mean, interval, verdict)


def varying(rows: Sequence[Row]) -> list[str]:
    """The coordinates that take more than one value."""
    names = dict.fromkeys(name for row in rows for name in row.place)
    return [name for name in names if len({row.place[name] for row in rows if name in row.place}) > 1]
