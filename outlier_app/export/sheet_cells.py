"""Money, percentages, times and durations as a sheet holds them: numbers with a number format."""

from decimal import Decimal
from itertools import repeat

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from outlier_app.phrases import DAY
from outlier_app.read.values.cells import column_text, is_gap
from outlier_app.read.values.formatted import Amount, format_like, with_format
from outlier_app.read.values.numbers import NumberForm, number_forms
from outlier_app.read.values.shapes import Shapes
from outlier_app.read.values.times import TIME, time_seconds
from outlier_app.table import cell_text

_SAMPLE = 300


def sheet_cells(cells: pd.Series, typed: pd.Series) -> pd.Series:
    """`cells` are as written, and `typed` as they were read. Other text stays text."""
    if typed.dtype.kind in "iuf":
        return _amounts(cells, typed.to_numpy())
    if typed.dtype == "str" and _are_times(typed):
        return _times(cells, typed)
    return cells


def stored_values(cells: pd.Series) -> pd.Series:
    """For a file without number formats, mixed currencies are text."""
    mixed = cells.dtype == object and Amount in set(map(type, cells))
    return cells.map(cell_text).astype("str") if mixed else cells


def time_format(has_seconds: bool, has_fraction: bool, elapsed: bool) -> str:
    """Elapsed hours run on past 24, and so does their sum."""
    return ("[hh]:mm" if elapsed else "hh:mm") + ":ss" * has_seconds + ".000" * has_fraction


def _amounts(cells: pd.Series, values: NDArray) -> pd.Series:
    converted = cells.to_numpy(object, copy=True)
    is_text = np.fromiter(map(isinstance, converted, repeat(str)), bool, len(cells))
    rows = np.flatnonzero(is_text & np.isfinite(values))
    shapes = Shapes.of(pc.utf8_trim_whitespace(column_text(cells.iloc[rows]).combine_chunks()))
    for form, places, _ in shapes.batches(number_forms(shapes)):
        if not (form.long or form.padded):
            converted[rows[places]] = _formatted(values[rows[places]], form)
    return pd.Series(converted, cells.index, object)


def _formatted(values: NDArray, form: NumberForm) -> NDArray:
    if not (form.symbol or form.unit):
        return values
    distinct, codes = np.unique(values, return_inverse=True)
    formats = format_like(form, 0), format_like(form, 0.5)  # of a whole value, and of any other
    stored = distinct.tolist()
    if form.symbol == "%":  # 7 / 100 is not the float that 0.07 is
        stored = [float(Decimal(repr(value)).scaleb(-2)) for value in stored]
    own = (formats[fractional] for fractional in (distinct % 1 != 0).tolist())
    return np.fromiter(map(with_format, stored, own), object, len(stored))[codes]


def _are_times(texts: pd.Series) -> bool:
    sample = [text for text in texts.dropna()[:_SAMPLE] if not is_gap(text)]
    return sum(map(bool, map(TIME.fullmatch, sample))) > 0.8 * len(sample)


def _times(cells: pd.Series, texts: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(texts)
    seconds = np.array([*map(time_seconds, distinct), np.nan])
    # Times of day seldom gather in the small hours.
    elapsed = bool(np.nanmax(seconds) >= DAY or np.nanmedian(seconds[codes]) < DAY / 6)
    converted = np.full(len(seconds), None)
    for at in np.flatnonzero(seconds >= 0).tolist():  # Excel cannot show a negative time
        parts = TIME.fullmatch(distinct[at])
        assert parts is not None
        shown = time_format(bool(parts[4]), bool(seconds[at] % 1), elapsed and not parts[5])
        converted[at] = with_format(float(seconds[at]) / DAY, shown + " AM/PM" * bool(parts[5]))
    chosen = np.where(seconds[codes] >= 0, converted[codes], cells.to_numpy(object))
    return pd.Series(chosen, cells.index, object)
