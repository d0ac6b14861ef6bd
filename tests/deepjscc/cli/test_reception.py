import json
from dataclasses import asdict
from types import SimpleNamespace

import numpy as np

from deepjscc.blocks import Frame, Header
from deepjscc.cli.node_status import Senders, status_line
from deepjscc.cli.reception import Reception
from deepjscc.nodes.destination import DestinationStatus
from deepjscc.nodes.playlist import Playlist
from deepjscc.nodes.source import SourceStatus
from deepjscc.radio.streams import RadioCounts
from relay_models.pictures import read_picture
from relay_models.verdict import Verdict


def flat(level, width=16):
    return np.full((16, width, 3), level, np.uint8)


def test_nothing_is_replaced_and_only_a_matching_original_scores(tmp_path):
    verdict = Verdict('=cat\n"', 0.5)
    for number, pixels, verdicts in (1, flat(21), ()), (1, flat(30, 24), ()), (0, flat(11), (verdict,)):
        sink = Reception(tmp_path, Playlist([flat(10), flat(20)])).sink(lambda: DestinationStatus(sd_snr_db=3.0))
        sink.process(Frame(Header(number, 1, pixels.shape[:2], verdicts=verdicts), pixels[None]))
    first, second, third = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    assert (first["file"], second["file"]) == ("received-000001.png", "received-000001-2.png")
    assert read_picture(tmp_path / first["file"]).max() == 21
    assert round(first["psnr_db"], 2) == 48.13 and first["sd_snr_db"] == 3 and "psnr_db" not in second
    assert (third["class"], third["confidence"]) == (verdict.name, 0.5)


def test_a_sender_that_goes_quiet_is_reported_once_and_a_normal_end_is_not_a_fault():
    agreement = SimpleNamespace(settings=SimpleNamespace(stream_rate_hz=1000), slot_s=0.02)
    senders = Senders()

    def news(time, source, relay, closing=False):
        status = DestinationStatus(source_slots=source, relay_slots=relay)
        return list(senders.news(SimpleNamespace(status=status, agreement=agreement, time=time, closing=closing)))

    assert news(1000, 0, 0) == []
    assert news(1100, 5, 2) == ["hearing the source", "hearing the relay"]
    assert news(1250, 15, 2) == []
    assert news(1500, 25, 2) == ["the relay is no longer heard: pictures now come over the direct link alone"]
    assert senders.fresh({"rd_snr_db": 7.7, "sd_snr_db": 2.3}) == {"rd_snr_db": None, "sd_snr_db": 2.3}
    assert news(1600, 30, 2) == []
    assert news(2000, 30, 2, closing=True) == ["the source has finished"]


def test_the_status_line_tells_of_resizing_and_of_the_last_class(tmp_path):
    radio = {"radio": asdict(RadioCounts())}
    assert "resized" not in status_line("source", asdict(SourceStatus()) | radio)
    assert status_line("source", asdict(SourceStatus(pictures_resized=3)) | radio).endswith("3 resized for the model")
    status, reception = DestinationStatus(sd_snr_db=3.0, carrier_offset_hz=0.0), Reception(tmp_path)
    reception.sink(lambda: status).process(
        Frame(Header(0, 1, (16, 16), verdicts=(Verdict("cat", 0.93),)), flat(1)[None])
    )
    assert status_line("destination", asdict(status) | radio | reception.summary()).endswith("last: cat (93%)")


def test_a_log_that_is_moved_away_starts_again(tmp_path):
    reception = Reception(tmp_path)
    (tmp_path / "log.jsonl").rename(tmp_path / "earlier.jsonl")
    reception.log("notice")
    assert json.loads((tmp_path / "log.jsonl").read_text())["event"] == "notice"
