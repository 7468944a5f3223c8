"""A cell's shape is its text with the digits masked: -1.234,50 € has the shape -9.999,99 €.

Millions of numbers or dates have only a handful of shapes. So spellings are worked out once per
shape, in Python, and applied to the cells with array operations. A first digit of 0 stays: 007 is
a code, and 0.123 cannot mean 123.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Ints
from outlier_app.kernels.texts import Bytes

from .texts import among, encoded, text_bytes

_BATCH_CELLS = 1 << 15  # few enough to stay in the processor's cache
_Form = TypeVar("_Form")


@dataclass(frozen=True)
class Shapes:
    cells: pa.LargeStringArray  # without nulls
    distinct: pa.LargeStringArray
    index: Ints  # of each cell's shape in `distinct`
    counts: NDArray[np.intp]  # of each shape

    @classmethod
    def of(cls, cells: pa.LargeStringArray) -> "Shapes":
        return cls(cells, *encoded([cells], as_shapes=True))

    def batches(self, forms: Mapping[int, _Form]) -> Iterator[tuple[_Form, Ints, Bytes]]:
        """For each shape in `forms`: its form, and the rows and cells that have it.

        Cells of one shape are equally long, so their bytes form a matrix.
        """
        if not forms:
            return
        order = np.arange(len(self.index)) if len(self.counts) == 1 else pc.sort_indices(self.index)
        order, ends = np.asarray(order).view(np.int64), self.counts.cumsum()
        data, offsets = text_bytes(self.cells)
        for at, form in forms.items():
            size = len(self.distinct[at].as_buffer())
            windows = sliding_window_view(data, size).view(f"V{size}")[:, 0]  # each copied at once
            for start in range(ends[at] - self.counts[at], ends[at], _BATCH_CELLS):
                rows = order[start : min(start + _BATCH_CELLS, ends[at])]
                yield form, rows, windows[offsets[rows]].view(np.uint8).reshape(-1, size)

    def matching(self, pattern: str) -> dict[int, str]:
        """The shapes, by position, that match `pattern`. Keeps free text out of Python loops."""
        found = pc.indices_nonzero(pc.match_substring_regex(self.distinct, pattern))
        return dict(zip(found.to_pylist(), self.distinct.take(found).to_pylist(), strict=True))

    def among(self, words: frozenset[str]) -> Bools:
        """Which shapes are one of the lower-case `words`, in any letter case."""
        return among(self.distinct, words)
