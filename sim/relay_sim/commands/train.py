"""`deepjscc train`."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from relay_sim.commands.options import DataOption, PluginOption, SetOption


def train(
    recipe: Annotated[
        str | None, typer.Argument(metavar="[RECIPE]", help="A YAML file, or a bundled recipe's name.")
    ] = None,
    data: DataOption = None,
    minutes: Annotated[float | None, typer.Option(help="Train for this long, instead of the recipe's budget.")] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps instead.")] = None,
    init: Annotated[str | None, typer.Option(metavar="MODEL", help="Start from this model's weights.")] = None,
    freeze: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="Leave source, relay or destination as it is; repeatable.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the weights, the batches and the noise.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder.  [default: runs/NAME]")] = None,
    plugin: PluginOption = None,
    assignments: SetOption = None,
) -> None:
    """Train a system and write DIR/model.safetensors. The same command resumes a run that was stopped.

    With no recipe, a small model learns from the built-in photographs for two minutes; or, with --init, that model is
    trained further at gentle rates.
    """
    from relay_models.settings import merge, parse_overrides
    from relay_sim import trainer
    from relay_sim.recipe import fine_tuning, load_recipe

    training = _given(minutes=minutes, steps=steps, init=init, freeze=freeze or None, seed=seed)
    overrides = _given(data=data, plugin=plugin and str(plugin), training=training or None)
    overrides = merge(parse_overrides(assignments or ()), overrides)
    loaded = fine_tuning(init, overrides) if init and not recipe else load_recipe(recipe or "quick", overrides)
    model = trainer.train(loaded, out or Path("runs") / loaded.name)
    command = ["deepjscc", "demo", "--model", str(model), *(["--plugin", loaded.plugin] if loaded.plugin else [])]
    if launcher := os.environ.get("DEEPJSCC_LAUNCHER"):
        command.insert(0, launcher)
    print(f"Wrote {model}. To run it in a flowgraph:\n  {shlex.join(command)}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
