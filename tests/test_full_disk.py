"""A disk that fills, or a folder that cannot be written, loses nothing that was already there."""

import json
import resource
from contextlib import contextmanager

import numpy as np
import pytest

from deepjscc.cli.reception import Reception
from deepjscc.radio.playback import Recording
from deepjscc.radio.recording import RecordingWriter, check_unused
from relay_models import InputError, load, save


@contextmanager
def room_for(size):
    """A write that passes `size` bytes is cut short there and fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(("length", "gap"), [(300, 0), (1, 5)], ids=["samples", "metadata"])
def test_a_recording_keeps_all_that_was_written(tmp_path, length, gap):
    writer, count = RecordingWriter(tmp_path / "take", 2e6, 915e6, "", {}), 0
    with room_for(5003):
        while True:
            writer.write(np.full(length, 0.5, np.complex64), count * (length + gap))
            count += 1
    assert count >= 2
    assert np.fromfile(tmp_path / "take.sigmf-data", np.complex64).tolist() == [0.5] * count * length
    assert len(Recording(tmp_path / "take").captures) == (count if gap else 1)


def test_a_log_keeps_whole_entries_and_goes_on(tmp_path):
    reception = Reception(tmp_path)
    with room_for(500):
        for number in range(100):
            reception.log("notice", number=number)
    reception.log("notice", number=number)
    numbers = [json.loads(line)["number"] for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert number > 2 and numbers == [*range(number + 1)]


def test_a_checkpoint_is_not_lost_to_one_that_does_not_fit(tmp_path, tiny_system):
    save(tiny_system, tmp_path / "model.safetensors")
    with room_for(1000):
        save(tiny_system, tmp_path / "model.safetensors")
    assert load(tmp_path).fingerprint == tiny_system.fingerprint
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]


def test_a_place_that_cannot_be_recorded_into_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot record into .*file"):
        check_unused(tmp_path / "file/runs/take")
