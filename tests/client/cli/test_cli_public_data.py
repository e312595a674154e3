"""Real files, from the folder that GPUDICT_TEST_DATA names."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from support.cli import assert_same, read, read_cells

DATA = Path(os.environ.get("GPUDICT_TEST_DATA") or "absent").resolve()
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="GPUDICT_TEST_DATA names no folder")


def files(*extensions):
    paths = sorted(path for path in DATA.rglob("*") if path.suffix in extensions)
    return pytest.mark.parametrize("path", paths, ids=[path.name for path in paths])


def leaves(column):
    column = column.combine_chunks()
    return pc.list_flatten(column) if pa.types.is_list(column.type) else column


def expected_codes(column):
    # Arrow does not encode halves, but widening keeps them apart.
    if pa.types.is_float16(column.type):
        column = column.cast(pa.float32())
    return column.dictionary_encode().indices.cast(pa.int64())


def round_trip(cli, name, path, columns):
    codes, out = f"codes{path.suffix}", f"out{path.suffix}"
    cli("encode", name, path, "--column", *columns, "--per-column", "-o", codes)
    cli("decode", name, codes, "--column", *columns, "--per-column", "-o", out)
    return codes, out


@files(".parquet", ".arrow", ".orc")
def test_typed_columns_come_back_with_arrows_codes(cli, name, path):
    table = read(path)
    codes, out = map(read, round_trip(cli, name, path, table.column_names))
    assert_same(out, table)
    for column in table.column_names:
        assert leaves(codes[column]) == expected_codes(leaves(table[column])), column


@files(".csv")
def test_text_columns_come_back_with_arrows_codes(cli, name, path):
    rows = read_cells(path)
    has_header = len(rows[0]) > 1
    if not has_header:
        rows = read_cells(path, " ")
    columns = rows[0] if has_header else range(1, len(rows[0]) + 1)
    codes, out = map(read_cells, round_trip(cli, name, path, columns))
    assert out == rows
    by_column = [zip(*table[has_header:], strict=True) for table in (rows, codes)]
    for cells, given in zip(*by_column, strict=True):
        expected = expected_codes(pa.array([cell or None for cell in cells], pa.string()))
        assert [int(code) if code else None for code in given] == expected.to_pylist()


def test_an_edge_list_is_loaded_looked_up_and_exported(cli, name):
    path = DATA / "email-Eu-core.csv"
    edges = read_cells(path, " ")
    last_target = {int(source): int(target) for source, target, _ in edges}
    types = ["--key-type", "int64", "--value-type", "int64"]
    assert cli.json("load", name, path, "--key", 1, "--value", 2, *types)["new_keys"] == 868

    cli("lookup", name, path, "--key", 2, "-o", "looked-up.csv")
    assert read_cells("looked-up.csv") == [
        [*edge, str(last_target.get(int(edge[1]), ""))] for edge in edges
    ]
    cli("export", name, "--sort", "key", "-o", "sorted.csv")
    expected = [[str(key), str(value)] for key, value in sorted(last_target.items())]
    assert read_cells("sorted.csv") == [["key", "value"], *expected]
