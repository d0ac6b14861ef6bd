"""Training in stages, and scoring a system that classifies."""

import json
import shutil
import signal

import pytest
import torch

from relay_models import InputError, load, register_loss
from relay_models.checkpoint import Checkpoint
from relay_models.losses import log_mse
from relay_models.shipped import CONFIG_DIR
from relay_sim.data import open_dataset
from relay_sim.evaluation import NO_ANSWER, Tally, answers_in, labels_for
from relay_sim.recipe import fine_tuning
from relay_sim.sweep.points import expand, models_of
from relay_sim.sweep.results import Measurement, Row, with_gains
from relay_sim.sweep.spec import load_sweep
from relay_sim.trainer import Trainer, train
from relay_sim.training.progress import Progress

SWIN = {"backbone": {"name": "swin", "widths": [32, 32], "depths": [1, 1]}}
BASELINE = {"mtml": {"label_attention": False, "mutual_attention": False, "direct_decoding": False}}
NETWORKS = {
    "source": "source.",
    "relay decoder": "relay.function.decoder.",
    "relay classifier": "relay.function.classifier.",
    "relay encoder": "relay.function.encoder.",
    "classifier": "destination.classifier.",
    "decoder": "destination.decoder.",
}


def changed(before, after):
    names = [name for name in before if not torch.equal(before[name], after[name])]
    return {network for network, prefix in NETWORKS.items() if any(name.startswith(prefix) for name in names)}


def weights_after(folder, *files):
    return [Checkpoint.read(folder / f"{file}.safetensors").weights for file in files]


def test_each_stage_trains_the_networks_that_the_paper_names(mtml_recipe, tmp_path):
    trainer = Trainer(mtml_recipe(SWIN), tmp_path)
    start = {name: values.clone() for name, values in trainer.system.state_dict().items()}
    trainer.run()
    first, second, third = weights_after(tmp_path, "after-first-hop", "after-classifier", "model")
    assert changed(start, first) == {"source", "relay decoder"}
    assert changed(first, second) == {"relay classifier"}
    assert changed(second, third) == {"relay encoder", "classifier", "decoder"}


def test_the_compact_second_hop_starts_from_the_first_whose_statistics_then_stand_still(mtml_run):
    second, third = weights_after(mtml_run, "after-classifier", "model")
    assert torch.equal(second["source.encoder.head.weight"], second["relay.function.encoder.head.weight"])
    heads = "relay.function.classifier.head.weight", "destination.classifier.network.pictures.head.weight"
    assert torch.equal(*(second[name] for name in heads))
    assert changed(second, third) == {"relay encoder", "classifier", "decoder"}


def test_a_finished_second_hop_is_kept_and_an_untrained_one_is_not(mtml_recipe, mtml_run, tmp_path):
    train(mtml_recipe(init=str(mtml_run)), tmp_path / "on")
    kept = changed(*weights_after(mtml_run, "model"), *weights_after(tmp_path / "on", "after-classifier"))
    assert kept == {"source", "relay decoder", "relay classifier"}
    train(mtml_recipe(init=str(mtml_run / "after-first-hop.safetensors")), tmp_path / "anew")
    copied = changed(*weights_after(mtml_run, "after-first-hop"), *weights_after(tmp_path / "anew", "after-classifier"))
    assert copied == set(NETWORKS)


def test_a_frozen_node_inherits_nothing(mtml_recipe, mtml_run, tmp_path):
    train(mtml_recipe(init=str(mtml_run), freeze="destination"), tmp_path)
    assert changed(*weights_after(mtml_run, "model"), *weights_after(tmp_path, "model")) == {
        name for name in NETWORKS if name not in ("classifier", "decoder")
    }


def test_a_run_resumes_exactly_within_every_stage_and_between_them(mtml_recipe, tmp_path):
    @register_loss("stops-at-every-step")
    def loss(received, sent):
        if torch.is_grad_enabled():
            signal.raise_signal(signal.SIGINT)
        return log_mse(received, sent)

    recipe, stages = mtml_recipe(loss="stops-at-every-step", true_labels=0.5), []
    for _ in range(6):
        with pytest.raises(KeyboardInterrupt):
            train(recipe, tmp_path / "broken")
        stages.append(Checkpoint.read(tmp_path / "broken" / "resume.safetensors").training["stage"])
    assert stages == [0, 1, 1, 2, 2, 2]
    whole = train(mtml_recipe(true_labels=0.5), tmp_path / "whole")
    assert load(train(recipe, tmp_path / "broken")).fingerprint == load(whole).fingerprint
    with pytest.raises(InputError, match=r"stages\.joint\.share = 1.0, not 2"):
        train(mtml_recipe(true_labels=0.5, stages={"joint": {"share": 2}}), tmp_path / "whole")


def test_a_baseline_with_no_classifier_at_the_relay_gets_no_longer_stages(mtml_recipe, tmp_path):
    train(mtml_recipe({**SWIN, **BASELINE}, steps=9), tmp_path)
    files = "after-first-hop", "model"
    assert [Checkpoint.read(tmp_path / f"{file}.safetensors").training["steps"] for file in files] == [3, 6]


def test_an_unfinished_run_has_no_model_and_cannot_be_cut_so_as_to_skip_a_stage(mtml_recipe, tmp_path):
    steps = iter(range(100))

    @register_loss("stops-after-eight-steps")
    def stopping(received, sent):
        if received.requires_grad and next(steps) == 7:
            signal.raise_signal(signal.SIGINT)
        return log_mse(received, sent)

    settings = {"loss": "stops-after-eight-steps", "validations": 20}
    with pytest.raises(KeyboardInterrupt):
        train(mtml_recipe(steps=100, **settings), tmp_path)
    assert not (tmp_path / "model.safetensors").exists()
    with pytest.raises(InputError, match="nothing for the stage classifier"):
        train(mtml_recipe(steps=12, **settings), tmp_path)


def test_a_limit_on_class_folders_takes_from_every_class(class_folders):
    assert open_dataset(str(class_folders)).labels("test").tolist() == [0, 1, 2] * 3


def test_a_stray_picture_among_class_folders_is_named(mtml_recipe, class_folders, tmp_path):
    shutil.copytree(class_folders, tmp_path / "tints")
    shutil.copy(class_folders / "val/=green/0.png", tmp_path / "tints/cover.png")
    with pytest.raises(InputError, match=r"cover\.png' lies in no class folder"):
        mtml_recipe().for_data(open_dataset(str(tmp_path / "tints")))


def test_each_stage_warms_up_and_decays_by_itself(mtml_recipe):
    settings = mtml_recipe(steps=1000).training
    rates = [Progress(steps=n, steps_before_stage=250).rate_factor(settings, 0.5, 0.75) for n in (250, 300, 550, 750)]
    assert rates == pytest.approx([1 / 30, 1, 0.5, 0])


def test_a_baseline_can_take_its_first_stages_from_the_schemes_run(mtml_recipe, mtml_run, tmp_path):
    stages = {"first-hop": {"share": 0}, "classifier": {"share": 0}}
    train(mtml_recipe(BASELINE, init=str(mtml_run / "after-classifier.safetensors"), stages=stages), tmp_path)
    own, shared = *weights_after(tmp_path, "model"), *weights_after(mtml_run, "after-classifier")
    assert changed(own, shared) == {"relay encoder", "classifier", "decoder"}


def test_with_one_seed_the_baseline_has_the_same_first_two_stages_as_the_scheme(mtml_recipe, tmp_path):
    folders = [train(mtml_recipe(system), tmp_path / str(len(system))).parent for system in ({}, BASELINE)]
    scheme, baseline = (weights_after(folder, "after-classifier")[0] for folder in folders)
    assert changed(baseline, scheme) <= {"classifier"}
    assert all(torch.equal(baseline[name], scheme[name]) for name in baseline if ".pictures." in name)


def test_fine_tuning_takes_the_classes_of_the_new_data(mtml_run, class_folders, tmp_path):
    for name, folder in zip(("train", "tram"), sorted((class_folders / "train").iterdir()), strict=False):
        (tmp_path / "data" / name).mkdir(parents=True)
        for file in folder.iterdir():
            (tmp_path / "data" / name / file.name).write_bytes(file.read_bytes())
    recipe = fine_tuning(str(mtml_run), {"data": str(tmp_path / "data"), "training": {"steps": 3}})
    assert load(train(recipe, tmp_path / "out")).config.classes == ("train", "tram")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--data", "samples"], "samples has no classes"),
        (["--set", "training.stages.jiont.share=1"], "did you mean 'joint'"),
        (["--set", "training.decay=plateau"], "not plateau"),
        (["--set", "training.crop=64"], "whole pictures"),
        ([f"--set=training.stages.{name}.share=0" for name in ("first-hop", "classifier", "joint")], "no stage"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(command, class_folders, tmp_path, capsys, arguments, message):
    assert command("train", "cifar-mtml", "--data", class_folders, *arguments, "--out", tmp_path / "out") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not (tmp_path / "out").exists()


def test_eval_scores_accuracy_only_where_the_labels_are_the_models(command, mtml_run, class_folders, capsys):
    assert command("eval", mtml_run, "--data", class_folders, "--snr-db", 15, "--fading", "fast", "--json") == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["accuracy"], scores["pictures"], scores["channel"]) == (1, 9, "fast-rayleigh")
    assert scores["link"]["sr_db"] == pytest.approx(6.02, abs=0.01)
    assert command("eval", mtml_run) == 0
    assert "not measured: samples is not labelled" in capsys.readouterr().out
    assert command("eval", mtml_run, "--snr-db", 15, "--sr-db", 1) == command("eval", mtml_run, "--d-sr", 0.3) == 1


def test_labels_are_matched_by_name(mtml_run, class_folders):
    system, dataset = load(mtml_run), open_dataset(str(class_folders))
    system.config = system.config.model_copy(update={"classes": ("other", *dataset.classes[::-1])})
    assert labels_for(system, dataset, "validation").tolist() == [3, 2, 1, 3, 2, 1]


def test_a_lost_picture_is_never_right():
    tally, images = Tally(with_ssim=False, labels=torch.tensor([0, 0, 0, 1, 1])), torch.zeros(4, 3, 2, 2)
    tally.add(images, images, 1, answers=[(0, 0.9), NO_ANSWER, *answers_in(torch.tensor([[0.0, 9], [0, 9]]))])
    assert (tally.right.tolist(), tally.scores().accuracy) == ([True, False, False, True], 0.5)


def test_gains_are_paired_at_the_same_point():
    def row(series, snr_db, psnrs_db, right):
        return Row(series, {"snr_db": snr_db}, [Measurement({}, psnrs_db, right)])

    rows = [row("a", 5, [21, 31], [1, 1]), row("b", 0, [0, 0], [0, 0]), row("b", 5, [20, 30], [1, 0])]
    gains = [each.gains for each in with_gains(rows, "b")]
    assert [gains[0][name] for name in ("psnr_gain_db", "psnr_gain_interval_db", "accuracy_gain")] == [1, 0, 0.5]
    assert gains[1:] == [{}, {}]


@pytest.mark.parametrize("figure", [4, 5, 6, 7])
def test_paper_mode_trains_the_papers_model_for_each_point(class_folders, figure):
    sweep = load_sweep(CONFIG_DIR / "sweeps" / f"mtml-figure-{figure}.yaml", paper=True)
    points = expand(sweep, open_dataset(str(class_folders)))
    assert len(models_of(points)) == len(points) == 15
    for point in points:
        (model,) = models_of([point])
        assert model.config.channel == ("fast-rayleigh" if figure % 2 else "awgn")
        assert (model.config.backbone.name, model.config.tile, model.recipe.training.epochs) == ("swin", 96, 1200)
        assert (model.config.links.snr_db[1], model.config.links.d_sr[1]) == tuple(point.place.values())[:2]
    for value in sweep.published.values if figure < 6 else ():
        assert sum(value.applies_to(point.series.label, point.place) for point in points) == 1


def test_a_figure_reports_both_tasks_and_no_stl10_value_beside_other_data(
    command, mtml_recipe, class_folders, tmp_path, capsys
):
    system = mtml_recipe().system.model_dump(include={"tile", "backbone"})
    settings = {
        "system": system,
        "training.stages.classifier.batch": 2,
        "training.batch": 2,
        "links.snr_db": [5, 15],
        "pictures": 0,
    }
    options = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    folders = "--data", class_folders, "--out", tmp_path, "--store", tmp_path / "store"
    assert command("reproduce", "mtml-figure-5", "--steps", 3, *folders, *options) == 0
    printed, rows = capsys.readouterr().out, json.loads((tmp_path / "results.json").read_text())["rows"]
    assert (
        "accuracy_gain (%)" in printed and "Simulated Rayleigh fading on each" in printed and "ublished" not in printed
    )
    scheme, baseline = rows[0], rows[4]
    assert scheme["accuracy_gain"] == pytest.approx(scheme["accuracy"] - baseline["accuracy"])
    assert scheme["psnr_gain_db"] == pytest.approx(scheme["psnr_db"] - baseline["psnr_db"], abs=1e-3)
