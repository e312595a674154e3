"""Logical types, as docs/types.md defines them, and their names.

Inside the client a type is its canonical Arrow type, in which strings are always large.
"""

import re
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from gpudict._arrays import is_number
from gpudict.errors import InvalidRequestError, TypeMismatchError

TypeLike: TypeAlias = Any
"""A type's name, an Arrow type or a NumPy number type."""

ID128 = pa.binary(16)
NUMBERS = {
    name: pa.from_numpy_dtype(np.dtype(name))
    for name in (
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
        *(f"float{bits}" for bits in (16, 32, 64)),
    )
}
_PLAIN = NUMBERS | {
    "string": pa.large_string(),
    "binary": pa.large_binary(),
    "id128": ID128,
    "bool": pa.bool_(),
    "date": pa.date32(),
    "interval": pa.month_day_nano_interval(),
}
_NAMES = {kind: name for name, kind in _PLAIN.items()}
_LAYOUTS = {
    pa.string(): pa.large_string(),
    pa.string_view(): pa.large_string(),
    pa.binary(): pa.large_binary(),
    pa.binary_view(): pa.large_binary(),
    pa.date64(): pa.date32(),
}


def time(unit: str) -> pa.DataType:
    return pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit)


def decimal(precision: int, scale: int) -> pa.DataType:
    return (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)


def canonical(kind: pa.DataType) -> pa.DataType:
    """The type that stands for all Arrow types with the same values as `kind`."""
    if isinstance(kind, pa.BaseExtensionType):
        return canonical(kind.storage_type)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return canonical(kind.value_type)
    if pa.types.is_decimal(kind):
        return decimal(kind.precision, kind.scale)
    if pa.types.is_fixed_size_list(kind) and is_number(kind.value_type) and kind.list_size:
        return pa.list_(kind.value_type, kind.list_size)
    if pa.types.is_struct(kind) and kind.num_fields:
        parts = [(part.name, canonical(part.type)) for part in kind]
        if not any(pa.types.is_nested(part) for _, part in parts):
            return pa.struct(parts)
    kind = _LAYOUTS.get(kind, kind)
    is_fixed_binary = pa.types.is_fixed_size_binary(kind) and kind.byte_width
    if kind in _NAMES or pa.types.is_temporal(kind) or is_fixed_binary:
        return kind
    raise TypeMismatchError(f"gpudict has no type for {kind}; cast it to one that it has")


def name_of(kind: pa.DataType) -> str:
    """The name of a canonical type. Any other gets Arrow's name for it."""
    if pa.types.is_struct(kind):
        return f"({', '.join(f'{part.name}: {name_of(part.type)}' for part in kind)})"
    if pa.types.is_fixed_size_list(kind):
        return f"{name_of(kind.value_type)}[{kind.list_size}]"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision}, {kind.scale})"
    if pa.types.is_time(kind):
        return f"time[{kind.unit}]"
    if pa.types.is_fixed_size_binary(kind) and kind != ID128:
        return f"fixed_binary[{kind.byte_width}]"
    return _NAMES.get(kind) or str(kind)


def _parse(name: str) -> pa.DataType:
    name = name.strip()
    if name in _PLAIN or name == "uuid":
        return _PLAIN.get(name, ID128)
    if match := re.fullmatch(r"(\w+)\[([1-9]\d*)\]", name):
        size = int(match[2])
        return pa.binary(size) if match[1] == "fixed_binary" else pa.list_(NUMBERS[match[1]], size)
    if match := re.fullmatch(r"(time|duration)\[(\w+)\]", name):
        return time(match[2]) if match[1] == "time" else pa.duration(match[2])
    if match := re.fullmatch(r"timestamp\[(\w+)(?:, *tz=([^\]]+))?\]", name):
        return pa.timestamp(match[1], match[2])
    if match := re.fullmatch(r"decimal\((\d+), *(-?\d+)\)", name):
        return decimal(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"\((.+)\)", name):
        # A comma inside brackets belongs to a part's own type.
        parts = (part.split(":", 1) for part in re.split(r",(?![^\[(]*[\])])", match[1]))
        return pa.struct([(label.strip(), _parse(kind)) for label, kind in parts])
    raise KeyError(name)


def resolve(kind: TypeLike) -> pa.DataType:
    """The canonical type that a caller means by `kind`."""
    if isinstance(kind, pa.DataType):
        return canonical(kind)
    try:
        # NumPy would take None for float64.
        is_name = kind is None or isinstance(kind, str)
        return canonical(_parse(str(kind)) if is_name else pa.from_numpy_dtype(kind))
    except (KeyError, ValueError, TypeError, OverflowError, NotImplementedError):
        raise InvalidRequestError(
            f"{kind!r} is not a type; some that are: int64, string, id128, float32[64], date, "
            "timestamp[us, tz=UTC], decimal(10, 2), (shop: int32, item: string)"
        ) from None
