"""Loading SoapySDR and its driver modules. Nothing here looks for a device."""

from functools import cache
from pathlib import Path
from types import ModuleType

from deepjscc.radio.settings import DRIVERS
from relay_models.errors import InputError


class RadioError(InputError):
    """A radio could not be opened or set as asked, or stopped working."""


@cache
def soapy() -> ModuleType:
    """The `SoapySDR` module, which pip cannot install."""
    try:
        import SoapySDR
    except ImportError as error:
        raise RadioError(f"radios need SoapySDR ({error}): start this with ./run, which sets it up") from None
    return SoapySDR


@cache
def load_module(path: str) -> str:
    """Load one driver module, once, and return why that failed or "". SoapySDR then loads no others by itself."""
    failure: str = soapy().loadModule(path)
    if failure and not failure.endswith("already loaded"):
        return failure
    return "; ".join(filter(None, dict(soapy().getLoaderResult(path)).values()))


def load_driver(kind: str) -> str:
    """Load the first module of a kind of radio that will load, and return "" or why none did."""
    driver = DRIVERS[kind]
    reason = "it is not installed"
    for path in soapy().listModules():
        if Path(path).name.lower().startswith(f"lib{driver}support") and not (reason := load_module(path)):
            return ""
    return f"SoapySDR's {driver} module does not load ({reason}): docs/install.md says how to add it"
