"""Fixtures that several test folders share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tiny_system():
    """An untrained full-duplex PF system. Do not change it: every test shares it."""
    import torch

    from relay_models import System, SystemConfig

    torch.manual_seed(0)
    backbone = {"name": "compact", "width": 32, "encoder_layers": 1, "decoder_layers": 2}
    system = System(SystemConfig(backbone=backbone))
    # Layers that start at zero would hide what the networks do with their inputs.
    for parameter in system.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    return system.eval().requires_grad_(False)


@pytest.fixture(scope="session")
def tiny_checkpoint(tiny_system, tmp_path_factory):
    from relay_models import save

    path = tmp_path_factory.mktemp("tiny") / "model.safetensors"
    save(tiny_system, path)
    return path


def _data_folder():
    if not os.environ.get("DEEPJSCC_DATA"):
        pytest.skip("DEEPJSCC_DATA does not name a folder of data sets")
    return Path(os.environ["DEEPJSCC_DATA"])


@pytest.fixture(scope="session")
def cifar_dir(tmp_path_factory):
    """CIFAR-10's binary layout: in DEEPJSCC_DATA, or written by the `unpack_cifar10.py` that is there."""
    folder = _data_folder()
    if not (folder / "cifar-10-batches-bin").is_dir():
        if not (folder / "unpack_cifar10.py").is_file():
            pytest.skip(f"CIFAR-10 is not in {folder}")
        script, folder = folder / "unpack_cifar10.py", tmp_path_factory.mktemp("cifar")
        subprocess.run([sys.executable, script, folder], check=True, capture_output=True)
    return folder / "cifar-10-batches-bin"


@pytest.fixture(scope="session")
def kodak_dir():
    folder = _data_folder() / "kodak"
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}")
    return folder


@pytest.fixture(scope="session")
def class_folders(tmp_path_factory):
    """Small pictures whose class is their tint, in train, val and test. The names would upset a careless display."""
    import numpy as np

    from relay_models.pictures import resize_picture, write_picture

    root, generator = tmp_path_factory.mktemp("tints"), np.random.default_rng(0)
    for part, count in ("train", 8), ("val", 2), ("test", 3):
        for colour, name in enumerate(["<b>röd", "=green", "[blue] 007"]):
            (root / part / name).mkdir(parents=True)
            for number in range(count):
                pixels = generator.integers(0, 100, (3, 3, 3), np.uint8)
                pixels[..., colour] += 150
                write_picture(root / part / name / f"{number}.png", resize_picture(pixels, (20, 24 + number)))
    return root


@pytest.fixture(scope="session")
def mtml_recipe(class_folders):
    """Gives a tiny MTML-RSC recipe for `class_folders`, with any overrides."""
    from relay_models.settings import merge
    from relay_sim.recipe import load_recipe

    def make(system=(), **training):
        backbone = {"width": 32, "encoder_layers": 1, "decoder_layers": 2, "classifier_width": 8}
        stages = {"first-hop": {"share": 1}, "classifier": {"share": 1, "batch": 4}, "joint": {"share": 1}}
        usual = {"steps": 6, "batch": 4, "stages": stages, "validations": 1, "precision": "fp32", "stored_bits": 32}
        system = merge({"tile": 16, "backbone": {"name": "compact-mtml", **backbone}}, dict(system))
        overrides = {"data": str(class_folders), "system": system, "training": merge(usual, training)}
        return load_recipe("cifar-mtml", overrides)

    return make


@pytest.fixture(scope="session")
def mtml_run(mtml_recipe, tmp_path_factory):
    """The folder of a run that is long enough to tell the tints apart."""
    from relay_sim.trainer import train

    stages = {name: {"learning_rate": 0.01} for name in ("first-hop", "classifier")}
    return train(mtml_recipe(steps=150, stages=stages), tmp_path_factory.mktemp("mtml")).parent
