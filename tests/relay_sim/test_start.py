"""Starting from a trained model."""

import re

import pytest
import torch

from relay_models import Link, load, transmit
from relay_models.checkpoint import save
from relay_models.metrics import psnr, to_images
from relay_models.samples import sample
from relay_models.simulate import draw_channel
from relay_models.stages import stages_of
from relay_sim.data import open_dataset
from relay_sim.recipe import load_recipe, recipe_names
from relay_sim.training import objective
from relay_sim.training.start import build_system, warm_start

IMAGES = to_images(sample("astronaut")[None, 64:128, 192:256])


def received(system):
    plan = system.eval().use_bf16(False).plan(Link(), (64, 64))
    return transmit(system, IMAGES, plan, draw_channel("awgn", plan, 1, torch.Generator().manual_seed(0))).images


def test_a_wider_and_deeper_system_starts_with_the_same_pictures_and_can_use_what_was_added():
    sizes = {"width": 192, "encoder_layers": 5, "decoder_layers": 7}
    system = build_system(load_recipe("photo-fd-pf", {"system": {"backbone": sizes}}))
    warm_start(system, "photo-fd-pf")
    images = received(system)
    assert torch.allclose(images, received(load("photo-fd-pf")), atol=1e-3)

    (images - IMAGES).square().mean().backward()
    old, new = (system.destination.decoder.layers[index].mixer for index in (0, 3))
    for added in (
        old.merge.weight.grad[:128, 128:],
        old.contract.weight.grad[:128, 384:],
        new.contract.weight.grad[:128],
    ):
        assert added.abs().sum(0).count_nonzero() > 0.8 * added.shape[1]


def test_a_narrower_system_starts_far_ahead_of_a_fresh_one():
    system = build_system(load_recipe("cifar-fd-pf", {"system": {"backbone": {"width": 128, "decoder_layers": 5}}}))
    fresh = psnr(IMAGES, received(system))
    warm_start(system, "cifar-fd-pf")
    assert psnr(IMAGES, received(system)) > fresh + 8


def test_a_resized_relay_keeps_its_recorded_statistics(tmp_path):
    donor, system = (
        build_system(load_recipe("quick", {"system": {"backbone": {"width": width, "relay_power": "recorded"}}}))
        for width in (32, 64)
    )
    donor.relay.statistics.variance.fill_(3)
    save(donor, tmp_path / "donor.safetensors")
    warm_start(system, str(tmp_path / "donor.safetensors"))
    assert system.relay.statistics.variance == 3


@pytest.mark.parametrize("name", [name for name in recipe_names() if load_recipe(name).training.init])
def test_a_bundled_recipe_fits_the_model_that_it_starts_from(name):
    recipe = load_recipe(name)
    assert warm_start(build_system(recipe), recipe.training.init).share > 0.8


def test_a_named_recipe_keeps_its_system_and_the_trainer_says_how_well_it_starts(command, tmp_path, capsys):
    def start(*recipe):
        out, small = tmp_path / str(len(recipe)), ("--steps=1", "--set=training.batch=1")
        assert command("train", *recipe, "--init", "cifar-fd-pf", *small, "--out", out) == 0
        return load(out).config, float(re.search(r"start at ([\d.]+) dB", capsys.readouterr().err)[1])

    (kept, kept_db), (shrunk, shrunk_db) = start(), start("quick")
    assert (kept, shrunk) == (load("cifar-fd-pf").config, load_recipe("quick").system)
    assert kept_db > 35 and shrunk_db < 30


@pytest.mark.parametrize("name", [name for name in recipe_names() if name.startswith(("photo", "air"))])
def test_a_recipe_for_photographs_asks_for_them(command, name, tmp_path, capsys):
    assert command("train", name, "--steps=1", "--out", tmp_path / "out") == 1
    assert "with --data" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("loss", ["mse", "log-mse"])
def test_the_penalty_on_idle_units_is_small_beside_any_loss(loss, monkeypatch):
    recipe = load_recipe("photo-fd-pf", {"training": {"loss": loss, "batch": 2, "crop": 32, "graphics": 0}})
    system = load("photo-fd-pf").train().requires_grad_()
    step = objective.Objective(system, open_dataset("samples"), *stages_of(system), recipe.training, rank=0)

    def gradient():
        return torch.cat([part.flatten() for part in torch.autograd.grad(step(0), list(system.source.parameters()))])

    penalised = gradient()
    monkeypatch.setattr(objective, "_IDLENESS_WEIGHT", 0)
    plain = gradient()
    assert 0 < (penalised - plain).norm() < 0.05 * plain.norm()
