"""Starting from a model of another size."""

import pytest
import torch

from relay_models import Link, load, transmit
from relay_models.checkpoint import save
from relay_models.metrics import psnr, to_images
from relay_models.samples import sample
from relay_models.simulate import draw_channel
from relay_sim.recipe import load_recipe, recipe_names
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
    share, _ = warm_start(build_system(recipe), recipe.training.init)
    assert share > 0.8
