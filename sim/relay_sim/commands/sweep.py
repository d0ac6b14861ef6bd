"""`deepjscc sweep` and `deepjscc reproduce`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relay_models.errors import InputError
from relay_models.shipped import CONFIG_DIR
from relay_sim.commands.options import (
    BenchOption,
    ChannelOption,
    DataOption,
    FrequencyOption,
    JsonOption,
    LimitOption,
    PluginOption,
    ProfileOption,
    SetOption,
    VirtualOption,
    check_bench_options,
)
from relay_sim.commands.printing import print_json, print_table
from relay_sim.sweep.waveforms import Waveform, make_waveform

if TYPE_CHECKING:
    from relay_sim.sweep.runner import Runner

STORE = Path("runs") / "store"

OutOption = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the results go.  [default: runs/NAME]")]
StoreOption = Annotated[Path, typer.Option(metavar="DIR", help="Where all sweeps keep models and measurements.")]
StepsOption = Annotated[int | None, typer.Option(min=1, help="Train each model for this many steps.")]
SeedsOption = Annotated[int | None, typer.Option(min=1, help="Train each model from this many seeds.")]
ShardOption = Annotated[str | None, typer.Option(metavar="I/N", help="Do only the I-th of N shares of the work.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Check the sweep, say what it will cost, and stop.")]


def sweep(
    file: Annotated[Path, typer.Argument(metavar="SWEEP.yaml", help="The series and the links.")],
    channel: ChannelOption = None,
    profile: ProfileOption = None,
    bench: BenchOption = None,
    frequency: FrequencyOption = None,
    virtual: VirtualOption = False,
    data: DataOption = None,
    limit: LimitOption = None,
    steps: StepsOption = None,
    seeds: SeedsOption = None,
    out: OutOption = None,
    store: StoreOption = STORE,
    shard: ShardOption = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare models and digital baselines over a grid of links. The same command resumes a sweep that was stopped."""
    share = _parse_shard(shard)
    air: dict[str, Any] = {
        key: value for key, value in (("channel", channel and channel.value), ("profile", profile)) if value
    }
    if air.get("channel") == "symbols":
        air.setdefault("profile", None)
    check_bench_options(bench, channel, profile, frequency is not None or virtual)
    waveform = make_waveform("bench", bench, frequency, virtual, plugin) if bench else None
    if bench:
        air = {"channel": "ofdm", "profile": None}
    runner = _prepare(file, _overrides(assignments, data, limit, steps, seeds) | air, store, plugin, waveform=waveform)
    _announce(runner, with_cost=dry_run)
    if not dry_run:
        _run(runner, share, out or Path("runs") / file.stem, as_json)


def reproduce(
    name: Annotated[str | None, typer.Argument(help="An experiment, such as table-5. Leave it out for a list.")] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Use the paper's backbone and recipe, one model a point. Needs GPUs.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Start a --paper run without asking.")] = False,
    data: DataOption = None,
    limit: LimitOption = None,
    steps: StepsOption = None,
    seeds: SeedsOption = None,
    out: OutOption = None,
    store: StoreOption = STORE,
    shard: ShardOption = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rerun an experiment of either paper, by default with small models and a short budget."""
    from relay_models.settings import read_yaml, suggestion

    files = {path.stem: path for path in sorted((CONFIG_DIR / "sweeps").glob("*.yaml"), key=_natural_order)}
    if name is None:
        titles = {stem: read_yaml(path)["title"] for stem, path in files.items()}
        return print_json(titles) if as_json else print_table(titles.items())
    if name not in files:
        raise InputError(f"there is no experiment {name!r}; {suggestion(name, files)}")
    share = _parse_shard(shard)
    runner = _prepare(files[name], _overrides(assignments, data, limit, steps, seeds), store, plugin, paper=paper)
    training = _announce(runner, with_cost=dry_run or paper)
    if dry_run:
        return None
    if paper and training and not yes and not (sys.stdin.isatty() and typer.confirm("Start?", err=True)):
        raise InputError("not started: add --yes to accept this cost")
    return _run(runner, share, out or Path("runs") / (f"{name}-paper" if paper else name), as_json)


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(3), path.stem)


def _parse_shard(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"write --shard as I/N with I from 1 to N, such as 1/4, not {text!r}")
    return int(match[1]), int(match[2])


def _overrides(
    assignments: list[str] | None, data: str | None, limit: int | None, steps: int | None, seeds: int | None
) -> dict[str, Any]:
    from relay_models.settings import merge, parse_overrides

    training = steps and {"steps": steps, "minutes": None, "epochs": None}
    given = {"data": data, "limit": limit, "seeds": seeds, "training": training}
    return merge(parse_overrides(assignments or ()), {key: value for key, value in given.items() if value})


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _prepare(
    file: Path,
    overrides: dict[str, Any],
    store: Path,
    plugin: Path | None,
    paper: bool = False,
    waveform: Waveform | None = None,
) -> "Runner":
    from relay_sim.sweep.runner import Runner
    from relay_sim.sweep.spec import load_sweep
    from relay_sim.sweep.store import Store

    return Runner(load_sweep(file, overrides, paper=paper), Store(store), plugin, _say, waveform)


def _announce(runner: "Runner", *, with_cost: bool) -> bool:
    """Say what is left to train, and return whether anything is."""
    from relay_sim.sweep.estimate import describe_cost

    waiting = [model for model in runner.models if runner.store.needs_training(model)]
    budget = f", each for {waiting[0].budget}" if waiting else ""
    _say(f"Points: {len(runner.points)}. Models: {len(runner.models)}, with {len(waiting)} still to train{budget}.")
    if waiting and with_cost:
        _say(describe_cost([model.recipe for model in waiting if model.recipe], runner.dataset))
    return bool(waiting)


def _run(runner: "Runner", share: tuple[int, int] | None, out: Path, as_json: bool) -> None:
    from relay_sim.sweep.report import Report

    if share:
        runner.run_shard(*share)
        _say(f"This share is done. Copy each machine's {runner.store.folder} into one, and run again without --shard.")
        return
    out.mkdir(parents=True, exist_ok=True)
    report = Report(runner)
    names = report.write(out)
    if as_json:
        print_json(report.document())
        return
    print(runner.sweep.title)
    for header, lines in (report.table(), report.claims()):
        if lines:
            print()
            print_table(lines, header)
    print("", *report.conditions, f"Wrote {', '.join(names)} in {out}", sep="\n")
