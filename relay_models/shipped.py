"""Where the flowgraphs, bench files, recipes and manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds them inside this package, laid out as in the checkout: see pyproject.toml.
ROOT = _PACKAGE / "files" if (_PACKAGE / "files").is_dir() else _PACKAGE.parent
BENCH_DIR = ROOT / "hw_configs"
CONFIG_DIR = ROOT / "sim" / "configs"
_PATTERNS = (
    "flowgraphs/*.grc",
    "hw_configs/*.yaml",
    "sim/configs/**/*.yaml",
    "docs/*.md",
    "docs/examples/*.*",
    "docs/images/*.*",
)


def files() -> list[Path]:
    """Their paths from `ROOT`, less what GRC and Python generate beside them."""
    return [path.relative_to(ROOT) for pattern in _PATTERNS for path in sorted(ROOT.glob(pattern))]
