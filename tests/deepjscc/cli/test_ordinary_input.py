"""Pictures as people really save them come out as themselves."""

import json

import numpy as np
import pytest
from PIL import Image

from relay_models.pictures import read_picture


@pytest.fixture(scope="module")
def album(tmp_path_factory):
    """A folder, and the height, width and colour that each of its pictures shows."""
    folder, sideways = tmp_path_factory.mktemp("Mes vacances d'été"), Image.Exif()
    sideways[0x0112] = 6
    files = {
        "grey.PNG": (Image.new("L", (33, 31), 90), {}, (31, 33, [90] * 3)),
        "grey.JPG": (Image.new("L", (8, 9), 200), {}, (9, 8, [200] * 3)),
        "palette.gif": (Image.new("P", (40, 7), (200, 60, 30)), {}, (7, 40, [200, 60, 30])),
        "clear sky.png": (Image.new("RGBA", (5, 70), (0, 0, 255, 128)), {}, (70, 5, [127, 127, 255])),
        "print.jpeg": (Image.new("CMYK", (16, 16), (200, 50, 50, 0)), {}, (16, 16, [55, 205, 205])),
        "deep.TIF": (Image.new("I;16", (17, 3), 100 * 257), {}, (3, 17, [100] * 3)),
        "téléphone.jpg": (Image.new("RGB", (50, 20), (30, 150, 60)), {"exif": sideways}, (50, 20, [30, 150, 60])),
        "dot.bmp": (Image.new("RGB", (1, 1), (220, 180, 40)), {}, (1, 1, [220, 180, 40])),
    }
    for name, (image, options, _) in files.items():
        image.save(folder / name, **options)
    for stray in "Thumbs.db", "notes.txt", "._grey.PNG":
        (folder / stray).write_text("not a picture")
    return folder, {name: shown for name, (*_, shown) in files.items()}


@pytest.mark.parametrize("channel", ["symbols", "ofdm"])
def test_send_gives_each_picture_back_in_a_file_of_its_own(album, run_command, tmp_path, channel):
    pytest.importorskip("gnuradio")
    folder, shown = album
    status, printed, _ = run_command("send", folder, "--out", tmp_path, "--channel", channel, "--json")
    rows = json.loads(printed)["pictures"]
    assert not status and len({row["output"] for row in rows}) == len(shown)
    for row in rows:
        pixels, (height, width, colour) = read_picture(tmp_path / row["output"]), shown[row["input"].split("/")[-1]]
        assert pixels.shape == (height, width, 3) and np.abs(pixels.mean((0, 1)) - colour).max() < 6


def test_eval_scores_them_all(album, run_command):
    status, printed, _ = run_command("eval", "--data", album[0], "--json")
    scores = json.loads(printed)
    assert (status, scores["pictures"]) == (0, len(album[1])) and scores["psnr_db"] > 35


def test_training_names_a_file_that_is_no_picture_before_it_starts(run_command, tmp_path):
    for number in range(60):
        Image.new("RGB", (8, 8)).save(tmp_path / f"{number}.png")
    (tmp_path / "web page.jpg").write_text("<html>")
    options = "--data", tmp_path, "--steps", 1, "--set", "training.batch=1", "--out", tmp_path / "run"
    status, _, errors = run_command("train", *options)
    assert status == 1 and "web page.jpg is not a picture" in errors and not (tmp_path / "run").exists()
