"""The batch: the groups that start together in one slot, and how a header describes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from deepjscc.nodes.agreement import Agreement
from deepjscc.phy.header import Header, wrap
from relay_models.link import LINK_FIELDS, Link
from relay_models.plan import Plan

_LINK_BITS = 6
_LOWEST_DB = -20


def pack_link(link: Link) -> int:
    """Each field to the nearest dB from -20 to 43, the first in the highest bits."""
    packed = 0
    for _, value in link.items():
        packed = packed << _LINK_BITS | min(max(round(float(value)) - _LOWEST_DB, 0), (1 << _LINK_BITS) - 1)
    return packed


@lru_cache(64)
def unpack_link(packed: int) -> Link:
    shifts = reversed(range(0, _LINK_BITS * len(LINK_FIELDS), _LINK_BITS))
    return Link(*(float((packed >> shift) % (1 << _LINK_BITS) + _LOWEST_DB) for shift in shifts))


@dataclass(frozen=True)
class Part:
    """The `tiles` of one picture, in time order, that lie in these `rows` of each lane."""

    picture: int
    tiles: slice
    rows: slice


@dataclass(frozen=True)
class Batch:
    """`count` consecutive groups from number `group` of `picture` on, through pictures that share one `plan`.

    An empty batch names the next picture to be sent. Picture numbers may have wrapped.
    """

    plan: Plan
    picture: int
    group: int = 0
    count: int = 0

    @classmethod
    def filled(cls, plan: Plan, picture: int, group: int, pictures: int, room: int) -> Self:
        """As many groups of the next `pictures` pictures as fit in `room` tiles."""
        groups, count = plan.groups, 0
        while group + count < pictures * len(groups) and (size := groups[(group + count) % len(groups)]) <= room:
            room, count = room - size, count + 1
        return cls(plan, picture, group, count)

    @classmethod
    def described_by(cls, header: Header, agreement: Agreement) -> "Batch | None":
        """The batch of a header, or None if it describes none. Refuses a picture that is beyond this node's limits."""
        if header.groups == 0 and header.group:
            return None
        plan = agreement.plan(unpack_link(header.link), (header.height + 1, header.width + 1))
        batch = cls(plan, header.picture, header.group, header.groups)
        return batch if header.group < len(plan.groups) and batch.tiles <= agreement.layout.tiles else None

    def fields(self) -> dict[str, int]:
        """The header's fields for this batch."""
        height, width = self.plan.size
        place = {"picture": wrap(self.picture, "picture"), "group": self.group, "groups": self.count}
        return place | {"height": height - 1, "width": width - 1, "link": pack_link(self.plan.link)}

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Tiles in each group."""
        groups = self.plan.groups
        return tuple(groups[(self.group + index) % len(groups)] for index in range(self.count))

    @property
    def tiles(self) -> int:
        return sum(self.sizes)

    @property
    def end(self) -> tuple[int, int]:
        """The picture and the group that come next."""
        pictures, group = divmod(self.group + self.count, len(self.plan.groups))
        return self.picture + pictures, group

    def parts(self) -> Iterator[Part]:
        picture, first, row = self.picture, sum(self.plan.groups[: self.group]), 0
        while row < self.tiles:
            count = min(self.plan.tiles - first, self.tiles - row)
            yield Part(picture, slice(first, first + count), slice(row, row + count))
            picture, first, row = picture + 1, 0, row + count

    def sequel(self, room: int) -> "Batch | None":
        """What the next batch must begin with, should its header be lost: the rest of an unfinished picture."""
        picture, group = self.end
        return Batch.filled(self.plan, picture, group, 1, room) if group else None


UNKNOWN_BATCH = {"group": 1, "groups": 0}
"""The header's fields when a relay does not know what a slot began."""
