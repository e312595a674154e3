"""Which element stores each logical type, and the Type message that says so."""

from typing import Any

import pyarrow as pa

from gpudict import _api, _types
from gpudict.errors import InvalidRequestError

_ELEMENTS = {f"ELEMENT_TYPE_{name.upper()}": kind for name, kind in _types.NUMBERS.items()} | {
    "ELEMENT_TYPE_STRING": pa.large_string(),
    "ELEMENT_TYPE_BINARY": pa.large_binary(),
    "ELEMENT_TYPE_ID128": _types.ID128,
}
_ELEMENT_NAMES = {kind: name for name, kind in _ELEMENTS.items()} | {
    pa.string(): "ELEMENT_TYPE_STRING",
    pa.binary(): "ELEMENT_TYPE_BINARY",
}
_UNITS = {
    "UNIT_SECOND": "s",
    "UNIT_MILLISECOND": "ms",
    "UNIT_MICROSECOND": "us",
    "UNIT_NANOSECOND": "ns",
}
_UNIT_NAMES = {unit: name for name, unit in _UNITS.items()}


def _storage(kind: pa.DataType, is_key: bool) -> tuple[pa.DataType, dict[str, Any] | None]:
    """The physical type, and the fields of the LogicalType if there is one."""
    if kind == pa.float16() and is_key:
        return pa.float32(), {"kind": "KIND_FLOAT16"}
    if pa.types.is_fixed_size_list(kind) or kind in _ELEMENT_NAMES:
        return kind, None
    if kind == pa.bool_():
        return pa.uint8(), {"kind": "KIND_BOOLEAN"}
    if kind == pa.date32():
        return pa.int32(), {"kind": "KIND_DATE"}
    if pa.types.is_interval(kind):
        return _types.ID128, {"kind": "KIND_INTERVAL"}
    if pa.types.is_decimal(kind):
        wide = _types.ID128 if kind.precision <= 38 else pa.large_binary()
        logical = {"kind": "KIND_DECIMAL", "precision": kind.precision, "scale": kind.scale}
        return pa.int64() if kind.precision <= 18 else wide, logical
    if pa.types.is_fixed_size_binary(kind):
        return pa.large_binary(), {"kind": "KIND_FIXED_BINARY", "byte_width": kind.byte_width}
    if pa.types.is_struct(kind):
        parts = [{"name": part.name, "type": to_message(part.type, is_key=True)} for part in kind]
        return pa.large_binary(), {"kind": "KIND_COMPOSITE", "parts": parts}
    unit = _UNIT_NAMES[kind.unit]
    if pa.types.is_timestamp(kind):
        return pa.int64(), {"kind": "KIND_TIMESTAMP", "unit": unit, "timezone": kind.tz}
    family = "KIND_TIME" if pa.types.is_time(kind) else "KIND_DURATION"
    return pa.int64(), {"kind": family, "unit": unit}


def physical_type(kind: pa.DataType, *, is_key: bool) -> pa.DataType:
    return _storage(kind, is_key)[0]


def element_fields(physical: pa.DataType) -> dict[str, Any]:
    """The `element` and `dimension` of a Type or Column."""
    if pa.types.is_fixed_size_list(physical):
        return {"element": _ELEMENT_NAMES[physical.value_type], "dimension": physical.list_size}
    return {"element": _ELEMENT_NAMES[physical]}


def element_type(holder: _api.Message) -> pa.DataType:
    """The physical type of a Type or Column."""
    element = _ELEMENTS[_api.enum_name(holder, "element")]
    return pa.list_(element, holder.dimension) if holder.dimension else element


def to_message(kind: pa.DataType, *, is_key: bool) -> _api.Message:
    if pa.types.is_struct(kind) and not is_key:
        raise InvalidRequestError("only keys can be composite; store each part in its own map")
    physical, logical = _storage(kind, is_key)
    return _api.message("Type")(**element_fields(physical), logical=logical)


def from_message(message: _api.Message) -> pa.DataType:
    if not message.HasField("logical"):
        return element_type(message)
    logical = message.logical
    unit = _UNITS.get(_api.enum_name(logical, "unit"), "")
    match _api.enum_name(logical, "kind"):
        case "KIND_BOOLEAN":
            return pa.bool_()
        case "KIND_DATE":
            return pa.date32()
        case "KIND_TIME":
            return _types.time(unit)
        case "KIND_TIMESTAMP":
            return pa.timestamp(unit, logical.timezone or None)
        case "KIND_DURATION":
            return pa.duration(unit)
        case "KIND_DECIMAL":
            return _types.decimal(logical.precision, logical.scale)
        case "KIND_FLOAT16":
            return pa.float16()
        case "KIND_FIXED_BINARY":
            return pa.binary(logical.byte_width)
        case "KIND_INTERVAL":
            return pa.month_day_nano_interval()
        case "KIND_COMPOSITE":
            return pa.struct([(part.name, from_message(part.type)) for part in logical.parts])
        case other:
            raise InvalidRequestError(f"this client lacks the logical type {other}; upgrade it")
