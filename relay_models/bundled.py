"""The trained models that ship with the package."""

from pathlib import Path
from typing import Any

WEIGHTS_DIR = Path(__file__).parent / "weights"
DEFAULT_MODEL = "photo-fd-pf"


def names() -> list[str]:
    return sorted(path.stem for path in WEIGHTS_DIR.glob("*.safetensors"))


def scores() -> dict[str, Any]:
    """What `deepjscc eval --json` gave for each model, with the fingerprint of the weights that it was given."""
    from relay_models.settings import read_yaml

    return read_yaml(WEIGHTS_DIR / "scores.yaml")


def locate(name_or_path: str | Path) -> Path:
    """The checkpoint of a bundled name, of a training run's folder, or at a path. It may not exist."""
    if isinstance(name_or_path, str) and name_or_path in names():
        return WEIGHTS_DIR / f"{name_or_path}.safetensors"
    path = Path(name_or_path).expanduser()
    return path / "model.safetensors" if path.is_dir() else path
