"""Arrow's columns of text. Their bytes rule out most cells before any costlier test."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.arrays import Bools, Ints, batches
from outlier_app.kernels.texts import SPARE_BYTES, Bytes, copy_and_hash, encode
from outlier_app.lazy import lazy_property

TEXT = pa.large_string()
_PADDING = " \t\r\n\0\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff"
_SAMPLE_SHARE = 24  # one cell in so many shows whether a column repeats itself
_MOST_DISTINCT = 0.7  # of that sample
_CACHED_BYTES = 1 << 18
_FIRST_ACCENT = "\u0300".encode()[0]  # in UTF-8, no accent begins with a lower byte


@dataclass(frozen=True)
class Distinct:
    """A column's texts in the order of their first rows: each once, if the column repeats them."""

    texts: pa.LargeStringArray  # with empty text for a null
    index: Ints | slice  # of each row's text
    counts: Ints | None = None  # of each text's rows, unless that is always one

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Distinct":
        sample = cells[: len(cells) // _SAMPLE_SHARE]
        if len(encoded(sample.chunks)[0]) >= _MOST_DISTINCT * len(sample):
            return cls(without_nulls(cells.combine_chunks()), slice(None))
        return cls(*encoded(cells.chunks))

    @lazy_property
    def trimmed(self) -> pa.LargeStringArray:
        return trimmed(self.texts, _PADDING)

    def rows(self, chosen: Bools) -> int:
        """How many rows have the chosen texts."""
        return int(np.count_nonzero(chosen) if self.counts is None else self.counts[chosen].sum())


def encoded(
    chunks: Sequence[pa.LargeStringArray], as_shapes: bool = False
) -> tuple[pa.LargeStringArray, Ints, Ints]:
    """The distinct texts or shapes, each cell's number among them, and the count of each."""
    parts, cells = [text_bytes(without_nulls(chunk)) for chunk in chunks], sum(map(len, chunks))
    index, starts = np.empty(cells, np.int64), np.empty(cells + 1, np.int64)
    texts = np.empty(sum(len(data) for data, _ in parts) + SPARE_BYTES, np.uint8)
    slots = np.zeros(1 << (cells + cells // 2).bit_length(), np.int32)
    found = done = starts[0] = 0
    for data, offsets in parts:
        own = index[done : (done := done + len(offsets) - 1)]
        copy_and_hash(
            data, offsets, as_shapes, copy := np.empty(len(data) + SPARE_BYTES, "u1"), own
        )
        found = encode(copy, offsets, own, slots, texts, starts, found)
    distinct = from_bytes(texts[: starts[found]].copy(), starts[: found + 1].copy())
    return distinct, index, np.bincount(index)


def without_nulls(cells: pa.LargeStringArray) -> pa.LargeStringArray:
    """With empty text for a null. Most nulls have no bytes already, which spares a copy."""
    if not cells.null_count:
        return cells
    data, offsets = text_bytes(cells)
    bare = pc.sum(pc.binary_length(cells), min_count=0).as_py() == len(data)
    return from_bytes(data, offsets) if bare else cells.fill_null("")


def text_bytes(cells: pa.LargeStringArray) -> tuple[Bytes, Ints]:
    """The cells' UTF-8, end to end, and where each begins, with the end of the last."""
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset :][: len(cells) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0] if offsets[0] else offsets
    # Always, or each kernel would be compiled for both kinds of array.
    data.flags.writeable = offsets.flags.writeable = False
    return data, offsets


def from_bytes(data: Bytes, offsets: Ints, valid: pa.Buffer | None = None) -> pa.LargeStringArray:
    return pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data), valid
    )


def byte_lengths(cells: pa.LargeStringArray) -> Ints:
    return np.diff(text_bytes(cells)[1])


def highest_byte(cells: pa.LargeStringArray) -> int:
    return int(text_bytes(cells)[0].max(initial=0))


def first_bytes(cells: pa.LargeStringArray) -> Bytes:
    """0 for an empty cell."""
    data, offsets = text_bytes(cells)
    if not len(data):
        return np.zeros(len(cells), np.uint8)
    return data.take(offsets[:-1], mode="clip") * (offsets[:-1] < offsets[1:])


def begins_with_any(cells: pa.LargeStringArray, characters: bytes) -> Bools:
    return is_any(first_bytes(cells), characters)


def trimmed(cells: pa.LargeStringArray, characters: str) -> pa.LargeStringArray:
    """The very same array if no cell can begin or end with one of the characters."""
    data, offsets = text_bytes(cells)
    for end, places in ((0, offsets[:-1]), (-1, offsets[1:] - 1)) if len(data) else ():
        if holds_any(data.take(places, mode="clip"), {each.encode()[end] for each in characters}):
            return pc.utf8_trim(cells, characters)
    return cells


def composed(cells: pa.LargeStringArray) -> pa.LargeStringArray:
    """In Unicode's form NFC. That is slow, so it is left to the cells that it may change."""
    if highest_byte(cells) < _FIRST_ACCENT:
        return cells
    data = text_bytes(cells)[0]
    parts = (data[part] for part in batches(len(data), _CACHED_BYTES))
    beyond_ascii = b"".join(part.compress(part > 127).data for part in parts)
    wide = np.frombuffer(beyond_ascii.decode().encode("utf-32-le"), "<u4")
    if not (marks := "".join(filter(_may_compose, map(chr, np.flatnonzero(np.bincount(wide)))))):
        return cells
    suspects = pc.match_substring_regex(cells, f"[{marks}]")
    return pc.replace_with_mask(cells, suspects, pc.utf8_normalize(cells.filter(suspects), "NFC"))


def _may_compose(character: str) -> bool:
    """Marks and Korean letters join the character before, and a few others are replaced."""
    joins = (
        unicodedata.category(character) in ("Mn", "Mc", "Cn") or "\u1160" <= character < "\u1200"
    )
    return joins or not unicodedata.is_normalized("NFC", character)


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


def is_any(data: Bytes, characters: Iterable[int]) -> Bools:
    found = np.zeros(len(data), bool)
    for each in characters:
        found |= data == each
    return found


def holds_any(data: Bytes, characters: Iterable[int]) -> bool:
    content = data.tobytes()
    return any(each in content for each in characters)
