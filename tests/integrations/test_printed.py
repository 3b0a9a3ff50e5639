from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, RootModel

from scarc.integrations.printed import printed_value
from scarc.rules.call import NO_RESULT


class Box(BaseModel):
    first: object
    second: datetime | None = None


@dataclass
class Pair:
    first: object


Colour, Level = Enum("Colour", {"RED": "r> d"}), IntEnum("Level", "LOW")
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | st.sampled_from(["a=1 b='<c>'", "'\""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(JSON)
def test_any_json_inside_a_model_or_a_dataclass(value):
    box = {"first": value, "second": None}
    assert printed_value(str(Box(first=value))) == box
    assert printed_value(str([Pair(Box(first=value))])) == [{"first": box}]


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (Colour.RED, "r> d"),
        (Level.LOW, 1),
        (Decimal("-1.50"), -1.5),
        (date(2024, 5, 15), "2024-05-15"),
        (datetime(2024, 5, 15, 3, tzinfo=UTC), "2024-05-15 03:00:00+00:00"),
        (Box(first=1, second="2024-05-15T03:00+02:00").second, "2024-05-15 03:00:00+02:00"),
        (UUID(int=1), str(UUID(int=1))),
        (Path("/a"), "/a"),
        (RootModel[list[int]]([1]), [1]),
        (len, "<built-in function len>"),
    ],
)
def test_values_that_are_not_json(value, read):
    assert printed_value(str({"a": value})) == {"a": read}


@pytest.mark.parametrize(
    "text", ["done", "[INFO] started", "a=b", "(see above)", "[1, 2", "f(x=", "[1 + 1]"]
)
def test_other_text_stays(text):
    assert printed_value(text) == text


def test_a_value_that_is_too_long_to_read_is_no_result():
    assert printed_value(str({"a": "x" * (2 << 20)})) is NO_RESULT
