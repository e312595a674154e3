"""sort orders whole rows."""

import numpy as np
import pyarrow as pa
import pytest

from support.cli import assert_same, read, write


@pytest.mark.parametrize("order", ["ascending", "descending"])
@pytest.mark.parametrize("keys", [["number"], ["word"], ["word", "number"]])
def test_it_is_stable_with_nulls_last(cli, keys, order):
    random = np.random.default_rng(4)
    rows = 30_000
    numbers = pa.array(
        random.integers(-50, 50, rows), mask=(random.random(rows) < 0.1) & (len(keys) == 1)
    )
    words = pa.array(random.integers(0, 99, rows)).cast(pa.string())
    table = pa.table({"row": np.arange(rows), "number": numbers, "word": words})
    flags = ["--descending"] if order == "descending" else []
    cli("sort", write("in.parquet", table), "--key", *keys, *flags, "-o", "out.parquet")
    assert_same(read("out.parquet"), table.sort_by([(key, order) for key in keys]))


def test_text_sorts_as_its_key_type_and_stays_as_it_was(cli):
    path = write("in.csv", "n,x\n10,a\n9.0,b\n")
    assert cli("sort", path, "--key", "n") == "n,x\n10,a\n9.0,b\n"
    assert cli("sort", path, "--key", "n", "--key-type", "float64") == "n,x\n9.0,b\n10,a\n"
    assert cli("sort", write("in.csv", "n,x\n"), "--key", "n") == "n,x\n"
