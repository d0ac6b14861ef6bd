"""The sdist and the wheel hold the product and nothing else, and the wheel works with no checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
FOLDERS = [".ci", "docs", "flowgraphs", "gr-deepjscc", "hw_configs", "relay_models", "sim", "tests"]
FILES = [
    ".gitignore",
    ".python-version",
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "environment.yml",
    "pyproject.toml",
    "run",
]
# What a checkout gathers once it is used.
STRAYS = [
    "holiday.jpg",
    "received/a.png",
    "runs/mine/model.safetensors",
    "flowgraphs/node_source.py",
    "sim/__pycache__/a",
]
EXAMPLES = ("docs/", "flowgraphs/", "hw_configs/", "sim/configs/")


def listing(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def sources():
    names = {f"{top}/{name}" for top in FOLDERS for name in listing(ROOT / top)} | set(FILES)
    return {name for name in names if "__pycache__" not in name and not Path(name).match("flowgraphs/*.py")}


@pytest.fixture(scope="module")
def sdist(sources, tmp_path_factory):
    """Unpacked. Weights and images are left empty, since compressing them is slow."""
    checkout, out = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("sdist")
    for name in [*sources, *STRAYS]:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        if name in STRAYS or name.endswith((".safetensors", ".png")):
            (checkout / name).touch()
        else:
            shutil.copy(ROOT / name, checkout / name)
    [built] = SdistBuilder(str(checkout)).build(directory=str(checkout / "dist"))
    with tarfile.open(built) as archive:
        archive.extraction_filter = lambda member, path: member
        archive.extractall(out)
    return next(out.iterdir())


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    """Unpacked."""
    used, out = tmp_path_factory.mktemp("used"), tmp_path_factory.mktemp("wheel")
    shutil.copytree(sdist, used, dirs_exist_ok=True)
    (used / "flowgraphs/node_source.py").touch()
    [built] = WheelBuilder(str(used)).build(directory=str(used / "dist"), versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        archive.extractall(out)
    return out


def test_the_sdist_holds_the_sources_and_no_strays(sources, sdist):
    assert listing(sdist) == sources | {"PKG-INFO"}


def test_the_wheel_holds_the_packages_the_blocks_and_the_examples(sources, wheel):
    [data] = wheel.glob("*.data")
    places = {
        "relay_models/": "relay_models/",
        "sim/relay_sim/": "relay_sim/",
        "gr-deepjscc/python/": "",
        "gr-deepjscc/grc/": f"{data.name}/data/share/gnuradio/grc/blocks/deepjscc/",
        **{folder: f"relay_models/files/{folder}" for folder in EXAMPLES},
    }
    expected = {
        there + name.removeprefix(here)
        for name in sources - {"flowgraphs/.gitignore"}
        for here, there in places.items()
        if name.startswith(here)
    }
    assert {name for name in listing(wheel) if ".dist-info/" not in name} == expected


def test_the_wheel_copies_out_all_its_examples(wheel, tmp_path):
    program = "import deepjscc.cli, relay_models.shipped as shipped; print(shipped.ROOT); deepjscc.cli.main()"
    command = [sys.executable, "-B", "-c", program, "examples", "lab"]
    environment = os.environ | {"PYTHONPATH": str(wheel)}
    out = subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True).stdout
    assert out.splitlines()[0] == str(wheel / "relay_models/files")
    assert listing(tmp_path / "lab") == listing(wheel / "relay_models/files")
