"""The commands as a user runs them: each in a new process, from start to exit."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from deepjscc.cli.benchmark.results import Result
from deepjscc.cli.benchmark.timing import PHOTO, THUMBNAIL, Size, describe, photographs, scaled
from relay_models.errors import InputError

_PROGRAM = sys.executable, "-c", "from deepjscc.cli import main; main()"
# A child's peak memory starts at its parent's, so a small process must stand between the benchmark and the command.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)
sys.exit(status)
"""
_FULL_HD = 1080, 1920


@dataclass(frozen=True)
class _Cost:
    seconds: float
    gigabytes: float


class _Shell:
    """Runs commands in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def pictures(self, size: Size, count: int = 1) -> str:
        """The name of a new folder of photographs."""
        (folder := self._folder / describe(size)).mkdir()
        for number, pixels in enumerate(photographs(size, count)):
            Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=90)
        return folder.name

    def run(self, line: str) -> _Cost:
        command = [sys.executable, "-c", _METER, *_PROGRAM, *line.split()]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise InputError(f"`deepjscc {line}` failed: {done.stderr}")
        return _Cost(*map(float, done.stdout.split()))


@contextmanager
def _shell() -> Iterator[_Shell]:
    with tempfile.TemporaryDirectory() as folder:
        yield _Shell(Path(folder))


def everyday(scale: float) -> Iterator[Result]:
    with _shell() as shell:
        for line, rounds, limit_s in ("--help", 9, 0.3), ("demo", 3, 10):
            rounds = scaled(rounds, scale)
            median_s = statistics.median(shell.run(line).seconds for _ in range(rounds))
            yield Result(f"deepjscc {line}", median_s, "s", f"median of {rounds}", at_most=limit_s)
        counts = {THUMBNAIL: scaled(1000, scale), PHOTO: scaled(4, scale), _FULL_HD: 1}
        small, photo, large = (shell.pictures(size, count) for size, count in counts.items())
        inputs = {describe(size): f"{count} of {describe(size)}" for size, count in counts.items()}
        for line in [
            "models",
            *(f"send {name} --out received" for name in (small, large)),
            f"send {small} --out received --model cifar-mtml",
            *(f"send {name} --out received --channel ofdm" for name in (small, large)),
            f"send {photo} --out received --bench virtual_usrp",
            f"node source {photo} --bench virtual_usrp --record air",
            "replay air --out replayed",
            *(f"eval --data {name}" for name in (small, large)),
            f"train --steps {scaled(100, scale)} --out run",
            "doctor",
        ]:
            cost = shell.run(line)
            method = ", ".join([*(inputs[word] for word in line.split() if word in inputs), f"{cost.gigabytes:.2f} GB"])
            yield Result(f"deepjscc {line}", cost.seconds, "s", method)


def large_pictures(scale: float) -> Iterator[Result]:
    """A picture of 24 megapixels, against one of a quarter of that. A thumbnail gives the time to start."""
    size = scaled(2000, scale**0.5, 64), scaled(3000, scale**0.5, 96)
    with _shell() as shell:
        folders = _, quarter, whole = [shell.pictures(each) for each in (THUMBNAIL, size, (2 * size[0], 2 * size[1]))]
        for line in "send {} --out received", "send {} --out received --channel ofdm", "eval --data {}":
            start, less, cost = (shell.run(line.format(folder)) for folder in folders)
            name = f"deepjscc {line.format(whole)}"
            yield Result(f"{name}: peak memory", cost.gigabytes, "GB", "resident", at_most=2)
            method = (
                f"{cost.seconds:.1f} s against {less.seconds:.1f} s for {quarter}, "
                f"each less {start.seconds:.1f} s to start; linear is 4"
            )
            growth = (cost.seconds - start.seconds) / (less.seconds - start.seconds)
            yield Result(
                f"{name}: time for 4 times the pixels", growth if growth > 0 else None, "times", method, at_most=5
            )
