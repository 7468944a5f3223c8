"""A column's cells as SpreadsheetML, with array operations.

What Excel has no exact type for is written as text, and text is never a formula.
"""

import datetime as dt
import re
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.arrays import Floats
from outlier_app.errors import InputError
from outlier_app.phrases import DAY
from outlier_app.read.values.cells import column_text, empty_as_null
from outlier_app.read.values.dates import SPREADSHEET_EPOCH
from outlier_app.read.values.numbers import EXACT_DIGITS
from outlier_app.read.values.texts import TEXT, holds_any, text_bytes

from .blocks import joined
from .sheet_cells import time_format

EXCEL_CHARACTERS = 32_767
HEADER_STYLE, _FIRST_FORMAT_STYLE = 1, 2

_DAY, _TIMESTAMP = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
_FIRST_DAY, _END = np.datetime64("1901-01-01"), np.datetime64("10000-01-01")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# What XML cannot hold is spelt _x001B_, and so text that looks like that has its _ spelt so.
_UNFIT = "[\0-\x08\x0b-\x1f\ufffe\uffff]"
_UNFIT_BYTES = {*range(32), ord("_"), "\uffff".encode()[0]} - {*b"\t\n"}
_SPELT = "x[0-9A-Fa-f]{4}_"

Formats = NDArray | str  # for each cell, or for all; empty for General


@dataclass
class CellWriter:
    """Collects the number formats that it meets, each of which becomes a style."""

    styles: dict[str, int] = field(default_factory=dict)

    def cells(self, cells: pd.Series) -> pa.Array:
        """Each cell from the end of its address on; null if empty. The index has the rows."""
        if cells.dtype == "str":
            return text_cells(cells)
        if isinstance(cells.dtype, np.dtype) and cells.dtype != object:
            return self._of_type(cells, cells.dtype.type)
        cells = cells.astype(object)
        codes, kinds = pd.factorize(np.fromiter(map(type, cells.to_numpy()), object, len(cells)))
        written = [self._of_type(cells[codes == code], kind) for code, kind in enumerate(kinds)]
        return pa.concat_arrays(written).take(np.argsort(np.argsort(codes, kind="stable")))

    def _of_type(self, cells: pd.Series, kind: type) -> pa.Array:
        if issubclass(kind, bool | np.bool_):
            return joined('" t="b"><v>', pa.array(cells.to_numpy(np.int8)).cast(TEXT), "</v></c>")
        values, formats = _numbers(cells.to_numpy(), kind)
        as_text = ~np.isfinite(values)
        if as_text.all():
            return text_cells(cells)
        written = joined(self._openings(formats), _digits(np.where(as_text, 0, values)), "</v></c>")
        if as_text.any():
            written = pc.replace_with_mask(written, as_text, text_cells(cells[as_text]))
        return written

    def _openings(self, formats: Formats) -> pa.Array | str:
        if not isinstance(formats, str):
            codes, distinct = pd.factorize(formats)
            return pa.array(map(self._openings, distinct), TEXT).take(codes)
        if not formats:
            return '"><v>'
        style = self.styles.setdefault(str(formats), _FIRST_FORMAT_STYLE + len(self.styles))
        return f'" s="{style}"><v>'


def text_cells(cells: pd.Series, style: int = 0) -> pa.Array:
    text = empty_as_null(column_text(cells)).combine_chunks()
    if (at := pc.index(pc.greater(pc.utf8_length(text), EXCEL_CHARACTERS), True).as_py()) >= 0:
        raise InputError(
            f"Row {cells.index[at] + 1:,} has a cell of over {EXCEL_CHARACTERS:,} characters, "
            "which Excel cannot hold: export as CSV or Parquet."
        )
    opening = f'" s="{style}' * bool(style) + '" t="inlineStr"><is><t xml:space="preserve">'
    return joined(opening, escaped(text), "</t></is></c>")


def escaped(text: pa.Array) -> pa.Array:
    data = text_bytes(text)[0]
    for sign, entity in _ENTITIES.items():
        if holds_any(data, sign.encode()):
            text = pc.replace_substring(text, sign, entity)
    if not holds_any(data, _UNFIT_BYTES):
        return text
    unfit = pc.match_substring_regex(text, f"{_UNFIT}|_{_SPELT}")
    spelt = [
        re.sub(f"{_UNFIT}|_(?={_SPELT})", lambda found: f"_x{ord(found[0]):04X}_", cell)
        for cell in text.filter(unfit).to_pylist()
    ]
    return pc.replace_with_mask(text, unfit, pa.array(spelt, TEXT))


def _digits(values: Floats) -> pa.Array:
    """The fewest that read back the same, which can be 17."""
    whole = (np.abs(values) < 10**EXACT_DIGITS) & (values == np.trunc(values))
    return pa.array(values.astype(np.int64) if whole.all() else values).cast(TEXT)


def _numbers(cells: NDArray, kind: type) -> tuple[Floats, Formats]:
    """Cells of one type as a sheet stores them; NaN for those that it cannot."""
    if issubclass(kind, dt.date | np.datetime64) and kind is not type(pd.NaT):
        moments = _without_zoned(cells).astype("datetime64[us]")
        days = (moments - SPREADSHEET_EPOCH) / np.timedelta64(1, "D")
        fits = (moments >= _FIRST_DAY) & (moments < _END)
        return np.where(fits, days, np.nan), _either(days % 1 == 0, _DAY, _TIMESTAMP)
    if issubclass(kind, dt.time):
        moments = np.array([dt.datetime.combine(dt.date.min, cell) for cell in cells])
        spans = _without_zoned(moments).astype("datetime64[us]") - np.datetime64(dt.date.min)
        return _durations(spans, elapsed=False)
    if issubclass(kind, dt.timedelta | np.timedelta64):
        return _durations(cells.astype("timedelta64[us]"), elapsed=True)
    if issubclass(kind, Decimal):
        values = np.array([float(cell) if _fits_a_float(cell) else np.nan for cell in cells])
        return values, np.array(list(map(_decimal_format, cells)), object)
    if issubclass(kind, int | np.integer):
        fits = (cells > -(10**EXACT_DIGITS)) & (cells < 10**EXACT_DIGITS)
        values = np.where(fits, np.where(fits, cells, 0).astype(float), np.nan)
    elif issubclass(kind, float | np.floating):
        values = cells.astype(float)
    else:
        return np.full(len(cells), np.nan), ""
    formatted = hasattr(cells[0], "number_format")
    return values, np.array([cell.number_format for cell in cells], object) if formatted else ""


def _without_zoned(cells: NDArray) -> NDArray:
    if cells.dtype != object:
        return cells
    return np.array([None if getattr(cell, "tzinfo", None) else cell for cell in cells], object)


def _durations(spans: NDArray, elapsed: bool) -> tuple[Floats, Formats]:
    seconds = spans / np.timedelta64(1, "s")
    formats = (time_format(True, has_fraction, elapsed) for has_fraction in (True, False))
    return np.where(seconds >= 0, seconds / DAY, np.nan), _either(seconds % 1 > 0, *formats)


def _either(chosen: NDArray, one: str, other: str) -> NDArray:
    return np.array([other, one], object)[chosen.astype(int)]


def _decimal_format(cell: Decimal) -> str:
    places = -int(cell.as_tuple().exponent) if cell.is_finite() else 0
    return "0." + "0" * min(places, EXACT_DIGITS) if places > 0 else ""


def _fits_a_float(cell: Decimal) -> bool:
    exact = cell.is_finite() and Decimal(f"{float(cell):.{EXACT_DIGITS}g}") == cell
    return exact and abs(cell) < 10**EXACT_DIGITS
