"""A column converts to the dictionary's type only where no value changes."""

import itertools
import math
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

from gpudict import _inputs, _types, errors

UTC = timezone.utc
EDGES = [sign * 2**bits + step for bits in (0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64)
         for sign in (1, -1) for step in (-1, 0, 1)]  # fmt: skip
NUMBERS = [*EDGES, 0.5, 0.1, -0.0, 1e300, math.inf, -math.inf, math.nan]


def convert(data, name):
    return _inputs.read(data, _types.resolve(name))


def holds(name, number):
    is_special = isinstance(number, float) and repr(number) in ("inf", "-inf", "nan", "-0.0")
    if name.startswith("float"):
        with np.errstate(over="ignore"):
            rounded = float(np.dtype(name).type(float(number)))
        return is_special or (math.isfinite(rounded) and Fraction(rounded) == Fraction(number))
    return not is_special and number % 1 == 0 and np.iinfo(name).min <= number <= np.iinfo(name).max


@pytest.mark.parametrize("target", _types.NUMBERS)
def test_numbers_convert_exactly_when_the_target_holds_them(target):
    for source, number in itertools.product([*_types.NUMBERS, "list"], NUMBERS):
        if source != "list" and not holds(source, number):
            continue
        data = [1, number] if source == "list" else np.array([1, number], object).astype(source)
        if holds(target, number):
            result = convert(data, target).to_numpy()[1].item()
            assert result == number or (math.isnan(result) and math.isnan(number))
        else:
            with pytest.raises(errors.TypeMismatchError, match=r"^row 1: "):
                convert(data, target)


@pytest.mark.parametrize(
    ("data", "target", "expected"),
    [
        ([1, 2.0, np.int8(3), None, 2**53 + 1], "int64", [1, 2, 3, None, 2**53 + 1]),
        ([2**70, 0.5], "float64", [2.0**70, 0.5]),
        ([2**70, None], "float32", [2.0**70, None]),
        ([10**30, 1, Decimal("0.5")], "decimal(38, 1)", [10**30, 1, Decimal("0.5")]),
        ([Decimal("12.00")], "int8", [12]),
        (pa.array([Decimal("1.50")], pa.decimal32(5, 2)), "decimal(40, 1)", [Decimal("1.5")]),
        (["é", b"b"], "string", ["é", "b"]),
        (["é"], "binary", ["é".encode()]),
        ([b"x" * 16, None], "id128", [b"x" * 16, None]),
        (pa.array([b"ab"], pa.binary(2)), "string", ["ab"]),
        ([date(2024, 2, 29), datetime(1969, 1, 1)], "date", [date(2024, 2, 29), date(1969, 1, 1)]),
        ([date(2024, 2, 29)], "timestamp[s]", [datetime(2024, 2, 29)]),
        (pa.array([-86400000], pa.date64()), "date", [date(1969, 12, 31)]),
        (
            [datetime(2024, 1, 1, 5, tzinfo=timezone(timedelta(hours=5)))],
            "timestamp[ms, tz=UTC]",
            [datetime(2024, 1, 1, tzinfo=UTC)],
        ),
        ([time(1, 2, 3)], "time[s]", [time(1, 2, 3)]),
        ([timedelta(seconds=-2)], "duration[s]", [timedelta(seconds=-2)]),
        ([[1, 0.5], (2, 3), np.ones(2)], "float16[2]", [[1, 0.5], [2, 3], [1, 1]]),
        (pa.array([[9], [1, 2], [3, 4]])[1:], "int8[2]", [[1, 2], [3, 4]]),
        (pa.array([None, None], pa.string()), "int8", [None, None]),
    ],
)
def test_converts(data, target, expected):
    assert convert(data, target).to_pylist() == expected


@pytest.mark.parametrize(
    ("data", "target", "row"),
    [
        ([None, "1"], "int64", 1),
        ([1, True], "int64", 1),
        ([1.0, True], "float64", 1),
        ([True, 1], "bool", 1),
        (["a", "b", 3, 4], "string", 2),
        ([1, 300, "x"], "int8", 1),
        ([1, 10**400], "float64", 1),
        ([1, object()], "int64", 1),
        (["a", "b", "c", "\ud800", "e"], "string", 3),
        ([b"a", b"\xff"], "string", 1),
        ([b"x" * 16, b"x" * 15], "id128", 1),
        ([Decimal("1.5"), Decimal("1.55")], "decimal(5, 1)", 1),
        ([Decimal(1), Decimal(1000)], "decimal(5, 2)", 1),
        ([Decimal(1), Decimal("NaN")], "decimal(5, 2)", 1),
        ([0, 2**62], "decimal(76, 70)", 1),
        ([0, 2**128 + 1], "decimal(38, 0)", 1),
        ([Decimal(1), Decimal("1.5")], "int64", 1),
        ([Decimal(1), Decimal(2**64 + 1)], "int64", 1),
        ([0.5], "decimal(5, 2)", 0),
        ([date(2024, 1, 1), datetime(2024, 1, 1, 12)], "date", 1),
        (pa.array([0, 1], pa.date64()), "date", 1),
        ([datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1)], "timestamp[ms]", 1),
        ([datetime(2024, 1, 1), datetime(3000, 1, 1)], "timestamp[ns]", 1),
        ([datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)], "timestamp[s]", 1),
        ([datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1)], "timestamp[s, tz=UTC]", 1),
        ([np.datetime64(0, "ns"), np.datetime64("3000-01-01")], "timestamp[ns]", 1),
        ([time(1), time(1, tzinfo=UTC)], "time[s]", 1),
        (np.array([0, 2**40], "M8[D]"), "date", 1),
        ([5], "timestamp[s]", 0),
        ([[1, 2], [3]], "int8[2]", 1),
        ([[1, 2], [3, 400]], "int8[2]", 1),
        (np.array([[0.5, 1], [1, 1], [1, 0.1]]), "float32[2]", 2),
        (np.zeros((2, 3)), "float64[2]", 0),
        (np.zeros(2), "float64[2]", 0),
        (pa.chunked_array([[1, 2], [], [3, 400]]), "int8", 3),
        (pa.array([1, 1, 400]).dictionary_encode(), "int8", 2),
        ([(1, "a"), (2, 3), (400, "c")], "(a: int8, b: string)", 1),
        ([(1, "a"), (2,)], "(a: int8, b: string)", 1),
        ([{"a": 1, "b": "x"}, {"a": 1, "c": "x"}], "(a: int8, b: string)", 1),
    ],
)
def test_refuses_and_names_the_first_row(data, target, row):
    with pytest.raises(errors.TypeMismatchError, match=rf"^row {row}: ") as refusal:
        convert(data, target)
    assert refusal.value.row == row


def test_what_lies_under_a_null_is_not_converted():
    data = pa.array(np.array([1, 400]), mask=np.array([False, True]))
    assert convert(data, "int8").to_pylist() == [1, None]
