"""`deepjscc benchmark`: the air interface's quality, and the speed of every feature, against their targets."""

import sys
import time
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relay_models.atomic import write_atomically
from relay_models.errors import InputError
from relay_sim.commands import options
from relay_sim.commands.printing import print_json, print_table

if TYPE_CHECKING:
    import numpy as np

_CROP = (128, 160)
_MOST_PIXELS = 2**23
_BUNDLED = {"coherent": "cifar-fd-pf", "air": "air-fd", "direct": "air-direct"}


class Part(StrEnum):
    WAVEFORM = "waveform"
    ACQUISITION = "acquisition"
    COHERENT = "coherent"
    AIR = "air"
    SNR = "snr"
    OFFSET = "offset"
    SELF_INTERFERENCE = "self-interference"
    MODELS = "models"
    FLOWGRAPH = "flowgraph"
    PHY = "phy"
    NODES = "nodes"
    VIDEO = "video"
    COMMANDS = "commands"
    LARGE = "large"
    WALL_CLOCK = "wall-clock"
    ENDURANCE = "endurance"


_ONLY_IF_NAMED = (Part.LARGE, Part.WALL_CLOCK, Part.ENDURANCE)


def _model_option(kind: str) -> object:
    return typer.Option(metavar="MODEL", help=f"A {kind} model, in place of the bundled one.")


def benchmark(
    only: Annotated[list[Part] | None, typer.Option(help="Measure only this part; repeatable.")] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the size of every measurement; 0.05 is a quick look.")] = 1.0,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Draws of the radios and the room.")] = 4,
    highest_rate: Annotated[
        float, typer.Option(metavar="HZ", min=5e4, help="The sample rate from which wall-clock works down.")
    ] = 1e6,
    data: options.DataOption = None,
    coherent_model: Annotated[str | None, _model_option("coherent full-duplex")] = None,
    air_model: Annotated[str | None, _model_option("non-coherent full-duplex")] = None,
    direct_model: Annotated[str | None, _model_option("direct")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the SNR and self-interference curves.")
    ] = None,
    plugin: options.PluginOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure the air interface on simulated radios, and the speed of every feature, against their targets.

    The parts large, wall-clock and endurance take many minutes each, and run only if they are named.
    """
    parts = [part.value for part in only or Part if only or part not in _ONLY_IF_NAMED]
    if not 0 < scale <= 1000:
        raise InputError(f"--scale must be above 0 and at most 1000, not {scale:g}")
    if plot and not {Part.SNR.value, Part.SELF_INTERFERENCE.value} & set(parts):
        raise InputError("--plot needs the part snr or self-interference")
    if plot and (plot.suffix.lower() != ".png" or plot.is_dir() or not plot.parent.is_dir()):
        raise InputError(f"--plot takes a .png file in a folder that exists, not {plot}")

    from deepjscc.cli.benchmark.long_runs import wall_clock
    from deepjscc.cli.benchmark.plot import draw_curves
    from deepjscc.cli.benchmark.suite import Suite
    from deepjscc.cli.benchmark.trials import Trials
    from relay_models import bundled, load

    given = {"coherent": coherent_model, "air": air_model, "direct": direct_model}
    names = {kind: given[kind] or name for kind, name in _BUNDLED.items() if given[kind] or name in bundled.names()}
    systems = {kind: load(name, plugin=plugin) for kind, name in names.items()}
    trials = Trials(_crops(data or "samples"), seeds, scale)
    suite = Suite(trials, systems.get("coherent"), systems.get("air"), systems.get("direct"))
    start, results = time.process_time(), []
    on_the_clock = wall_clock(names["air"], plugin, scale, highest_rate) if Part.WALL_CLOCK.value in parts else ()
    for result in chain(suite.run(parts), on_the_clock):
        print(f"Done: {result.name}", file=sys.stderr)
        results.append(result)
    if plot and suite.curves:
        write_atomically(plot, draw_curves(suite.curves))
    if not as_json:
        return print_table((result.row() for result in results), ("Simulated", "Measured", "Target", "", "Method"))
    return print_json(
        {
            "simulated": True,
            "models": {kind: {"name": names[kind], "fingerprint": item.fingerprint} for kind, item in systems.items()},
            "data": data or "samples",
            "scale": scale,
            "seeds": seeds,
            "cpu_s": time.process_time() - start,
            "results": [result.document() for result in results],
            "psnr_db_against": suite.curves,
        }
    )


def _crops(data: str) -> "np.ndarray":
    """Test pictures of one size, uint8 [N, H, W, 3]. Larger ones are cut into pieces, which are taken in turn."""
    import numpy as np

    from relay_models.metrics import to_pixels
    from relay_sim.data import open_dataset

    crops: list[np.ndarray] = []
    for pixels in (pixels for batch in open_dataset(data).split("test") for pixels in to_pixels(batch)):
        height, width = crops[0].shape[:2] if crops else np.minimum(pixels.shape[:2], _CROP)
        rows, columns = range(0, len(pixels) - height + 1, height), range(0, pixels.shape[1] - width + 1, width)
        crops += [pixels[top : top + height, left : left + width] for top in rows for left in columns]
        if len(crops) * height * width >= _MOST_PIXELS:
            break
    return np.random.default_rng(0).permutation(np.stack(crops))
