"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from relay_models.errors import InputError
from relay_models.link import Link

DEFAULT_LINK = Link()


class ChannelName(StrEnum):
    SYMBOLS = "symbols"
    OFDM = "ofdm"


ChannelOption = Annotated[
    ChannelName | None,
    typer.Option("--channel", help="The models' own symbol channel, or the air interface.  [default: symbols]"),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        metavar="NAME",
        help="The simulated radios of --channel ofdm: ideal, usrp, usrp-locked, indoor, hackrf or hackrf-ends.  "
        "[default: usrp]",
    ),
]
BenchOption = Annotated[
    Path | None,
    typer.Option("--bench", metavar="FILE", help="A bench file, or the name of one in hw_configs."),
]
FrequencyOption = Annotated[
    float | None,
    typer.Option(
        "--frequency", metavar="HZ", help="The bench's carrier, such as 2.45e9. You must be allowed to use it."
    ),
]
VirtualOption = Annotated[bool, typer.Option("--virtual", help="A dry run: use the bench's virtual twin.")]


def _share(text: str) -> float:
    from relay_models.settings import parse_ratio

    share = float(parse_ratio(text))
    if not 0 < share < 1:
        raise InputError("alpha must lie between 0 and 1")
    return share


AlphaOption = Annotated[
    float | None, typer.Option(parser=_share, metavar="SHARE", help="Half duplex: the relay's listening share.")
]
ModelOption = Annotated[str, typer.Option("--model", metavar="MODEL", help="A bundled model's name, or a checkpoint.")]
PluginOption = Annotated[
    Path | None, typer.Option("--plugin", help="Your own Python file with a backbone, relay function or loss.")
]
DataOption = Annotated[
    str | None,
    typer.Option("--data", metavar="NAME_OR_PATH", help="samples, cifar10, stl10, celeba, kodak, or a folder."),
]
LimitOption = Annotated[int | None, typer.Option("--limit", min=1, help="Use only this many pictures.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting of the YAML file; repeatable."),
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, help="Seed of the channel's noise.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
SrOption = Annotated[float, typer.Option("--sr-db", help="Power gain from source to relay.")]
RdOption = Annotated[float, typer.Option("--rd-db", help="Power gain from relay to destination.")]
SdOption = Annotated[float, typer.Option("--sd-db", help="Power gain from source to destination.")]
PowerOption = Annotated[float, typer.Option("--power-db", help="Power of the source and of the relay, over the noise.")]


def link_from(sr_db: float, rd_db: float, sd_db: float, power_db: float) -> Link:
    """The link that the four link options describe."""
    return Link(sr_db=sr_db, rd_db=rd_db, sd_db=sd_db, ps_db=power_db, pr_db=power_db)


def check_bench_options(bench: Path | None, channel: ChannelName | None, profile: str | None, tuned: bool) -> None:
    """Refuse options that contradict --bench, or that need it: `tuned` says whether any of those is given."""
    if bench and (profile is not None or channel is ChannelName.SYMBOLS):
        raise InputError("--bench has its own radios: leave out --channel and --profile")
    if tuned and not bench:
        raise InputError("the options of a bench, such as --frequency and --virtual, need --bench")
