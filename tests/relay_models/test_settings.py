from fractions import Fraction

import pytest

from relay_models.errors import InputError
from relay_models.settings import Ratio, Settings, merge, parse_overrides, read_yaml, validate


class Inner(Settings):
    steps: int = 1
    rate: float = 0.1


class Outer(Settings):
    name: str
    ratio: Ratio = 0.25
    training: Inner = Inner()


def read(tmp_path, content):
    path = tmp_path / "a.yaml"
    path.write_bytes(content)
    return validate(Outer, read_yaml(path), path.name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "name: é\r\nratio: 1/6\r\ntraining:\r\n  rate: 2e-3\r\n"
    assert read(tmp_path, text.encode(encoding)) == Outer(name="é", ratio=1 / 6, training=Inner(rate=0.002))


@pytest.mark.parametrize(
    ("text", "value"),
    [("2e-3", 0.002), ("010", 10), ("10_000", 10000), ("no", "no"), ("1:30", "1:30"), ("2024-01-02", "2024-01-02")],
)
def test_scalars_mean_what_they_say(text, value):
    assert parse_overrides([f"a={text}"]) == {"a": value}


def test_a_ratio_takes_a_fraction_object():
    assert Outer(name="a", ratio=Fraction(1, 8)).ratio == 0.125


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name: a\ntraining:\n  stpes: 3", "training: unknown key 'stpes'; did you mean 'steps'"),
        (b"name: a\nzzz: 3", "choose from name, ratio, training"),
        (b"name: a\nratio: 1\nname: b", "line 3: duplicate key 'name'"),
        (b"name: a\nratio: nan", "ratio: input should be a finite number"),
        (b"name: a\nratio: 1/0", "'1/0' is not a number"),
        (b"name: a\nratio: 0,25", "got '0,25'"),
        (b"ratio: 1", "name: this setting is required"),
        (b"name: a\n\tratio: 1", "line 2"),
        (b"name: \xe9", "not UTF-8"),
        (b"name: !!python/name:os.getcwd", "could not determine a constructor"),
        (b"", "is empty"),
        (b"- a", "key: value"),
    ],
)
def test_a_bad_file_is_explained_in_one_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, content)
    assert "a.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent"):
        read_yaml(tmp_path / "absent.yaml")


def test_overrides_nest_and_the_last_wins():
    assert parse_overrides(["a.b=1", "a.c=[1, 2]", "a.b=x=y"]) == {"a": {"b": "x=y", "c": [1, 2]}}


@pytest.mark.parametrize("assignment", ["steps", "=3", "a..b=1", "a=[1"])
def test_a_malformed_override_is_refused(assignment):
    with pytest.raises(InputError, match="override"):
        parse_overrides([assignment])


def test_merge_goes_into_mappings_replaces_lists_and_leaves_its_inputs():
    base = {"a": {"b": 1, "c": [1, 2]}}
    assert merge(base, {"a": {"c": [3]}}) == {"a": {"b": 1, "c": [3]}}
    assert base == {"a": {"b": 1, "c": [1, 2]}}


def test_leading_zeros_stay_in_text_and_change_no_number():
    class Both(Settings):
        serial: str
        count: int

    both = validate(Both, parse_overrides(["serial=0030411", "count=010"]), "")
    assert both.model_dump_json() == '{"serial":"0030411","count":10}'


def test_a_no_break_space_is_named(tmp_path):
    (tmp_path / "a.yaml").write_text("model:\u00a0air-fd\nseed: 1\n", "utf-8")
    with pytest.raises(InputError, match="no-break space"):
        read_yaml(tmp_path / "a.yaml")
