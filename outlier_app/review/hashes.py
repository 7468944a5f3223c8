"""A hash for each cell's value, whatever format and spelling it came in.

Reviews store these, so what a value hashes to must never change: see docs/review-format.md.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.hashing import hash_bits, hash_texts
from outlier_app.kernels.threads import map_items, map_rows
from outlier_app.read.percentages import is_in_hundredths
from outlier_app.read.values.cells import column_text
from outlier_app.store.reviews import CELL_HASH, KEY_HASH, Layout
from outlier_app.table import Table

Hashes = NDArray[np.uint64]

DIGITS = 12  # spreadsheets and databases change a number's later ones
SINGLE_PRECISION_DIGITS = 7
_BLOCK_ROWS = 1 << 16  # few enough to stay in the cache
_MOST_DECIMALS = 22  # higher powers of ten are not exact
_POWERS = np.array([float(10**power) for power in range(_MOST_DECIMALS + 1)])
_WHOLE, _FRACTION, _MOMENT, _TEXT = (np.uint64(kind << 60) for kind in (0, 5, 6, 7))
_STARTS_NUMBER = np.isin(np.arange(256), list(b"-0123456789"))
_ODD = np.uint64(0x9E3779B97F4A7C15)


def column_hashes(table: Table, name: str) -> Hashes:
    """0 for an empty cell. A cell that did not parse counts as its text."""
    cells = table.frame[name]
    if cells.dtype.kind == "M":
        microseconds = cells.to_numpy("datetime64[us]").view(np.int64)
        hashes = _mixed((microseconds + 500) // 1000, _MOMENT)
    elif is_in_hundredths(table, name):
        hashes = _of_numbers(cells.to_numpy(float) / 100)
    elif cells.dtype.kind in "iu" and not cells.hasnans and cells.max() < 2**63:
        hashes = _mixed(cells.to_numpy(np.int64), _WHOLE)
    elif cells.dtype.kind in "fb":
        source = table.frame if table.original is None else table.original
        single = source.dtypes.iloc[table.frame.columns.get_loc(name)] == np.float32
        values = cells.to_numpy(float, na_value=np.nan)
        digits = SINGLE_PRECISION_DIGITS if single else DIGITS
        hashes = map_rows(lambda own: _of_numbers(own, digits), _BLOCK_ROWS, values)
    else:
        hashes = _of_texts(column_text(cells).fill_null("").combine_chunks())
    hashes[cells.isna().to_numpy()] = 0
    if (rows := table.unparsed.get(name)) is not None:
        texts = [
            (text or "").strip().encode(errors="replace") for text in table.written(name, rows)
        ]
        hashes[rows] = _of_texts(pa.array(texts, pa.large_string()))
    return hashes


def _mixed(bits: np.ndarray, kind: np.uint64) -> Hashes:
    return hash_bits((bits.view(np.uint64) ^ kind)[:, None])


def _of_numbers(values: Floats, digits: int = DIGITS) -> Hashes:
    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(values)))
        scale = _POWERS[np.fmax(decimals, 2).clip(2, _MOST_DECIMALS).astype(np.int64)]
        rounded = np.where(np.abs(values) < 1e13, np.rint(values * scale) / scale, values)
        integers = rounded.astype(np.int64)
    whole = (integers == rounded) & (np.abs(rounded) < 2.0**63)
    return _mixed(np.where(whole, integers, rounded.view(np.int64) ^ np.int64(_FRACTION)), _WHOLE)


def _of_texts(texts: pa.Array) -> Hashes:
    """Text that is a plain number counts as that number, as 007 comes back from a sheet as 7."""
    _, offset_bytes, text_bytes = texts.buffers()
    offsets = np.frombuffer(offset_bytes, np.int64)[texts.offset :][: len(texts) + 1]
    data = np.frombuffer(text_bytes or b"\0", np.uint8)
    # pandas makes some buffers writable, for which the kernel would be compiled once more.
    offsets.flags.writeable = data.flags.writeable = False
    hashes = _mixed(hash_texts(data, offsets), _TEXT)
    rows = np.flatnonzero(_STARTS_NUMBER[data.take(offsets[:-1], mode="clip")])
    suspects = texts.take(rows)
    whole = pc.match_substring_regex(suspects, r"^-?0*[0-9]{1,18}$").to_numpy(False)
    hashes[rows[whole]] = _mixed(suspects.filter(whole).cast(pa.int64()).to_numpy(), _WHOLE)
    rows, suspects = rows[~whole], suspects.filter(~whole)
    decimal = pc.match_substring_regex(suspects, r"^-?[0-9]{1,12}\.[0-9]+$").to_numpy(False)
    hashes[rows[decimal]] = _of_numbers(suspects.filter(decimal).cast(pa.float64()).to_numpy())
    return hashes


def digest_of(content: object) -> str:
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:24]


def joined(columns: Iterable[Hashes]) -> Hashes:
    """One hash for a key of several columns, which is 0 if all its cells are empty."""
    first, *others = columns
    for hashes in others:
        first = first * _ODD + hashes
    return first


def numbered(hashes: Hashes) -> tuple[pd.Index, Ints]:
    """An index that tells equal hashes apart, by how many of each came before; and that count."""
    copies = np.zeros(len(hashes), np.int64)
    if (index := pd.Index(hashes)).is_unique:
        return index, copies
    rows = np.flatnonzero(index.duplicated(keep=False))
    copies[rows] = pd.Series(rows).groupby(hashes[rows], sort=False).cumcount()
    return pd.Index(with_copies(hashes, copies)), copies


def with_copies(hashes: Hashes, copies: Ints) -> Hashes:
    return hashes + copies.astype(np.uint64) * _ODD


@dataclass(frozen=True, eq=False)
class RowHashes:
    """What a review knows of some rows."""

    cells: Mapping[str, NDArray[np.uint32]]  # by column
    key: tuple[str, ...] = ()
    keys: Hashes | None = None  # in full, as a million keys would collide in 32 bits
    _numbered: dict[frozenset[str], tuple[pd.Index, Ints]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, names: Sequence[str], key: tuple[str, ...]) -> Self:
        of_key = {name: column_hashes(table, name) for name in key}

        def short(name: str) -> NDArray[np.uint32]:
            return (of_key[name] if name in key else column_hashes(table, name)).astype(CELL_HASH)

        cells = dict(zip(names, map_items(short, names, len(table) // 10), strict=True))
        return cls(cells, key, joined(of_key.values()).astype(KEY_HASH) if key else None)

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    @cached_property
    def layout(self) -> Layout:
        return Layout(tuple(self.cells), self.key)

    @cached_property
    def total(self) -> int:
        """The same for the same rows in any order."""
        return int(hash_bits(self.numbered(self.cells)[0].to_numpy(copy=True)[:, None]).sum())

    def shared_with(self, other: "RowHashes") -> list[str]:
        return [name for name in self.cells if name in other.cells]

    def content(self, names: Iterable[str], rows: Ints | slice = slice(None)) -> Hashes:
        """A sum over these columns, so that subtracting one leaves it out."""
        total = np.zeros(len(self) if isinstance(rows, slice) else len(rows), np.uint64)
        for name in names:
            weight = int.from_bytes(hashlib.blake2b(ascii(name).encode(), digest_size=8).digest())
            total += self.cells[name][rows] * np.uint64(weight | 1)
        return total

    def numbered(self, names: Iterable[str]) -> tuple[pd.Index, Ints]:
        if (chosen := frozenset(names)) not in self._numbered:
            self._numbered[chosen] = numbered(self.content(chosen))
        return self._numbered[chosen]

    def keys_beside(self, other: "RowHashes") -> tuple[Hashes, Hashes] | None:
        """These rows' keys, and the values that the other rows have in the same columns."""
        if self.keys is None or not set(self.key) <= set(other.cells):
            return None
        if self.key == other.key and other.keys is not None:
            return self.keys, other.keys
        return self.content(self.key), other.content(self.key)

    def packed(self, rows: Sequence[int]) -> list[bytes]:
        """Each row's hashes, in the order of the layout."""
        taken = np.column_stack([own[list(rows)] for own in self.cells.values()])
        return [row.tobytes() for row in taken]
