import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import sigmf

from deepjscc.radio.playback import Recording
from deepjscc.radio.recording import RecordingWriter
from relay_models import InputError

RATE, CARRIER = 2e6, 2.45e9
KILLED = """
import os, signal, sys
import numpy as np
from deepjscc.radio.recording import RecordingWriter
writer = RecordingWriter(sys.argv[1], 2e6, 915e6, "", {})
writer.write(np.arange(3), 10)
writer.write(np.arange(2), 50)
os.kill(os.getpid(), signal.SIGKILL)
"""


def chord(rate_hz, count, shift_hz=0.0):
    """Tones across the waveform's band, as a recorder at this rate and `shift_hz` above the carrier would see them."""
    times = np.arange(count) / rate_hz
    return sum(0.2 * np.exp(2j * np.pi * (hz - shift_hz) * times) for hz in (-460e3, 13e3, 455e3))


def save(path, data, datatype="cf32_le", captures=({"core:sample_start": 0},), encoding="utf-8", **info):
    data.tofile(path.with_suffix(".sigmf-data"))
    info = {"datatype": datatype, "version": "1.0.0", "sample_rate": RATE, **info}
    metadata = {"global": {f"core:{key}": value for key, value in info.items()}, "captures": captures}
    path.with_suffix(".sigmf-meta").write_text(json.dumps({**metadata, "annotations": []}), encoding)
    return path


def runs(recording):
    return [(time, samples.real.tolist()) for time, samples in recording.read(RATE, CARRIER)]


@pytest.mark.filterwarnings("error")
def test_a_recording_is_valid_at_every_moment_and_keeps_its_gaps(tmp_path):
    writer = RecordingWriter(tmp_path / "new/take.1", RATE, CARRIER, 'say "é"', {"role": "relay"})
    for samples, time in ([1, 2], 100), ([3], None), ([4], 103), ([], 7), ([5, 6], 2**53 + 1):
        writer.write(np.array(samples), time)
        sigmf.fromfile(tmp_path / "new/take.1.sigmf-meta").validate()
    recording = Recording(tmp_path / "new/take.1.sigmf-data")
    assert runs(recording) == [(100, [1, 2, 3, 4]), (2**53 + 1, [5, 6])]
    assert recording.fields == {"role": "relay"}


def test_a_kill_loses_nothing(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "take"]).returncode == -signal.SIGKILL
    heard = Recording(tmp_path / "take").read(RATE, 915e6)
    assert [(time, samples.tolist()) for time, samples in heard] == [(10, [0, 1, 2]), (50, [0, 1])]


@pytest.mark.parametrize("existing", ["take.sigmf-meta", "take.sigmf-data"])
def test_a_recording_replaces_nothing(tmp_path, existing):
    (tmp_path / existing).write_text("precious")
    with pytest.raises(InputError, match="replaces nothing"):
        RecordingWriter(tmp_path / "take", RATE, CARRIER, "", {})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("rate_hz", "shift_hz"), [(2e6, 300e3), (8e6, -1.5e6), (2.048e6, 0), (1e8 / 33, 1e5), (1.25e6, 0)]
)
def test_any_rate_and_centre_gives_the_same_signal_with_no_seams(tmp_path, rate_hz, shift_hz):
    captures = [{"core:sample_start": 0, "core:frequency": CARRIER + shift_hz, "core:global_index": round(rate_hz)}]
    data = chord(rate_hz, 300_000, shift_hz).astype("<c8")
    recording = Recording(save(tmp_path / "a", data, captures=captures, sample_rate=rate_hz))
    times, parts = zip(*recording.read(RATE, CARRIER), strict=True)
    samples = np.concatenate(parts)
    assert times == (2_000_000, None, None)
    assert len(samples) == pytest.approx(300_000 * RATE / rate_hz, abs=1)
    assert np.abs(samples - chord(RATE, len(samples)))[50:-50].max() < 2e-3


@pytest.mark.parametrize(
    ("datatype", "data"),
    [
        ("ci8", np.array([64, 0, -128, 0], "i1")),
        ("cu8", np.array([192, 128, 0, 128], "u1")),
        ("ci16_le", np.array([2**14, 0, -(2**15), 0], "<i2")),
        ("ci16_be", np.array([2**14, 0, -(2**15), 0], ">i2")),
    ],
)
def test_integers_are_scaled_to_full_scale(tmp_path, datatype, data):
    assert runs(Recording(save(tmp_path / "a", data, datatype, encoding="utf-8-sig"))) == [(None, [0.5, -1])]


def test_faults_in_metadata_that_is_not_needed_are_let_pass(tmp_path):
    info = {"core:datatype": "cf32_le", "core:sample_rate": RATE, "core:version": "v0.0.2", "core:author": None}
    capture = {"core:sample_start": 0, "core:datetime": "2021-06-18 23:17"}
    (tmp_path / "a.sigmf-meta").write_text(json.dumps({"global": info, "captures": [capture]}))
    np.array([1, 2], "<c8").tofile(tmp_path / "a.sigmf-data")
    assert runs(Recording(tmp_path / "a")) == [(None, [1, 2])]


def test_archives_and_raw_files_that_were_cut_short_are_read(tmp_path):
    sigmf.fromfile(save(tmp_path / "a", np.array([1, 2], "<c8"))).archive(tmp_path / "packed.sigmf")
    assert runs(Recording(tmp_path / "packed.sigmf")) == [(None, [1, 2])]
    np.array([64, 0, -32, 0, 9], "i1").tofile(tmp_path / "hackrf.iq")
    assert runs(Recording(tmp_path / "hackrf.iq", RATE)) == [(None, [0.5, -0.25])]
    np.array([3, np.nan], "<c8").tofile(tmp_path / "sink.cfile")
    assert runs(Recording(tmp_path / "sink.cfile", RATE)) == [(None, [3, 0])]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datatype": "rf32_le"}, "complex samples"),
        ({"num_channels": 2}, "one channel"),
        ({"datatype": "fancy"}, "cannot read"),
        ({"sample_rate": "fast"}, "not valid SigMF: global.core:sample_rate"),
        ({"sample_rate": 5e5}, "937,500 Hz wide"),
        ({"captures": [{"core:sample_start": 0, "core:frequency": 2.451e9}]}, "does not hold a signal at 2450 MHz"),
        ({"captures": [{"core:sample_start": 99}]}, "no samples"),
    ],
)
def test_an_unusable_recording_is_refused_with_the_cause(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        runs(Recording(save(tmp_path / "a", np.ones(4, "<c8"), **changes)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.sigmf-meta", b"{", "cannot read"),
        ("a.sigmf-meta", b"[]", "cannot read"),
        ("a.sigmf-meta", b'{"global": {}}', "no samples"),
        ("a.sigmf", b"not a tar file", "cannot read"),
        ("a.iq", b"1234", "--sample-rate"),
    ],
)
def test_a_file_that_is_no_recording_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        Recording(tmp_path / name)
