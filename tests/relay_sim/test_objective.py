"""One training step's loss."""

import pytest
import torch

from relay_models import register_loss
from relay_models.losses import log_mse
from relay_models.stages import Stage, stages_of
from relay_sim.data import open_dataset
from relay_sim.recipe import load_recipe
from relay_sim.training.objective import Objective
from relay_sim.training.start import build_system

BACKBONE = {"width": 32, "encoder_layers": 1, "decoder_layers": 2}


def objective_of(stage=None, **training):
    recipe = load_recipe("quick", {"system": {"backbone": BACKBONE}, "training": {"batch": 3, "crop": 32, **training}})
    system = build_system(recipe).train()
    return Objective(system, open_dataset("samples"), stage or stages_of(system)[0], recipe.training, 0)


def test_mirror_noise_encodes_once_and_averages_two_draws_whose_noise_cancels():
    losses = []

    @register_loss("kept")
    def kept(received, sent):
        losses.append(log_mse(received, sent))
        return losses[-1]

    objective, x_s, y_r = objective_of(mirror_noise=True, loss="kept"), [], []
    objective.system.source.register_forward_hook(lambda _, __, output: x_s.append(output))
    objective.system.relay.register_forward_pre_hook(lambda _, inputs: y_r.append(inputs[0]))
    with torch.no_grad():
        loss = objective.eval()(0)
    assert len(x_s) == 1 and losses[0] != losses[1]
    assert float(loss) == pytest.approx(float(sum(losses)) / 2)
    gains = ((y_r[0] + y_r[1]) / x_s[0]).abs()
    assert torch.allclose(gains, gains[..., :1].expand_as(gains), rtol=1e-2)


def test_mirror_noise_gives_a_stage_of_ones_own_both_draws():
    plain, channels = objective_of(), []

    def send(system, images, plan, channel, labels):
        channels.append(channel)
        return stages_of(system)[0].send(system, images, plan, channel, labels)

    objective_of(Stage("own", (plain.system,), send), mirror_noise=True)(0)
    first, second = channels
    assert torch.equal(first.destination_noise, -second.destination_noise) and torch.equal(first.rd, second.rd)


def test_the_loss_wakes_units_that_never_fire_and_leaves_lively_ones_alone():
    objective = objective_of()
    expand = objective.system.destination.decoder.layers[0].mixer.expand
    expand.bias.data[:10], expand.bias.data[10:] = -20, 5
    objective(0).backward()
    assert (expand.bias.grad[:10] < 0).all()
    assert not expand.bias.grad[10:].any()
