"""A cell's shape is its text with the digits masked: -1.234,50 € has the shape -9.999,99 €.

Millions of numbers or dates have only a handful of shapes. So spellings are worked out once per
shape, in Python, and applied to the cells with array operations.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MASKED = np.arange(256, dtype=np.uint8)
_MASKED[ord("0") : ord("9")] = ord("9")


@dataclass(frozen=True)
class Shapes:
    cells: pa.LargeStringArray  # without nulls
    distinct: pa.LargeStringArray
    index: NDArray[np.int32]  # of each cell's shape in `distinct`
    counts: NDArray[np.intp]  # of each shape

    @classmethod
    def of(cls, cells: pa.LargeStringArray) -> "Shapes":
        offsets, data = _buffers(cells)
        masked = _MASKED[data]
        # A zero that opens a number stays: 007 is a code, and 0.123 cannot mean 123.
        zeros = np.flatnonzero(data == ord("0"))
        before = masked[zeros - 1]
        masked[zeros[(before != ord("9")) & (before != ord(".")) & (before != ord(","))]] = ord("0")
        starts = offsets[:-1][np.diff(offsets) > 0]
        masked[starts[data[starts] == ord("0")]] = ord("0")
        encoded = pa.LargeStringArray.from_buffers(
            len(cells), pa.py_buffer(offsets), pa.py_buffer(masked)
        ).dictionary_encode()
        index = encoded.indices.to_numpy()
        return cls(cells, encoded.dictionary, index, np.bincount(index))

    def matching(self, pattern: str) -> dict[int, str]:
        """The shapes, by position, that hold `pattern`. Keeps free text out of Python loops."""
        found = pc.indices_nonzero(pc.match_substring_regex(self.distinct, pattern))
        return dict(zip(found.to_pylist(), self.distinct.take(found).to_pylist(), strict=True))

    def among(self, words: frozenset[str]) -> NDArray[np.bool_]:
        """Which shapes are one of the lower-case `words`, in any letter case."""
        found = pc.is_in(pc.ascii_lower(self.distinct), pa.array(words, pa.large_string()))
        return found.to_numpy(zero_copy_only=False)

    def integers(self, starts: NDArray[np.int64], widths: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each cell's digits at the byte position given for its shape; 0 where the width is 0."""
        offsets, data = _buffers(self.cells)
        first, width = offsets[:-1] + starts[self.index], widths[self.index]
        values = np.zeros(len(width), dtype=np.int64)
        for place in range(widths.max(initial=0)):
            digits = data.take(first + place, mode="clip") - ord("0")
            values = np.where(place < width, values * 10 + digits, values)
        return values


def _buffers(cells: pa.LargeStringArray) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset : cells.offset + len(cells) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0], data
