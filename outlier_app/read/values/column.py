"""Count the spellings in one column, then parse its cells."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.lazy import lazy_property

from .cells import BOOLEANS, FORMULA, FORMULA_ERRORS, GAPS, GAPS_AMONG_VALUES, column_text
from .dates import Dates, date_forms, from_serial, read_dates
from .formatted import Amount
from .numbers import EXACT_DIGITS, NumberForm, number_forms, read_numbers
from .shapes import Shapes
from .spelling import FEW_WORDS, CellCounts, Spelling
from .texts import (
    Distinct,
    among,
    begins_with_any,
    byte_lengths,
    composed,
    highest_byte,
    text_bytes,
)

_SAMPLE = 50  # cells tried first, since a cast that fails is slow
_INTEGER = NumberForm(digits="9")
_DECIMAL = NumberForm(marks=".", digits="9.9")
_FLOAT = NumberForm(digits="9.9", exponent=True)
_PLAIN = re.compile(r"[-+]?\d*\.?\d*([eE][-+]?\d+)?|nan|NaN")
_WIDE_DIGIT = re.compile(rb"\xef\xbc[\x90-\x99]")  # full-width 0 to 9
# A longer cell is prose, and needs no shape of its own, unless it is a formula or a run of digits.
_LONGEST_VALUE = 100  # bytes
_LONG_VALUE = r"^(?:=|\D{0,10}[\d.,'’\pZ]{20})"
_PROVES_POINT = re.compile(r"^[-+]?(0?|\d{4,})\.\d+$|\.(\d\d?|\d{4,})$")
_DTYPE_KINDS = {"number": "iuf", "date": "M", "boolean": "b"}


class ColumnParser:
    def __init__(self, cells: pd.Series) -> None:
        self._cells = cells
        self._typed = _typed_values(cells)
        # Set by `parse`: the filled cells that became gaps, and their texts.
        self.unparsed: Ints = np.empty(0, np.int64)
        self.unparsed_texts = Counter[str]()

    def tally(self) -> CellCounts:
        if isinstance(self._cells.dtype, pd.CategoricalDtype):
            return CellCounts(len(self._cells), self._cells.count(), words={"": None}, textual=True)
        if self._typed is not None and not _may_be_compact_dates(self._typed.to_numpy()):
            return _count_typed(self._typed)
        if self._plain is not None and (forms := self._plain_forms(self._plain)):
            return CellCounts(len(self._plain), forms.total(), forms)
        return self._count_shapes()

    def parse(self, spelling: Spelling) -> pd.Series | NDArray:
        typed = self._typed
        if typed is not None and typed.dtype.kind in _DTYPE_KINDS.get(spelling.kind, ""):
            return typed
        match spelling.kind:
            case "number":
                return self._parse_numbers(spelling)
            case "date":
                return self._parse_dates(spelling)
            case "boolean":
                self._tag_unparsed(self._failed_formulas[self._shapes.index])
                flags, gaps = pd.Series(self._true_rows()), self._in_rows(self._gaps)
                return flags if spelling.complete else flags.astype("boolean").mask(gaps)
        return self._tidy_text(spelling)

    @lazy_property
    def _text(self) -> pa.ChunkedArray:
        return column_text(self._cells, exact=True)

    @lazy_property
    def _sample(self) -> list[str]:
        return self._text[:_SAMPLE].drop_null().to_pylist()

    @lazy_property
    def _plain(self) -> NDArray | None:
        """The cells as numbers, if Arrow can cast them all: the fast path for clean files."""
        if not all(len(cell) <= _LONGEST_VALUE and _PLAIN.fullmatch(cell) for cell in self._sample):
            return None
        if all(cell.lstrip("-").isdigit() for cell in self._sample):
            with suppress(pa.ArrowInvalid):
                integers = self._text.cast(pa.int64())
                zeros = self._text.filter(pc.starts_with(self._text, "0"))
                padded = (pc.max(pc.binary_length(zeros)).as_py() or 0) > 1
                return None if padded else integers.to_numpy()
        with suppress(pa.ArrowInvalid):
            return self._text.cast(pa.float64()).to_numpy()
        return None

    def _plain_forms(self, numbers: NDArray) -> Counter[NumberForm] | None:
        """The forms of plain numbers; None if they could be codes, dates or grouped thousands."""
        present = len(numbers) - int(np.count_nonzero(np.isnan(numbers)))
        too_long = (
            not present or max(-float(np.nanmin(numbers)), np.nanmax(numbers)) >= 10**EXACT_DIGITS
        )
        if too_long or _may_be_compact_dates(numbers):
            return None
        if numbers.dtype.kind == "i":
            negative = bool(numbers.min() < 0)
            widths = (x.values() for x in pc.binary_length(self._text).value_counts().to_pylist())
            return Counter({NumberForm(digits="9" * w, negative=negative): n for w, n in widths})
        settled = any(_PROVES_POINT.search(cell) for cell in self._sample)
        return Counter({_DECIMAL: present}) if settled else None

    @lazy_property
    def _distinct(self) -> Distinct:
        """From here on, arrays have an entry for each of its texts unless they say otherwise."""
        return Distinct.of(self._text)

    @lazy_property
    def _shapes(self) -> Shapes:
        cells = self._distinct.trimmed
        if highest_byte(cells) >= 0xEF and _WIDE_DIGIT.search(text_bytes(cells)[0].data):
            cells = pc.utf8_normalize(cells, "NFKC")
        prose = byte_lengths(cells) > _LONGEST_VALUE
        if not prose.any():
            return Shapes.of(cells)
        prose &= ~pc.match_substring_regex(cells, _LONG_VALUE).to_numpy(zero_copy_only=False)
        return replace(Shapes.of(pc.if_else(prose, "prose", cells)), cells=cells)

    def _in_rows(self, chosen: Bools) -> Bools:
        """For each row, whether it has one of the chosen shapes."""
        return chosen[self._shapes.index][self._distinct.index]

    @lazy_property
    def _gaps(self) -> Bools:
        """For each shape."""
        return self._shapes.among(GAPS_AMONG_VALUES) | self._failed_formulas

    @lazy_property
    def _failed_formulas(self) -> Bools:
        """For each shape. They say nothing of their column's kind, like gaps, but are faults."""
        failed = self._shapes.among(FORMULA_ERRORS)
        if begins_with_any(self._shapes.distinct, b"=").any():
            failed[list(self._shapes.matching(FORMULA))] = True
        return failed

    @lazy_property
    def _number_forms(self) -> dict[int, NumberForm]:
        return number_forms(self._shapes)

    @lazy_property
    def _date_forms(self) -> dict[int, re.Match[str]]:
        return date_forms(self._shapes)

    @lazy_property
    def _dates(self) -> dict[str, Dates]:
        return read_dates(self._shapes, self._date_forms)

    def _first(self, chosen: Bools) -> str:
        return self._shapes.cells[int(chosen.argmax())].as_py() if chosen.any() else ""

    def _first_few(self, chosen: Bools) -> list[str]:
        places = np.flatnonzero(chosen)
        found = self._shapes.cells.take(places[:_SAMPLE]).unique()
        if len(found) <= FEW_WORDS:
            found = self._shapes.cells.take(places).unique()
        return found[: FEW_WORDS + 1].to_pylist()

    def _count_shapes(self) -> CellCounts:
        shapes, distinct = self._shapes, self._distinct
        rows = shapes.counts  # of each shape
        if distinct.counts is not None:
            rows = np.bincount(shapes.index, distinct.counts).astype(np.int64)
        counts = CellCounts(len(self._cells), int(rows[~self._gaps].sum()))
        counts.booleans = int(rows[shapes.among(BOOLEANS)].sum())
        counts.textual = bool((self._gaps & ~shapes.among(GAPS)).any())
        counts.faults = int(rows[self._failed_formulas].sum())
        ambiguous, known = np.zeros((2, len(shapes.distinct)), dtype=bool)
        for at, form in self._number_forms.items():
            counts.numbers[form] += int(rows[at])
            ambiguous[at], known[at] = form.ambiguous, True
        counts.ambiguous_number = self._first(ambiguous[shapes.index]) if ambiguous.any() else ""
        words = (~known & ~self._gaps)[shapes.index]
        if self._date_forms:
            dmy, mdy = self._dates["dmy"], self._dates["mdy"]
            as_dmy, as_mdy = ~np.isnat(dmy), ~np.isnat(mdy)
            counts.dates = distinct.rows(as_dmy | as_mdy)
            counts.orders["dmy"] = distinct.rows(as_dmy & ~as_mdy)
            counts.orders["mdy"] = distinct.rows(as_mdy & ~as_dmy)
            counts.ambiguous_date = self._first(as_dmy & as_mdy & (dmy != mdy))
            parts = [form.groupdict() for form in self._date_forms.values()]
            counts.dotted = any("dot" in one for one in parts)
            counts.zoned = any(one.get("zone") or one.get("side") for one in parts)
            words &= ~(as_dmy | as_mdy)
        counts.words = dict.fromkeys(self._first_few(words))
        return counts

    def _parse_numbers(self, spelling: Spelling) -> NDArray:
        """For each row."""
        if spelling.from_booleans:
            return np.where(self._in_rows(self._gaps), np.nan, self._true_rows())
        values = self._plain
        if values is None or (values.dtype.kind != "i" and spelling.decimal != "."):
            values = self._read_numbers(spelling)
            self._tag_unparsed(np.isnan(values))
            values = values[self._distinct.index]
        return values.astype(np.int64 if spelling.integers else float, copy=False)

    def _true_rows(self) -> Bools:
        return self._in_rows(self._shapes.among(frozenset({"true"})))

    def _read_numbers(self, spelling: Spelling) -> Floats:
        forms = {at: form for at, form in self._number_forms.items() if spelling.accepts(form)}
        return read_numbers(self._shapes, forms, spelling.decimal)

    def _parse_dates(self, spelling: Spelling) -> Dates:
        """For each row."""
        values = self._dates[spelling.date_order]
        if spelling.serial_days:
            values = np.where(np.isnat(values), from_serial(self._read_numbers(spelling)), values)
        self._tag_unparsed(np.isnat(values))
        return values[self._distinct.index]

    def _tag_unparsed(self, missing: Bools) -> None:
        if not missing.any():
            return
        shapes, index = self._shapes, self._distinct.index
        unparsed = missing & (~self._gaps | self._failed_formulas)[shapes.index]
        self.unparsed = np.flatnonzero(unparsed[index])
        places = np.arange(len(unparsed))[index][self.unparsed]
        self.unparsed_texts = Counter(shapes.cells.take(places).to_pylist())

    def _tidy_text(self, spelling: Spelling) -> pd.Series:
        """For each row. Equal-looking cells become equal: no padding, and accents composed."""
        is_text = self._cells.dtype == "str"
        raw = self._text if is_text else column_text(self._cells)
        distinct = self._distinct if is_text else Distinct.of(raw)
        text = composed(distinct.trimmed)
        if spelling.from_booleans:
            text = pc.ascii_capitalize(text)
        missing = among(
            text, GAPS_AMONG_VALUES if spelling.from_booleans or spelling.codes else GAPS
        )
        if begins_with_any(text.filter(missing), b"#").any():
            self._tag_unparsed(self._shapes.among(FORMULA_ERRORS)[self._shapes.index])
        if distinct.rows(missing) == raw.null_count and text is distinct.texts:
            return pd.Series(raw, dtype="str")
        tidy = pd.array(pc.if_else(missing, None, text) if missing.any() else text, dtype="str")
        return pd.Series(tidy[distinct.index], copy=False)


def _typed_values(cells: pd.Series) -> pd.Series | None:
    """The column in NumPy's types, if it already holds numbers, dates or booleans."""
    kind = cells.dtype.kind
    if kind in "iufb" and isinstance(cells.dtype, np.dtype):
        return cells if kind != "f" else cells.astype(float)
    if kind in "iu" and not cells.hasnans:
        return pd.Series(cells.to_numpy(), copy=False)
    if kind in "iu" and _merge_as_floats(cells.dropna().to_numpy()):
        return None
    if cells.dtype == object:
        return _unboxed(cells)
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


def _unboxed(cells: pd.Series) -> pd.Series | None:
    """Python's numbers or dates, as a sheet holds them, unless a cell says more as text."""
    inferred, objects = pd.api.types.infer_dtype(cells), cells.to_numpy()
    if inferred == "datetime" and not any(getattr(cell, "tzinfo", None) for cell in objects):
        with suppress(ValueError, TypeError):
            return _typed_values(cells.astype("datetime64[us]"))
    if inferred not in ("floating", "mixed-integer-float"):
        return None
    if any(issubclass(kind, Amount) for kind in set(map(type, objects))):
        return None
    with suppress(OverflowError):
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        # Among integers, long ones may be codes, and whole floats may be integers too.
        if inferred == "floating" or (
            np.nanmax(abs(values)) < 10**EXACT_DIGITS and (values % 1 > 0).any()
        ):
            return pd.Series(values, copy=False)
    return None


def _merge_as_floats(integers: NDArray) -> bool:
    long = integers[np.abs(integers) >= 10**EXACT_DIGITS]
    return len(np.unique(long.astype(float))) < len(np.unique(long))


def _count_typed(values: pd.Series) -> CellCounts:
    filled, kind = int(values.count()), values.dtype.kind
    if kind == "b":
        return CellCounts(len(values), filled, booleans=filled)
    if kind == "M":
        return CellCounts(len(values), filled, dates=filled)
    return CellCounts(len(values), filled, Counter({_FLOAT if kind == "f" else _INTEGER: filled}))


def _may_be_compact_dates(values: NDArray) -> bool:
    """Whether the numbers lie where dates such as 20240131 do."""
    if values.dtype.kind not in "iuf" or not len(values):
        return False
    return float(np.fmin.reduce(values)) >= 19000101 and float(np.fmax.reduce(values)) <= 21001231
