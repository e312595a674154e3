"""decode gives back what was encoded, and refuses codes that it cannot vouch for."""

import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from support.cli import BAD_INPUT, assert_same, read, write

WORDS = ["b", None, "", "a long string, not inlined in a view", "b"]
NUMBERS = [3, None, 0, 7, 3]
FLOATS = [0.0, None, -0.0, float("nan"), 1.5]
DECIMALS = [Decimal("-1.5"), None, Decimal("0"), Decimal("99.9"), Decimal("-1.5")]
LISTS = [["b", None], None, [], ["a", "b"], ["c"]]

COLUMNS = [
    *(pa.array(WORDS, t) for t in [pa.string(), pa.large_string(), pa.string_view(), pa.json_()]),
    *(pa.array(WORDS, t) for t in [pa.binary(), pa.large_binary(), pa.binary_view()]),
    *(pa.array(NUMBERS, t) for t in [pa.int8(), pa.uint64(), pa.date32(), pa.duration("us")]),
    *(pa.array(NUMBERS, t) for t in [pa.time32("s"), pa.time32("ms"), pa.time64("ns")]),
    *(pa.array(NUMBERS, t) for t in [pa.timestamp("s"), pa.timestamp("ns", "Asia/Tokyo")]),
    *(pa.array(FLOATS).cast(t) for t in [pa.float16(), pa.float32(), pa.float64()]),
    *(pa.array(DECIMALS, t) for t in [pa.decimal32(3, 1), pa.decimal64(12, 1)]),
    *(pa.array(DECIMALS, t) for t in [pa.decimal128(30, 1), pa.decimal256(50, 1)]),
    pa.array(NUMBERS, pa.date32()).cast(pa.date64()),
    pa.array([True, None, False, True, True]),
    pa.array([b"abc", None, b"\0\0\0", b"abc", b"xyz"], pa.binary(3)),
    pa.array([uuid.UUID(int=n).bytes for n in [1, 2, 1, 3, 2]], pa.uuid()),
    pa.array([(1, 2, 3), None, (0, -1, 0), (1, 2, 3), (0, 0, 0)], pa.month_day_nano_interval()),
    pa.nulls(5),
    pa.array(WORDS).dictionary_encode().cast(pa.dictionary(pa.int8(), pa.string())),
    pa.array(NUMBERS).dictionary_encode(),
    pc.run_end_encode(pa.array(["a", "a", None, "b", "b"])),
    *(pa.array(LISTS, t(pa.string())) for t in [pa.list_, pa.large_list, pa.list_view]),
    pa.array(LISTS, pa.list_(pa.dictionary(pa.int32(), pa.string()))),
    pa.array([[1, 2], None, [2, None], [3, 4], [1, 2]], pa.list_(pa.int16(), 2)),
    pa.array([[[1], [], None], None, [[2, 1]], [], [[3]]]),
    pa.array([{"a": 1, "b": "x"}, None, {"a": 1, "b": "y"}, {"a": 1, "b": "x"}, None]),
]


def test_every_type_comes_back(cli, name):
    keys = {f"{i} {column.type}": column for i, column in enumerate(COLUMNS)}
    table = pa.table(keys | {f"untouched {key}": column for key, column in keys.items()})
    job = ["--column", *keys, "--per-column", "-o"]
    cli("encode", name, write("in.arrow", table), *job, "codes.arrow")
    cli("decode", name, "codes.arrow", *job, "out.arrow")
    assert all("int64" in str(field.type) for field in read("codes.arrow").select(keys).schema)
    assert_same(read("out.arrow"), table)


def test_views_that_are_all_inline_come_back(cli, name):
    table = pa.table({"key": pa.array(["a", "b"], pa.string_view())})
    cli("encode", name, write("in.arrow", table), "-o", "codes.arrow")
    cli("decode", name, "codes.arrow", "-o", "out.arrow")
    assert_same(read("out.arrow"), table)


def test_fields_come_back_through_parquet(cli, name):
    field = pa.field("key", pa.large_string(), nullable=False, metadata={"unit": "city"})
    table = pa.table([["b", "a"]], pa.schema([field], metadata={"owner": "maps"}))
    cli("encode", name, write("in.parquet", table), "-o", "codes.parquet")
    cli("decode", name, "codes.parquet", "-o", "out.parquet")
    assert read("out.parquet").equals(table, check_metadata=True)


def test_pandas_sees_codes_and_then_its_own_dtypes(cli, name):
    sizes = pd.Categorical(["L", "S", "L"], ["S", "M", "L"], ordered=True)
    frame = pd.DataFrame({"size": sizes, "city": pd.array(["x", "y", "x"], "string")}, [7, 8, 9])
    frame.to_parquet("in.parquet")
    cli("encode", name, "in.parquet", "--column", "size", "city", "-o", "codes.parquet")
    codes = pd.DataFrame({"size": [0, 2, 0], "city": [1, 3, 1]}, [7, 8, 9])
    pd.testing.assert_frame_equal(pd.read_parquet("codes.parquet"), codes)
    cli("decode", name, "codes.parquet", "--column", "size", "city", "-o", "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame)


def test_sparks_copy_of_the_schema_does_not_outlive_the_types(cli, name):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    table = pa.table({"key": ["a"]}, metadata={key: "{}"})
    cli("encode", name, write("in.parquet", table), "-o", "out.parquet")
    assert key not in (read("out.parquet").schema.metadata or {})


def test_dictionaries_that_differ_between_batches_fit_one_arrow_file(cli, name):
    words = pa.array(np.arange(60_000) // 7).cast(pa.string())
    chunks = pa.chunked_array([words[i : i + 20_000].dictionary_encode() for i in (0, 20_000)])
    table = pa.table({"key": chunks, "other": chunks})
    cli("encode", name, write("in.arrows", table), "-o", "codes.arrow")
    cli("decode", name, "codes.arrow", "-o", "out.arrow")
    assert_same(read("out.arrow"), table)


@pytest.mark.parametrize("codes", ["codes.parquet", "codes.arrow", "codes.orc"])
def test_another_encoders_codes_are_refused(cli, name, codes):
    cli("encode", name, write("in.csv", "key\na\n"), "-o", codes)
    recorded = read(codes).schema.field("key").metadata[b"gpudict.encoder"].decode()
    assert recorded == cli.json("info", name)["uuid"]
    cli("encode", f"{name}-other", "-", stdin=b"b\n")
    assert recorded in cli.fails(BAD_INPUT, "decode", f"{name}-other", codes, "--allow-unknown")


def test_an_unknown_code_fails_unless_allowed(cli, name):
    cli("encode", name, "-", "--null-code", 0, stdin=b"a\n")
    job = ["decode", name, write("in.csv", "n,c\n1,1\n2,0\n3,\n4,9\n"), "--column", "c"]
    message = cli.fails(BAD_INPUT, *job)
    assert "in.csv, line 5" in message
    assert "code 9; pass --allow-unknown" in message
    assert cli(*job, "--allow-unknown") == "n,c\n1,a\n2,\n3,\n4,\n"
