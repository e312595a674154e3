"""Builds one array from the pieces of a reply column, as they arrive.

Joining them at the end would need twice the memory, all of it newly mapped, and would copy when
there is no call left to wait for.
"""

import numpy as np
import pyarrow as pa

from gpudict import _arrays
from gpudict._arrays import NDArray

# The first pieces may be unlike the rest, so a forecast is trusted only this far.
_LARGEST_GROWTH = 16
_HEADROOM = 1.1


class _Bytes:
    def __init__(self) -> None:
        self._room = np.empty(0, np.uint8)
        self.size = 0

    def extend(self, count: int, forecast: int) -> NDArray:
        """The next `count` bytes, to be filled. `forecast` is how many there may be in all."""
        start, self.size = self.size, self.size + count
        if self.size > len(self._room):
            # Arrow's pool, unlike NumPy, keeps large blocks mapped for the next call.
            room = np.frombuffer(pa.allocate_buffer(max(self.size, forecast)), np.uint8)
            room[:start] = self._room[:start]
            self._room = room
        return self._room[start : self.size]

    def filled(self) -> NDArray:
        return self._room[: self.size]


class Collector:
    def __init__(self, kind: pa.DataType, expected_rows: int) -> None:
        self._kind, self._expected_rows = kind, expected_rows
        self._rows = 0
        self._data, self._offsets = _Bytes(), _Bytes()
        self._valid_from_row: dict[int, NDArray] = {}

    def append(self, piece: pa.Array) -> None:
        if (valid := _arrays.validity(piece)) is not None:
            self._valid_from_row[self._rows] = valid
        self._rows += len(piece)
        if _arrays.is_variable(self._kind):
            offsets = _arrays.offsets(piece)
            ends = offsets[1:] if self._offsets.size else offsets
            room = self._offsets.extend(ends.nbytes, (self._expected_rows + 1) * ends.itemsize)
            np.add(ends, self._data.size, out=room.view(np.int64))
            data = _arrays.contents(piece)
            growth = self._expected_rows / max(self._rows, 1)
            growth = min(growth * _HEADROOM, _LARGEST_GROWTH) if growth > 1 else 1
            forecast = int((self._data.size + len(data)) * growth)
        else:
            data = _arrays.row_bytes(piece).reshape(-1)
            forecast = self._expected_rows * _arrays.row_width(self._kind)
        self._data.extend(len(data), forecast)[:] = data

    def finish(self) -> pa.Array:
        """The array, whose buffers are aligned and writable."""
        valid = None
        if self._valid_from_row:
            valid = np.ones(self._rows, bool)
            for row, flags in self._valid_from_row.items():
                valid[row : row + len(flags)] = flags
        offsets = [self._offsets.filled()] if _arrays.is_variable(self._kind) else []
        buffers = _arrays.bitmap(valid), *offsets, self._data.filled()
        return _arrays.from_buffers(self._kind, self._rows, *buffers)
