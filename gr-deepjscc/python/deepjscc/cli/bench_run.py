"""All the nodes of a bench on one host, each in a process of its own."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench
from deepjscc.radio.signals import interrupt_on_signals
from deepjscc.radio.virtual.client import VirtualBench
from relay_models.errors import InputError
from relay_models.link import Link

if TYPE_CHECKING:
    from deepjscc.blocks import NodeGraph, Received
    from deepjscc.nodes.playlist import Picture

# Air time for which the receivers go on once the source's last sample is out.
_TAIL_S = 0.1
_LEAVING_S = 3.0
_GIVING_WAY = 5


@dataclass(frozen=True)
class BenchJob:
    """What every node is told. The networks assume `link`. If `scored`, pictures come with their PSNR and SSIM."""

    bench: Bench
    roles: Sequence[Role]
    model: str | Path
    plugin: Path | None
    link: Link
    pictures: Sequence[Picture]
    scored: bool = True
    rate_hz: float = 0.0
    """Pictures a second, or 0 for as many as the air carries."""


@dataclass
class Outcome:
    """Each node's last counts, and why any of them stopped early."""

    figures: dict[Role, dict[str, Any]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    interrupted: bool = False


def run_on_bench(job: BenchJob, on_picture: Callable[[Received], None]) -> Outcome:
    """Send the pictures, and call `on_picture` once for each that arrives.

    The radios open one at a time, and the source's last. The run goes on without a relay that dies, and ends if another
    node does.
    """
    outcome = Outcome()
    with ExitStack() as stack:
        if job.bench.virtual:
            job = replace(job, bench=stack.enter_context(VirtualBench(job.bench, wait_for_source=True)).bench)
        nodes = {role: stack.enter_context(_Node(role, job)) for role in job.roles}
        try:
            _supervise(nodes, outcome, _once_each(on_picture, len(job.pictures)))
        except KeyboardInterrupt:
            outcome.interrupted = True
        finally:
            for node in nodes.values():
                node.line.close()
    return outcome


def _once_each(on_picture: Callable[[Received], None], count: int) -> Callable[[Received], None]:
    """A number comes from the air, where another source may be sending too."""
    waiting = set(range(count))

    def take(picture: Received) -> None:
        if picture.index in waiting:
            waiting.remove(picture.index)
            on_picture(picture)

    return take


def _supervise(nodes: dict[Role, _Node], outcome: Outcome, on_picture: Callable[[Received], None]) -> None:
    running = {node.line: role for role, node in nodes.items()}
    # A driver's search opens every radio of its kind, and would find one busy that another node is just opening.
    starting = [role for role in (Role.SOURCE, Role.RELAY, Role.DESTINATION) if role in nodes]
    nodes[starting.pop()].tell("start")
    while running:
        ready = wait(list(running))
        for line in [line for line in running if line in ready]:
            role = running[line]
            kind, content = nodes[role].receive()
            if kind == "picture":
                on_picture(content)
            elif kind == "figures":
                outcome.figures[role] = content
            elif kind == "listening":
                nodes[starting.pop()].tell("start")
            else:
                del running[line]
                if content:
                    outcome.failures.append(content)
                if content and (starting or role is Role.DESTINATION):
                    return
                if role is Role.SOURCE:
                    for other in running.values():
                        nodes[other].tell("finish")
                elif content:
                    print(f"{content}; going on over the direct link", file=sys.stderr)


class _Node:
    """A node's process. It ends its transmission and leaves when its `line` closes, even if this process is killed."""

    def __init__(self, role: Role, job: BenchJob) -> None:
        # The server loads torch and GNU Radio once, for all the nodes of all the runs.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "deepjscc.blocks", "deepjscc.nodes.simulation"])
        self._role = role
        self.line, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(role, job, theirs), name=role.value)
        with theirs:
            self._process.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.line.close()
        self._process.join(_LEAVING_S)
        self._process.kill()
        self._process.join()

    def tell(self, order: str) -> None:
        with suppress(OSError):
            self.line.send(order)

    def receive(self) -> tuple[str, Any]:
        try:
            message: tuple[str, Any] = self.line.recv()
        except (EOFError, OSError):
            self._process.join(_LEAVING_S)
            code = self._process.exitcode or 0
            how = f"was killed by {signal.Signals(-code).name}" if code < 0 else f"ended with status {code}"
            return "ended", f"the {self._role} {how}"
        return message


def _serve(role: Role, job: BenchJob, line: Connection) -> None:
    """The body of a node's process."""
    from deepjscc import blocks
    from deepjscc.radio.device import close_radios

    sending = threading.Lock()

    def report(kind: str, content: Any = None) -> None:
        with sending:
            line.send((kind, content))

    def watch() -> None:
        if line.poll() and line.recv() == "finish":
            graph.finish(_TAIL_S)
        report("figures", graph.describe())

    # Only the relay has a deadline: the others have queues, and can give way to it.
    os.nice(0 if role is Role.RELAY else _GIVING_WAY)
    interrupt_on_signals()
    # Ctrl-C reaches the whole group, and is the parent's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    failure = ""
    try:
        graph = _graph(role, job, lambda picture: report("picture", replace(picture, sent=None)))
        graph.bench_setup.check(role)
        line.recv()
        graph.open()
        if role is not Role.SOURCE:
            report("listening")
        blocks.run_to_end(graph, watch=watch)
        report("figures", graph.describe())
    except (InputError, OSError, EOFError) as error:
        failure = f"the {role} stopped: {error}"
    except KeyboardInterrupt:
        failure = f"the {role} was told to stop"
    finally:
        close_radios()
    with suppress(OSError):
        report("ended", failure)
    # A block's thread may still be inside a network, and a normal exit would wait for it.
    os._exit(0)


def _graph(role: Role, job: BenchJob, on_picture: Callable[[Received], None]) -> NodeGraph:
    import torch

    from deepjscc import blocks
    from deepjscc.nodes.playlist import Playlist

    torch.set_num_threads(max(torch.get_num_threads() // len(job.roles), 1))
    setup = blocks.BenchSetup(job.bench, job.model, job.plugin or "", link=job.link)
    if role is Role.SOURCE:
        feed = blocks.PictureSource(job.pictures, rate_hz=job.rate_hz)
        return blocks.SourceGraph(setup, feed, live=not job.bench.lockstep)
    if role is Role.RELAY:
        return blocks.RelayGraph(setup)
    originals = Playlist(job.pictures).original if job.scored else None
    return blocks.DestinationGraph(setup, blocks.PictureSink(on_picture=on_picture, originals=originals))
