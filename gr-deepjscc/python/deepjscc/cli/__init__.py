"""The `deepjscc` command: the simulator's commands, and those that run flowgraphs."""

import os
import sys
from typing import Any

from deepjscc.cli import demo, node, send
from deepjscc.cli.benchmark.command import benchmark
from deepjscc.cli.doctor.command import doctor
from deepjscc.cli.examples import examples
from deepjscc.cli.grc import grc
from deepjscc.cli.replay import replay
from deepjscc.radio.signals import interrupt_on_signals
from relay_sim import commands
from relay_sim.commands.running import INTERRUPTED, new_app
from relay_sim.sweep.waveforms import WAVEFORMS, Waveform


def _ofdm(profile: str | None) -> Waveform:
    from deepjscc.cli.waveform import Ofdm

    return Ofdm(profile)


def _bench(*options: Any) -> Waveform:
    from deepjscc.cli.bench_waveform import OnBench

    return OnBench(*options)


WAVEFORMS.update(ofdm=_ofdm, bench=_bench)
app = new_app()
app.command()(demo.demo)
app.command()(send.send)
app.registered_commands += commands.app.registered_commands
app.add_typer(node.app, name="node")
app.command()(benchmark)
app.command()(replay)
app.command()(doctor)
app.command()(examples)
app.command()(grc)
app.registered_callback = commands.app.registered_callback


def main() -> None:
    # Unless told otherwise GNU Radio logs its housekeeping to standard output, which would spoil --json.
    os.environ.setdefault("GR_CONF_LOG_LOG_FILE", "stderr")
    os.environ.setdefault("GR_CONF_LOG_LOG_LEVEL", "warn")
    interrupt_on_signals()
    try:
        commands.run(app)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            # A block's thread may still be inside a network, and a normal exit would wait for it.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(INTERRUPTED)
        raise
