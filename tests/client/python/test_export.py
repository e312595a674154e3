from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from gpudict import errors


@pytest.mark.parametrize(
    ("options", "days"),
    [
        ({"sort": "key"}, [1, 2, 3, 4]),
        ({"sort": "key", "descending": True, "limit": 3}, [4, 3, 2]),
        ({"sort": "value"}, [2, 4, 3, 1]),
        ({"sort": "key", "from_key": date(2024, 1, 2), "to_key": date(2024, 1, 4)}, [2, 3]),
        ({"limit": 0}, []),
    ],
)
def test_order_range_and_limit(client, name, options, days):
    table = client.create(name, key="date", value="string")
    table.upsert([date(2024, 1, day) for day in (4, 1, 3, 2)], ["a", "z", "m", "a"])
    exported = table.export(**options)
    assert exported.schema == pa.schema({"key": pa.date32(), "value": pa.string()})
    assert [key.day for key in exported["key"].to_pylist()] == days


def test_a_misspelt_option_is_refused(client, name):
    table = client.create(name, key="int8")
    with pytest.raises(errors.InvalidRequestError):
        table.export(sort="keys")
    with pytest.raises(TypeError, match="limt"):
        table.export(limt=1)


def test_batches_show_one_point_in_time(client, name):
    keys = np.arange(6000)
    table = client.create(name, key="int64", value="int64[256]", volatile=True)
    table.upsert(keys, np.repeat(keys, 256).reshape(-1, 256))
    reader = table.export_batches(sort="key")
    table.clear()
    batches = list(reader)
    assert len(batches) > 1
    exported = pa.Table.from_batches(batches)
    np.testing.assert_array_equal(exported["key"], keys)
    np.testing.assert_array_equal(exported["value"].combine_chunks().flatten()[255::256], keys)
