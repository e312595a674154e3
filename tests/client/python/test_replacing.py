"""A name that passes from one dictionary to another."""

from datetime import datetime

import pytest

from gpudict import errors


def refresh(client, name, keys, values, *types):
    with client.replacing(name, *types) as fresh:
        fresh.upsert(keys, values)


def test_the_new_entries_appear_at_once_and_reads_follow(client, name):
    refresh(client, name, [1, 2], [10, 20], "int64", "int64")
    live = client[name]
    with client.replacing(name) as fresh:
        fresh.upsert([1], [11])
        assert live.find([1, 2]).to_pylist() == [10, 20]
    assert live.find([1, 2]).to_pylist() == [11, None]
    assert fresh.upsert([3], [30]) == 1


def test_a_failed_block_changes_nothing(client, name):
    refresh(client, name, [1], [10], "int64", "int64")
    with pytest.raises(errors.LengthMismatchError):
        refresh(client, name, [1], [])
    assert client[name].find([1]).to_pylist() == [10]
    assert [other for other in client if other.startswith((name, ".staging"))] == [name]


def test_a_bad_name_is_refused_before_the_work(client):
    with pytest.raises(errors.InvalidRequestError), client.replacing("x" * 256, "int64"):
        pytest.fail("the block ran")


def test_a_replaced_encoder_is_a_new_vocabulary(client, name):
    old = client.create_encoder(name, key="string", first_code=1, unknown_code=0)
    old.encode(["a", "b"])
    old.freeze()
    uuid = old.info().encoder.uuid
    with client.replacing(name) as fresh:
        fresh.encode(["b"])
    assert old.find(["a", "b"]).to_pylist() == [0, 1]
    assert old.info().encoder.uuid != uuid


def test_writes_do_not_follow(client, name):
    old = client.create(name, key="int64", value="int64")
    refresh(client, name, [1], [10])
    assert old.find([1]).to_pylist() == [10]
    for write in (lambda: old.upsert([1], [0]), old.clear, old.drop):
        with pytest.raises(errors.DictionaryReplacedError):
            write()
    assert client[name].find([1]).to_pylist() == [10]


@pytest.mark.parametrize(
    "read",
    [
        lambda table, key: table.find([key]).to_pylist() == ["new"],
        lambda table, key: table.find(iter([key])).to_pylist() == ["new"],
        lambda table, key: key in table,
        lambda table, key: table.export(to_key=key.replace(year=2025)).num_rows == 1,
    ],
    ids=["find", "find from an iterator", "contains", "export"],
)
@pytest.mark.parametrize("old_key", ["timestamp[ms]", "date", "string"])
def test_reads_follow_a_change_of_type(client, name, old_key, read):
    key = datetime(2024, 1, 1)
    table = client.create(name, key=old_key, value="int64")
    refresh(client, name, [key], ["new"], "timestamp[us]", "string")
    assert read(table, key)


def test_a_cut_up_find_never_mixes_two_dictionaries(client, proxied, proxy, name):
    refresh(client, name, range(3000), [1] * 3000, "int64", "int64")

    def replace_midway(call):
        if call.method == "Find" and call.number == 20:
            refresh(client, name, range(3000), [2] * 3000)

    proxy.before = replace_midway
    assert proxied[name].find(range(3000)).to_pylist() == [2] * 3000
