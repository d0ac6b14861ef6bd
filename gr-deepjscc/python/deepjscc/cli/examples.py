"""`deepjscc examples`: the shipped files, copied to where they can be edited."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from relay_models import shipped
from relay_models.atomic import write_atomically
from relay_models.errors import InputError
from relay_sim.commands.printing import print_table


def examples(folder: Annotated[Path, typer.Argument(metavar="DIR", help="It is made if need be.")]) -> None:
    """Copy the flowgraphs, bench files, recipes, sweeps, example plugin and manual into a folder.

    They are laid out as in the source tree, so the manual's paths hold there. No file is ever replaced: to get one
    afresh, move yours away and run this again.
    """
    folder, names = folder.expanduser(), shipped.files()
    for parent in {parent for name in names for parent in (folder / name).parents}:
        if os.path.lexists(parent) and not parent.is_dir():
            raise InputError(f"{parent} is not a folder: move it away, or copy to another place")
    copied: Counter[Path] = Counter()
    differing = []
    for name in names:
        target, content = folder / name, (shipped.ROOT / name).read_bytes()
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content)
            copied[target.parent] += 1
        elif not target.is_file() or target.read_bytes() != content:
            differing.append(target)
    rows = [(f"{place}/", f"{count} copied") for place, count in sorted(copied.items())]
    rows += [(str(target), "kept, although it differs from this version's") for target in differing]
    print_table(rows or [(str(folder), "has them all already")])
