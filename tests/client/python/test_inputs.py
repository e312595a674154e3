"""Columns as each library holds them."""

import subprocess
import sys
import uuid
from collections import namedtuple
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from gpudict import _inputs, _types, errors

PAIR = "(a: int8, b: string)"
PAIRS = [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
ID = uuid.UUID(int=255 << 64)


def read(data, name):
    array = _inputs.read(data, _types.resolve(name))
    array.validate(full=True)
    return array.to_pylist()


@pytest.mark.parametrize(
    ("data", "target", "expected"),
    [
        (range(3), "int8", [0, 1, 2]),
        ((n for n in (1, 2)), "int8", [1, 2]),
        ({"a": 1}.keys(), "string", ["a"]),
        ([2**64 - 1, None, 0], "uint64", [2**64 - 1, None, 0]),
        ([ID, None], "id128", [ID.bytes, None]),
        ([np.str_("a\0b")], "string", ["a\0b"]),
        (
            [np.datetime64("2024-02-29"), np.datetime64("NaT", "D")],
            "date",
            [date(2024, 2, 29), None],
        ),
        ([1, pd.NA, pd.NaT], "int8", [1, None, None]),
        ([np.array(1), np.array(2)], "int8", [1, 2]),
        ([np.array([1, 2]), np.array([0.5, 1])], "float32[2]", [[1, 2], [0.5, 1]]),
        (np.array([]), "string", []),
        (np.arange(6)[::-2], "int64", [5, 3, 1]),
        (np.array([1, 2], ">i4"), "int32", [1, 2]),
        (np.array(["a\0b", ""]), "string", ["a\0b", ""]),
        (np.array([b"a\0b", b""]), "binary", [b"a\0b", b""]),
        (np.array([ID.bytes], "S16"), "id128", [ID.bytes]),
        (np.array([ID.bytes], "V16"), "id128", [ID.bytes]),
        (np.array(["a", None], object), "string", ["a", None]),
        (np.array(["2024-02", "NaT"], "M8[M]"), "date", [date(2024, 2, 1), None]),
        (np.array(["2024-02-29T05"], "M8[h]"), "timestamp[ms]", [datetime(2024, 2, 29, 5)]),
        (np.array([2], "m8[D]"), "duration[s]", [timedelta(days=2)]),
        (np.ma.array([1, 400, 3], mask=[0, 1, 0]), "int8", [1, None, 3]),
        (np.ma.array(["a", "b"], mask=True), "string", [None, None]),
        (np.arange(6).reshape(2, 3).T, "int8[2]", [[0, 3], [1, 4], [2, 5]]),
        (np.array([[1, 2]]), "(a: int8, b: int16)", [{"a": 1, "b": 2}]),
        (np.array([("x", 1), ("y", 2)], [("b", "U1"), ("a", "i8")]), PAIR, PAIRS),
        (pa.array(["skip", None, "é"])[1:], "string", [None, "é"]),
        (pa.chunked_array([], pa.string()), "string", []),
        (pa.array(["a", None], pa.string_view()), "string", ["a", None]),
        (pc.run_end_encode(pa.array([7, 7, None, 8]))[1:], "int8", [7, None, 8]),
        (pa.DictionaryArray.from_arrays([1, 0, None], ["a", None]), "string", [None, "a", None]),
        (pa.chunked_array([pa.array([s]).dictionary_encode() for s in "ab"]), "string", ["a", "b"]),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.eye(2)), "int8[2]", [[1, 0], [0, 1]]),
        (pa.table({"b": ["x", "y"], "a": [1, 2]}), PAIR, PAIRS),
        (pa.record_batch({"first": [1, 2], "second": ["x", "y"]}), PAIR, PAIRS),
        ({"b": ["x", "y"], "a": np.array([1, 2])}, PAIR, PAIRS),
        ([(1, "x"), {"b": "y", "a": 2}, None], PAIR, [*PAIRS, None]),
        ([namedtuple("Row", "b a")("x", 1)], PAIR, PAIRS[:1]),
        (pd.Series([1, None, 3]), "int64", [1, None, 3]),
        (pd.Series([2**62 + 1, None], dtype="Int64"), "int64", [2**62 + 1, None]),
        (pd.Series([1.5, None], dtype="Float64"), "float64", [1.5, None]),
        (pd.Series(["a", np.nan, None], dtype=object), "string", ["a", None, None]),
        (pd.Series(["None", None], dtype="string"), "string", ["None", None]),
        (pd.Series(["b", None, "a"], dtype="category"), "string", ["b", None, "a"]),
        (pd.Series([np.nan, np.nan]), "string", [None, None]),
        (pd.Series([5, 6], index=[9, 3]), "int8", [5, 6]),
        (pd.Index(["a", "b"]), "string", ["a", "b"]),
        (pd.Series([1, None]).array, "int8", [1, None]),
        (pd.Series(pd.to_datetime(["2024-02-29", None])), "date", [date(2024, 2, 29), None]),
        (pd.Series([np.ones(2, "f4"), np.zeros(2, "f4")]), "float32[2]", [[1, 1], [0, 0]]),
        (pd.DataFrame(PAIRS), PAIR, PAIRS),
        (pd.MultiIndex.from_tuples([(1, "x"), (2, "y")]), PAIR, PAIRS),
    ],
)
def test_reads(data, target, expected):
    assert read(data, target) == expected


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
def test_nan_is_a_number_among_floats(wrap):
    assert list(map(repr, read(wrap([np.nan, -0.0]), "float64"))) == ["nan", "-0.0"]


def test_nan_outside_pandas_is_not_a_missing_integer():
    with pytest.raises(errors.TypeMismatchError, match="row 1"):
        read(np.array([1, np.nan]), "int64")


def test_pandas_floats_too_large_to_have_kept_their_integers_are_refused():
    with pytest.raises(errors.TypeMismatchError, match=r"row 2.*Int64"):
        read(pd.Series([1, None, 2**53 + 1]), "int64")


def test_pandas_timestamps_keep_their_nanoseconds():
    stamps = [pd.Timestamp(1, tz="UTC"), pd.Timestamp(2, tz="Etc/GMT-3")]
    assert [t.value for t in read(stamps, "timestamp[ns, tz=UTC]")] == [1, 2]
    with pytest.raises(errors.TypeMismatchError):
        read(stamps, "timestamp[us, tz=UTC]")


def test_polars():
    pl = pytest.importorskip("polars")
    assert read(pl.Series(["a long string, not inlined", None]), "string")[1] is None
    assert read(pl.Series(["b", "a"], dtype=pl.Categorical), "string") == ["b", "a"]
    assert read(pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), "float32[2]") == [[1, 2]]
    assert read(pl.Series([[1, 2]]), "float32[2]") == [[1, 2]]
    assert read(pl.DataFrame(PAIRS), PAIR) == PAIRS


def test_torch():
    torch = pytest.importorskip("torch")
    assert read(torch.arange(4).reshape(2, 2), "float32[2]") == [[0, 1], [2, 3]]
    assert read(list(torch.arange(2)), "int8") == [0, 1]


@pytest.mark.parametrize(
    "data", ["abc", b"abc", 7, None, np.array(7), np.str_("a"), {"a": [1]}, np.zeros((1, 1, 1))]
)
def test_what_is_not_a_column_is_refused(data):
    with pytest.raises(errors.TypeMismatchError, match="column"):
        read(data, "string")


@pytest.mark.parametrize(
    "data",
    [
        [[1, 2], [3, None]],
        [[1, 2], None],
        [np.ma.ones(2), np.ma.masked_all(2)],
        np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]]),
    ],
)
def test_a_null_in_a_vector_is_refused(data):
    with pytest.raises(errors.NullNotAllowedError, match="row 1"):
        read(data, "int8[2]")


@pytest.mark.parametrize(
    "data",
    [np.array([1j]), np.array([1], "m8[M]"), [np.datetime64(1, "ps")], pd.Categorical([1, "a"])],
)
def test_what_arrow_cannot_read_is_refused(data):
    with pytest.raises(errors.TypeMismatchError, match=r"keys: .*cast it"):
        _inputs.prepare("keys", data, pa.int64())


def test_numbers_of_the_right_type_are_not_copied():
    vectors = np.ones((5, 4), np.float32)
    column = _inputs.prepare("values", vectors, _types.resolve("float32[4]"))
    assert column.rows().values.buffers()[1].address == vectors.ctypes.data


def test_importing_gpudict_does_not_import_pandas():
    code = "import sys, gpudict; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
