"""Which codes encode gives."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from support.cli import BAD_INPUT, EXISTS, USAGE, read, write


def test_codes_follow_files_by_path_then_rows_then_columns(cli, name):
    later = write("b.parquet", {"from": ["e"], "to": ["a"]})
    earlier = write("a.parquet", {"from": ["a", "c"], "to": ["b", "d"]})
    cli("encode", name, later, earlier, "--column", "to", "from", "-o", "out.parquet")
    assert cli.entries(name) == {"b": 0, "a": 1, "d": 2, "c": 3, "e": 4}
    assert read("out.parquet").to_pydict() == {"from": [1, 3, 4], "to": [0, 2, 1]}


def test_codes_do_not_depend_on_batches(cli, name):
    pairs = np.random.default_rng(2).integers(0, 300_000, (700_000, 2))
    path = write("in.parquet", {"a": pairs[:, 0], "b": pairs[:, 1]}, row_group_size=90_000)
    summary = cli.json("encode", name, path, "--column", "a", "b", "-o", "out.parquet")
    expected = pa.array(pairs.ravel()).dictionary_encode()
    out = read("out.parquet")
    assert np.array_equal(np.stack([out["a"], out["b"]], 1).ravel(), expected.indices)
    assert summary["new_keys"] == len(expected.dictionary)


def test_lists_and_flat_columns_share_an_order(cli, name):
    table = {"history": [["a", None, "b"], None, ["d"]], "item": ["c", "b", "e"]}
    cli("encode", name, write("in.arrow", table), "--column", "history", "item", "-o", "out.arrow")
    assert read("out.arrow").to_pydict() == {
        "history": [[0, None, 1], None, [3]],
        "item": [2, 1, 4],
    }


def test_null_empty_and_none_are_three_things(cli, name):
    path = write("in.csv", 'n,k\n1,\n2,""\n3,None\n4,NA\n')
    assert cli("encode", name, path, "--column", "k") == "n,k\n1,\n2,0\n3,1\n4,2\n"


def test_per_column_gives_each_its_own_encoder(cli, name):
    path = write("in.parquet", {"user": ["x", "y"], "item": [7, 7]})
    cli("encode", name, path, "--column", "user", "item", "--per-column", "-o", "out.parquet")
    assert cli.entries(f"{name}.user") == {"x": 0, "y": 1}
    assert cli.entries(f"{name}.item") == {7: 0}
    assert cli("decode", name, "out.parquet", "--column", "user", "item", "--per-column") == (
        "user,item\nx,7\ny,7\n"
    )


def test_combine_adds_the_code_of_several_columns(cli, name):
    path = write("in.csv", "a,b\nx,yz\nxy,z\nx,yz\nx,\n")
    cli("encode", name, path, "--column", "a", "b", "--combine", "pair", "-o", "out.parquet")
    assert read("out.parquet")["pair"].to_pylist() == [0, 1, 0, None]
    assert cli("decode", name, "out.parquet", "--column", "pair") == (
        "a,b,pair.a,pair.b\nx,yz,x,yz\nxy,z,xy,z\nx,yz,x,yz\nx,,,\n"
    )


@pytest.mark.parametrize(
    ("reserved", "codes"),
    [([], [0, None, None]), (["--unknown-code", 0, "--null-code", 1], [2, 0, 1])],
)
def test_frozen_assigns_nothing(cli, name, reserved, codes):
    cli("encode", name, "-", *reserved, stdin=b"a\n")
    path = write("in.arrow", {"key": ["a", "b", None]})
    by_flag = cli.json("encode", name, path, "--frozen", "-o", "flag.arrow")
    cli("freeze", name)
    by_state = cli.json("encode", name, path, "-o", "state.arrow")
    for summary, out in [(by_flag, "flag.arrow"), (by_state, "state.arrow")]:
        assert (summary["new_keys"], summary["misses"]) == (0, 1)
        assert read(out)["key"].to_pylist() == codes


@pytest.mark.parametrize(("min_count", "max_size"), [(3, 10_000), (1, 50), (10**6, 5)])
def test_a_vocabulary_is_by_descending_count_then_key(cli, name, min_count, max_size):
    words = [f"w{n}" for n in np.random.default_rng(3).zipf(1.3, 20_000)]
    ranked = sorted(Counter(words).items(), key=lambda pair: (-pair[1], pair[0]))
    kept = [word for word, count in ranked if count >= min_count][:max_size]
    expected = {word: code for code, word in enumerate(kept, 1)}
    flags = ["--min-count", min_count, "--max-size", max_size, "--unknown-code", 0]
    out = cli("encode", name, "-", *flags, stdin="\n".join(words).encode())
    assert list(map(int, out.split())) == [expected.get(word, 0) for word in words]
    assert cli.entries(name) == expected
    assert cli.json("info", name)["frozen"]
    assert not [left for left in cli.names() if left.startswith(".staging")]
    assert "--frozen" in cli.fails(EXISTS, "encode", name, "-", *flags, stdin=b"a\n")


def test_a_failed_vocabulary_job_can_be_run_again(cli, name):
    path = write("in.csv", "k,n\na,1\n")
    job = ["encode", name, path, "--column", "k", "--min-count", 1, "-o"]
    cli.fails(USAGE, *job, "one-column-only.txt")
    cli(*job, "out.csv")
    assert cli.entries(name) == {"a": 0}


def test_a_mistake_creates_no_encoder(cli, name):
    path = write("in.parquet", {"a": ["x"], "b": [1]})
    assert '"a", "b"' in cli.fails(BAD_INPUT, "encode", name, path, "--column", "c")
    assert "int64 where string" in cli.fails(BAD_INPUT, "encode", name, path, "--column", "a", "b")
    assert "twice" in cli.fails(USAGE, "encode", name, path, "--column", "a", "1")
    assert "--column" in cli.fails(USAGE, "encode", name, path)
    assert name not in cli.names()


def test_codes_are_not_encoded_again(cli, name):
    cli("encode", name, write("in.parquet", {"key": [5]}), "-o", "out.parquet")
    assert "codes already" in cli.fails(BAD_INPUT, "encode", name, "out.parquet")
