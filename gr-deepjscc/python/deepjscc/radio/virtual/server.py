"""The process that serves a virtual bench. `client.VirtualBench` starts it, and driver.cpp describes the requests."""

import socket
import sys
import threading
from contextlib import suppress

import numpy as np

from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench
from deepjscc.radio.frontend import TX
from deepjscc.radio.virtual.air import Air
from deepjscc.radio.virtual.client import is_own
from deepjscc.radio.virtual.radio import DeviceFault, Result, VirtualRadio
from relay_models.memory import keep_freed_memory


class _Session:
    """One connection: a device's control or one of its streams, or a program that holds the bench open."""

    def __init__(self, air: Air, connection: socket.socket) -> None:
        self._air, self._connection = air, connection
        self._radio: VirtualRadio | None = None
        self._owner = False

    def run(self) -> None:
        air = self._air
        try:
            with self._connection, self._connection.makefile("rb") as requests, suppress(ConnectionError):
                while line := requests.readline():
                    size, *words = line.decode().split()
                    if len(data := requests.read(int(size))) < int(size):
                        break
                    self._reply(self._attempt(words, np.frombuffer(data, np.complex64)))
        finally:
            with air.changed:
                if self._owner and self._radio:
                    air.close(self._radio)
                air.changed.notify_all()

    def _attempt(self, words: list[str], samples: np.ndarray) -> object:
        with self._air.changed:
            try:
                return self._for_radio(self._radio, words, samples) if self._radio else self._for_bench(words)
            except DeviceFault as fault:
                return f"!{fault}"
            finally:
                self._air.changed.notify_all()

    def _reply(self, answer: object) -> None:
        data = b""
        if isinstance(answer, Result):
            data = b"" if answer.samples is None else answer.samples.tobytes()
            answer = f"{answer.code} {answer.flags} {answer.time_ns}"
        self._connection.sendall(f"{len(data)} {'' if answer is None else answer}\n".encode())
        if data:
            self._connection.sendall(data)

    def _for_bench(self, words: list[str]) -> object:
        radios = self._air.radios
        match words:
            case ["hello"]:
                pass
            case ["left_on"]:
                latest = (self._air.closed | radios).values()
                return " ".join(radio.role.value for radio in latest if radio.streaming or radio.gain_db(TX))
            case ["open", role]:
                self._radio, self._owner = self._air.open(Role(role)), True
            case [_, role, *_] if role not in radios:
                raise DeviceFault(f"the {role}'s radio is not open")
            case ["attach", role]:
                self._radio = radios[Role(role)]
            case ["unplug", role]:
                radios[Role(role)].unplug()
            case ["overflow", role, seconds]:
                radios[Role(role)].overflow(float(seconds))
        return None

    @staticmethod
    def _for_radio(radio: VirtualRadio, words: list[str], samples: np.ndarray) -> object:
        radio.check()
        match words:
            case ["read", count, timeout_us]:
                return radio.read(int(count), int(timeout_us) / 1e6)
            case ["write", flags, time_ns, timeout_us]:
                return radio.write(samples, int(flags), int(time_ns), int(timeout_us) / 1e6)
            case ["status", timeout_us]:
                return radio.status(int(timeout_us) / 1e6)
            case ["time"]:
                return radio.time_ns()
            case ["get", *key]:
                return radio.values.get(" ".join(key))
            case ["set", value, *key]:
                radio.values[" ".join(key)] = value
            case ["set_gain", direction, name, gain_db]:
                radio.set_gain(int(direction), name, float(gain_db))
            case ["set_rate", rate_hz]:
                radio.set_rate(float(rate_hz))
            case ["tune", direction, frequency_hz, offset_hz]:
                radio.tune(int(direction), float(frequency_hz), float(offset_hz))
            case ["set_time", time_ns]:
                radio.set_time(int(time_ns))
            case ["activate", direction]:
                radio.activate(int(direction))
            case ["deactivate", direction]:
                radio.deactivate(int(direction))
        return None


def serve(listener: socket.socket, air: Air) -> None:
    """Answer every connection in a thread of its own, until none is left."""
    sessions: list[threading.Thread] = []
    listener.settimeout(0.05)
    while True:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            if not (sessions := [session for session in sessions if session.is_alive()]):
                return
            continue
        if is_own(connection):
            sessions.append(threading.Thread(target=_Session(air, connection).run, daemon=True))
            sessions[-1].start()
        else:
            connection.close()


if __name__ == "__main__":
    keep_freed_memory()
    descriptor, wait_for_source, bench = sys.argv[1:]
    with socket.socket(fileno=int(descriptor)) as inherited:
        serve(inherited, Air(Bench.model_validate_json(bench), wait_for_source == "1"))
