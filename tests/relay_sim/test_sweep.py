import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

from relay_models import InputError, Link, load
from relay_models.pictures import read_picture, write_picture
from relay_models.samples import sample
from relay_models.shipped import CONFIG_DIR
from relay_sim.data import open_dataset
from relay_sim.evaluation import evaluate
from relay_sim.sweep import measuring, plots, store
from relay_sim.sweep.points import expand, models_of
from relay_sim.sweep.results import Measurement, Row, compare
from relay_sim.sweep.runner import Runner
from relay_sim.sweep.spec import Comparison, load_sweep

EXPERIMENTS = sorted(path.stem for path in (CONFIG_DIR / "sweeps").glob("*.yaml") if not path.stem.startswith("mtml"))
TINY = {
    "data": "./pictures",
    "system": {"backbone": {"width": 32, "encoder_layers": 0, "decoder_layers": 2}},
    "training": {"steps": 2, "batch": 2, "validations": 1},
}
PF_AND_AF = [{"label": "PF"}, {"label": "AF", "system": {"relay": "af"}}]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, pixels in enumerate(sample("astronaut")[64:256, 200:232].reshape(6, 32, 32, 3)):
        folder = tmp_path / "pictures" / ("train", "val", "test")[number % 3]
        folder.mkdir(parents=True, exist_ok=True)
        write_picture(folder / f"{number}.png", pixels)


@pytest.fixture
def write(tmp_path):
    def write(**settings):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(TINY | settings))
        return tmp_path / "mine.yaml"

    return write


@pytest.fixture
def work(monkeypatch):
    """The trainings and the measurements that really ran."""
    done = []

    def count(module, name):
        real = getattr(module, name)

        def counted(*args):
            result = real(*args)
            done.append(name.partition("_")[0])
            return result

        monkeypatch.setattr(module, name, counted)

    count(store, "train")
    count(measuring, "measure_learned")
    count(measuring, "measure_digital")
    return done


def runner_of(path, folder="store", **options):
    return Runner(load_sweep(path), store.Store(path.parent / folder), **options)


def test_a_sweep_writes_its_files_and_keeps_labels_as_text(command, write, tiny_checkpoint, tmp_path, capsys):
    label = "=1+1 [/b] $\\nope$"
    series = [{"label": label, "model": str(tiny_checkpoint)}, {"label": "_HEVC", "baseline": {}}]
    published = {"source": "A", "data": "pictures", "values": [{"series": "_HEVC", "figures": {"psnr_db": 12.34}}]}
    claims = [{"series": [label, "_HEVC"]}]
    path = write(title=label, links={"sr_db": ["10/3", 5]}, series=series, published=published, comparisons=claims)
    assert command("sweep", path, "--out", "out") == 0
    text = capsys.readouterr().out
    assert all(part in text for part in (label, "12.34", "of 2 points", "ideal code"))

    document = json.loads((tmp_path / "out" / "results.json").read_text())
    system = load(tiny_checkpoint)
    scores = evaluate(system, open_dataset("pictures").split("test"), Link(sr_db=10 / 3))
    first = document["rows"][0]
    assert (first["psnr_db"], first["ssim"]) == pytest.approx((scores.psnr_db, scores.ssim), abs=1e-3)
    assert first["psnr_interval_db"] == pytest.approx(scores.psnr_interval_db, abs=1e-2)
    assert first["fingerprints"] == system.fingerprint
    assert [row.get("published_psnr_db") for row in document["rows"]] == [None, None, None, 12.34]
    with (tmp_path / "out" / "results.csv").open() as file:
        lines = list(csv.DictReader(file))
    assert [line["series"] for line in lines] == [f"'{label}"] * 2 + ["_HEVC"] * 2
    assert [float(line["psnr_db"]) for line in lines] == pytest.approx([row["psnr_db"] for row in document["rows"]])
    assert (tmp_path / "out" / "plot.pdf").read_bytes().startswith(b"%PDF")
    assert all(read_picture(tmp_path / "out" / name).std() > 5 for name in ("plot.png", "pictures.png"))


def test_a_plots_legend_says_whose_each_published_value_is(command, write, tiny_checkpoint, monkeypatch):
    legends, render = [], plots._render
    monkeypatch.setattr(plots, "_render", lambda figure, kind: legends.extend(figure.legends) or render(figure, kind))
    series = [{"label": label, "model": str(tiny_checkpoint)} for label in "AB"]
    published = {"source": "S", "data": "pictures", "values": [{"series": "B", "figures": {"psnr_db": 12}}]}
    assert command("sweep", write(links={"sr_db": [0, 5]}, series=series, published=published), "--out", "out") == 0
    assert [text.get_text() for text in legends[0].get_texts()] == ["A", "B", "Published, for B"]
    a, b, star = (handle.get_color() for handle in legends[0].legend_handles)
    assert star == b != a


def test_an_interrupted_sweep_repeats_nothing(write, work):
    path = write(series=PF_AND_AF, links={"rd_db": [0, 10]})

    def stop_at_the_second_model(line):
        if line.startswith("Training model 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runner_of(path, say=stop_at_the_second_model).rows()
    assert work == ["train", "measure", "measure"]
    assert runner_of(path).rows() == runner_of(path).rows()
    assert work == ["train", "measure", "measure"] * 2


@pytest.mark.parametrize("change", [{"seed": 1}, {"limit": 1}, {"split": "validation"}, {"fading": True}])
def test_a_measurement_is_not_reused_under_other_conditions(write, tiny_checkpoint, change):
    series = [{"label": "A", "model": str(tiny_checkpoint)}]
    assert runner_of(write(series=series)).rows() != runner_of(write(series=series, **change)).rows()


def test_shards_share_out_the_work_and_merge_by_copying(command, write, work, tmp_path):
    path = write(series=[*PF_AND_AF, {"label": "HEVC", "baseline": {}}])
    assert command("sweep", path, "--shard", "1/2", "--store", "one") == 0
    assert work == ["train", "measure", "measure"]
    assert command("sweep", path, "--shard", "2/2", "--store", "two") == 0
    shutil.copytree(tmp_path / "two", tmp_path / "one", dirs_exist_ok=True)
    merged = runner_of(path, "one").rows()
    assert (work.count("train"), work.count("measure")) == (2, 3)
    assert merged == runner_of(path, "alone").rows()


def test_seeds_are_different_models_and_widen_the_interval(write):
    (row,) = runner_of(write(series=PF_AND_AF[:1], seeds=2)).rows()
    assert len(set(row.fingerprints)) == 2
    assert row.figures["psnr_db"] == pytest.approx(row.picture_psnr_db.mean(), abs=1e-4)
    assert row.figures["psnr_interval_db"] > row.figures["psnr_seed_interval_db"] > 0


def test_alpha_is_chosen_on_validation_pictures(write, monkeypatch):
    series = {"label": "PF", "system": {"schedule": "half-duplex"}, "vary": {"alpha": ["1/6", "1/2", "5/6"]}}
    real, validation = measuring.measure_learned, next(open_dataset("pictures").split("validation"))

    def prefer_opposite_ends(sent, labels):
        sent = list(sent)
        measurement = real(sent)
        sign = 1 if sent[0][0].cpu().equal(validation) else -1
        return replace(measurement, figures=measurement.figures | {"psnr_db": sign * measurement.figures["alpha"]})

    monkeypatch.setattr(measuring, "measure_learned", prefer_opposite_ends)
    (row,) = runner_of(write(series=[series | {"best": True}])).rows()
    assert (row.figures["alpha"], row.figures["psnr_db"]) == pytest.approx((5 / 6, -5 / 6))
    assert 0 < row.figures["gamma"] < 1


def test_a_plugin_trains_and_editing_it_retrains_only_its_own_models(write, work, tmp_path):
    plugin = tmp_path / "idea.py"
    plugin.write_text(
        "from relay_models import register_loss\n"
        "@register_loss('sweep-l1')\n"
        "def l1(a, b):\n"
        "    return (a - b).abs().mean()\n"
    )
    path = write(series=[{"label": "Usual"}, {"label": "Mine", "training": {"loss": "sweep-l1"}}])
    runner_of(path, plugin=plugin).rows()
    plugin.write_text(plugin.read_text().replace("abs()", "abs().sqrt()"))
    runner = runner_of(path, plugin=plugin)
    assert [runner.store.needs_training(model) for model in runner.models] == [False, True]


def test_costs_are_measured_for_models_and_baselines(write, tiny_checkpoint, tiny_system):
    series = [{"label": "A", "model": str(tiny_checkpoint)}, {"label": "HEVC", "baseline": {}}]
    learned, digital = (row.figures for row in runner_of(write(series=series, costs=True)).rows())
    assert learned["parameters"] == sum(values.numel() for values in tiny_system.parameters()) < learned["macs"]
    assert min(learned["encode_s"], learned["decode_s"], digital["encode_s"], digital["decode_s"]) > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"series": [*PF_AND_AF, {"label": "B", "training": {"steps": 3}}]}, "one budget"),
        ({"series": [*PF_AND_AF, {"label": "B", "training": {"init": "cifar-fd-pf"}}]}, "on top of cifar-fd-pf"),
        ({"series": [*PF_AND_AF, {"label": "B", "system": {"backbone": {"width": 64}}}]}, "one backbone"),
        ({"series": [{"label": "A", "vary": {"ratio": [0.25, 0.5]}}, {"label": "B", "baseline": {}}]}, "same one"),
        ({"series": [{"label": "A", "vary": {"blocks": [2, 5]}}]}, "series 'A'"),
        ({"series": [{"label": "A", "vary": {"blokcs": [2]}}]}, "did you mean 'blocks'"),
        ({"series": [{"label": "A"}, {"label": "A"}]}, "twice"),
        ({"series": [{"label": "A", "model": "absent"}]}, "absent"),
        ({"series": [{"label": "A", "model": "a", "baseline": {}}]}, "only one of them"),
        ({"series": PF_AND_AF, "comparisons": [{"series": ["PF", "DF"]}]}, "no series has the label 'DF'"),
        ({"series": PF_AND_AF, "links": {"sr_db": [0, 500]}}, "sr_db"),
        ({"series": PF_AND_AF, "data": "./absent"}, "absent"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(command, write, tmp_path, capsys, settings, message):
    assert command("sweep", write(**settings)) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("gains_db", "within_db", "verdict"),
    [
        ([0.3], None, "holds"),
        ([0.1], None, "undecided"),
        ([-0.3], None, "fails"),
        ([0.1, 0.101, 0.099], None, "holds"),
        ([1.0, 0.1], None, "undecided"),
        ([-0.2], 0.5, "holds"),
        ([0.9], 0.5, "fails"),
    ],
)
def test_verdicts_pair_pictures_and_allow_for_seeds(gains_db, within_db, verdict):
    pictures = np.linspace(20, 40, 30)
    a = Row("a", {"sr_db": 0}, [Measurement({}, list(pictures + gain)) for gain in gains_db])
    b, elsewhere = (Row("b", {"sr_db": sr_db}, [Measurement({}, list(pictures))]) for sr_db in (0, 1))
    (difference,) = compare([a, b, elsewhere], Comparison(series=("a", "b"), within_db=within_db))
    assert (difference.difference_db, difference.verdict) == (pytest.approx(np.mean(gains_db)), verdict)


def experiment(name, paper=False):
    sweep = load_sweep(CONFIG_DIR / "sweeps" / f"{name}.yaml", paper=paper)
    return sweep, expand(sweep, open_dataset("pictures"))


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_published_value_belongs_to_one_point(name):
    sweep, points = experiment(name)
    assert points
    for value in sweep.published.values if sweep.published else ():
        assert sum(value.applies_to(point.series.label, point.place) for point in points) == 1


@pytest.mark.parametrize(
    "name", sorted(set(EXPERIMENTS) - {"cliff", "bundled-cifar", "bundled-kodak", "bundled-photo"})
)
def test_paper_mode_has_the_papers_networks_and_one_model_a_point(name):
    for point in experiment(name, paper=True)[1]:
        for model in models_of([point]):
            assert model.config.backbone.name in ("paper", "resnet", "twins")
            assert (model.recipe.training.optimizer, model.recipe.training.epochs) == ("adam", 2000)
            assert model.config.links.adaptive == point.series.label.startswith("Adaptive")


def test_experiments_share_their_models():
    models = {name: set(models_of(experiment(name)[1])) for name in EXPERIMENTS if name != "cliff"}
    assert models["table-3"] == models["figure-5"] & models["figure-6"] != set()
    assert models["table-7"] < models["table-6"] < models["orderings"]
    assert len(models["figure-8"] & models["figure-9"] & models["orderings"]) == 1


def test_a_paper_run_states_its_cost_and_waits_for_consent(command, tmp_path, capsys):
    assert command("reproduce", "table-5", "--paper", "--data", "pictures", "--set", "training.batch=1") == 1
    err = capsys.readouterr().err
    assert all(part in err for part in ("5 still to train", "2,000 epochs", "in all", "--yes"))
    assert not (tmp_path / "runs").exists()


def test_reproduce_prints_the_budget_and_no_published_value_for_other_data(command, capsys):
    options = [f"--set={key}={json.dumps(TINY[key])}" for key in ("system", "training")]
    assert command("reproduce", "table-6", "--data", "pictures", "--steps", 1, *options) == 0
    out = capsys.readouterr().out
    assert "compact backbone, training budget 1 steps at batch 2" in out
    assert "published" not in out.lower()


def test_paper_mode_needs_paper_settings(write):
    with pytest.raises(InputError, match="no settings for --paper"):
        load_sweep(write(series=PF_AND_AF), paper=True)
