"""What a sweep's training will cost on this machine."""

import math
import time

from relay_sim.data import Dataset
from relay_sim.evaluation import fastest_device
from relay_sim.recipe import Recipe
from relay_sim.training.course import Course
from relay_sim.training.objective import Objective
from relay_sim.training.start import build_system

_TIMED_CPU_BATCH = 4


def describe_cost(recipes: list[Recipe], dataset: Dataset) -> str:
    """Time a few steps of each stage of the first recipe, and scale that to the whole budget of them all."""
    settings, device = recipes[0].training, fastest_device()
    system = build_system(recipes[0].for_data(dataset)).to(device).use_bf16(settings.uses_bf16(device))
    parameters = sum(values.numel() for values in system.parameters())
    course = Course(system, settings)
    settings, parts = course.settings, []
    for index, leg in enumerate(course.legs):
        # A whole batch of a large model takes a CPU many seconds.
        batch = leg.settings.batch
        timed = min(batch, _TIMED_CPU_BATCH) if device.type == "cpu" and parameters > 5e6 else batch
        objective = Objective(
            system, dataset, course.enter(index).stage, leg.settings.model_copy(update={"batch": timed}), 0
        )
        whole = min((settings.steps or math.inf) * batch, (settings.epochs or math.inf) * dataset.training_count)
        image_s = _step_seconds(objective) / timed
        parts.append((leg.share * min(whole * image_s, (settings.minutes or math.inf) * 60), image_s))
    seconds = sum(leg_s for leg_s, _ in parts)
    rate = sum(leg_s / image_s for leg_s, image_s in parts) / seconds
    early = ", unless early stopping ends them sooner" if settings.decay == "plateau" else ""
    return (
        f"The first has {parameters / 1e6:.2f} M parameters and trains at about {rate:,.0f} pictures a "
        f"second on this {device.type.upper()}: roughly {_duration(seconds)} a model and "
        f"{_duration(seconds * len(recipes))} in all{early}."
    )


def _step_seconds(objective: Objective) -> float:
    timings = []
    for step in range(3):
        start = time.perf_counter()
        loss = objective(step)
        loss.backward()
        loss.item()  # Waits for a GPU.
        timings.append(time.perf_counter() - start)
    return min(timings)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
