"""Each quick way to a result gives what the plain way does."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_models import Link, load, threads, transmit
from relay_models.backbones.compact import runs
from relay_models.backbones.compact.equalizer import LOADING, estimate
from relay_models.metrics import psnr, to_images
from relay_models.precision import dense, reusing_weights
from relay_models.samples import sample
from relay_models.simulate import draw_channel


def send(system, link, size=(96, 128)):
    images = to_images(sample("astronaut")[None, 50 : 50 + size[0], 100 : 100 + size[1]])
    plan = system.plan(link, size)
    channel = draw_channel(system.config.channel, plan, 1, torch.Generator().manual_seed(0))
    return images, transmit(system, images, plan, channel).images


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 7), st.integers(1, 7), st.sampled_from([1, 5]), st.floats(0.1, 3))
def test_the_equaliser_gives_the_textbook_estimate(seed, chunks, streams, lanes, level):
    generator = torch.Generator().manual_seed(seed)
    y = torch.randn(2, chunks, 5, dtype=torch.complex64, generator=generator)
    sd, rd = level * torch.randn(2, 2, chunks, lanes, dtype=torch.complex64, generator=generator)
    matrices = [torch.randn(2, chunks, columns, generator=generator) for columns in (streams, streams, chunks)]
    estimates, captured = estimate(y, sd, rd, *matrices)

    direct, relayed, noise = (matrix[:, None].cdouble() for matrix in matrices)
    response, coloured = sd.mT[..., None] * direct + rd.mT[..., None] * relayed, rd.mT[..., None] * noise
    covariance = response @ response.mH + coloured @ coloured.mH
    weights = response.mH @ (covariance + torch.eye(chunks) * (1 + LOADING * covariance)).inverse()
    assert torch.allclose(estimates.cdouble(), (weights @ y.mT[..., None].cdouble())[..., 0].mT, atol=5e-3)
    assert torch.allclose(captured.double(), (weights @ response).diagonal(0, 2, 3).real.mT, atol=5e-3)


@pytest.mark.parametrize("name", ["air-fd", "photo-fd-pf", "photo-fd-pf-low"])
def test_a_link_far_above_a_models_range_is_no_worse_than_its_top(name):
    system = load(name)
    top = Link(*(high for _, high in system.config.links.spans))
    links = top, Link(10, 10, 0, 70, 70), Link(25, 25, 25, 20, 20), Link(30, 30, 30, 20, 20), Link(43, 43, 43, 43, 43)
    at_top, *beyond = (float(psnr(*send(system, link, (64, 64)))) for link in links)
    assert min(beyond) > at_top - 0.2


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("bf16", [False, True])
def test_a_dense_layer_is_the_same_in_inference_and_in_training(relu, bf16):
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(24, 40), torch.randn(3, 24, 7).mT
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        trained = dense(layer, x, relu)
        with torch.no_grad():
            inferred = dense(layer, x, relu)
    assert trained.requires_grad and inferred.dtype == trained.dtype
    assert torch.allclose(inferred, trained, atol=0.02 if bf16 else 1e-5)


@pytest.mark.parametrize("bf16", [False, True])
def test_reused_weights_serve_any_batch_and_are_forgotten_afterwards(bf16):
    torch.manual_seed(0)
    layer, batches = torch.nn.Linear(24, 40).requires_grad_(False), [torch.randn(n, 7, 24) for n in (9, 1, 30)]
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        for _ in range(2):
            with reusing_weights():
                assert all(torch.allclose(dense(layer, x), layer(x), atol=0.04 if bf16 else 1e-5) for x in batches)
            layer.weight.data.neg_()


def test_runs_of_tiles_give_the_picture_that_one_run_does(monkeypatch):
    system, pictures = load("air-fd").use_bf16(False), []
    for length in 1, 100:
        monkeypatch.setattr(runs, "TILES_A_THREAD", length)
        pictures.append(send(system, Link())[1])
    assert torch.allclose(*pictures, atol=1e-4)


def test_bfloat16_costs_under_a_twentieth_of_a_decibel():
    exact, quick = (float(psnr(*send(load("photo-fd-pf").use_bf16(bf16), Link()))) for bf16 in (False, True))
    assert abs(exact - quick) < 0.05


def test_a_thread_that_keeps_its_cores_has_them_only_for_networks():
    def counts():
        threads.keep_cores()
        with threads.all_cores():
            inside = torch.get_num_threads()
        return inside, torch.get_num_threads()

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with ThreadPoolExecutor(1) as other:
            assert (*other.submit(counts).result(), torch.get_num_threads()) == (3, 1, 3)
    finally:
        torch.set_num_threads(before)
