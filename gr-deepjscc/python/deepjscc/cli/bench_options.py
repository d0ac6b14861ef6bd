"""The options of every command that takes a bench file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relay_sim.commands.options import BenchOption, FrequencyOption, VirtualOption

if TYPE_CHECKING:
    from deepjscc.radio.bench import Bench

__all__ = ["BenchOption", "BenchSetOption", "FrequencyOption", "VirtualOption", "open_bench"]

BenchSetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting of the bench file; repeatable."),
]


def open_bench(file: Path, frequency: float | None, virtual: bool, assignments: list[str] | None) -> Bench:
    """The bench that the four options describe."""
    from deepjscc.radio.bench import load_bench
    from relay_models.settings import merge, parse_overrides

    overrides: dict[str, Any] = merge({"virtual": {}} if virtual else {}, parse_overrides(assignments or ()))
    return load_bench(file, overrides if frequency is None else overrides | {"frequency_hz": frequency})
