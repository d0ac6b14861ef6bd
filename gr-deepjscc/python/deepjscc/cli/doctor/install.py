"""Checking the install. No check opens or looks for a device, and each has a process of its own, as it may crash."""

import json
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from relay_models.errors import InputError

_PATIENCE_S = 120
_RUNNER = """
import pkgutil, sys
try:
    print(pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:]))
except Exception as error:
    sys.exit(" ".join(str(error).split()) or type(error).__name__)
"""


@dataclass(frozen=True)
class Finding:
    """A check that is not `needed` serves only some users, so its failure is no fault of the install."""

    name: str
    passed: bool
    needed: bool
    detail: str
    fix: str


@dataclass(frozen=True)
class Check:
    """`probe` names a function, and then its arguments."""

    name: str
    probe: tuple[str, ...]
    fix: str
    needed: bool = True

    def run(self) -> Finding:
        command = [sys.executable, "-c", _RUNNER, *self.probe]
        try:
            result = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE_S)
        except subprocess.TimeoutExpired:
            return Finding(self.name, False, self.needed, f"no answer in {_PATIENCE_S} s", self.fix)
        passed = result.returncode == 0
        lines = (result.stdout if passed else result.stderr).splitlines()[-1:]
        if result.returncode < 0:
            lines.insert(0, f"crashed ({signal.strsignal(-result.returncode)})")
        return Finding(self.name, passed, self.needed, ": ".join(lines), "" if passed else self.fix)


def torch_bridge() -> str:
    import numpy as np
    import torch

    torch.from_numpy(np.ones(1, np.complex64)).numpy()
    return f"{torch.__version__}, with NumPy {np.__version__}"


def companion() -> str:
    """Have GRC's own compiler find one of the blocks, and import the project to evaluate it."""
    from deepjscc.blocks.companion import command, environment

    states = {"coordinate": [0, 0], "rotation": 0, "state": "enabled"}
    flowgraph = {
        "options": {"parameters": {"id": "probe", "generate_options": "no_gui"}, "states": states},
        "blocks": [{"name": "link", "id": "deepjscc_link", "parameters": {}, "states": states}],
        "connections": [],
        "metadata": {"file_format": 1},
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.grc").write_text(json.dumps(flowgraph))
        grcc = [*command("grcc"), "probe.grc"]
        result = subprocess.run(grcc, cwd=folder, env=environment(), capture_output=True, text=True)
    searched = [Path(line.strip()) for line in result.stdout.splitlines() if line.startswith("\t/")]
    found = sorted({file.parent.resolve() for path in searched for file in path.rglob("deepjscc_link.block.yml")})
    if not found:
        raise InputError("GRC does not find the DeepJSCC blocks")
    contents = [{file.name: file.read_bytes() for file in place.glob("deepjscc_*.block.yml")} for place in found]
    if any(content != contents[0] for content in contents):
        raise InputError(f"GRC finds different versions of the blocks, in {' and '.join(map(str, found))}")
    if result.returncode:
        raise InputError("GRC finds the blocks, but its Python cannot import the project")
    return str(found[0])


def soapy() -> str:
    import SoapySDR

    return f"{SoapySDR.getLibVersion()}, for modules of ABI {SoapySDR.getABIVersion()}"


def driver(kind: str) -> str:
    from deepjscc.radio.drivers import load_driver

    if reason := load_driver(kind):
        raise InputError(reason)
    return "its module loads"


def virtual_driver() -> str:
    from deepjscc.radio.virtual.build import build_driver

    return str(build_driver())


def checks() -> list[Check]:
    rebuild = "start the command with ./run, or see docs/install.md"
    numpy = f"if the message names NumPy, install the major version that GNU Radio was built for; otherwise {rebuild}"
    blocks = "deepjscc.blocks.probes"
    return [
        Check("PyTorch", (f"{__name__}:torch_bridge",), rebuild),
        Check("GNU Radio", (f"{blocks}:python_blocks",), numpy),
        Check("Qt displays", (f"{blocks}:displays",), "install GNU Radio's Qt 5 build: see docs/install.md", False),
        Check(
            "GRC blocks", (f"{__name__}:companion",), "leave no older copy on GRC's path: see docs/install.md", False
        ),
        Check("SoapySDR", (f"{__name__}:soapy",), rebuild),
        Check("USRP driver", (f"{__name__}:driver", "usrp"), "", False),
        Check("HackRF driver", (f"{__name__}:driver", "hackrf"), "", False),
        Check("Virtual driver", (f"{__name__}:virtual_driver",), "it needs g++ and SoapySDR's headers", False),
    ]
