import numpy as np
import pytest

from gpudict import errors


def test_insert_keeps_the_first_and_upsert_the_last(client, name):
    prices = client.create(name, key="int64", value="float64")
    assert prices.insert([1, 2, 1], [0.5, 0.0, 9]) == 2
    assert prices.upsert([2, 3, 3], [2.5, 9, 3.5]) == 1
    assert prices.find([3, 7, None, 1, 2]).to_pylist() == [3.5, None, None, 0.5, 2.5]
    assert prices.find_or_insert([1, 4, 4], [9, 4.5, 9]).to_pylist() == [0.5, 4.5, 4.5]
    assert len(prices) == 4


@pytest.mark.parametrize(("op", "expected"), [("sum", 6), ("min", -1), ("max", 5)])
def test_accumulate(client, name, op, expected):
    totals = client.create(name, key="string", value="int32")
    assert totals.accumulate(["a", "a", "a"], [2, 5, -1], op=op) == 1
    assert totals.find(["a"]).to_pylist() == [expected]


def test_sets(client, name):
    seen = client.create(name, key="string")
    assert seen.insert(["a", "", "a"]) == 2
    assert seen.contains(["", None, "b", "a"]).to_pylist() == [True, False, False, True]
    assert seen.erase(["a", None, "b"]) == 1
    assert "" in seen
    assert "a" not in seen
    assert seen.export().to_pydict() == {"key": [""]}
    assert seen.info().value_type is None


def test_zero_rows(client, name):
    table = client.create(name, key="string", value="float32[2]")
    assert [table.insert([], []), table.upsert([], []), table.accumulate([], [])] == [0, 0, 0]
    assert table.erase([]) == len(table.find([])) == len(table.contains([])) == 0
    assert table.find_numpy([], default=0).shape == (0, 2)


@pytest.mark.parametrize(
    ("value", "stored", "default"),
    [("int8", 0, -1), ("string", "", "?"), ("bool", False, True), ("int16[2]", [0, 1], [2, 3])],
)
def test_default_fills_misses_and_null_keys(client, name, value, stored, default):
    table = client.create(name, key="int64", value=value)
    table.upsert([1], [stored])
    assert table.find([2, 1, None], default=default).to_pylist() == [default, stored, default]
    assert table.find_numpy([1, 2], default=default).tolist() == [stored, default]


def test_a_default_that_does_not_fit_is_refused_even_with_no_miss(client, name):
    table = client.create(name, key="int64", value="uint8")
    table.upsert([1], [1])
    with pytest.raises(errors.TypeMismatchError, match="default"):
        table.find([1], default=-1)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8"])
def test_vectors_come_back_as_a_writable_matrix(client, name, dtype):
    vectors = np.arange(12, dtype=dtype).reshape(3, 4)
    table = client.create(name, key="int64", value=f"{dtype}[4]")
    table.upsert([10, 11, 12], vectors)
    found = table.find_numpy([12, 99, 10], default=-1)
    np.testing.assert_array_equal(found, [vectors[2], [-1] * 4, vectors[0]])
    assert found.dtype == dtype
    assert found.flags.writeable
    assert found.flags.aligned
    assert found.flags.c_contiguous


def test_a_miss_never_looks_like_a_zero(client, name):
    table = client.create(name, key="int64", value="int64")
    table.upsert([1], [5])
    assert table.find_numpy([1, 1]).tolist() == [5, 5]
    with pytest.raises(errors.MissingKeyError, match=r"^row 1: "):
        table.find_numpy([1, 2])


@pytest.mark.filterwarnings("error::UserWarning")
def test_torch_takes_vectors_without_a_copy(client, name):
    torch = pytest.importorskip("torch")
    table = client.create(name, key="int64", value="float32[2]")
    table.upsert(torch.arange(2), torch.eye(2))
    assert torch.from_numpy(table.find_numpy(torch.tensor([1]))).tolist() == [[0, 1]]


def test_a_composite_key_with_a_null_part_is_null(client, name):
    stock = client.create(name, key="(shop: int32, item: string)", value="int64")
    stock.upsert({"item": ["a", "b"], "shop": [1, 1]}, [10, 20])
    assert stock.find([(1, "b"), (1, None), (2, "a")]).to_pylist() == [20, None, None]
    with pytest.raises(errors.NullNotAllowedError, match="row 1"):
        stock.upsert([(1, "c"), (None, "d")], [1, 2])
