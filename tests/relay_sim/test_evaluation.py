import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from relay_models import Link, Schedule, load
from relay_sim.commands.running import new_app
from relay_sim.cooperation import Cooperation
from relay_sim.data import open_dataset
from relay_sim.evaluation import Tally, evaluate, transmissions

IMAGES = open_dataset("samples").training_batch(4, 32, torch.Generator().manual_seed(0))


def test_the_two_mean_psnrs_weigh_pictures_differently():
    tally = Tally(with_ssim=False)
    for level in (1, 10, 10):
        tally.add(torch.zeros(1, 3, 4, 4), torch.full((1, 3, 4, 4), level / 255), symbols=12, tile=4)
    scores, peak_db = tally.scores(), 20 * math.log10(255)
    assert scores.psnr_db == pytest.approx(peak_db - 40 / 3)
    assert scores.psnr_of_mean_mse_db == pytest.approx(peak_db - 10 * math.log10(67))
    assert (scores.pictures, scores.symbols_per_picture, scores.ssim, scores.border_error_ratio) == (3, 12, None, None)


def test_the_border_is_where_tiles_meet_and_not_the_pictures_edge():
    received = torch.full((1, 3, 8, 10), 1 / 255)
    received[..., 3:5, :] = received[..., 3:5] = received[..., 7:9] = 3 / 255
    tally = Tally()
    tally.add(torch.zeros_like(received), received, symbols=1, tile=4)
    assert tally.scores().border_error_ratio == pytest.approx(9)


def test_the_seed_decides_the_noise(tiny_system):
    first, again, other = (evaluate(tiny_system, [IMAGES], Link(), seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_nodes_can_assume_another_link_than_the_true_one(tiny_system):
    def send(link, **options):
        return next(transmissions(tiny_system, [IMAGES], link, **options))[2]

    matched, mistaken = send(Link()), send(Link(sr_db=-10), assumed_link=Link())
    assert torch.equal(matched.x_s, mistaken.x_s)
    assert not torch.allclose(matched.x_r, mistaken.x_r, atol=0.1)


def test_gamma_and_beta_of_known_signals():
    cooperation = Cooperation()
    x_s, x_r = torch.tensor([[[3, 3j, 1, 1]]]), torch.tensor([[[0, 0, 5, 5j]]])
    cooperation.add(x_s, x_r, Schedule.cut("half-duplex", 4))
    assert (cooperation.gamma, cooperation.beta) == pytest.approx((0.9, 0.5))


def test_eval_prints_the_librarys_figures(command, tiny_checkpoint, capsys):
    arguments = ["eval", tiny_checkpoint, "--split", "validation", "--sr-db", 2, "--power-db", 6, "--seed", 3]
    assert command(*arguments, "--json") == 0
    figures = json.loads(capsys.readouterr().out)
    link = Link(sr_db=2, ps_db=6, pr_db=6)
    scores = evaluate(load(tiny_checkpoint), open_dataset("samples").split("validation"), link, 3)
    assert figures["psnr_db"] == pytest.approx(scores.psnr_db, abs=1e-3)
    assert figures["symbols_per_picture"] == 10 * 15 * 768
    assert command(*arguments) == 0
    text = capsys.readouterr().out
    assert f"{figures['psnr_db']:.2f}" in text
    assert f"{figures['border_error_ratio']:.2f} times" in text


@pytest.mark.parametrize(
    "arguments",
    [["--data", "absent"], ["--sr-db", "nan"], ["--limit", "0"], ["--alpha", "1/0"], ["--plugin", "x.py"], ["--nope"]],
)
def test_bad_input_gives_one_line(command, tiny_checkpoint, capsys, arguments):
    assert command("eval", tiny_checkpoint, *arguments) in (1, 2)
    out, err = capsys.readouterr()
    assert (out, err[:7], err.count("\n")) == ("", "error: ", 1)


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [(KeyboardInterrupt(), 130, "interrupted"), (OSError(28, "No space", "a\nb"), 1, "a b: No space")],
)
def test_interrupts_and_system_errors_give_one_line(command, capsys, error, status, line):
    def failing():
        raise error

    application = new_app()
    application.command()(failing)
    assert command(app=application) == status
    assert capsys.readouterr().err == f"error: {line}\n"


def test_the_script_gives_help_without_loading_torch():
    script = Path(__file__).parents[2] / "sim" / "evaluate.py"
    done = subprocess.run([sys.executable, "-X", "importtime", script, "--help"], capture_output=True, text=True)
    assert "--split" in done.stdout
    assert " torch\n" not in done.stderr
