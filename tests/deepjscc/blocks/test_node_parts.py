"""What the node flowgraphs add to the commands' blocks, without Qt."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from deepjscc import blocks
from deepjscc.blocks.programs import uhd_relay
from deepjscc.blocks.readings import NOTHING, read_destination, read_relay
from deepjscc.nodes.presence import Activity
from deepjscc.nodes.simulation import AirSimulation
from deepjscc.radio.bench import load_bench
from relay_models import InputError, Link


def carry(system, picture, *networks):
    setup, received = blocks.AirSetup(system), []
    for network in networks:
        network(setup)
    blocks.run_to_end(blocks.AirGraph(blocks.PictureSource(picture), blocks.PictureSink("", 1, received.append), setup))
    return received[0].pixels


def test_embedded_networks_run_inside_the_nodes_and_leave_the_model_alone(small_system, noise_pictures):
    system, [picture], steps = small_system(), noise_pictures((32, 32)), []

    class Encoder(blocks.AirEncoder):
        def encode(self, images, plan):
            return super().encode(1 - images, plan)

    class Relay(blocks.AirForwarder):
        def step(self, heard, block, state, plan, csi):
            steps.append(block)
            return super().step(heard, block, state, plan, csi)

    class Decoder(blocks.AirDecoder):
        def decode(self, heard, plan, csi):
            result = super().decode(heard, plan, csi)
            return type(result)(result.images.flip(-1))

    changed = carry(system, picture, Encoder, Relay, Decoder)
    assert steps == [0, 1, 2, 3, 4]
    assert np.abs(changed[:, ::-1].astype(int) - carry(system, 255 - picture)).max() <= 1


@pytest.mark.parametrize(("spoil", "message"), [(torch.abs, "should give torch.complex64"), (lambda x: x / 0, "NaN")])
def test_an_embedded_network_s_bad_result_is_named(small_system, noise_pictures, spoil, message):
    class Encoder(blocks.AirEncoder):
        def encode(self, images, plan):
            return spoil(super().encode(images, plan))

    with pytest.raises(blocks.BlockError, match=f"Encoder Network gave .*{message}"):
        carry(small_system(), *noise_pictures((32, 32)), Encoder)


def test_panels_show_the_true_snrs_and_blank_a_link_that_has_gone(small_system, noise_pictures):
    air = AirSimulation(small_system(), Link(sr_db=2, rd_db=8, sd_db=0), "usrp")
    relay, destination = SimpleNamespace(node=air.relay, enabled=True), SimpleNamespace(node=air.destination)
    destination.decode_s, activities = 0.05, (Activity(), Activity())
    picture = SimpleNamespace(plan=air.agreement.plan(Link(), (192, 160)), psnr_db=31.26, sent=None)

    def after(slots):
        for _ in range(slots):
            air.step()
            there = read_relay(relay, None, activities[0])
            here = read_destination(destination, None, activities[1], picture)
        return there, here, {figure.title: figure.value for figure in (*there.figures, *here.figures)}

    there, here, shown = after(12)
    assert list(here.traces["SNR (dB)"].values()) == pytest.approx([5, 11, 3], abs=1)
    arriving_db, residual_db = there.traces["Own signal (dBFS)"].values()
    assert 25 < arriving_db - residual_db < 32
    # Two batches of six blocks, three slots apart, take 17 slots of 19.98 ms.
    assert (shown["State"], shown["PSNR"], shown["Latency"]) == ("Forwarding", "31.3 dB", "390 ms")
    air.relay.enabled = relay.enabled = False
    there, here, shown = after(16)
    assert (shown["State"], shown["Residual"], shown["Relay to destination"]) == ("Off", NOTHING, NOTHING)
    assert [math.isnan(snr) for snr in here.traces["SNR (dB)"].values()] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("virtual_usrp", {}, "would drive a real USRP"),
        ("hackrf", {}, "need a USRP"),
        ("b2xx", {"relay": {"rate_hz": 4e6}}, "rate_hz"),
    ],
)
def test_the_uhd_flowgraph_refuses_a_bench_that_it_cannot_follow(air_checkpoint, name, changes, message):
    with pytest.raises(InputError, match=message):
        uhd_relay(blocks.BenchSetup(load_bench(name, changes), air_checkpoint))


@pytest.mark.parametrize(("buffer_s", "patience_s"), [(None, 0.35), (0.1, 0.05)])
def test_a_source_with_a_full_queue_waits_for_its_encoder_however_short_the_queue(buffer_s, patience_s):
    bench = load_bench("virtual_usrp", {"virtual": {"clock": "wall"}, "source": {"buffer_s": buffer_s}})
    setup = blocks.BenchSetup(bench)
    setup.counts("source").samples_sent = 1
    assert setup.patience_s(1) == 0
    assert setup.patience_s(1 + round((buffer_s or 0.5) * setup.settings.stream_rate_hz)) == pytest.approx(patience_s)
