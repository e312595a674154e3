"""The shared test vectors: typed keys must reach the server as exactly these bytes."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa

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


def test_keys_are_stored_and_sorted_as_the_vectors_say(cli, name):
    keys = [typed_array(case["type"], [key["value"] for key in case["keys"]]) for case in CASES]
    rows = max(map(len, keys))
    descending = {
        f"c{i}": column.take([max(len(column) - 1 - row, 0) for row in range(rows)])
        for i, column in enumerate(keys)
    }
    path = write("in.arrow", descending)
    cli("encode", name, path, "--column", *descending, "--per-column", "-o", "codes.arrow")
    names = [f"{name}.{column}" for column in descending]
    type_names = {info["name"]: info["key_type"] for info in cli.json("list")}
    # A backup holds the keys as the server sent them.
    cli("backup", "backup", *names)
    stored = Path("backup").read_bytes()

    for case, encoder, column in zip(CASES, names, keys, strict=True):
        assert type_names[encoder] == case["name"]
        assert all(bytes.fromhex(key["bytes"]) in stored for key in case["keys"]), case["name"]
        cli("export", encoder, "--sort", "key", "-o", "out.arrow")
        exported = read("out.arrow")
        assert_same(pa.table({"key": exported["key"]}), pa.table({"key": column}))
        assert json.loads(exported.schema.metadata[b"gpudict.spec"])["keyType"] == case["type"]


def test_every_name_can_be_parsed(cli, name):
    flat = [case["name"] for case in CASES if not case["name"].startswith("(")]
    composite = "(" + ", ".join(f"p{i}: {part}" for i, part in enumerate(flat)) + ")"
    assert cli.json("create", name, "--key", composite)["key_type"] == composite
