"""Starting and joining the process that serves a virtual bench."""

import errno
import hashlib
import os
import secrets
import socket
import struct
import subprocess
import sys
import threading
import time
from typing import Self

from deepjscc.phy.waveform import Role
from deepjscc.radio.bench import Bench
from deepjscc.radio.drivers import RadioError, load_module
from deepjscc.radio.virtual.build import build_driver

STEP = 8192
"""The most samples by which the virtual air moves at a time."""

_ATTEMPTS = 20


def is_own(connection: socket.socket) -> bool:
    """Whether the other end belongs to this user. An abstract socket has no file whose permissions would see to it."""
    _, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


class VirtualBench:
    """Holds a virtual bench open, for the radios that are opened on its `bench`.

    Unless it is `private`, it joins the server of the same `virtual.room`, if that runs. A server ends with its last
    user. With `wait_for_source`, a lockstep clock stands still until the source sends, so that a run repeats exactly.
    """

    def __init__(self, bench: Bench, private: bool = True, wait_for_source: bool = False) -> None:
        self.bench = bench.changed({"virtual": {"room": secrets.token_hex(8)}}) if private else bench
        assert self.bench.virtual is not None
        room = self.bench.virtual.room or self.bench.model_dump_json()
        self._room = f"deepjscc-{os.geteuid()}-{hashlib.sha256(os.fsencode(room)).hexdigest()[:24]}"
        self._driver = build_driver()
        for _ in range(_ATTEMPTS):
            self._socket = socket.socket(socket.AF_UNIX)
            try:
                self._join(wait_for_source)
                return
            except ConnectionError:
                # The server was just starting or ending.
                self._socket.close()
                time.sleep(0.05)
        raise RadioError("the virtual bench does not start")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def device_arguments(self, role: Role) -> str:
        """The string with which SoapySDR opens the radio of `role`. The driver is loaded first."""
        if reason := load_module(str(self._driver)):
            raise RadioError(f"the virtual driver does not load ({reason}): delete {self._driver} to rebuild it")
        return f"driver=deepjscc_virtual,room={self._room},role={role}"

    def unplug(self, role: Role) -> None:
        """Pull a radio's cable. It works again once it is opened anew."""
        self._ask("unplug", role.value)

    def overflow(self, role: Role, seconds: float) -> None:
        """Make a receiver lose its next samples."""
        self._ask("overflow", role.value, seconds)

    def left_on(self) -> list[Role]:
        """The radios, open or not, whose last state is an unfinished burst or a transmit gain above the minimum."""
        return [Role(name) for name in self._ask("left_on").split()]

    def close(self) -> None:
        self._socket.close()

    def _join(self, wait_for_source: bool) -> None:
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(f"\0{self._room}")
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                self._socket.connect(f"\0{self._room}")
            else:
                listener.listen()
                self._socket.connect(f"\0{self._room}")
                self._start_server(listener, wait_for_source)
        if not is_own(self._socket):
            raise RadioError("another user holds this virtual bench's socket: set virtual.room to another name")
        self._ask("hello")

    def _start_server(self, listener: socket.socket, wait_for_source: bool) -> None:
        # A session of its own keeps one node's Ctrl-C from ending the air for the others.
        server = subprocess.Popen(
            [
                *(sys.executable, "-m", "deepjscc.radio.virtual.server"),
                *(str(listener.fileno()), str(int(wait_for_source)), self.bench.model_dump_json(exclude_unset=True)),
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=None if os.isatty(2) else subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
            cwd="/",
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        threading.Thread(target=server.wait, daemon=True).start()

    def _ask(self, *words: object) -> str:
        self._socket.sendall(f"0 {' '.join(map(str, words))}\n".encode())
        with self._socket.makefile() as answers:
            line = answers.readline()
        if not line:
            raise ConnectionResetError("the virtual bench has gone")
        text = line.rstrip("\n").partition(" ")[2]
        if text.startswith("!"):
            raise RadioError(text[1:])
        return text
