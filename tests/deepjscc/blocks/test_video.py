import os
import threading
import time
from types import SimpleNamespace

import av
import numpy as np
import pytest
from gnuradio import gr

from deepjscc import blocks
from deepjscc.nodes.playlist import Playlist
from relay_models import InputError
from relay_models.pictures import write_picture


def make_video(path, count=20, rotation=0):
    """Ten frames a second of 64x48. Frame n is grey 10 n, but for a white corner at the top left."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("png", 10, width=64, height=48, pix_fmt="rgb24")
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(count):
            pixels = np.full((48, 64, 3), 10 * number, np.uint8)
            pixels[:8, :8] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


def numbers(pictures):
    return [round(np.median(pixels) / 10) for pixels in pictures]


def play(source, on_picture):
    graph = gr.top_block()
    graph.source, graph.sink = source, blocks.PictureSink(on_picture=on_picture)
    graph.connect(graph.source, graph.sink)
    blocks.run_to_end(graph)


def until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.005)
    raise TimeoutError


@pytest.mark.parametrize(
    ("count", "rate_hz", "expected"),
    [(4, 0, [0, 1, 2, 3]), (16, 2, [0, 5, 10, 15]), (12, 3, [0, 3, 6, 10]), (3, 20, [0, 0, 1, 1, 2]), (1, 5, [0])],
)
def test_a_video_keeps_its_speed_at_any_rate(tmp_path, count, rate_hz, expected):
    assert numbers(Playlist(make_video(tmp_path / "clip.MOV", count), rate_hz=rate_hz)) == expected


def test_a_video_from_a_turned_camera_is_upright(tmp_path):
    [pixels] = Playlist(make_video(tmp_path / "phone.mov", 1, rotation=-90))
    assert pixels.shape == (64, 48, 3)
    assert pixels[0, -1, 0] == 255


def test_a_destination_finds_what_the_source_sent_under_each_number(tmp_path):
    write_picture(tmp_path / "small.png", np.full((6, 9, 3), 200, np.uint8))
    options = {"pictures": [make_video(tmp_path / "clip.mov", 3), tmp_path / "small.png"], "size": "32 X 32"}
    received = []
    play(blocks.PictureSource(**options), received.append)
    assert [picture.pixels.shape[:2] for picture in received] == [(24, 32)] * 3 + [(6, 9)]
    looping = Playlist(**options, repeat=True)
    for number in 2, 2, 7, 0, 41:
        assert np.array_equal(looping.original(number), received[number % 4].pixels)
    assert Playlist(**options).original(4) is None


def test_a_camera_gives_its_newest_frame_once_the_transmitter_has_room(tmp_path):
    os.mkfifo(tmp_path / "camera")
    node, received = SimpleNamespace(submitted=0, hungry=False), []
    source = blocks.PictureSource(str(tmp_path / "camera"), sent_by=lambda: SimpleNamespace(node=node))
    graph = threading.Thread(target=play, args=(source, received.append), daemon=True)
    graph.start()
    with (tmp_path / "camera").open("wb", buffering=0) as pipe:
        pipe.write(b"YUV4MPEG2 W256 H256 F30:1 Cmono XCOLORRANGE=FULL\n")
        for taken, burst in enumerate([range(10), range(10, 20)]):
            for number in burst:
                pipe.write(b"FRAME\n" + bytes([10 * number]) * 256**2)
            until(lambda: source.camera.dropped == 9 * (node.submitted + 1))
            assert len(received) == taken
            node.hungry = True
            until(lambda: len(received) > node.submitted)
            node.hungry, node.submitted = False, taken + 1
    graph.join(30)
    assert not graph.is_alive()
    assert numbers(picture.pixels for picture in received) == [9, 19]


def test_bad_videos_and_cameras_are_named(tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    for pictures in tmp_path / "broken.mp4", "/dev/null":
        with pytest.raises(blocks.BlockError, match=f"cannot read video from {pictures}"):
            play(blocks.PictureSource(pictures), print)
    with pytest.raises(InputError, match="one input"):
        list(Playlist(["/dev/null", "coffee"]))


@pytest.mark.parametrize("size", ["320", "0x10", "-3x4", "wide"])
def test_a_bad_size_is_named(size):
    with pytest.raises(InputError, match="such as 320x240"):
        blocks.PictureSource(size=size)
