"""The shipped weights."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from relay_models import Link, bundled, check_causality, check_power, cost, load, transmit
from relay_models.geometry import line_link
from relay_models.metrics import psnr, to_images
from relay_models.power import energy
from relay_models.samples import sample
from relay_models.simulate import draw_channel
from relay_models.tiling import cut_tiles
from relay_sim.data import open_dataset
from relay_sim.evaluation import evaluate, labels_for, resized
from relay_sim.recipe import load_recipe

every_model = pytest.mark.parametrize("name", bundled.names())
for_photographs = pytest.mark.parametrize("name", [name for name in bundled.names() if not name.startswith("cifar")])
PICTURE = to_images(sample("astronaut")[None, :256, 128:384])


def psnr_at(system, link, images=PICTURE):
    (images,) = resized([images], system.config.native_size)
    plan, generator = system.plan(link, images.shape[2:]), torch.Generator().manual_seed(0)
    channel = draw_channel(system.config.channel, plan, 1, generator)
    return float(psnr(images, transmit(system, images, plan, channel).images))


def test_every_model_has_scores_and_the_sizes_are_within_their_limits():
    sizes = [bundled.locate(name).stat().st_size for name in bundled.names()]
    assert bundled.DEFAULT_MODEL in bundled.names() == sorted(bundled.scores())
    assert max(sizes) <= 6e6
    assert sum(sizes) <= 50e6


@every_model
@pytest.mark.parametrize("bf16", [False, True])
def test_golden_psnr(name, bf16):
    system, scores = load(name), bundled.scores()[name]
    if bf16 and not system.source.bf16:
        pytest.skip("this CPU has no fast bfloat16")
    assert system.fingerprint == scores["fingerprint"]
    assert psnr_at(system.use_bf16(bf16), Link()) == pytest.approx(scores["golden_psnr_db"], abs=0.1)


@every_model
def test_a_model_keeps_the_rules_and_has_its_recipe(name):
    system = load(name)
    (images,) = resized([torch.cat(PICTURE[..., :64, :128].split(64, 3))], system.config.native_size)
    check_power(system, images)
    check_causality(system, images)
    learned = {"alpha_choices", "classes"}
    assert load_recipe(name).system.model_dump(exclude=learned) == system.config.model_dump(exclude=learned)


@every_model
def test_psnr_rises_with_every_link(name):
    system, images = load(name), PICTURE[..., :128, :]
    for field in ("sd_db",) if system.config.schedule == "direct" else ("sr_db", "rd_db", "sd_db"):
        levels = [psnr_at(system, Link(**{field: getattr(Link(), field) + step}), images) for step in (-5, 0, 5)]
        assert all(low < high for low, high in pairwise(levels)), field


def test_the_flagship_holds_its_figure_on_cifar10(cifar_dir):
    scores = evaluate(load("cifar-fd-pf"), open_dataset(str(cifar_dir)).split("test", 1000), Link(), with_ssim=False)
    assert scores.psnr_db > 33.53
    assert scores.psnr_db == pytest.approx(
        bundled.scores()["cifar-fd-pf"]["psnr_db"], abs=1.5 * scores.psnr_interval_db
    )


def test_the_default_model_holds_its_figures_on_kodak(kodak_dir):
    scores = evaluate(load(bundled.DEFAULT_MODEL), open_dataset(str(kodak_dir)).split("test"), Link(), with_ssim=False)
    published = bundled.scores()[bundled.DEFAULT_MODEL]
    assert scores.psnr_db > 37.0 and scores.psnr_db == pytest.approx(published["psnr_db"], abs=0.03)
    assert scores.border_error_ratio == pytest.approx(published["border_error_ratio"], abs=0.01)


@for_photographs
def test_no_model_for_photographs_has_seams(name):
    assert bundled.scores()[name]["border_error_ratio"] <= 1.1


def test_the_flagship_costs_less_than_a_fifth_of_the_papers_model():
    assert sum(node.macs for node in cost.measure(load("cifar-fd-pf"), tiles=1, repeats=1).values()) < 1793e6 / 5


def test_the_mtml_model_is_right_four_times_in_five_at_15_db_and_knows_it(cifar_dir):
    system, dataset = load("cifar-mtml"), open_dataset(str(cifar_dir))
    labels = labels_for(system, dataset, "test")
    scores = evaluate(system, dataset.split("test", 500), line_link(15), with_ssim=False, labels=labels)
    assert scores.accuracy > 0.8 and scores.psnr_db > 29.5
    assert scores.confidence == pytest.approx(scores.accuracy, abs=0.05)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (30, 90, 200), (0, 255, 0)])
def test_the_default_model_sends_a_flat_picture_almost_exactly(colour):
    flat = to_images(np.full((1, 70, 100, 3), colour, np.uint8))
    assert psnr_at(load(bundled.DEFAULT_MODEL), Link(), flat) > 45


def small_print():
    """Four pages, each with a blank at its right."""
    pages = []
    for paper, ink in ("white", "black"), ("black", "white"), ("wheat", "black"), ("navy", "white"):
        pen = ImageDraw.Draw(page := Image.new("RGB", (256, 128), paper))
        pen.multiline_text((2, 0), "Pack my box with five dozen liquor jugs\n" * 10, ink, font_size=12, spacing=1)
        pen.rectangle((192, 0, 256, 128), paper)
        pages.append(np.array(page))
    return to_images(np.stack(pages))


def test_the_default_model_keeps_small_print_legible():
    assert evaluate(load(bundled.DEFAULT_MODEL), [small_print()], Link(), with_ssim=False).psnr_db > 25


@for_photographs
def test_blank_tiles_beside_small_print_keep_their_colour(name):
    system, images = load(name), small_print()
    plan = system.plan(Link(), (128, 256))
    sent = transmit(
        system, images, plan, draw_channel(system.config.channel, plan, 4, torch.Generator().manual_seed(0))
    )
    assert 255 * cut_tiles((sent.images - images)[..., 192:], 32).mean((2, 3)).abs().max() < 12
    power = energy(sent.x_s).mean(2)
    assert (power.amax(1) / power.amin(1)).max() < 16
