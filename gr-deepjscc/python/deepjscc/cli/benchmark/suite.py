"""The whole benchmark: which measurement takes which model."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from deepjscc.cli.benchmark import commands, long_runs, models, quality, real_time, waveform
from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.trials import Trials
from relay_models.errors import InputError
from relay_models.system import System


@dataclass(frozen=True)
class Suite:
    """Two full-duplex models, one `coherent` and one for the `air`, and a `direct` one. Any may be None.

    `curves` fills with the PSNR against the SNR and against the self-interference as those are measured.
    """

    trials: Trials
    coherent: System | None
    air: System | None
    direct: System | None
    curves: dict[str, quality.Curves] = field(default_factory=dict)

    def __post_init__(self) -> None:
        wanted = {
            "coherent": (self.coherent, "full-duplex", True, "the full-duplex schedule and channel: awgn"),
            "air": (self.air, "full-duplex", False, "the full-duplex schedule and channel: air"),
            "direct": (self.direct, "direct", False, "the direct schedule"),
        }
        for name, (system, schedule, coherent, words) in wanted.items():
            if system and (system.config.schedule, system.config.coherent) != (schedule, coherent):
                raise InputError(f"the {name} model must have {words}")

    def run(self, parts: Collection[str]) -> Iterator[Result]:
        """The results of the named `parts`, as each is measured."""
        trials, relayed = self.trials, self.air or self.coherent
        if relayed is None:
            raise InputError("the benchmark needs a full-duplex model: give --air-model or --coherent-model")
        if {"waveform", "acquisition"} & set(parts):
            recording = waveform.Recording(trials, relayed)
        if "waveform" in parts:
            yield from waveform.overhead(recording)
            yield from waveform.peaks_and_spectrum(trials, recording)
            yield from quality.peak_control_cost(trials, self.coherent or relayed)
            yield from waveform.latency(trials, relayed)
        if "acquisition" in parts:
            yield from waveform.acquisition(trials, recording)
            yield from waveform.false_locks(trials, recording.agreement)
        if "coherent" in parts:
            yield from quality.coherent_loss(trials, self.coherent) if self.coherent else _without("coherent", "Loss")
        if "air" in parts:
            yield from quality.air_loss(trials, self.air) if self.air else _without("air", "Loss")
            if self.air and self.direct:
                yield from quality.relay_gain(trials, self.air, self.direct)
            else:
                yield from _without("direct" if self.air else "air", "Relay's gain")
        if "snr" in parts:
            if self.air:
                yield from quality.snr_range(trials, self.air, self.curves.setdefault("snr_db", {}))
            else:
                yield from _without("air", "Loss from -3 to 15 dB")
        if "offset" in parts:
            yield from quality.oscillator_offset(trials, self.air) if self.air else _without("air", "Offset of ±40 ppm")
        if "self-interference" in parts:
            yield from quality.self_interference(trials, relayed, self.curves.setdefault("self_interference_db", {}))
        yield from self._speeds(parts, relayed)

    def _speeds(self, parts: Collection[str], relayed: System) -> Iterator[Result]:
        scale = self.trials.scale
        if "models" in parts:
            yield from (
                models.against_the_paper(self.coherent, scale) if self.coherent else _without("coherent", "Speed")
            )
            yield from models.other_models(scale)
        if "flowgraph" in parts:
            yield from models.flowgraph(self.coherent or relayed, scale)
        if "phy" in parts:
            yield from real_time.physical_layer(relayed, scale)
        if "nodes" in parts:
            yield from real_time.nodes(self.air, scale) if self.air else _without("air", "Each node alone")
        if "video" in parts:
            yield from real_time.video(scale)
        if "commands" in parts:
            yield from commands.everyday(scale)
        if "large" in parts:
            yield from commands.large_pictures(scale)
        if "endurance" in parts:
            yield from long_runs.endurance(relayed, scale)


def _without(kind: str, name: str) -> list[Result]:
    return [Result(name, None, "", f"needs --{kind}-model")]
