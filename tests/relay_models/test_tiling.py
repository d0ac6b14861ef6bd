import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_models import Channel, InputError, Link, Plan, Schedule, System, SystemConfig, tiling, transmit
from relay_models.power import energy

quick = settings(max_examples=40, deadline=None, derandomize=True)
sides = st.integers(1, 70)


def plan_for(size, tile=8, group_limit=4):
    return Plan(Schedule.cut("direct", 48), Link(), size, tile, group_limit)


@quick
@given(sides, sides)
def test_tiles_join_into_the_picture_that_was_cut(height, width):
    plan, images = plan_for((height, width)), torch.arange(6.0 * height * width).view(2, 3, height, width)
    tiles = tiling.cut_tiles(images, plan.tile)
    assert tiles.shape == (2 * plan.tiles, 3, 8, 8)
    assert torch.equal(tiling.join_tiles(tiles.unflatten(0, (2, *plan.grid)), plan.size), images)


@quick
@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 20))
def test_every_tile_is_sent_once_in_a_group_of_bounded_size(height, width, limit):
    plan = plan_for((height, width), group_limit=limit)
    assert sorted(tiling.time_order(plan).tolist()) == list(range(plan.tiles))
    assert sum(plan.groups) == plan.tiles
    assert max(plan.groups) <= min(limit, min(plan.groups) + 1)


@quick
@given(st.integers(1, 3), sides, sides, st.integers(0, 2))
def test_pieces_keep_every_tile_once_and_are_bounded(count, rows, columns, reach):
    index = torch.arange(count * rows * columns).view(count, rows, columns)
    kept = torch.zeros_like(index)
    for piece in tiling.pieces(count, (rows, columns), reach):
        seen = index.flatten()[piece.tiles]
        assert torch.equal(piece.keep(seen), index[piece.kept])
        assert len(seen) <= 1.5 * (tiling.REGION_TILES + 2 * reach) ** 2
        for inner, outer, length in zip(piece.kept[1:], piece.seen[1:], (rows, columns), strict=True):
            assert (outer.start, outer.stop) == (max(inner.start - reach, 0), min(inner.stop + reach, length))
        kept[piece.kept] += 1
    assert (kept == 1).all()


@pytest.fixture(scope="module")
def seamless():
    torch.manual_seed(0)
    backbone = {"width": 32, "encoder_layers": 1, "decoder_layers": 3, "seam_layers": 1}
    system = System(SystemConfig(tile=16, group_limit=6, backbone=backbone)).eval().requires_grad_(False)
    for parameter in system.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    return system


def send(system, images):
    plan = system.plan(Link(), images.shape[2:])
    return plan, transmit(system, images, plan, Channel.draw(plan, len(images), torch.Generator().manual_seed(0)))


def test_a_picture_in_regions_equals_the_picture_whole(seamless, monkeypatch):
    images = torch.rand(1, 3, 140, 130, generator=torch.Generator().manual_seed(0))
    whole = send(seamless, images)[1].images
    monkeypatch.setattr(tiling, "REGION_TILES", 3)
    assert torch.allclose(send(seamless, images)[1].images, whole, atol=1e-4)


def test_power_moves_between_the_tiles_of_a_group_but_not_between_groups(seamless):
    images = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    images[..., :32] = 0.5
    plan, sent = send(seamless, images)
    for symbols in (sent.x_s, sent.x_r):
        groups = energy(symbols).mean(2)[0].split(plan.groups)
        assert [float(group.mean()) for group in groups] == pytest.approx([10**0.3] * 3, rel=1e-4)
        assert all(group.max() > 1.2 * group.min() for group in groups)


@pytest.mark.parametrize("size", [(0, 5), (16385, 1), (8000, 8000)])
def test_a_size_past_the_limits_is_refused(size):
    with pytest.raises(InputError, match="outside the limits"):
        plan_for(size)
