"""A finished sweep as files and as text."""

import csv
import io
import json
import platform
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from relay_models.atomic import write_atomically
from relay_sim.commands.printing import CHANNEL_NAMES
from relay_sim.evaluation import FADING_CHANNELS, fastest_device
from relay_sim.sweep.plots import describe_place, draw_plot, draw_strip
from relay_sim.sweep.results import INTERVALS, PERCENTAGES, Difference, compare, varying, with_gains
from relay_sim.sweep.runner import Runner

_FORMATS = {"ssim": ".4f", "parameters": ",.0f", "macs": ",.0f"}
_BASELINE_NOTE = (
    "The digital baseline is HEVC intra 4:4:4 (slice bytes plus 20) over an ideal code: "
    "a bound, and not the paper's BPG."
)


class Report:
    """The results of `runner`'s sweep, which is run to its end first."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._sweep = runner, runner.sweep
        self._channel = f"Simulated {CHANNEL_NAMES[FADING_CHANNELS[runner.sweep.fading]]}"
        if runner.waveform:
            self._channel = "Simulated " * runner.waveform.simulated + runner.waveform.description
        self.rows = with_gains(runner.rows(), runner.sweep.reference)
        self.differences = [each for claim in self._sweep.comparisons for each in compare(self.rows, claim)]

    @property
    def conditions(self) -> list[str]:
        """Sentences that say how the figures were obtained."""
        sweep, rows, dataset = self._sweep, self.rows, self._runner.dataset
        shared = [name for name in rows[0].place if name not in varying(rows) and all(name in r.place for r in rows)]
        channel = ", ".join(filter(None, (self._channel, describe_place(rows[0].place, shared))))
        held_out = "" if dataset.test_is_held_out or sweep.split != "test" else ", not held out from training on it"
        pictures = f"{rows[0].figures['pictures']:,.0f} {sweep.split} pictures of {dataset.name}{held_out}"
        sentences = [f"{channel}; {pictures}."]
        trainings: dict[tuple[str, str], dict[str, None]] = {}
        for row in rows:
            if row.budget:
                trainings.setdefault((row.backbone, row.budget), {})[row.series] = None
        for (backbone, budget), labels in trainings.items():
            who = ", ".join(labels) if len(trainings) > 1 else "Each model"
            sentences.append(f"{who}: {backbone} backbone, training budget {budget}.")
        if adaptive := dict.fromkeys(row.series for row in rows if row.adaptive):
            sentences.append(f"Trained over a range of links: {', '.join(adaptive)}.")
        seeds = max(len(row.measurements) for row in rows)
        spread = f"pictures and {seeds} training seeds" if seeds > 1 else "pictures"
        if seeds == 1 and trainings:
            spread += ", not over training seeds"
        sentences.append(f"Intervals are 95% over {spread}.")
        if size := self._runner.native_size:
            sentences.append(f"Pictures are sent and scored at {size[1]}x{size[0]}.")
        if any(row.gains for row in rows):
            sentences.append(f"Gains are over {sweep.reference}, paired picture by picture.")
        if any(series.baseline for series in sweep.series):
            sentences.append(_BASELINE_NOTE)
            if self._runner.waveform:
                sentences.append("The baseline stays on the AWGN symbol channel, with perfect radios and no overhead.")
        if sweep.published and any(row.published for row in rows):
            sentences.append(f"Published: {sweep.published.source}.")
        return sentences

    def records(self) -> list[dict[str, Any]]:
        """The rows, flat."""
        return [
            {
                "series": row.series,
                **row.figures,
                **row.place,
                "pictures": round(row.figures["pictures"]),
                **{f"published_{name}": value for name, value in row.published.items()},
                "seeds": len(row.measurements),
                "backbone": row.backbone,
                "budget": row.budget,
                "adaptive": row.adaptive,
                "fingerprints": " ".join(row.fingerprints),
            }
            for row in self.rows
        ]

    def document(self) -> dict[str, Any]:
        """The results, with all that is needed to obtain them again."""
        runner = self._runner
        provenance = {
            "written": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {name: version(name) for name in ("gr-deepjscc", "torch", "av", "numpy")},
            "python": platform.python_version(),
            "platform": platform.platform(),
            "device": fastest_device().type,
            "data": runner.dataset.identity,
            "plugin_sha256": runner.plugin_digest or None,
            "sweep": self._sweep.model_dump(mode="json"),
            "recipes": [model.recipe.model_dump(mode="json") for model in runner.models if model.recipe],
        }
        return {
            "title": self._sweep.title,
            "conditions": self.conditions,
            "rows": self.records(),
            "comparisons": [asdict(difference) for difference in self.differences],
            "provenance": provenance,
        }

    def files(self) -> dict[str, bytes]:
        """The name and content of each file."""
        sweep = self._sweep
        varied = [name for series in sweep.series if not series.best for name in series.vary]
        x = sweep.x or next(iter(varied + varying(self.rows)), None)
        plots = draw_plot(self.rows, sweep.title, " ".join(self.conditions), x)
        files = {
            "results.csv": self._csv(),
            "results.json": json.dumps(self.document(), indent=2).encode(),
            **{f"plot.{kind}": content for kind, content in plots.items()},
        }
        if sweep.pictures:
            link, columns = self._runner.strip()
            files["pictures.png"] = draw_strip(columns, f"{self._channel}, {describe_place(link, list(link))}")
        return files

    def write(self, folder: Path) -> list[str]:
        """Write `files` into `folder`, and give their names."""
        files = self.files()
        for name, content in files.items():
            write_atomically(folder / name, content)
        return list(files)

    def _csv(self) -> bytes:
        records, text = self.records(), io.StringIO()
        places = (name for row in self.rows for name in row.place)
        writer = csv.DictWriter(text, dict.fromkeys(["series", *places, *(name for row in records for name in row)]))
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in record.items()} for record in records)
        return text.getvalue().encode()

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The header and lines of the main table, with each published figure beside ours."""
        rows, places = self.rows, varying(self.rows)
        columns = {"series": [row.series for row in rows]}
        for name in places:
            columns[name] = [f"{row.place[name]:.3g}" if name in row.place else "" for row in rows]
        chosen = [name for series in self._sweep.series if series.best for name in series.vary]
        for name in ("psnr_db", *chosen, *self._sweep.show):
            title, scale = (f"{name} (%)", 100) if name in PERCENTAGES else (name, 1)
            columns.setdefault(title, [_figure(row.figures, name, scale) for row in rows])
            columns[f"published {title}"] = [
                f"{scale * row.published[name]:.4g}" if name in row.published else "" for row in rows
            ]
        filled = {name: cells for name, cells in columns.items() if any(cells)}
        return list(filled), [list(line) for line in zip(*filled.values(), strict=True)]

    def claims(self) -> tuple[list[str], list[list[str]]]:
        """The header and lines of a table with one line for each claim."""
        by_claim: dict[str, list[Difference]] = {}
        for difference in self.differences:
            by_claim.setdefault(difference.claim, []).append(difference)
        return ["claim", "paired difference (dB)", "verdict"], [
            [claim, *_summary(differences)] for claim, differences in by_claim.items()
        ]


def _summary(differences: list[Difference]) -> tuple[str, str]:
    if len(differences) == 1:
        return f"{differences[0].difference_db:+.2f} ± {differences[0].interval_db:.2f}", differences[0].verdict
    values, verdicts = [each.difference_db for each in differences], Counter(each.verdict for each in differences)
    counts = ", ".join(f"{verdict} at {count}" for verdict, count in verdicts.most_common())
    return f"{min(values):+.2f} to {max(values):+.2f}", f"{counts} of {len(values)} points"


def _figure(figures: dict[str, float], name: str, scale: float) -> str:
    if name not in figures:
        return ""
    if name in INTERVALS:
        return f"{scale * figures[name]:{'+' * ('gain' in name)}.2f} ± {scale * figures[INTERVALS[name]]:.2f}"
    return format(scale * figures[name], _FORMATS.get(name, ".2f" if name.endswith("_db") else ".3g"))


def _cell(value: Any) -> Any:
    """Keep a spreadsheet from reading a label as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return f"{value:.8g}" if isinstance(value, float) else value
