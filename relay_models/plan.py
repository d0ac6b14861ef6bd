"""All that the three nodes must agree on before a picture is sent."""

from dataclasses import dataclass
from functools import cached_property

from relay_models.errors import InputError
from relay_models.link import Link
from relay_models.schedule import Schedule

MAX_PIXELS = 50_000_000
MAX_SIDE = 16_384


@dataclass(frozen=True)
class Plan:
    """The schedule, the link that the networks assume, and the geometry of a picture of `size` (height, width).

    The picture is cut into square tiles of `tile` pixels a side. Consecutive tiles in time order form groups of at
    most `group_limit`, and each group is one codeword: the power limits apply to it.
    """

    schedule: Schedule
    link: Link
    size: tuple[int, int]
    tile: int
    group_limit: int

    def __post_init__(self) -> None:
        height, width = self.size
        if min(self.size) < 1 or max(self.size) > MAX_SIDE or height * width > MAX_PIXELS:
            raise InputError(
                f"a picture of {width}x{height} is outside the limits: "
                f"1 to {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} megapixels"
            )

    @property
    def lengths(self) -> tuple[int, ...]:
        """Complex symbols in each block of one tile."""
        return self.schedule.lengths

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of tiles."""
        return -(-self.size[0] // self.tile), -(-self.size[1] // self.tile)

    @property
    def tiles(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def symbols(self) -> int:
        """Complex channel uses for the whole picture."""
        return self.tiles * self.schedule.symbols

    @cached_property
    def groups(self) -> tuple[int, ...]:
        """Tiles in each group, in time order. Sizes differ by at most one."""
        count = -(-self.tiles // self.group_limit)
        size, larger = divmod(self.tiles, count)
        return (size + 1,) * larger + (size,) * (count - larger)

    def of_group(self, tiles: int) -> "Plan":
        """The plan for `tiles` tiles that form one codeword, so that a relay can work on one group at a time."""
        return Plan(self.schedule, self.link, (self.tile, self.tile * tiles), self.tile, tiles)
