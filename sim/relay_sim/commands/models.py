"""`deepjscc models`: what ships with the package."""

from fractions import Fraction
from typing import Any

from relay_models.link import LINK_FIELDS
from relay_sim.commands.options import JsonOption
from relay_sim.commands.printing import print_json, print_table

_HEADER = ("Model", "Protocol", "Ratio", "Links", "Power", "MB", "MMAC", "Data", "PSNR", "Accuracy")


def models(as_json: JsonOption = False) -> None:
    """List the bundled models, with their ranges, sizes, costs and measured quality."""
    from relay_models import bundled

    entries = {name: _describe(name) for name in bundled.names()}
    if as_json:
        print_json(entries)
        return
    print_table((_row(name, entry) for name, entry in entries.items()), _HEADER)
    print(
        "\nLinks (S-R), power and PSNR are in dB. MMAC: all nodes' millions of multiply-accumulates for 32x32 pixels.\n"
        "The ranges are for a direct link of 0 dB.\n"
        "PSNR and accuracy: simulated on test pictures, with relay links of 5 dB, direct 0 dB and a power of 3 dB."
    )


def _describe(name: str) -> dict[str, Any]:
    from relay_models import bundled, cost
    from relay_models.checkpoint import Checkpoint, load

    system = load(name)
    nodes = cost.measure(system, tiles=1, repeats=1)
    return {
        "config": system.config.model_dump(mode="json"),
        "links": dict(zip(LINK_FIELDS, system.config.links.spans, strict=True)),
        "fingerprint": system.fingerprint,
        "bytes": bundled.locate(name).stat().st_size,
        "parameters": sum(node.parameters for node in nodes.values()),
        "macs": {node: spent.macs for node, spent in nodes.items()},
        "training": Checkpoint.read(name).training,
        "scores": bundled.scores()[name],
    }


def _row(name: str, entry: dict[str, Any]) -> tuple[str, ...]:
    config, scores = entry["config"], entry["scores"]
    protocol = [
        config["schedule"],
        *([] if config["schedule"] == "direct" else ["MTML" if config["mtml"] else config["relay"].upper()]),
    ]
    protocol += {"awgn": [], "rayleigh": ["fading"], "fast-rayleigh": ["fast fading"], "air": ["any phase"]}[
        config["channel"]
    ]
    links, power = ("{:.0f} to {:.0f}".format(*entry["links"][field]) for field in ("sr_db", "ps_db"))
    return (
        name,
        ", ".join(protocol),
        str(Fraction(config["ratio"]).limit_denominator(1000)),
        "-" if config["schedule"] == "direct" else links,
        power,
        f"{entry['bytes'] / 1e6:.1f}",
        f"{sum(entry['macs'].values()) * (32 / config['tile']) ** 2 / 1e6:.0f}",
        scores["data"],
        f"{scores['psnr_db']:.2f}",
        f"{scores['accuracy']:.1%}" if "accuracy" in scores else "-",
    )
