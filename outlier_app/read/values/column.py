"""One column of cells: count what they look like, then read them as decided."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Floats

from .cells import BOOLEANS, GAPS, GAPS_AMONG_VALUES, column_text
from .dates import Dates, date_forms, from_serial, part, read_dates
from .numbers import EXACT_DIGITS, NumberForm, number_forms, read_numbers
from .shapes import Shapes
from .spelling import FEW_WORDS, Spelling, Tally

_PROBE = 50  # cells tried first, since a cast that fails is slow
_INTEGER = NumberForm(digits="9")
_POINTED = NumberForm(marks=".", digits="9.9")
_STORED = NumberForm(digits="9.9", exponent=True)
_PLAIN = re.compile(r"[-+.\deE]+|nan|NaN")
_SETTLES_POINT = re.compile(r"^[-+]?(0?|\d{4,})\.\d+$|\.(\d\d?|\d{4,})$")
_DTYPE_KINDS = {"number": "iuf", "date": "M", "boolean": "b"}


@dataclass(frozen=True)
class Parsed:
    values: pd.Series | NDArray
    strays: Counter[str] = field(default_factory=Counter)  # cells that had to become gaps


class Column:
    def __init__(self, cells: pd.Series) -> None:
        self._cells = cells
        self._stored = _stored_values(self._cells)

    def tally(self) -> Tally:
        if isinstance(self._cells.dtype, pd.CategoricalDtype):
            return Tally(len(self._cells), self._cells.count(), words={"": None}, textual=True)
        if self._stored is not None and not _may_be_compact_dates(self._stored.to_numpy()):
            return _tally_stored(self._stored)
        if self._plain is not None and (forms := self._plain_forms(self._plain)):
            return Tally(len(self._plain), forms.total(), forms)
        return self._tally_shapes()

    def parse(self, spelling: Spelling) -> Parsed:
        stored = self._stored
        if stored is not None and stored.dtype.kind in _DTYPE_KINDS.get(spelling.kind, ""):
            return Parsed(stored)
        match spelling.kind:
            case "number":
                return self._parse_numbers(spelling)
            case "date":
                return self._parse_dates(spelling)
            case "boolean":
                truths = pd.Series(self._marks(frozenset({"true"})))
                gaps = self._gaps
                return Parsed(truths if spelling.complete else truths.astype("boolean").mask(gaps))
        return Parsed(self._tidy_text(spelling))

    @cached_property
    def _text(self) -> pa.ChunkedArray:
        return column_text(self._cells, exact=True)

    @cached_property
    def _probe(self) -> list[str]:
        return self._text[:_PROBE].drop_null().to_pylist()

    @cached_property
    def _plain(self) -> NDArray | None:
        """The cells as numbers, if a program wrote them all: the quick way through clean files."""
        if not all(map(_PLAIN.fullmatch, self._probe)):
            return None
        if all(cell.lstrip("-").isdigit() for cell in self._probe):
            with suppress(pa.ArrowInvalid):
                integers = self._text.cast(pa.int64())
                return None if self._has_leading_zero() else integers.to_numpy()
        with suppress(pa.ArrowInvalid):
            return self._text.cast(pa.float64()).to_numpy()
        return None

    def _has_leading_zero(self) -> bool:
        zeros = self._text.filter(pc.starts_with(self._text, "0"))
        return (pc.max(pc.binary_length(zeros)).as_py() or 0) > 1

    def _plain_forms(self, numbers: NDArray) -> Counter[NumberForm] | None:
        """Forms that can stand for the cells, unless these need a closer look."""
        present = numbers[~np.isnan(numbers)]
        if not len(present) or np.abs(present).max() >= 10**EXACT_DIGITS:
            return None
        if _may_be_compact_dates(present):
            return None
        if numbers.dtype.kind == "i":
            negative = bool(numbers.min() < 0)
            widths = enumerate(np.bincount(pc.binary_length(self._text)).tolist())
            return +Counter({NumberForm(digits="9" * w, negative=negative): n for w, n in widths})
        settled = any(_SETTLES_POINT.search(cell) for cell in self._probe)
        return Counter({_POINTED: len(present)}) if settled else None

    @cached_property
    def _shapes(self) -> Shapes:
        cells = _trim(self._text.fill_null("")).combine_chunks()
        if not _is_ascii(cells) and pc.any(pc.match_substring_regex(cells, "[０-９]")).as_py():
            cells = pc.utf8_normalize(cells, "NFKC")
        return Shapes.of(cells)

    def _marks(self, words: frozenset[str]) -> Bools:
        return self._shapes.among(words)[self._shapes.index]

    @cached_property
    def _gaps(self) -> Bools:
        return self._marks(GAPS_AMONG_VALUES)

    @cached_property
    def _number_forms(self) -> dict[int, NumberForm]:
        return number_forms(self._shapes)

    @cached_property
    def _date_forms(self) -> dict[int, re.Match[str]]:
        return date_forms(self._shapes)

    @cached_property
    def _dates(self) -> dict[str, Dates]:
        return read_dates(self._shapes, self._date_forms)

    def _first(self, rows: Bools) -> str:
        return self._shapes.cells[int(rows.argmax())].as_py() if rows.any() else ""

    def _tally_shapes(self) -> Tally:
        shapes = self._shapes
        tally = Tally(len(self._cells), int((~self._gaps).sum()))
        tally.booleans = int(shapes.counts[shapes.among(BOOLEANS)].sum())
        tally.textual = bool((shapes.among(GAPS_AMONG_VALUES) & ~shapes.among(GAPS)).any())
        ambiguous, known = np.zeros((2, len(shapes.distinct)), dtype=bool)
        for at, form in self._number_forms.items():
            tally.numbers[form] += int(shapes.counts[at])
            ambiguous[at], known[at] = form.ambiguous, True
        tally.ambiguous_number = self._first(ambiguous[shapes.index])
        words = ~known[shapes.index] & ~self._gaps
        if self._date_forms:
            dmy, mdy = self._dates["dmy"], self._dates["mdy"]
            as_dmy, as_mdy = ~np.isnat(dmy), ~np.isnat(mdy)
            tally.dates = int((as_dmy | as_mdy).sum())
            tally.orders.update(
                dmy=int((as_dmy & ~as_mdy).sum()), mdy=int((as_mdy & ~as_dmy).sum())
            )
            tally.ambiguous_date = self._first(as_dmy & as_mdy & (dmy != mdy))
            tally.dotted = any(part(form, "dot") for form in self._date_forms.values())
            tally.zoned = any(
                part(form, "zone") or part(form, "side") for form in self._date_forms.values()
            )
            words &= ~(as_dmy | as_mdy)
        distinct = shapes.cells.filter(words).unique()[: FEW_WORDS + 1]
        tally.words = dict.fromkeys(distinct.to_pylist())
        return tally

    def _parse_numbers(self, spelling: Spelling) -> Parsed:
        if spelling.from_booleans:
            return Parsed(pd.Series(self._marks(frozenset({"true"})), dtype=float).mask(self._gaps))
        plain = self._plain
        if plain is not None and (plain.dtype.kind == "i" or spelling.decimal == "."):
            values, strays = plain, Counter[str]()
        else:
            values = self._read_numbers(spelling)
            strays = self._strays(np.isnan(values))
        return Parsed(values.astype(np.int64 if spelling.integers else float, copy=False), strays)

    def _read_numbers(self, spelling: Spelling) -> Floats:
        forms = {at: form for at, form in self._number_forms.items() if spelling.accepts(form)}
        return read_numbers(self._shapes, forms, spelling.decimal)

    def _parse_dates(self, spelling: Spelling) -> Parsed:
        values = self._dates[spelling.date_order]
        if spelling.serial_days:
            values = np.where(np.isnat(values), from_serial(self._read_numbers(spelling)), values)
        return Parsed(values, self._strays(np.isnat(values)))

    def _strays(self, unread: Bools) -> Counter[str]:
        return Counter(self._shapes.cells.filter(unread & ~self._gaps).to_pylist())

    def _tidy_text(self, spelling: Spelling) -> pd.Series:
        """Equal-looking cells become equal: no padding, and accents composed."""
        raw = column_text(self._cells)
        text = _trim(raw)
        if not _is_ascii(text):
            text = pc.utf8_normalize(text, "NFC")
        if spelling.from_booleans:
            text = pc.ascii_capitalize(text)
        gaps = GAPS_AMONG_VALUES if spelling.from_booleans or spelling.codes else GAPS
        missing = pc.is_in(pc.ascii_lower(text), pa.array(gaps, pa.large_string()))
        text = pc.if_else(missing, None, text)
        return pd.Series(raw if text.equals(raw) else text, dtype="str")


def _stored_values(cells: pd.Series) -> pd.Series | None:
    """The column in NumPy's types, if its source already knew it as numbers, dates or truths."""
    kind = cells.dtype.kind
    if kind in "iufb" and isinstance(cells.dtype, np.dtype):
        return cells if kind != "f" else cells.astype(float)
    if cells.dtype == object and pd.api.types.infer_dtype(cells) == "floating":
        return pd.Series(cells.to_numpy(dtype=float, na_value=np.nan))
    if kind in "iu" and not cells.hasnans:
        return pd.Series(cells.to_numpy(), copy=False)
    if kind in "iuf":
        return pd.Series(cells.to_numpy(dtype=float, na_value=np.nan), copy=False)
    if kind == "b":
        return cells.astype("boolean" if cells.hasnans else bool)
    if kind in "mM":
        array = pa.table([cells], [""])[0]
        unit = pa.timestamp("us") if kind == "M" else pa.duration("us")
        values = pd.Series(array.cast(unit, safe=False).to_numpy())
        return values if kind == "M" else values.dt.total_seconds()
    return None


def _tally_stored(values: pd.Series) -> Tally:
    filled = int(values.count())
    tally = Tally(len(values), filled)
    match values.dtype.kind:
        case "b":
            tally.booleans = filled
        case "M":
            tally.dates = filled
        case kind:
            tally.numbers[_STORED if kind == "f" else _INTEGER] = filled
    return tally


def _may_be_compact_dates(values: NDArray) -> bool:
    """Whether the numbers lie where dates such as 20240131 do."""
    if values.dtype.kind not in "iuf" or not len(values):
        return False
    return float(np.fmin.reduce(values)) >= 19000101 and float(np.fmax.reduce(values)) <= 21001231


def _trim(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim(text, " \t\r\n\0\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff")


def _is_ascii(text: pa.Array | pa.ChunkedArray) -> bool:
    return pc.all(pc.string_is_ascii(text)).as_py() is not False
