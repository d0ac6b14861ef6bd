"""A model that classifies, from the command line to the flowgraphs."""

import json

import pytest

from relay_models import Link, load
from relay_models.pictures import read_picture
from relay_models.verdict import Verdict


@pytest.mark.parametrize("channel", ["symbols", "ofdm"])
def test_send_resizes_says_so_and_reports_each_class(mtml_run, class_folders, tmp_path, run_command, channel):
    pytest.importorskip("gnuradio")
    inputs = sorted(class_folders.glob("t*/*/[01].png"), key=lambda path: path.name)
    options = "--model", mtml_run, "--channel", channel, "--power-db", 12, "--out", tmp_path
    status, printed, _ = run_command("send", *inputs, *options)
    rows = json.loads((tmp_path / "report.json").read_text())["pictures"]
    assert not status and "12 of 12, to the model's 16 x 16" in printed
    for path, row in zip(inputs, rows, strict=True):
        assert row["class"] == path.parent.name and f"{row['class']} ({row['confidence']:.0%})" in printed
        assert 1 / 3 < row["confidence"] <= 1 and row["psnr_db"] > 15
        assert row["resized_from"] == {"width": 24 + int(path.stem), "height": 20}
        assert read_picture(tmp_path / row["output"]).shape == (16, 16, 3)


@pytest.mark.parametrize("count", [1, 11, 256])
def test_a_frames_tag_holds_a_verdict_for_each_of_its_pictures(mtml_run, count):
    pytest.importorskip("gnuradio")
    from deepjscc.blocks.frames import Header

    verdicts = tuple(Verdict(f"röd {number}", number / count) for number in range(count))
    header = Header(0, count, (16, 16), load(mtml_run).plan(Link()), verdicts=verdicts)
    assert Header.from_pmt(header.to_pmt()).verdicts == verdicts
