import pytest

import gpudict
from gpudict import errors


def test_create_info_list_and_drop(client, name):
    table = client.create(name, "id128", "float16[8]", max_occupancy=0.5, volatile=True)
    info = table.info()
    assert (info.name, info.key_type, info.value_type) == (name, "id128", "float16[8]")
    assert (info.size, info.max_occupancy, info.volatile, info.encoder) == (0, 0.5, True, None)
    assert info in client.list()
    assert name in client
    client.drop(name)
    assert name not in client
    client.drop(name, missing_ok=True)
    with pytest.raises(KeyError, match=name):
        client[name]


def test_list_has_every_page(start_server):
    with gpudict.connect(start_server().address) as client:
        names = [f"{number:04}" for number in range(1100)]
        for name in names:
            client.create(name, key="int8", volatile=True)
        assert list(client) == names


def test_exist_ok_opens_only_the_same_kind(client, name):
    client.create_encoder(name, key="string").encode(["a"])
    assert len(client.create_encoder(name, key="string", exist_ok=True)) == 1
    with pytest.raises(errors.DictionaryExistsError):
        client.create_encoder(name, key="string")
    with pytest.raises(errors.DictionaryExistsError, match="other types"):
        client.create(name, key="string", value="int64", exist_ok=True)


def test_rehash_snapshot_and_clear(client, name):
    table = client.create(name, key="int64")
    table.insert(range(10))
    assert table.rehash(5000).capacity >= 5000
    client.snapshot()
    assert len(table) == 10
    table.clear()
    assert len(table) == 0


def test_rename(client, name):
    table = client.create(name, key="int64")
    table.rename(f"{name}-2")
    table.insert([1])
    client.create(name, key="string")
    with pytest.raises(errors.DictionaryExistsError):
        client.rename(table.name, name)
    client.rename(table.name, name, replace=True)
    assert 1 in client[name]
