"""A sweep's YAML file. docs/experiments.md explains each setting."""

import math
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from relay_models.errors import InputError
from relay_models.geometry import PATH_LOSS_EXPONENT, line_link
from relay_models.link import LIMIT_DB, Link
from relay_models.settings import Ratio, Settings, merge, read_yaml, suggestion, validate
from relay_sim.baseline import RateName
from relay_sim.data import Split
from relay_sim.evaluation import Fading
from relay_sim.rates import Duplex

Place = dict[str, float]
FigureName = Literal[
    "psnr_db",
    "psnr_of_mean_mse_db",
    "ssim",
    "accuracy",
    "confidence",
    "psnr_gain_db",
    "accuracy_gain",
    "alpha",
    "gamma",
    "beta",
    "rate_bits",
    "lost_share",
    "damaged_share",
    "border_error_ratio",
    "encode_s",
    "relay_s",
    "decode_s",
    "parameters",
    "macs",
]

_OneOrSeveral = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Level = Annotated[Ratio, Field(ge=-LIMIT_DB, le=LIMIT_DB)]
Levels = Annotated[tuple[Level, ...], _OneOrSeveral, Field(min_length=1)]
_USUAL = Link()
USUAL_PLACE = {"sr_db": _USUAL.sr_db, "rd_db": _USUAL.rd_db, "sd_db": _USUAL.sd_db, "power_db": _USUAL.ps_db}
USUAL_LINE = {"snr_db": 15.0, "d_sr": 0.5, "exponent": PATH_LOSS_EXPONENT}


def link_part(place: Place) -> Place:
    """The coordinates of `place` that give its link, with the usual values for any that are missing."""
    usual = USUAL_LINE if place.keys() & USUAL_LINE.keys() else USUAL_PLACE
    return {name: place.get(name, value) for name, value in usual.items()}


def link_at(place: Place) -> Link:
    """The link at a point of a grid."""
    if "snr_db" in place:
        return line_link(**link_part(place))
    return Link(place["sr_db"], place["rd_db"], place["sd_db"], place["power_db"], place["power_db"])


class _Grid(Settings):
    """Every combination of the fields' values."""

    @property
    def places(self) -> list[Place]:
        axes = self.model_dump()
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


class LinkGrid(_Grid):
    sr_db: Levels = (USUAL_PLACE["sr_db"],)
    rd_db: Levels = (USUAL_PLACE["rd_db"],)
    sd_db: Levels = (USUAL_PLACE["sd_db"],)
    power_db: Levels = (USUAL_PLACE["power_db"],)


class LineGrid(_Grid):
    """Links as the MTML-RSC paper states them: see `line_link`."""

    snr_db: Levels = (USUAL_LINE["snr_db"],)
    d_sr: Levels = (USUAL_LINE["d_sr"],)
    exponent: Levels = (USUAL_LINE["exponent"],)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for place in self.places:
            link_at(place)
        return self


def _gains_or_line(value: Any) -> _Grid:
    on_line = isinstance(value, LineGrid) or (isinstance(value, dict) and value.keys() & USUAL_LINE.keys())
    return (LineGrid if on_line else LinkGrid).model_validate(value)


Grids = Annotated[
    tuple[Annotated[LinkGrid | LineGrid, BeforeValidator(_gains_or_line)], ...], _OneOrSeveral, Field(min_length=1)
]


class Baseline(Settings):
    duplex: Duplex = "full-duplex"
    rate: RateName = "best"
    fixed_for: LinkGrid | None = None

    @model_validator(mode="after")
    def _one_link(self) -> Self:
        if self.fixed_for and len(self.fixed_for.places) > 1:
            raise ValueError("fixed_for takes one link")
        return self


class Series(Settings):
    """One curve: a trained `model`, a digital `baseline`, or else models that the sweep trains."""

    label: str = Field(min_length=1)
    model: str | None = None
    baseline: Baseline | None = None
    recipe: str | None = None
    system: dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    per_link: bool | None = None
    vary: dict[str, Annotated[tuple[Ratio, ...], _OneOrSeveral, Field(min_length=1)]] = Field({}, max_length=1)
    best: bool = False
    links: Grids | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        to_train = self.recipe or self.system or self.training or self.per_link is not None
        if sum(map(bool, (self.model, self.baseline, to_train))) > 1:
            raise ValueError("give a model, or a baseline, or the settings of models to train, but only one of them")
        if (self.baseline and self.vary) or (self.model and set(self.vary) - {"alpha"}):
            raise ValueError("a baseline has nothing to vary, and a trained model only alpha")
        if self.best and not self.vary:
            raise ValueError("best chooses among the values of vary, which is missing")
        return self


class Comparison(Settings):
    """A claim: these series are in falling order of PSNR or, with `within_db`, that close to each other."""

    series: tuple[str, ...] = Field(min_length=2)
    within_db: float | None = Field(None, gt=0)
    tie_db: float = Field(0.15, ge=0)


class PublishedValue(Settings):
    series: str
    at: dict[str, Ratio] = Field(default_factory=dict)
    figures: dict[FigureName, Ratio]

    def applies_to(self, series: str, place: Place) -> bool:
        wanted = link_part(self.at) | self.at
        return (series, wanted.keys()) == (self.series, place.keys()) and all(
            math.isclose(value, place[name], abs_tol=1e-3) for name, value in wanted.items()
        )


class Published(Settings):
    """Figures that a paper's text states. They are shown only beside results on the same data."""

    source: str
    data: str
    values: tuple[PublishedValue, ...]


class Sweep(Settings):
    title: str = ""
    data: str = "samples"
    split: Split = "test"
    limit: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)
    links: Grids = (LinkGrid(),)
    fading: Fading = False
    channel: Literal["symbols", "ofdm"] = "symbols"
    profile: str | None = None
    recipe: str = "quick"
    system: dict[str, Any] = Field(default_factory=dict)
    training: dict[str, Any] = Field(default_factory=dict)
    per_link: bool = False
    seeds: int = Field(1, ge=1, le=100)
    series: tuple[Series, ...] = Field(min_length=1)
    comparisons: tuple[Comparison, ...] = ()
    reference: str | None = None
    published: Published | None = None
    x: str | None = None
    show: Annotated[tuple[FigureName, ...], _OneOrSeveral] = ("ssim",)
    costs: bool = False
    pictures: int = Field(4, ge=0, le=16)
    paper: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _one_channel(self) -> Self:
        if self.channel == "symbols" and self.profile is not None:
            raise ValueError("a profile needs the channel ofdm")
        if self.channel != "symbols" and self.fading:
            raise ValueError("fading is for the symbol channel; on ofdm, the profile indoor fades")
        if self.fading == "fast" and any(series.baseline for series in self.series):
            raise ValueError("the digital baseline has rates for fading: true, but none for fast fading")
        return self

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        labels = list(dict.fromkeys(series.label for series in self.series))
        named = [label for comparison in self.comparisons for label in comparison.series]
        named += [] if self.reference is None else [self.reference]
        for label in named + [value.series for value in (self.published.values if self.published else ())]:
            if label not in labels:
                raise ValueError(f"no series has the label {label!r}; {suggestion(label, labels)}")
        axes = [*USUAL_PLACE, *USUAL_LINE, *(name for series in self.series if not series.best for name in series.vary)]
        if self.x is not None and self.x not in axes:
            raise ValueError(f"x cannot be {self.x!r}; {suggestion(self.x, axes)}")
        return self


def load_sweep(path: Path, overrides: dict[str, Any] | None = None, *, paper: bool = False) -> Sweep:
    """Read a sweep. With `paper`, its `paper` settings replace the others. Paths in it start from its own folder."""
    data = read_yaml(path)
    written = validate(Sweep, data, str(path))
    if paper:
        if written.paper is None:
            raise InputError(f"{path.name} has no settings for --paper")
        data |= written.paper
    for settings in (data, *data["series"]):
        for key in ("data", "recipe", "model"):
            value = settings.get(key)
            if isinstance(value, str) and ("/" in value or "." in value):
                settings[key] = str(path.parent.absolute() / Path(value).expanduser())
    return validate(Sweep, merge(data, overrides or {}), str(path))
