from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepjscc.nodes.agreement import Agreement
from deepjscc.nodes.assembly import Assembler
from deepjscc.nodes.batch import UNKNOWN_BATCH, Batch, pack_link, unpack_link
from deepjscc.nodes.listening import ListenerStatus
from deepjscc.nodes.settings import AirSettings
from deepjscc.phy.header import FIELD_BITS, Header
from relay_models import Link

LIMIT = 250_000
seeded = settings(derandomize=True, deadline=None, max_examples=100)
sides = st.integers(1, 500)


@pytest.fixture(scope="module")
def agreement(small_system):
    return cache(lambda limit: Agreement(small_system(group_limit=limit), AirSettings(max_pixels=LIMIT)))


@seeded
@given(limit=st.sampled_from([1, 3, 16, 64]), height=sides, width=sides, pictures=st.integers(1, 5))
def test_batches_carry_every_tile_once_and_headers_describe_them(agreement, limit, height, width, pictures):
    agreed = agreement(limit)
    plan, room = agreed.plan(Link(), (height, width)), agreed.layout.tiles
    carried, picture, group, sequel = [], 0, 0, None
    while picture < pictures:
        batch = Batch.filled(plan, picture, group, pictures - picture, room)
        assert 0 < batch.tiles <= room
        assert Batch.described_by(Header(**batch.fields()), agreed) == batch
        assert sequel is None or next(sequel.parts()) == next(batch.parts())
        carried += [(part.picture, tile) for part in batch.parts() for tile in range(plan.tiles)[part.tiles]]
        (picture, group), sequel = batch.end, batch.sequel(room)
    assert carried == [(picture, tile) for picture in range(pictures) for tile in range(plan.tiles)]


@seeded
@given(
    fields=st.fixed_dictionaries(
        {name: st.integers(0, 2**bits - 1) | st.integers(0, 1) for name, bits in FIELD_BITS.items()}
    )
)
def test_no_header_describes_more_than_the_limits(agreement, fields):
    batch = ListenerStatus().admit(agreement(16), Header(**fields))
    if batch:
        assert np.prod(batch.plan.size) <= LIMIT and batch.tiles <= agreement(16).layout.tiles
        assert all(part.tiles.stop <= batch.plan.tiles for part in batch.parts())


def test_an_unknown_batch_is_not_an_empty_one(agreement):
    assert Batch.described_by(Header(**UNKNOWN_BATCH), agreement(1)) is None
    assert Batch.described_by(Header(), agreement(1)).count == 0


def test_links_travel_to_the_nearest_decibel_within_their_range():
    assert unpack_link(pack_link(Link(5.4, -3.6, 99, -99, 0))) == Link(5, -4, 43, -20, 0)


def test_a_picture_of_which_little_came_is_counted_and_not_decoded(agreement):
    assembler = Assembler(agreement(1))
    assembler.add(Batch(agreement(1).plan(Link(), (500, 500)), 0, 0, 1), np.ones((4, 20, 768), np.complex64), set())
    assembler.close()
    assert (assembler.take(), assembler.lost) == ([], 1)


def test_picture_numbers_count_on_past_the_headers_range(agreement):
    assembler, plan = Assembler(agreement(1)), agreement(1).plan(Link(), (32, 32))
    for picture in 65_534, 1:
        assembler.add(Batch(plan, picture, 0, 2), np.ones((4, 20, 768), np.complex64), set())
    assert ([item.number for item in assembler.take()], assembler.lost) == ([65_534, 65_535, 65_537, 65_538], 1)
