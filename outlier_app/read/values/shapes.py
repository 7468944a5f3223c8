"""A cell's shape is its text with the digits masked: -1.234,50 € has the shape -9.999,99 €.

Millions of numbers or dates have only a handful of shapes. So spellings are worked out once per
shape, in Python, and applied to the cells with array operations.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Ints

from .texts import text_bytes

_BATCH_CELLS = 1 << 17  # bounds the memory of temporary arrays
_Form = TypeVar("_Form")


@dataclass(frozen=True)
class Shapes:
    cells: pa.LargeStringArray  # without nulls
    distinct: pa.LargeStringArray
    index: NDArray[np.int32]  # of each cell's shape in `distinct`
    counts: NDArray[np.intp]  # of each shape

    @classmethod
    def of(cls, cells: pa.LargeStringArray) -> "Shapes":
        data, offsets = text_bytes(cells)
        digit = data - np.uint8(ord("0")) < 10
        masked = np.where(digit, np.uint8(ord("9")), data)
        # A zero that opens a number stays: 007 is a code, and 0.123 cannot mean 123.
        inside = digit | (data == ord(".")) | (data == ord(","))
        masked[1:][(data[1:] == ord("0")) & ~inside[:-1]] = ord("0")
        starts = offsets[:-1][np.diff(offsets) > 0]
        masked[starts[data[starts] == ord("0")]] = ord("0")
        encoded = pa.LargeStringArray.from_buffers(
            len(cells), pa.py_buffer(offsets), pa.py_buffer(masked)
        ).dictionary_encode()
        index = encoded.indices.to_numpy()
        return cls(cells, encoded.dictionary, index, np.bincount(index))

    def batches(self, forms: Mapping[int, _Form]) -> Iterator[tuple[_Form, Ints, pa.Array]]:
        """For each shape in `forms`: its form, and the rows and cells that have it."""
        order, ends = pc.sort_indices(self.index).to_numpy(), self.counts.cumsum()
        for at, form in forms.items():
            for start in range(ends[at] - self.counts[at], ends[at], _BATCH_CELLS):
                rows = order[start : min(start + _BATCH_CELLS, ends[at])]
                yield form, rows, self.cells.take(rows)

    def matching(self, pattern: str) -> dict[int, str]:
        """The shapes, by position, that match `pattern`. Keeps free text out of Python loops."""
        found = pc.indices_nonzero(pc.match_substring_regex(self.distinct, pattern))
        return dict(zip(found.to_pylist(), self.distinct.take(found).to_pylist(), strict=True))

    def among(self, words: frozenset[str]) -> Bools:
        """Which shapes are one of the lower-case `words`, in any letter case."""
        found = pc.is_in(pc.ascii_lower(self.distinct), pa.array(words, pa.large_string()))
        return found.to_numpy(zero_copy_only=False)
