"""`deepjscc grc`: GNU Radio Companion, with this install's blocks."""

import os
from pathlib import Path
from typing import Annotated

import typer

from deepjscc.cli.transfer import import_blocks
from relay_models.errors import InputError


def grc(
    flowgraphs: Annotated[list[Path] | None, typer.Argument(metavar="[FILE.grc]...", show_default=False)] = None,
    out: Annotated[
        Path | None, typer.Option("--compile", metavar="DIR", help="Open no window, but write their programs here.")
    ] = None,
) -> None:
    """Open flowgraphs in GNU Radio Companion, or compile them.

    This runs gnuradio-companion or grcc in this install's Python and with its blocks, also in a venv.
    """
    import_blocks()
    from deepjscc.blocks import companion

    if out and not flowgraphs:
        raise InputError("--compile takes a folder, and then the flowgraphs")
    if missing := [file for file in flowgraphs or () if not file.is_file()]:
        raise InputError(f"there is no flowgraph {missing[0]}: `deepjscc examples DIR` copies the shipped ones")
    program = [*companion.command("grcc"), f"--output={out}"] if out else companion.command("gnuradio-companion")
    os.execve(program[0], [*program, *(str(file.absolute()) for file in flowgraphs or ())], companion.environment())
