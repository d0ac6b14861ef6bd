import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from relay_models import InputError, load, register_loss
from relay_models.checkpoint import Checkpoint
from relay_models.losses import log_mse
from relay_models.settings import parse_overrides
from relay_models.tiling import cut_tiles
from relay_sim import trainer
from relay_sim.recipe import load_recipe, recipe_names
from relay_sim.trainer import train
from relay_sim.training import team
from relay_sim.training.graphics import mix_in_graphics
from relay_sim.training.objective import stress_seams
from relay_sim.training.progress import Progress

SCRIPT = Path(__file__).parents[2] / "sim" / "train.py"


@pytest.fixture(scope="module")
def recipe_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    (folder / "pictures").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (5, 6, 6, 3), np.uint8)):
        Image.fromarray(pixels).resize((48, 48)).save(folder / "pictures" / f"{number}.png")
    settings = {
        "data": str(folder / "pictures"),
        "system": {"backbone": {"width": 64, "encoder_layers": 0, "decoder_layers": 2}},
        "training": {"steps": 12, "batch": 2, "validations": 4},
    }
    (folder / "small.yaml").write_text(yaml.safe_dump(settings))
    return folder / "small.yaml"


@pytest.fixture(scope="module")
def finished(recipe_file, tmp_path_factory):
    return train(load_recipe(recipe_file), tmp_path_factory.mktemp("finished"))


def loss_that(name, at_call, act):
    """A loss that misbehaves at the given step, counted from 1. The trainer's rehearsal comes before those."""
    calls = []

    @register_loss(name)
    def loss(received, sent):
        calls.append(None)
        value = log_mse(received, sent)
        return act(value) if len(calls) - 1 == at_call else value

    return {"training": {"loss": name}}


def test_the_model_records_its_recipe_and_the_log_its_validations(finished):
    checkpoint = Checkpoint.read(finished)
    assert (checkpoint.recipe["name"], checkpoint.training["steps"], checkpoint.training["images"]) == ("small", 12, 24)
    assert checkpoint.recipe["data"] == "pictures"
    log = EventAccumulator(str(finished.parent / "tensorboard")).Reload()
    assert [event.step for event in log.Scalars("validation/psnr_db")] == [3, 6, 9, 12]


def test_ctrl_c_and_resuming_gives_the_weights_of_an_unbroken_run(recipe_file, finished, tmp_path):
    recipe = load_recipe(recipe_file, loss_that("interrupts", 7, lambda x: signal.raise_signal(signal.SIGINT) or x))
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path)
    assert Checkpoint.read(tmp_path / "resume.safetensors").training["steps"] == 7
    assert load(train(recipe, tmp_path)).fingerprint == load(finished).fingerprint


def test_kill_9_and_resuming_gives_the_weights_of_an_unbroken_run(recipe_file, finished, tmp_path):
    eager = (
        "import runpy, relay_sim.trainer as t, torch; t.SAVE_EVERY_S = 0;"
        f"torch.set_num_threads({torch.get_num_threads()});"
        f"runpy.run_path({str(SCRIPT)!r}, run_name='__main__')"
    )
    with subprocess.Popen([sys.executable, "-c", eager, recipe_file, "--out", tmp_path]) as process:
        while not (tmp_path / "model.safetensors").exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert Checkpoint.read(tmp_path / "resume.safetensors").training["steps"] >= 2
    assert load(train(load_recipe(recipe_file), tmp_path)).fingerprint == load(finished).fingerprint


@pytest.mark.parametrize(("at_call", "kept_step"), [(2, 1), (8, 6)])
def test_a_nan_stops_the_run_and_keeps_the_last_good_weights(recipe_file, tmp_path, at_call, kept_step):
    recipe = load_recipe(recipe_file, loss_that("diverges", at_call, lambda value: value * torch.nan))
    with pytest.raises(InputError, match=f"NaN or infinity at step {at_call - 1}"):
        train(recipe, tmp_path)
    kept = Checkpoint.read(tmp_path)
    assert kept.training["steps"] == kept_step
    assert all(values.isfinite().all() for values in kept.weights.values())


def test_a_finished_run_is_neither_repeated_nor_overwritten(recipe_file, finished):
    before = finished.stat().st_mtime_ns
    train(load_recipe(recipe_file), finished.parent)
    with pytest.raises(InputError, match=r"training\.seed = 0, not 1"):
        train(load_recipe(recipe_file, {"training": {"seed": 1}}), finished.parent)
    assert finished.stat().st_mtime_ns == before


def test_another_seed_gives_other_weights(command, recipe_file, finished, tmp_path):
    assert command("train", recipe_file, "--seed", 1, "--out", tmp_path) == 0
    assert load(tmp_path).fingerprint != load(finished).fingerprint


def test_starting_from_a_model_with_frozen_nodes_changes_only_the_others(
    command, finished, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("DEEPJSCC_LAUNCHER", "./run")
    out = tmp_path / "my run"
    assert (
        command("train", "--init", finished, "--freeze", "source", "--freeze", "relay", "--steps", 2, "--out", out) == 0
    )
    before, after = Checkpoint.read(finished).weights, Checkpoint.read(out).weights
    assert {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])} == {"destination"}
    assert f"  ./run deepjscc demo --model '{out}/model.safetensors'" in capsys.readouterr().out


def test_minutes_replace_the_recipes_budget(recipe_file):
    settings = load_recipe(recipe_file, {"training": {"minutes": 2}}).training
    assert [Progress(steps=99, seconds=seconds).fraction(settings) for seconds in (0, 30, 500)] == [0, 0.25, 1]
    assert [Progress(steps=99, seconds=s).rate_factor(settings) for s in (10, 72, 120)] == pytest.approx([1, 0.5, 0])


def test_the_papers_schedule_decays_on_a_plateau_and_stops_early():
    settings, progress, rates = load_recipe("paper").training, Progress(), {}
    while progress.fraction(settings) < 1:
        progress.epochs += 1
        progress.record(min(progress.epochs, 10), settings)
        rates[progress.epochs] = progress.rate_factor(settings)
    assert progress.epochs == 70
    assert [rates[epoch] for epoch in (29, 30, 49, 50)] == pytest.approx([1, 0.9, 0.9, 0.81])


def test_on_a_plateau_the_best_weights_are_kept(recipe_file, tmp_path, monkeypatch):
    scores = iter([10.0, 12.0, 11.0, 11.5])
    monkeypatch.setattr(trainer.Trainer, "_score", lambda _: (next(scores), None))
    training = {"epochs": 50, "decay": "plateau", "stop_epochs": 2, "optimizer": "adam"}
    kept = Checkpoint.read(train(load_recipe(recipe_file, {"training": training}), tmp_path)).training
    assert (kept["steps"], kept["validation_db"]) == (4, 12.0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "training.bacth=4"], "did you mean 'batch'"),
        (["--set", "training=3"], "training"),
        (["--minutes", "0"], "training.minutes"),
        (["--data", "nowhere"], "nowhere"),
        (["--init", "nothing"], "neither a checkpoint"),
        (["--freeze", "sauce"], "training.freeze"),
        (["--set", "training.freeze=[source, relay, destination]"], "nothing to train"),
        (["--plugin", "missing.py"], "missing.py"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(command, recipe_file, tmp_path, capsys, arguments, message):
    assert command("train", recipe_file, *arguments, "--out", tmp_path / "out") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", recipe_names())
def test_bundled_recipes_are_valid(name):
    recipe = load_recipe(name)
    assert recipe.name == name


def test_two_processes_end_with_the_same_weights(recipe_file, finished, tmp_path):
    worker = tmp_path / "worker.py"
    worker.write_text(
        "import sys, pathlib\nfrom relay_sim.recipe import load_recipe\nfrom relay_sim.trainer import Trainer\n"
        "trainer = Trainer(load_recipe(sys.argv[1]), pathlib.Path(sys.argv[2]))\ntrainer.run()\n"
        "pathlib.Path(sys.argv[2], f'rank{trainer.team.rank}').write_text(trainer.system.fingerprint)\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([*torchrun, worker, recipe_file, tmp_path / "out"], check=True, env=environment, timeout=300)
    ranks = {(tmp_path / "out" / f"rank{rank}").read_text() for rank in range(2)}
    assert ranks == {load(tmp_path / "out").fingerprint}
    assert ranks != {load(finished).fingerprint}
    assert Checkpoint.read(tmp_path / "out").training["images"] == 48


def test_a_gpu_that_torch_cannot_use_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert team.unused_gpu() is None
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: Example\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert "has a GPU" in team.unused_gpu()


def test_graphics_change_their_share_of_a_batch_reproducibly():
    batches = [mix_in_graphics(torch.full((80, 3, 32, 32), -1.0), 0.25, 32, torch.manual_seed(0)) for _ in "ab"]
    assert torch.equal(*batches)
    assert 10 < (batches[0].amin((1, 2, 3)) >= 0).sum() < 30


@pytest.mark.parametrize("size", [1, 3, 32])
def test_graphics_cover_some_pictures_and_frame_others(size):
    drawn = mix_in_graphics(torch.full((100, 3, size, size), 0.2), 1.0, 32, torch.manual_seed(0))
    assert 10 < (drawn == 0.2).all(1).flatten(1).any(1).sum() < 60


@pytest.mark.parametrize("tile", [32, 128])
def test_pages_have_a_wholly_blank_tile_beside_print(tile, monkeypatch):
    monkeypatch.setattr("relay_sim.training.graphics._PAGES", 1)
    for page in mix_in_graphics(torch.zeros(6, 3, 2 * tile, 2 * tile), 1.0, tile, torch.manual_seed(0)):
        contrast = cut_tiles(page[None], tile).std((2, 3)).amax(1)
        assert contrast.min() < 1e-6 and contrast.max() > 0.05


def test_seam_weight_multiplies_the_error_beside_other_tiles_only():
    sent = torch.rand(1, 3, 4, 12, generator=torch.Generator().manual_seed(0))
    error = (stress_seams(sent + 1, sent, tile=4, weight=3) - sent).square()
    assert torch.allclose(error, torch.tensor([1.0, 1, 1, 3, 3, 1, 1, 3, 3, 1, 1, 1]).expand_as(sent))


def interrupted(recipe_file, folder, at_step, steps):
    overrides = loss_that("interrupts", at_step, lambda x: signal.raise_signal(signal.SIGINT) or x)
    overrides["training"] |= {"steps": steps, "validations": 4}
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe(recipe_file, overrides), folder)


def test_cutting_the_budget_short_finishes_the_run_and_extending_it_keeps_its_model(recipe_file, tmp_path):
    interrupted(recipe_file, tmp_path, at_step=2, steps=12)
    model = train(load_recipe(recipe_file, {"training": {"steps": 1, "loss": "interrupts"}}), tmp_path)
    assert Checkpoint.read(model).training["steps"] == 2
    interrupted(recipe_file, tmp_path, at_step=5, steps=8)
    assert Checkpoint.read(model).training["steps"] == 2
    train(load_recipe(recipe_file, {"training": {"steps": 8, "loss": "interrupts"}}), tmp_path)
    assert Checkpoint.read(model).training["steps"] == 8


def test_a_backbones_settings_can_be_overridden_without_losing_its_name():
    assert load_recipe("paper", {"system": {"backbone": {"width": 128}}}).system.backbone.name == "paper"
    backbone = load_recipe(
        "quick", parse_overrides(["system.backbone=resnet", "system.backbone.side=4"])
    ).system.backbone
    assert (backbone.name, backbone.side, backbone.width) == ("resnet", 4, 256)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        (".float() + 0.5", ".float().permute(0, 2, 3, 1)", "the decoder must return torch.float32 [32, 3, 32, 32]"),
        (".unbind(2))", ".unbind(2))[:, :700]", "the encoder must return"),
        ("latest.abs())", "latest.abs()) if block else latest.real", "the relay function must return"),
        (".abs().mean()", ".abs().mean(0)", "the loss 'wrong-absolute'"),
    ],
)
def test_a_plugin_that_returns_the_wrong_thing_is_named_before_anything_is_written(tmp_path, right, wrong, message):
    example = SCRIPT.parents[1] / "docs" / "examples" / "my_idea.yaml"
    code = example.with_suffix(".py").read_text().replace(right, wrong)
    settings = example.read_text()
    for name in ("soft-limiter", "patches"):
        code, settings = (text.replace(name, f"wrong-{name}") for text in (code, settings))
    (tmp_path / "my_idea.py").write_text(code.replace('"absolute"', '"wrong-absolute"'))
    (tmp_path / "wrong.yaml").write_text(settings.replace("absolute", "wrong-absolute"))
    with pytest.raises(InputError, match=re.escape(message)):
        train(load_recipe(tmp_path / "wrong.yaml"), tmp_path / "out")
    assert not (tmp_path / "out").exists()
