import json
import pickle
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from relay_models import InputError, load, load_plugin, save
from relay_models.checkpoint import Checkpoint


def test_a_saved_system_loads_as_it_was(tiny_system, tiny_checkpoint):
    torch.manual_seed(5)
    before = torch.get_rng_state()
    loaded = load(tiny_checkpoint)
    assert (loaded.config, loaded.fingerprint) == (tiny_system.config, tiny_system.fingerprint)
    assert not loaded.training
    assert torch.equal(torch.get_rng_state(), before)
    assert load(tiny_checkpoint.parent).fingerprint == loaded.fingerprint


@pytest.mark.parametrize("bits", [4, 64, "16", True, None])
def test_other_bits_are_refused(tiny_system, tmp_path, bits):
    with pytest.raises(InputError, match="8, 16 or 32"):
        save(tiny_system, tmp_path / "model", bits=bits)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("bits", "error"), [(16, 2**-11), (8, 1 / 250)])
def test_fewer_bits_make_a_smaller_file_that_can_be_rewritten_without_loss(tmp_path, bits, error):
    system = load("cifar-fd-pf")
    system.source.encoder.layers[0].mixer.merge.weight[3] = 0
    save(system, tmp_path / "small", bits=bits)
    count = sum(values.numel() for values in system.parameters())
    assert (tmp_path / "small").stat().st_size == pytest.approx(count * bits / 8, rel=0.1)

    small = load(tmp_path / "small")
    for before, after in zip(system.parameters(), small.parameters(), strict=True):
        assert ((after - before).abs() <= error * before.abs().amax(-1, keepdim=True) + 1e-7).all()
    with safe_open(tmp_path / "small", "pt") as file:
        assert json.loads(file.metadata()["deepjscc"])["fingerprint"] == small.fingerprint
    Checkpoint.read(tmp_path / "small").write(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "small").read_bytes()


def test_a_file_of_format_1_opens(tiny_system, tmp_path):
    save(tiny_system, tmp_path / "new", bits=16)
    (tmp_path / "old").write_bytes((tmp_path / "new").read_bytes().replace(b'format\\": 2', b'format\\": 1'))
    assert (tmp_path / "old").read_bytes() != (tmp_path / "new").read_bytes()
    assert load(tmp_path / "old").fingerprint == load(tmp_path / "new").fingerprint


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a gr-deepjscc checkpoint"),
        (lambda content: content[:-100], "cut short"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "corrupt"),
        (lambda content: content.replace(b'blocks\\": 6', b'blocks\\": 3'), "corrupt"),
        (lambda content: content.replace(b'format\\": 2', b'format\\": 9'), "newer"),
        (lambda content: pickle.dumps({"weights": 1}), "not a gr-deepjscc checkpoint"),
    ],
)
def test_a_damaged_file_is_named(tiny_checkpoint, tmp_path, damage, message):
    (tmp_path / "bad").write_bytes(damage(tiny_checkpoint.read_bytes()))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "bad")


def test_other_safetensors_files_and_missing_ones_are_named(tiny_checkpoint, tmp_path):
    save_file(load_file(tiny_checkpoint), tmp_path / "plain")
    with pytest.raises(InputError, match="not a gr-deepjscc checkpoint"):
        load(tmp_path / "plain")
    with pytest.raises(InputError, match="did you mean 'cifar-fd-pf'"):
        load("cifar-fdpf")


def test_a_checkpoint_cannot_make_us_run_code(tiny_checkpoint, tmp_path):
    plugin = tmp_path / "plugin.py"
    plugin.write_text("open(__file__ + '.ran', 'w').close()")
    checkpoint = Checkpoint.read(tiny_checkpoint)
    config = {**checkpoint.config, "relay": "plugin:Mine"}
    replace(checkpoint, config=config, recipe={"plugin": str(plugin)}).write(tmp_path / "model")
    with pytest.raises(InputError, match="name its file as the plugin"):
        load(tmp_path / "model")
    assert not (tmp_path / "plugin.py.ran").exists()
    load_plugin(plugin)
    assert (tmp_path / "plugin.py.ran").exists()


def test_a_broken_plugin_is_named_with_its_line(tmp_path):
    (tmp_path / "broken.py").write_text("x = 1\ny = undefined\n")
    with pytest.raises(InputError, match=r"broken\.py, line 2: NameError"):
        load_plugin(tmp_path / "broken.py")
