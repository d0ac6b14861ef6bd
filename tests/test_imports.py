"""Imports point one way, and the heavy ones stay where they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DEEPJSCC = ROOT / "gr-deepjscc/python/deepjscc"
FOLDERS = {
    "relay_models": ROOT / "relay_models",
    "relay_sim": ROOT / "sim/relay_sim",
    **{f"deepjscc.{folder.name}": folder for folder in DEEPJSCC.iterdir() if (folder / "__init__.py").is_file()},
}
# These need only the standard library, so every layer may use them.
PLAIN = {f"relay_models.{name}" for name in ("errors", "atomic", "link", "schedule", "plan")}
BELOW = {
    "relay_models": set(),
    "relay_sim": {"relay_models"},
    "deepjscc.phy": set(),
    "deepjscc.radio": {"deepjscc.nodes.settings", "deepjscc.phy", "relay_models"},
    "deepjscc.nodes": {"deepjscc.phy", "relay_models"},
    "deepjscc.blocks": {"deepjscc.nodes", "deepjscc.radio", "deepjscc.phy", "relay_models"},
    "deepjscc.cli": set(FOLDERS),
}


def imports(package):
    """Every name that a package imports, with the file that does so."""
    for path in FOLDERS[package].rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((alias.name, path) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import, which this test cannot follow"
                yield from ((f"{node.module}.{alias.name}", path) for alias in node.names)


def within(name, packages):
    return any(name == package or name.startswith(f"{package}.") for package in packages)


@pytest.mark.parametrize("package", FOLDERS)
def test_a_package_imports_only_the_layers_below_it(package):
    allowed = BELOW[package] | PLAIN | {package}
    wrong = [(name, path) for name, path in imports(package) if within(name, FOLDERS) and not within(name, allowed)]
    assert not wrong


@pytest.mark.parametrize("package", FOLDERS)
def test_only_the_blocks_import_gnu_radio(package):
    users = [path for name, path in imports(package) if within(name, ("gnuradio", "pmt", "PyQt5"))]
    assert bool(users) == (package == "deepjscc.blocks"), users


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import deepjscc", {"gnuradio", "torch"}),
        ("import deepjscc.cli", {"gnuradio", "torch", "matplotlib", "scipy", "numpy", "pydantic", "yaml"}),
        ("from deepjscc import blocks as b; b.Encoder(); b.Relay(); b.Decoder(); b.RelayChannel()", {"torch", "PyQt5"}),
    ],
)
def test_heavy_imports_wait_until_they_are_needed(code, absent):
    listing = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", listing], check=True, capture_output=True, text=True).stdout.split()
    assert not absent & set(loaded)
