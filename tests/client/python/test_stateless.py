import numpy as np
import pyarrow as pa
import pytest

from gpudict import errors
from support.key_vectors import exact


def test_sort_is_stable(client):
    keys = np.random.default_rng(2).integers(-50, 50, 3000).astype(np.int16)
    sorted_keys, rows = client.sort(keys, np.arange(3000))
    assert sorted_keys == pa.array(np.sort(keys))
    np.testing.assert_array_equal(rows, np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    "choices",
    [
        pa.array([-128, -1, 0, 127], pa.int8()),
        pa.array([0, 2**63, 2**64 - 1], pa.uint64()),
        pa.array([np.nan, -np.nan, -np.inf, np.inf, -0.0, 0.0, -1.5]),
        pa.array(["é", "a\0", "a", "Z", ""]),
        pa.array([bytes(16), b"\xff" * 16, b"\x7f" * 16], pa.binary(16)),
    ],
    ids=lambda choices: str(choices.type),
)
def test_merged_runs_equal_one_sort(client, proxied, proxy, choices, descending):
    keys = choices.take(np.random.default_rng(2).integers(0, len(choices), 30000))
    merged, whole = (
        c.sort(keys, np.arange(30000), descending=descending) for c in (proxied, client)
    )
    assert len(proxy.calls("Sort")) > 2
    assert merged[1] == whole[1]
    assert exact(merged[0]) == exact(whole[0])


@pytest.mark.parametrize(
    "keys",
    [[], ["é", "a\0", "a", "Z", ""], [2**64 - 1, 0], [1.5, -2], [(2, "a"), (1, "b"), (1, "a")]],
)
def test_sort_takes_its_type_from_a_list(client, keys):
    result = client.sort(keys, descending=True).to_pylist()
    rows = [tuple(row.values()) if isinstance(row, dict) else row for row in result]
    assert rows == sorted(keys, reverse=True)


def test_sort_carries_vectors(client):
    _, values = client.sort([2, 1], [[0.5, 1], [2, 3]])
    assert values.to_pylist() == [[2, 3], [0.5, 1]]


def test_a_segment_past_the_limit_is_refused_before_sending(proxied, proxy):
    with pytest.raises(errors.LimitReachedError, match="256 MiB"):
        proxied.encode_segments(np.zeros(33 << 20, np.int64), [0, 33 << 20])
    assert not proxy.calls("EncodeSegments")


def test_segments_equal_arrows_however_they_are_cut(cutting_client):
    random = np.random.default_rng(3)
    column = pa.array(random.integers(0, 30, 2000).astype(str), mask=random.random(2000) < 0.1)
    offsets = [0, 0, *sorted(random.integers(0, 1500, 60).tolist()), 2000, 2000]
    segments = cutting_client.encode_segments(column, offsets)
    assert len(segments) == len(offsets) - 1
    for segment, start, stop in zip(segments, offsets, offsets[1:], strict=False):
        assert segment == column[start:stop].dictionary_encode()


def test_sorted_segments_and_the_size_cap(client):
    small, large = client.encode_segments(
        [9, 4, 9, 1, 2, 3], [0, 3, 6], sort=True, max_dictionary_size=2
    )
    assert (small.dictionary.to_pylist(), small.indices.to_pylist()) == ([4, 9], [1, 0, 1])
    assert large is None


def test_no_segments(client):
    assert len(client.encode_segments([], [0])) == 0


@pytest.mark.parametrize("offsets", [[], [1, 3], [0, 2], [0, 2, 1, 3], [0, 4]])
def test_offsets_must_cover_the_column(client, offsets):
    with pytest.raises(errors.InvalidRequestError, match="offsets"):
        client.encode_segments([1, 2, 3], offsets)
