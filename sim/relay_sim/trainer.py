"""The one trainer."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch

from relay_models.errors import InputError
from relay_models.stages import Stage
from relay_sim.data import open_dataset
from relay_sim.evaluation import Scores, evaluate, labels_for
from relay_sim.recipe import Recipe
from relay_sim.training.alpha_table import store_alpha_choices
from relay_sim.training.course import Course
from relay_sim.training.display import Display, display
from relay_sim.training.objective import Objective
from relay_sim.training.optimizer import Optimizer
from relay_sim.training.progress import Progress
from relay_sim.training.run_folder import RunFolder, restore
from relay_sim.training.start import Start, build_system, warm_start
from relay_sim.training.team import Team, unused_gpu

SAVE_EVERY_S = 30.0


def train(recipe: Recipe, out_dir: Path) -> Path:
    """Train, or resume, or find the work done. Returns the model's path."""
    return Trainer(recipe, out_dir).run()


class Trainer:
    """Building one checks the recipe, the data and the folder, and writes nothing."""

    def __init__(self, recipe: Recipe, out_dir: Path) -> None:
        settings = recipe.training
        self.team = Team()
        if recipe.data is None:
            raise InputError(f"the recipe {recipe.name} names no data: give a folder of pictures with --data")
        self.dataset = open_dataset(recipe.data)
        self.dataset.check()
        recipe = recipe.for_data(self.dataset)
        self.folder = RunFolder(Path(out_dir), recipe)
        state = self.team.agree(self.folder.read_state() if self.team.leads else None)
        self.system = build_system(recipe)
        self.progress = Progress(**state.training) if state else Progress()
        start = warm_start(self.system, settings.init) if settings.init and state is None else None
        self.bf16 = settings.uses_bf16(self.team.device)
        self.system.to(self.team.device).use_bf16(self.bf16)
        self._course = Course(self.system, settings)
        self.settings = self._course.settings
        for leg in self._course.legs[self.progress.stage + 1 :]:
            if self._fraction() >= leg.end:
                raise InputError(f"this budget leaves nothing for the stage {leg.stage.name}: give a larger one")
        self._enter_stage()
        if state is not None:
            restore(state, self.system, self.optimizer)
        self._objective.rehearse()
        self._validation = list(self.dataset.split("validation", settings.validation_images))
        self._labels = labels_for(self.system, self.dataset, "validation")
        if start:
            self._note_start(start)

    def _note_start(self, start: Start) -> None:
        """Weights that fit may still not suit a system, so say how well they do."""
        self.progress.inherited_core_seconds = start.core_seconds
        self.progress.heirs_trained = start.whole and self._course.heirs_differ()
        if self.team.leads:
            psnr_db = self._evaluate(self._course.legs[-1].stage).psnr_db
            self._say(f"{self.settings.init} fills {start.share:.0%} of the weights, which start at {psnr_db:.2f} dB.")

    def _enter_stage(self) -> None:
        self._leg = leg = self._course.enter(self.progress.stage)
        self.optimizer = Optimizer(self.system, leg.settings, self.bf16)
        self._objective = Objective(self.system, self.dataset, leg.stage, leg.settings, self.team.rank)

    def run(self) -> Path:
        if self.progress.finished and self._fraction() == 1 and self.team.agree(self.folder.model.exists()):
            self._say(f"{self.folder.path} has already spent this budget.")
            return self.folder.model
        self.progress.extending |= self.progress.finished
        self.progress.finished = False
        self._announce()
        if self.team.leads:
            self.folder.path.mkdir(parents=True, exist_ok=True)
            self.folder.write_state(self.system, self.optimizer, self.progress)
        if self.settings.compile:
            for module in self.system.modules():
                if getattr(module, "compiles_well", False):
                    module.compile(dynamic=False)
        with display(self.folder.path, self.progress.steps) if self.team.leads else nullcontext() as shown:
            self._loop(shown)
        if self.team.leads:
            if len(self.system.config.schedules) > 1:
                self._say("Choosing alpha for each link on validation pictures.")
                store_alpha_choices(self.folder.model, self.dataset, self.settings.validation_images)
            self.progress.finished = True
            self.folder.write_state(self.system, self.optimizer, self.progress)
        return self.team.agree(self.folder.model)

    def _loop(self, shown: Display | None) -> None:
        self._announce_stage()
        self._leave_spent_stages()
        objective = self.team.share_gradients(self._objective)
        saved = time.monotonic()
        if self._fraction() == 1:  # The budget was cut to less than what had been spent.
            self._validate(shown)
        with _deferred_interrupt() as interrupt:
            while self._fraction() < 1:
                period = self.progress.period(self.settings)
                rate_factor = self.progress.rate_factor(self.settings, self._leg.share, self._leg.end)
                wall, core = time.monotonic(), time.process_time()
                if not self.system.training:
                    self._course.set_modes()
                loss = objective(self.progress.steps)
                loss.backward()
                if not self.optimizer.step(rate_factor):
                    self._diverged()
                self._count_step()
                self.progress.seconds += time.monotonic() - wall
                self.progress.core_seconds += time.process_time() - core
                self.progress, stopping = self.team.agree((self.progress, interrupt.is_set()))
                if self.progress.period(self.settings) > period or self._fraction() >= self._leg.end:
                    self._validate(shown)
                if self._leave_spent_stages():
                    objective = self.team.share_gradients(self._objective)
                if shown:
                    shown.step(self.progress, self._fraction(), loss.item(), rate_factor)
                    if stopping or self._fraction() == 1 or time.monotonic() - saved > SAVE_EVERY_S:
                        self.folder.write_state(self.system, self.optimizer, self.progress)
                        saved = time.monotonic()
                if stopping:
                    self._say(f"Stopped at step {self.progress.steps}. The same command resumes.")
                    raise KeyboardInterrupt

    def _leave_spent_stages(self) -> bool:
        """Go on to the stage that the budget has reached. Returns whether a new one begins."""
        before = self.progress.stage
        while self._fraction() >= self._leg.end and self._leg is not self._course.legs[-1]:
            self._hand_over()
            if self.team.leads:
                self._write_model(after=self._leg.stage.name)
            self.progress.stage += 1
            self.progress.steps_before_stage = self.progress.steps
            self._enter_stage()
            self._announce_stage()
            self.system.eval()
            if self.team.leads:
                self.folder.write_state(self.system, self.optimizer, self.progress)
        return self.progress.stage > before

    def _hand_over(self) -> None:
        if not self.progress.heirs_trained:
            self._course.hand_over(self._leg.stage)

    def _count_step(self) -> None:
        self.progress.steps += 1
        self.progress.images += self._leg.settings.batch * self.team.size
        self.progress.epochs = self.progress.images / self.dataset.training_count

    def _validate(self, shown: Display | None) -> None:
        """Score the weights, and make them the model: on a plateau if they are best, and otherwise as the latest.

        Weights in mid-decay are worse than a finished run's, so extending one replaces its model only at the end.
        Before the last stage some networks are untrained, and there is no model.
        """
        if self._fraction() == 1:
            self._hand_over()
        score, self.progress.validation_accuracy = self.team.agree(self._score() if self.team.leads else (0.0, None))
        if not math.isfinite(score):
            self._diverged()
        self.progress.record(score, self.settings)
        if shown:
            shown.validation(self.progress, self._fraction())
            latest = self.settings.decay != "plateau" and (not self.progress.extending or self._fraction() == 1)
            latest &= self._leg is self._course.legs[-1]
            if latest or (self.settings.decay == "plateau" and score == self.progress.best_db):
                self._write_model()

    def _score(self) -> tuple[float, float | None]:
        """The PSNR and the accuracy, at the node where the present stage ends."""
        if not all(parameter.isfinite().all() for parameter in self.system.parameters()):
            return math.nan, None
        with torch.compiler.set_stance("force_eager") if self.settings.compile else nullcontext():
            self._objective.record_statistics()
            scores = self._evaluate(self._leg.stage)
        return scores.psnr_db, scores.accuracy

    def _evaluate(self, stage: Stage) -> Scores:
        system, link = self.system.eval(), self.system.config.links.centre
        return evaluate(system, self._validation, link, with_ssim=False, labels=self._labels, send=stage.send)

    def _write_model(self, after: str | None = None) -> None:
        progress = self.progress
        self.folder.write_model(
            self.system,
            {
                "data": self.dataset.name,
                "steps": progress.steps,
                "images": progress.images,
                "seconds": round(progress.seconds, 1),
                "core_seconds": round(progress.core_seconds, 1),
                "inherited_core_seconds": progress.inherited_core_seconds,
                "device": self.team.device.type,
                "processes": self.team.size,
                "validation_db": progress.validation_db,
                "validation_accuracy": progress.validation_accuracy,
            },
            after,
        )

    def _diverged(self) -> None:
        if self.team.leads and not self.folder.model.exists() and math.isfinite(score := self._score()[0]):
            self.progress.validation_db = score
            self._write_model()
        kept = (
            f"{self.folder.model} has the last good weights" if self.folder.model.exists() else "no weights were good"
        )
        raise InputError(
            f"a NaN or infinity at step {self.progress.steps}; {kept}. Try lower rates, with another --out."
        )

    def _fraction(self) -> float:
        return self.progress.fraction(self.settings)

    def _announce(self) -> None:
        if warning := unused_gpu():
            self._say(warning)
        count = sum(parameter.numel() for parameter in self.system.parameters())
        self._say(
            f"{f'Resuming at step {self.progress.steps}:' if self.progress.steps else 'Training'} "
            f"{count / 1e6:.2f} M parameters on {self.dataset.name}, "
            f"{self.team.size} x {self.team.device.type}, {'bf16' if self.bf16 else 'fp32'}."
        )
        if classes := self.system.config.classes:
            self._say(f"{len(classes)} classes: {', '.join(map(repr, classes[:10]))}{' ...' * (len(classes) > 10)}")

    def _announce_stage(self) -> None:
        if len(self._course.legs) > 1:
            self._say(f"Stage {self.progress.stage + 1} of {len(self._course.legs)}: {self._leg.stage.name}.")

    def _say(self, line: str) -> None:
        if self.team.leads:
            print(line, file=sys.stderr)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a step is never left half applied."""
    flag = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, lambda *_: flag.set()) for number in numbers}
    try:
        yield flag
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
