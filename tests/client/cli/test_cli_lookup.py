"""lookup adds one column and changes nothing else."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from support.cli import BAD_INPUT, assert_same, read, write

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_sample_in_the_repository(cli, name):
    types = ["--key-type", "int64", "--value-type", "float64"]
    cli("load", name, EXAMPLES / "prices.csv", "--key", "id", "--value", "price", *types)
    assert cli("lookup", name, EXAMPLES / "orders.csv", "--key", "id", "--as", "price") == (
        "order,customer,id,price\n1,ada,102,24.99\n2,bo,101,9.5\n3,ada,999,\n4,cy,102,24.99\n"
    )


def test_rows_keep_their_order_over_many_batches(cli, name):
    cli("load", name, write("map.arrow", {"key": range(500), "value": [*map(str, range(500))]}))
    keys = pa.array(np.random.default_rng(1).integers(0, 1000, 1_200_000))
    table = pa.table({"n": np.arange(len(keys)), "k": keys})
    path = write("in.parquet", table, row_group_size=250_000)
    summary = cli.json("lookup", name, path, "--key", "k", "-o", "out.parquet")
    expected = pa.array([str(k) if k < 500 else None for k in range(1000)]).take(keys)
    assert_same(read("out.parquet"), table.append_column("value", expected))
    assert (summary["rows"], summary["misses"]) == (len(keys), expected.null_count)


def test_a_null_key_is_not_a_miss(cli, name):
    cli("load", name, "-", stdin=b"a\n")
    path = write("in.arrow", {"key": ["a", None, "b"]})
    assert cli.json("lookup", name, path, "-o", "out.arrow")["misses"] == 1
    assert read("out.arrow")["value"].to_pylist() == [True, False, False]


def test_a_clash_of_names_is_refused(cli, name):
    cli("create", name, "--key", "string")
    path = write("in.csv", "k,Value\na,1\n")
    assert "--as" in cli.fails(BAD_INPUT, "lookup", name, path, "--key", "k", "-o", "out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("out", ["out.parquet", "out.arrow", "out.orc"])
def test_vectors_with_misses_can_be_read_back(cli, name, out):
    cli("load", name, write("map.parquet", {"key": [1, 2], "value": [[1.0, 2.0], [3.0, 4.0]]}))
    cli("lookup", name, write("in.parquet", {"key": [2, 9, None, 1]}), "-o", out)
    assert read(out)["value"].to_pylist() == [[3.0, 4.0], None, None, [1.0, 2.0]]


def test_lists_of_keys_get_lists_of_values(cli, name):
    cli("load", name, write("map.parquet", {"key": [1, 2], "value": ["a", "b"]}))
    cli("lookup", name, write("in.parquet", {"key": [[2, 9], None, [], [1]]}), "-o", "out.parquet")
    assert read("out.parquet")["value"].to_pylist() == [["b", None], None, [], ["a"]]


def test_several_columns_form_one_key_in_any_order(cli, name):
    path = write("map.parquet", {"shop": [1, 1], "item": ["a", "b"], "n": [5, 6]})
    cli("load", name, path, "--key", "shop", "item", "--value", "n")
    path = write("in.csv", "item,shop\nb,1\nb,2\n,1\n")
    assert cli("lookup", name, path, "--key", "item", "shop") == (
        "item,shop,value\nb,1,6\nb,2,\n,1,\n"
    )
    assert "2 parts" in cli.fails(BAD_INPUT, "lookup", name, path, "--key", "item")
