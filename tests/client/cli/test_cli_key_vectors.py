"""The shared test vectors: typed keys must reach the server as exactly these bytes."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from support.cli import assert_same, read, write

CASES = json.loads((Path(__file__).parent.parent / "key_vectors.json").read_text())["cases"]
UNITS = {
    "UNIT_SECOND": "s",
    "UNIT_MILLISECOND": "ms",
    "UNIT_MICROSECOND": "us",
    "UNIT_NANOSECOND": "ns",
}


def element_of(spec):
    return spec["element"].removeprefix("ELEMENT_TYPE_").lower()


def typed_array(spec, values):
    logical = spec.get("logical", {})
    kind = logical.get("kind", "").removeprefix("KIND_").lower() or element_of(spec)
    unit = UNITS.get(logical.get("unit"))
    if kind == "composite":
        parts = list(zip(logical["parts"], zip(*values, strict=True), strict=True))
        arrays = [typed_array(part["type"], column) for part, column in parts]
        return pa.StructArray.from_arrays(arrays, [part["name"] for part, _ in parts])
    if kind == "string":
        return pa.array(values)
    if kind in ("binary", "fixed_binary", "id128"):
        width = 16 if kind == "id128" else logical.get("byteWidth", -1)
        return pa.array([bytes.fromhex(value) for value in values], pa.binary(width))
    if kind == "boolean":
        return pa.array([value == "true" for value in values])
    if kind == "decimal":
        make = pa.decimal128 if logical["precision"] <= 38 else pa.decimal256
        return pa.array(map(Decimal, values), make(logical["precision"], logical.get("scale", 0)))
    if kind == "interval":
        return pa.array([tuple(map(int, value)) for value in values], pa.month_day_nano_interval())
    if kind.startswith("float"):
        return pa.array(np.array([float(value) for value in values], kind))
    arrow_type = {
        "date": pa.date32,
        "time": lambda: (pa.time32 if unit in ("s", "ms") else pa.time64)(unit),
        "timestamp": lambda: pa.timestamp(unit, logical.get("timezone")),
        "duration": lambda: pa.duration(unit),
    }.get(kind, lambda: pa.type_for_alias(kind))()
    return pa.array([int(value) for value in values], arrow_type)


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_keys_are_stored_and_sorted_as_the_vectors_say(cli, name, case):
    keys = typed_array(case["type"], [key["value"] for key in case["keys"]])
    ranks = pa.array(range(len(keys)))
    descending = pa.table({"key": keys, "value": ranks}).take(ranks.to_pylist()[::-1])
    cli("load", name, write("in.arrow", descending))
    cli("export", name, "--sort", "key", "-o", "out.arrow")
    exported = read("out.arrow")
    assert exported["value"].combine_chunks() == ranks
    assert_same(pa.table({"key": exported["key"]}), pa.table({"key": keys}))
    assert json.loads(exported.schema.metadata[b"gpudict.spec"])["keyType"] == case["type"]

    # A backup holds the keys as the server sent them, back to back in some order.
    cli("backup", "backup", name)
    stored = Path("backup").read_bytes()
    for key in case["keys"]:
        assert bytes.fromhex(key["bytes"]) in stored, key

    assert cli.json("create", f"{name}-2", "--key", case["name"])["key_type"] == case["name"]
    assert cli.json("info", name)["key_type"] == case["name"]
