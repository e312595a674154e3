"""The cases of tests/client/key_vectors.json, with their keys as Arrow arrays."""

import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa

CASES = json.loads((Path(__file__).parents[1] / "client/key_vectors.json").read_text())["cases"]


def to_arrow(values, kind):
    """The array of the Arrow type `kind` that a case's `value` texts stand for."""
    if pa.types.is_struct(kind):
        parts = [to_arrow([row[i] for row in values], part.type) for i, part in enumerate(kind)]
        return pa.StructArray.from_arrays(parts, kind.names)
    if pa.types.is_interval(kind):
        return pa.array([tuple(map(int, value)) for value in values], kind)
    if pa.types.is_floating(kind):
        return pa.array(np.array(list(map(float, values)), f"f{kind.byte_width}"))
    if pa.types.is_boolean(kind):
        return pa.array([value == "true" for value in values])
    if pa.types.is_decimal(kind):
        return pa.array(map(Decimal, values), kind)
    if pa.types.is_integer(kind) or pa.types.is_temporal(kind):
        return pa.array(map(int, values), kind)
    is_text = kind in (pa.string(), pa.large_string())
    return pa.array(values if is_text else map(bytes.fromhex, values), kind)


def exact(array):
    """The rows in a form whose equality tells -0.0 from 0.0 and takes NaN for NaN."""
    if pa.types.is_struct(array.type):
        return list(zip(*map(exact, array.flatten()), strict=True))
    if pa.types.is_temporal(array.type) and not pa.types.is_interval(array.type):
        array = array.view(pa.int32() if array.type.byte_width == 4 else pa.int64())
    return list(map(repr, array.to_pylist()))
