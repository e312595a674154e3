"""A checked column of elements, which requests are cut from."""

from bisect import bisect_right
from itertools import accumulate

import pyarrow as pa

from gpudict import _arrays

OFFSET_BYTES = 8


class Column:
    """Keeps the caller's chunks as they are: joining them would hold up the first request.

    Attributes:
        type: the canonical type that the elements stand for.
    """

    def __init__(self, kind: pa.DataType, chunks: list[pa.Array]) -> None:
        self.type = kind
        self._chunks = chunks
        self._starts = [0, *accumulate(map(len, chunks))]
        is_variable = _arrays.is_variable(chunks[0].type)
        self._row_bytes = OFFSET_BYTES if is_variable else _arrays.row_width(chunks[0].type)
        self._offsets = [_arrays.offsets(chunk) for chunk in chunks] if is_variable else []
        self._text_starts = [0, *accumulate(int(ends[-1] - ends[0]) for ends in self._offsets)]

    def __len__(self) -> int:
        return self._starts[-1]

    def _chunk_of(self, row: int) -> int:
        return bisect_right(self._starts, row, hi=len(self._chunks)) - 1

    def bytes_before(self, row: int) -> int:
        """What the rows before this one take in requests."""
        size = row * self._row_bytes
        if self._offsets:
            i = self._chunk_of(row)
            ends = self._offsets[i]
            size += self._text_starts[i] + int(ends[row - self._starts[i]] - ends[0])
        return size

    def rows(self, start: int = 0, stop: int | None = None) -> pa.Array:
        stop = len(self) if stop is None else stop
        parts = [
            self._chunks[i][max(start - self._starts[i], 0) : stop - self._starts[i]]
            for i in range(self._chunk_of(start), self._chunk_of(max(start, stop - 1)) + 1)
        ]
        return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
