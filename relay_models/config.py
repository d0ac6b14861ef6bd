"""What a system is: its protocol, its networks and the links it is made for. A checkpoint stores this."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from relay_models.backbones.base import Backbone
from relay_models.geometry import PATH_LOSS_EXPONENT, line_link
from relay_models.link import LIMIT_DB, LINK_FIELDS, Link
from relay_models.plugins import BACKBONES, RELAYS
from relay_models.schedule import Schedule, ScheduleKind
from relay_models.settings import Ratio, Settings, parse_ratio

_TWO_BLOCKS = ("half-duplex", "orthogonal")


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if not -LIMIT_DB <= span[0] <= span[1] <= LIMIT_DB:
        raise ValueError(f"write one value or [lowest, highest], within ±{LIMIT_DB:g} dB, not {list(span)}")
    return span


Span = Annotated[
    tuple[float, float],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value)),
    AfterValidator(_ordered),
]


class LinkRange(Settings):
    """The lowest and highest value, in dB, of each field of `Link`. One number stands for both.

    With `same_power`, training draws one power for both transmitters, within the range of `ps_db`.
    """

    sr_db: Span = (0.0, 10.0)
    rd_db: Span = (0.0, 10.0)
    sd_db: Span = (0.0, 0.0)
    ps_db: Span = (0.0, 6.0)
    pr_db: Span = (0.0, 6.0)
    same_power: bool = False

    @model_validator(mode="after")
    def _powers_agree(self) -> Self:
        if self.same_power and self.ps_db != self.pr_db:
            raise ValueError("same_power needs one range for both ps_db and pr_db")
        return self

    @property
    def spans(self) -> tuple[tuple[float, float], ...]:
        return tuple(getattr(self, name) for name in LINK_FIELDS)

    @property
    def centre(self) -> Link:
        return Link(*((low + high) / 2 for low, high in self.spans))

    @property
    def adaptive(self) -> bool:
        return any(low < high for low, high in self.spans)


class LineRange(Settings):
    """Links as the MTML-RSC paper states them: see `line_link`. One number stands for the lowest and the highest."""

    snr_db: Span = (-5.0, 15.0)
    d_sr: Span = (0.5, 0.5)
    exponent: float = Field(PATH_LOSS_EXPONENT, ge=0, le=6)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        _ = self.spans
        return self

    @property
    def spans(self) -> tuple[tuple[float, float], ...]:
        ends = (line_link(*end, self.exponent).items() for end in zip(self.snr_db, self.d_sr, strict=True))
        return tuple((min(one, other), max(one, other)) for (_, one), (_, other) in zip(*ends, strict=True))

    @property
    def centre(self) -> Link:
        return line_link(sum(self.snr_db) / 2, sum(self.d_sr) / 2, self.exponent)

    @property
    def adaptive(self) -> bool:
        return any(low < high for low, high in self.spans)


class Mtml(Settings):
    """The switches of MTML-RSC. The defaults are the paper's scheme; with neither attention, it is the baseline."""

    label_attention: bool = True
    mutual_attention: bool = True
    direct_decoding: bool = False
    soft_labels: bool = False


class AlphaChoice(Settings):
    """The relay-receive share that did best on validation pictures at these S-R, R-D and S-D SNRs."""

    snr_db: tuple[float, float, float]
    alpha: Ratio


class SystemConfig(Settings):
    """docs/training.md explains each setting."""

    schedule: ScheduleKind = "full-duplex"
    blocks: int = Field(6, ge=2)
    alpha: tuple[Ratio, ...] = Field((0.5,), min_length=1)
    alpha_choices: tuple[AlphaChoice, ...] = ()
    relay: str = "pf"
    memory: int | None = Field(None, ge=1)
    systematic: bool = False
    ratio: Ratio = Field(0.25, gt=0, le=4)
    tile: int = Field(32, ge=4, le=256)
    group_limit: int = Field(1, ge=1, le=256)
    channel: Literal["awgn", "rayleigh", "fast-rayleigh", "air"] = "awgn"
    links: LinkRange | LineRange = LinkRange()
    mtml: Mtml | None = None
    classes: tuple[str, ...] = ()
    backbone: SerializeAsAny[Backbone] = Field(default_factory=dict, validate_default=True)  # type: ignore[assignment]

    @model_validator(mode="before")
    @classmethod
    def _ratio_of_both_hops(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "hop_ratio" not in data:
            return data
        data = dict(data)
        hop_ratio = parse_ratio(data.pop("hop_ratio"))
        if "ratio" in data or data.get("schedule") != "orthogonal" or not isinstance(hop_ratio, int | float):
            raise ValueError("hop_ratio is a number that takes the place of ratio on the orthogonal schedule")
        return data | {"ratio": 2 * hop_ratio}

    @field_validator("links", mode="before")
    @classmethod
    def _gains_or_line(cls, value: Any) -> Any:
        if isinstance(value, LineRange) or (isinstance(value, dict) and value.keys() & LineRange.model_fields.keys()):
            return LineRange.model_validate(value)
        return LinkRange.model_validate(value)

    @field_validator("alpha", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else (value,)

    @field_validator("relay")
    @classmethod
    def _known_relay(cls, name: str) -> str:
        RELAYS[name]
        return name

    @field_validator("backbone", mode="before")
    @classmethod
    def _named_backbone(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"name": value}
        if not isinstance(value, dict):
            return value
        name = str(value.get("name", "compact"))
        return BACKBONES[name].model_validate({**value, "name": name})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        exact = 3 * self.tile**2 * self.ratio
        if abs(exact / max(self.symbols, 1) - 1) > 1e-4:
            raise ValueError(
                f"ratio {self.ratio:g} gives {exact:g} symbols a tile: write a fraction that gives whole ones"
            )
        if self.alpha != (0.5,) and self.schedule not in _TWO_BLOCKS:
            raise ValueError(f"alpha is for the half-duplex and orthogonal schedules, not {self.schedule}")
        if self.blocks != 6 and self.schedule != "full-duplex":
            raise ValueError(f"blocks is for the full-duplex schedule, not {self.schedule}")
        if self.schedule == "direct" and (self.relay != "pf" or self.memory):
            raise ValueError("the direct schedule has no relay, and so takes neither relay nor memory")
        if any(choice.alpha not in self.alpha for choice in self.alpha_choices):
            raise ValueError("alpha_choices names a value that is not in alpha")
        if len(set(self.schedules)) < len(self.schedules):
            raise ValueError("alpha lists one value twice")
        if self.relay == "af" and any(len(set(schedule.lengths)) > 1 for schedule in self.schedules):
            raise ValueError("amplify-and-forward needs alpha = 1/2")
        if self.systematic and self.schedule != "half-duplex":
            raise ValueError("a systematic source needs the half-duplex schedule")
        if len(self.schedules) > 1 and (self.systematic or self.schedule == "orthogonal"):
            raise ValueError("a systematic source, or one on the orthogonal schedule, needs a single alpha")
        if isinstance(self.links, LineRange) and (self.schedule, self.alpha) != ("orthogonal", (0.5,)):
            raise ValueError("links by snr_db and d_sr are for the orthogonal schedule with alpha = 1/2")
        if (self.mtml is not None) != self.backbone.classifies or (self.classes and self.mtml is None):
            raise ValueError("mtml and classes go with the backbones compact-mtml and swin, which need mtml")
        if len(self.classes) == 1 or len(set(self.classes)) < len(self.classes):
            raise ValueError("classes must be two or more different names")
        self.backbone.check(self)
        return self

    @property
    def symbols(self) -> int:
        """k, the complex channel uses of one tile."""
        return round(3 * self.tile**2 * self.ratio)

    @property
    def native_size(self) -> tuple[int, int] | None:
        """The one size of picture that a classifying system takes. Other systems take any."""
        return (self.tile, self.tile) if self.backbone.classifies else None

    @cached_property
    def schedules(self) -> tuple[Schedule, ...]:
        """The schedules that the system is trained for: one, or one for each alpha."""
        return tuple(Schedule.cut(self.schedule, self.symbols, blocks=self.blocks, alpha=alpha) for alpha in self.alpha)

    @property
    def encoder_symbols(self) -> int:
        """Symbols that the encoder makes for a tile. The rest of the codeword is parity, or silence."""
        return self.schedules[0].lengths[0] if self.systematic or self.schedule == "orthogonal" else self.symbols

    @property
    def records_relay_power(self) -> bool:
        """Whether the relay normalises by recorded statistics (eq. 24). With one block to send, it never needs to."""
        return self.backbone.relay_power == "recorded" and self.schedule == "full-duplex"

    @property
    def coherent(self) -> bool:
        """Whether the source's and the relay's signals must add in phase at the destination."""
        return self.channel in ("awgn", "rayleigh") and self.schedule in ("half-duplex", "full-duplex")
