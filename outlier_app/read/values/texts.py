"""Arrow's columns of text as bytes, for questions that NumPy answers far sooner than a pattern."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Ints

TEXT = pa.large_string()


def text_bytes(cells: pa.LargeStringArray) -> tuple[NDArray[np.uint8], Ints]:
    """The cells' UTF-8, end to end, and where each begins, with the end of the last."""
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset :][: len(cells) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, offsets - offsets[0]


def begins_with_any(cells: pa.LargeStringArray, characters: bytes) -> Bools:
    data, offsets = text_bytes(cells)
    wanted = np.zeros(256, dtype=bool)
    wanted[list(characters)] = True
    filled = offsets[:-1] < offsets[1:]
    return wanted.take(data.take(offsets[:-1], mode="clip")) & filled if len(data) else filled
