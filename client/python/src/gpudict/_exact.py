"""Casts that change no value, and that name the first row if one would."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from gpudict import _arrays, _types
from gpudict._arrays import NDArray
from gpudict.errors import TypeMismatchError

_Rows = TypeVar("_Rows", bound=Any)

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_DATE_NANOSECONDS = {pa.date32(): 86400 * 10**9, pa.date64(): 10**6}
_CAST_FAILURES = (ValueError, TypeError, OverflowError, NotImplementedError)


def would_change(source: str, target: pa.DataType, row: int) -> TypeMismatchError:
    return TypeMismatchError(
        f"this {source} would change as {_types.name_of(target)}; use a type that holds it, "
        "or cast the column yourself if the change is acceptable",
        row,
    )


def or_refuse(
    cast: Callable[[_Rows], pa.Array], rows: _Rows, refusal: Callable[[int], TypeMismatchError]
) -> pa.Array:
    """`cast(rows)`. Arrow does not say which row it fails on, so this finds it by halving."""
    try:
        return cast(rows)
    except _CAST_FAILURES:
        start, stop = 0, len(rows)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            cast(rows[start:middle])
            start = middle
        except _CAST_FAILURES:
            stop = middle
    raise refusal(start)


def _checked(array: pa.Array, target: pa.DataType, result: NDArray, changed: NDArray) -> pa.Array:
    valid = _arrays.validity(array)
    if (row := _arrays.first(changed if valid is None else changed & valid)) is not None:
        raise would_change(_types.name_of(array.type), target, row)
    return _arrays.from_rows(target, result, valid)


def _outside(floats: NDArray, integer: np.dtype[Any]) -> NDArray:
    # Unlike the largest integer, these two bounds are exact as floats.
    low, high = float(np.iinfo(integer).min), float(np.iinfo(integer).max + 1)
    floats = floats.astype(np.float64, copy=False)
    return ~((floats >= low) & (floats < high))


def number(array: pa.Array, target: pa.DataType) -> pa.Array:
    source = _arrays.numbers(array)
    with np.errstate(all="ignore"):
        result = source.astype(_arrays.dtype_of(target))
        changed = result.astype(source.dtype) != source
        match source.dtype.kind == "f", result.dtype.kind == "f":
            case True, True:
                changed &= ~np.isnan(source)
            case True, False:
                changed |= _outside(source, result.dtype) | (np.signbit(source) != (result < 0))
            case False, True:
                changed |= _outside(result, source.dtype)
            case False, False:
                changed |= (source < 0) != (result < 0)
    return _checked(array, target, result, changed)


def temporal(array: pa.Array, target: pa.DataType) -> pa.Array:
    """Changes the unit of dates, times, timestamps or durations."""
    have, want = (_DATE_NANOSECONDS.get(t) or _NANOSECONDS[t.unit] for t in (array.type, target))
    ticks = _arrays.numbers(array, f"i{array.type.byte_width}").astype(np.int64, copy=False)
    if have >= want:
        factor = have // want
        changed = (ticks > (2**63 - 1) // factor) | (ticks < -(2**63 // factor))
        ticks = ticks * factor
    else:
        ticks, remainder = np.divmod(ticks, want // have)
        changed = remainder != 0
    result = ticks.astype(f"i{target.byte_width}", copy=False)
    return _checked(array, target, result, changed | (result != ticks))


def decimal(array: pa.Array, target: pa.DataType) -> pa.Array:
    """Casts between decimals, or between decimals and integers."""

    def widen(rows: pa.Array) -> pa.Array:
        return rows.cast(pa.decimal256(76, getattr(rows.type, "scale", 0)))

    def cast(rows: pa.Array) -> pa.Array:
        wide = widen(rows)
        result = wide.cast(target)
        # Arrow's own check misses some overflows of a rescaling.
        if not widen(result).cast(wide.type).equals(wide):
            raise OverflowError
        return result

    return or_refuse(cast, array, lambda row: would_change(_types.name_of(array.type), target, row))


def text(array: pa.Array, target: pa.DataType) -> pa.Array:
    """Casts between strings, binaries and fixed-width binaries."""
    fixed = pa.types.is_fixed_size_binary(target)
    fault = f"not {target.byte_width} bytes long" if fixed else "not UTF-8"
    return or_refuse(
        lambda rows: rows.cast(pa.large_binary()).cast(target),
        array,
        lambda row: TypeMismatchError(
            f"this is {fault}, so it cannot be {_types.name_of(target)}; correct it, or use binary",
            row,
        ),
    )
