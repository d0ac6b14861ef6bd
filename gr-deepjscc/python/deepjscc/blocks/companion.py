"""Starting GNU Radio Companion's programs so that they can use this install.

A distribution's own launchers run the system's Python, which sees neither a venv's packages nor its blocks.
"""

import importlib.metadata
import os
import sys
from pathlib import Path

from gnuradio import gr

from relay_models.errors import InputError


def command(program: str) -> list[str]:
    """What runs `gnuradio-companion` or `grcc` in this Python."""
    script = Path(gr.prefix(), "bin", program)
    if not script.is_file():
        raise InputError(f"this GNU Radio has no Companion ({script} is missing): see docs/install.md")
    return [sys.executable, str(script)]


def environment() -> dict[str, str]:
    """This process's environment, with the block definitions that pip installed on GRC's path."""
    installed = importlib.metadata.files("gr-deepjscc") or ()
    # They are in blocks/deepjscc. conda's GRC searches blocks/ already, and would warn of each block if given both.
    folders = {str(Path(file.locate()).resolve().parents[1]) for file in installed if file.name.endswith(".block.yml")}
    paths = filter(None, [os.environ.get("GRC_BLOCKS_PATH"), *folders])
    return {**os.environ, "GRC_BLOCKS_PATH": os.pathsep.join(paths)}
