"""Reading YAML files and command-line overrides into frozen, validated settings."""

import difflib
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from relay_models.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    choices = list(known)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(choices)}"


class Settings(BaseModel):
    """Base of every configuration: frozen, with no unknown key and no NaN or infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}; {suggestion(str(key), known)}")
        return data


def parse_ratio(value: Any) -> Any:
    """Turn a fraction, or text such as `1/6`, into a float. Anything else passes unchanged."""
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, str) and "/" in value:
        numerator, _, denominator = value.partition("/")
        try:
            return float(numerator) / float(denominator)
        except (ValueError, ZeroDivisionError):
            raise InputError(f"{value!r} is not a number or a fraction such as 1/6") from None
    return value


Ratio = Annotated[float, BeforeValidator(parse_ratio)]


class _Loader(yaml.SafeLoader):
    """Reads scalars as YAML 1.2 does (`2e-3` is a number, `010` is ten, `no` is text) and refuses duplicate keys."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"duplicate key {key.value!r}", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9][0-9_]*",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


class _Padded(int):
    """A whole number that keeps its leading zeros where text is wanted, as for a serial number or a folder."""

    text: str

    def __str__(self) -> str:
        return self.text


def _whole_number(_: yaml.SafeLoader, node: yaml.Node) -> int:
    number = int(node.value.replace("_", ""))
    if len(node.value) > 1 and node.value.startswith("0"):
        number = _Padded(number)
        number.text = node.value
    return number


_Loader.add_constructor("tag:yaml.org,2002:int", _whole_number)


def _parse(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        pasted = "\u00a0".encode() in (text.encode(errors="replace") if isinstance(text, str) else text)
        hint = "; it has a no-break space, as from a web page: type a plain one" * pasted
        raise InputError(f"{origin}{line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{origin} is not UTF-8 text: {error.reason} at position {error.position}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not valid YAML: {error}") from None


def read_yaml(path: Path | str) -> dict[str, Any]:
    """The mapping in a YAML file."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    data = _parse(content, str(path))
    if not isinstance(data, dict):
        raise InputError(f"{path} is empty" if data is None else f"{path} must hold lines of the form 'key: value'")
    return data


def validate(cls: type[Model], data: Any, origin: str) -> Model:
    """Build `cls` from `data`, or raise an InputError that names `origin` and the first setting at fault."""
    try:
        return cls.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["type"] == "value_error":
            problem = str(fault["ctx"]["error"])
        elif fault["type"] == "missing":
            problem = "this setting is required"
        else:
            problem = f"{fault['msg'][0].lower()}{fault['msg'][1:]} (got {fault['input']!r:.60})"
        setting = ".".join(str(part) for part in fault["loc"])
        raise InputError(": ".join(part for part in (origin, setting, problem) if part)) from None


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Nest assignments such as `training.steps=500`. Values are YAML, and a later assignment wins."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        path, equals, text = assignment.partition("=")
        keys = path.strip().split(".")
        if not equals or not all(keys):
            raise InputError(f"write an override as KEY=VALUE, such as training.steps=500, not {assignment!r}")
        value = _parse(text, f"override {assignment!r}")
        for key in reversed(keys):
            value = {key: value}
        overrides = merge(overrides, value)
    return overrides


def merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `overrides` laid over it. Mappings merge key by key; anything else is replaced.

    A bare name, as in `backbone: paper`, stands for `{name: paper}`. A mapping with another name starts afresh.
    """
    merged = dict(base)
    for key, value in overrides.items():
        old = merged.get(key)
        old = {"name": old} if isinstance(old, str) else old
        if isinstance(old, Mapping) and isinstance(value, Mapping):
            renamed = "name" in old and value.get("name", old["name"]) != old["name"]
            value = value if renamed else merge(old, value)
        merged[key] = value
    return merged
