import numpy as np
import pyarrow as pa
import pytest
from google.protobuf import json_format

from gpudict import _api, _inputs, _mapping, _type_messages, _types, errors
from support.key_vectors import CASES, exact, to_arrow

each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


def keys_of(case):
    return to_arrow([key["value"] for key in case["keys"]], _types.resolve(case["name"]))


def with_null_and_sliced(keys):
    return keys.take(pa.array([0, 0, 0, None, *range(len(keys))]))[3:]


def hex_rows(elements):
    if pa.types.is_integer(elements.type) or pa.types.is_floating(elements.type):
        elements = elements.view(pa.binary(elements.type.byte_width))
    return [None if row is None else row.hex() for row in elements.cast(pa.binary()).to_pylist()]


@each_case
def test_name_and_message_agree(case):
    kind = _types.resolve(case["name"])
    message = json_format.ParseDict(case["type"], _api.message("Type")())
    assert _type_messages.to_message(kind, is_key=True) == message
    assert _types.name_of(_type_messages.from_message(message)) == case["name"]


@each_case
def test_keys_map_to_the_shared_bytes_and_back(case):
    keys = with_null_and_sliced(keys_of(case))
    elements = _mapping.to_physical(keys, is_key=True)
    assert hex_rows(elements) == [None] + [key["bytes"] for key in case["keys"]]
    assert exact(_mapping.from_physical(elements, keys.type)) == exact(keys)


@each_case
def test_server_sorts_and_returns_each_type(client, name, case):
    keys = keys_of(case)
    encoder = client.create_encoder(name, key=case["name"])
    codes = encoder.encode(with_null_and_sliced(keys[::-1]))
    assert codes.to_pylist() == [None, *range(len(keys))]
    assert exact(encoder.decode(codes)) == exact(with_null_and_sliced(keys[::-1]))
    assert exact(encoder.export(sort="key")["key"].combine_chunks()) == exact(keys)
    assert exact(client.sort(keys[::-1])) == exact(keys)
    assert encoder.info().key_type == case["name"]


@each_case
def test_no_rows_and_only_nulls_keep_the_type(client, name, case):
    encoder = client.create_encoder(name, key=case["name"])
    kind = encoder.export().schema.field("key").type
    assert _types.canonical(kind) == _types.resolve(case["name"])
    assert encoder.decode(encoder.encode([])) == pa.nulls(0, kind)
    assert encoder.decode(encoder.encode([None, None])) == pa.nulls(2, kind)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["name"][0] != "("], ids=lambda case: case["name"]
)
def test_each_type_is_a_value_too(client, name, case):
    values = keys_of(case)
    table = client.create(name, key="int8", value=case["name"])
    table.upsert(range(len(values)), values)
    assert exact(table.find(range(-1, len(values)))) == exact(with_null_and_sliced(values))
    default = values[1].as_py() if "[ns]" not in case["name"] else values[1]
    assert exact(table.find([-1, 0], default=default)) == exact(values.take([1, 0]))


def test_every_nan_is_the_same_composite_part():
    nans = np.array([0x7FF8000000000000, 0xFFF8000000000001, 0x7FF0000000000001], np.uint64)
    column = _inputs.prepare("keys", {"x": nans.view(np.float64)}, _types.resolve("(x: float64)"))
    assert hex_rows(column.rows()) == ["fff8000000000000"] * 3


@pytest.mark.parametrize("stored", [b"", b"\x80", b"\x80\x01a", b"\x80\x01a\0\0x"])
def test_bytes_that_are_no_composite_key_are_refused(stored):
    with pytest.raises(errors.MalformedColumnError):
        _mapping.from_physical(
            pa.array([stored], pa.large_binary()), _types.resolve("(a: int16, b: string)")
        )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("uuid", "id128"),
        ("fixed_binary[16]", "id128"),
        ("(a:decimal(5,2),b:timestamp[s,tz=UTC])", "(a: decimal(5, 2), b: timestamp[s, tz=UTC])"),
        (np.float32, "float32"),
        (np.dtype("uint16"), "uint16"),
        (pa.date64(), "date"),
        (pa.time32("ms"), "time[ms]"),
        (pa.decimal32(5, 2), "decimal(5, 2)"),
        (pa.decimal256(20, 2), "decimal(20, 2)"),
        (pa.dictionary(pa.int8(), pa.string()), "string"),
        (pa.binary_view(), "binary"),
        (pa.uuid(), "id128"),
        (pa.list_(pa.float16(), 8), "float16[8]"),
    ],
    ids=str,
)
def test_other_spellings_of_a_type(given, expected):
    assert _types.name_of(_types.resolve(given)) == expected


@pytest.mark.parametrize(
    "given",
    [
        "",
        "(a: int8[2])",
        "float32[0]",
        "string[4]",
        "time[h]",
        "decimal(77, 0)",
        "(a)",
        "(a: [2])",
        None,
    ],
)
def test_what_is_no_type_is_refused_with_examples(given):
    with pytest.raises(errors.InvalidRequestError, match=r"float32\[64\]"):
        _types.resolve(given)
