"""`deepjscc examples`, and `deepjscc grc` on what it copies."""

import errno
import os
import subprocess
import sys

import pytest

from deepjscc.radio.bench import load_bench
from relay_sim.recipe import load_recipe
from relay_sim.sweep.spec import load_sweep


@pytest.fixture
def lab(run_command, tmp_path, monkeypatch):
    folder = tmp_path / "my läb" / "first"
    assert run_command("examples", folder)[0] == 0
    monkeypatch.chdir(folder)
    return folder


def test_the_copies_work_from_their_folder(lab):
    bench = lab / "hw_configs/b2xx.yaml"
    bench.write_text(bench.read_text().replace("model: air-fd", "model: air-hd"))
    assert load_bench("hw_configs/b2xx.yaml").model == "air-hd"
    assert load_recipe("sim/configs/recipes/air-fd.yaml") == load_recipe("air-fd")
    assert load_recipe("docs/examples/my_idea.yaml").plugin == "docs/examples/my_idea.py"
    assert load_sweep(lab / "sim/configs/sweeps/table-5.yaml").series


def test_a_second_copy_restores_what_is_missing_and_replaces_nothing(lab, run_command):
    assert run_command("examples", ".")[1].split() == [".", "has", "them", "all", "already"]
    edited, missing, link = (lab / f"hw_configs/{name}.yaml" for name in ("b2xx", "hackrf", "two_radios"))
    original = missing.read_bytes()
    edited.write_text("mine")
    missing.unlink()
    link.unlink()
    link.symlink_to("elsewhere.yaml")
    status, out, _ = run_command("examples", ".")
    assert status == 0
    assert [line.split()[:2] for line in out.splitlines()] == [
        ["hw_configs/", "1"],
        ["hw_configs/b2xx.yaml", "kept,"],
        ["hw_configs/two_radios.yaml", "kept,"],
    ]
    assert (edited.read_text(), missing.read_bytes()) == ("mine", original)
    assert link.is_symlink() and not link.exists()


def test_a_file_in_the_way_is_named_before_anything_is_copied(run_command, tmp_path):
    (tmp_path / "sim").touch()
    status, _, errors = run_command("examples", tmp_path)
    assert status == 1 and f"{tmp_path / 'sim'} is not a folder" in errors
    assert list(tmp_path.iterdir()) == [tmp_path / "sim"]


def test_a_full_disk_leaves_no_part_of_a_file_to_pass_for_an_edited_one(run_command, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    status, _, errors = run_command("examples", tmp_path)
    assert status == 1 and "No space left" in errors
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_grc_compiles_a_copied_flowgraph(lab):
    program = [sys.executable, "-c", "from deepjscc.cli import main; main()"]
    subprocess.run([*program, "grc", "--compile", "runs", "flowgraphs/node_source.grc"], check=True)
    assert "AirSource" in (lab / "runs/node_source.py").read_text()


@pytest.mark.parametrize(
    ("options", "message"), [(["nope.grc"], "no flowgraph nope.grc"), (["--compile", "a"], "then")]
)
def test_grc_names_what_is_missing(run_command, monkeypatch, options, message):
    monkeypatch.delattr(os, "execve")
    status, _, errors = run_command("grc", *options)
    assert status == 1 and message in errors
