"""Money, percentages, times and durations as a sheet holds them: numbers with a number format."""

from decimal import Decimal

import numpy as np
import pandas as pd

from outlier_app.phrases import DAY
from outlier_app.read.values.cells import is_gap
from outlier_app.read.values.formatted import Amount, format_like, with_format
from outlier_app.read.values.numbers import number_form
from outlier_app.read.values.times import TIME, time_seconds
from outlier_app.table import cell_text

_SAMPLE = 300


def sheet_cells(cells: pd.Series, typed: pd.Series) -> pd.Series:
    """`cells` are as written, and `typed` as they were read. Other text stays text."""
    if typed.dtype.kind in "iuf":
        pairs = zip(cells.tolist(), typed.tolist(), strict=True)
        return pd.Series([_number(*pair) for pair in pairs], cells.index, object)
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


def _number(cell: object, value: float) -> object:
    form = number_form(cell.strip()) if isinstance(cell, str) and np.isfinite(value) else None
    if not form or form.long or form.padded:
        return cell
    if not (form.symbol or form.unit):
        return value
    number_format = format_like(form, value)
    if form.symbol == "%":  # 7 / 100 is not the float that 0.07 is
        value = float(Decimal(repr(value)).scaleb(-2))
    return with_format(value, number_format)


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
