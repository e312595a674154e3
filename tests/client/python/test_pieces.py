"""Large inputs are cut up, and act as if they were not."""

import numpy as np
import pyarrow as pa
import pytest

import gpudict
from gpudict import errors


def test_row_order_holds_across_pieces_and_connections(proxied, proxy, name):
    table = proxied.create(name, key="int64", value="int64")
    rows = np.arange(3000)
    assert table.upsert(rows % 7, rows) == 7
    assert table.find(rows[-7:] % 7).to_pylist() == rows[-7:].tolist()
    assert table.contains(rows % 11).to_pylist() == (rows % 11 < 7).tolist()
    assert len(proxy.calls("Upsert")) == 30
    assert len({call.peer for call in proxy.calls("Upsert")}) == 4


def test_pieces_are_cut_by_bytes_with_the_reply_counted(proxied, proxy, name):
    vectors = proxied.create(name, key="string", value="float32[100]")
    vectors.find(["x" * 5000, *"abcdefghi"])
    assert sorted(call.request.keys.rows for call in proxy.calls("Find")) == [1, 3, 3, 3]


@pytest.mark.parametrize("layout", [pa.string(), pa.large_string(), pa.binary()], ids=str)
def test_chunks_of_any_length_and_replies_that_grow(cutting_client, name, layout):
    keys = pa.array([f"{row}" * (1 + row // 50) for row in range(1000)], layout)
    values = pa.array(["v" * (row * row // 1000) for row in range(1000)], layout)

    def chunked(array, *cuts):
        return pa.chunked_array(array[a:b] for a, b in zip((0, *cuts), (*cuts, 1000), strict=True))

    table = cutting_client.create(name, key="string", value="string")
    assert table.upsert(chunked(keys, 0, 1, 2, 500, 500, 1000), chunked(values, 333, 999)) == 1000
    table.erase(keys[700:701])
    expected = values.cast(pa.string()).to_pylist()
    expected[700] = None
    assert table.find(chunked(keys, 7)) == pa.array(expected)


@pytest.mark.parametrize(
    ("keys", "values", "error"),
    [
        (["a"] * 999 + [None], [1] * 1000, errors.NullNotAllowedError),
        (["a"] * 1000, [1] * 999 + [None], errors.NullNotAllowedError),
        (["a"] * 1000, [1] * 999 + [400], errors.TypeMismatchError),
        (["a"] * 999 + ["x" * 65537], [1] * 1000, errors.RowTooLargeError),
        (["a"] * 999 + ["x" * 65537] + ["a"] * 999, [1] * 1999, errors.RowTooLargeError),
        (pa.chunked_array([["a"] * 999, [None]]), [1] * 1000, errors.NullNotAllowedError),
    ],
)
def test_a_bad_row_is_refused_before_any_is_sent(proxied, proxy, name, keys, values, error):
    table = proxied.create(name, key="string", value="int8")
    with pytest.raises(error, match=r"^row 999: "):
        table.upsert(keys, values)
    assert not proxy.calls("Upsert")


def test_keys_and_values_at_the_limits(client, name):
    table = client.create(name, key="string", value="binary")
    table.upsert(["k" * (64 << 10)], [bytes(1 << 20)])
    assert table.find(["k" * (64 << 10)]).to_pylist() == [bytes(1 << 20)]


def test_a_reply_past_the_limit_is_fetched_in_halves(client, name):
    table = client.create(name, key="int8", value="binary", volatile=True)
    table.upsert([0, 1], [b"small", b"x" * (1 << 20)])
    found = table.find([1] * 257 + [0])
    assert len(found) == 258
    assert (found[256].as_py(), found[257].as_py()) == (b"x" * (1 << 20), b"small")


def test_a_refused_write_says_how_far_it_got(start_server, name):
    server = start_server("--memory-budget", 8 << 20)
    with gpudict.connect(server.address, piece_bytes=1 << 18) as client:
        table = client.create(name, key="int64", value="int64", volatile=True)
        rows = np.arange(1 << 20)
        with pytest.raises(errors.OutOfMemoryError, match="rows were written") as refusal:
            table.upsert(rows, rows)
        assert 0 < refusal.value.rows_written == len(table)
        assert table.erase(rows[:5]) == 5
