"""Arrow's columns of text. Their bytes rule out most cells before any costlier test."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Ints

Bytes = NDArray[np.uint8]

TEXT = pa.large_string()
_PADDING = " \t\r\n\0\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff"
_SAMPLE_SHARE = 24  # one cell in so many shows whether a column repeats itself
_MOST_DISTINCT = 0.7  # of that sample


@dataclass(frozen=True)
class Distinct:
    """A column's texts in the order of their first rows: each once, if the column repeats them."""

    texts: pa.LargeStringArray  # with empty text for a null
    index: Ints | slice  # of each row's text
    counts: Ints | None = None  # of each text's rows, unless that is always one

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Distinct":
        sample = cells[: len(cells) // _SAMPLE_SHARE]
        if len(sample.unique()) >= _MOST_DISTINCT * len(sample):
            return cls(_filled(cells.combine_chunks()), slice(None))
        chunks = cells.dictionary_encode("encode").chunks
        index = np.concatenate([chunk.indices.to_numpy() for chunk in chunks], dtype=np.int64)
        return cls(_filled(chunks[-1].dictionary), index, np.bincount(index))

    @cached_property
    def trimmed(self) -> pa.LargeStringArray:
        return trimmed(self.texts, _PADDING)

    def rows(self, chosen: Bools) -> int:
        """How many rows have the chosen texts."""
        return int(np.count_nonzero(chosen) if self.counts is None else self.counts[chosen].sum())


def _filled(cells: pa.Array) -> pa.Array:
    return cells.fill_null("") if cells.null_count else cells


def text_bytes(cells: pa.LargeStringArray) -> tuple[Bytes, Ints]:
    """The cells' UTF-8, end to end, and where each begins, with the end of the last."""
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset :][: len(cells) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, offsets - offsets[0] if offsets[0] else offsets


def from_bytes(data: Bytes, offsets: Ints) -> pa.LargeStringArray:
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
    )


def byte_lengths(cells: pa.LargeStringArray) -> Ints:
    return np.diff(text_bytes(cells)[1])


def is_ascii(cells: pa.LargeStringArray) -> bool:
    return bool(text_bytes(cells)[0].max(initial=0) < 128)


def begins_with_any(cells: pa.LargeStringArray, characters: bytes) -> Bools:
    data, offsets = text_bytes(cells)
    filled = offsets[:-1] < offsets[1:]
    return (
        filled & is_any(data.take(offsets[:-1], mode="clip"), characters) if len(data) else filled
    )


def trimmed(cells: pa.LargeStringArray, characters: str) -> pa.LargeStringArray:
    """The very same array if no cell can begin or end with one of the characters."""
    data, offsets = text_bytes(cells)
    for end, places in ((0, offsets[:-1]), (-1, offsets[1:] - 1)) if len(data) else ():
        if holds_any(data.take(places, mode="clip"), {each.encode()[end] for each in characters}):
            return pc.utf8_trim(cells, characters)
    return cells


def among(cells: pa.LargeStringArray, words: frozenset[str]) -> Bools:
    """Which cells are one of the lower-case `words`, in any letter case."""
    listed, longest = _listed(words)
    found = byte_lengths(cells) <= longest
    if found.any():
        short = pc.ascii_lower(cells.filter(found))
        found[found] = pc.is_in(short, listed).to_numpy(zero_copy_only=False)
    return found


@cache
def _listed(words: frozenset[str]) -> tuple[pa.Array, int]:
    return pa.array(words, TEXT), max(len(word.encode()) for word in words)


def is_any(data: Bytes, characters: bytes) -> Bools:
    return np.logical_or.reduce([data == each for each in characters])


def holds_any(data: Bytes, characters: Iterable[int]) -> bool:
    content = data.tobytes()
    return any(each in content for each in characters)
