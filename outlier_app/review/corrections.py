"""The value that a correction puts in a cell, and which corrections still apply."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.columns.cells import PLAIN, filled_sample, kind_of, sample_of
from outlier_app.errors import InputError
from outlier_app.export.cleaned import Cleaning, typed_value
from outlier_app.findings import Finding
from outlier_app.phrases import quoted
from outlier_app.predict.blame import SWAPPED
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.percentages import is_in_hundredths
from outlier_app.read.values.numbers import number_form
from outlier_app.store.marks import Mark
from outlier_app.store.reviews import Decision
from outlier_app.table import Table, written_text

from .standing import Grounds

MOST_DECIMALS = 6
SAMPLE_ROWS = 500
LOG_COLUMNS = ("row", "key", "column", "action", "old", "new", "outcome", "decided", "note")
APPLIED = "applied"

Cell = tuple[int, str]  # a row and a column


def plain_text(value: Any, table: Table, column: str) -> str | None:
    """A value for this column as it is stored: 1234.5, 2025-03-04 or text. None is a blank.

    Text is read as the table's own cells were.
    """
    if not (text := (written_text(value) or "").strip()):
        return None
    cells = table.frame[column]
    if cells.dtype.kind == "b":
        truth = {"true": "True", "1": "True", "false": "False", "0": "False"}
        if text.casefold() not in truth:
            raise InputError(f"{column} holds true or false, and {quoted(text)} is neither.")
        return truth[text.casefold()]
    if (kind := kind_of(cells)) == "text":
        return text
    if kind == "number" and isinstance(value, Real) and not isinstance(value, bool):
        return str(int(value)) if isinstance(value, Integral) else written_text(float(value))
    parsed = PLAIN.spelt_as(table.options).parse(pd.Series([text]), kind).iloc[0]
    if pd.isna(parsed) or (kind == "date" and not isinstance(value, str | date | np.datetime64)):
        raise InputError(f"{column} holds {kind}s, and {quoted(text)} cannot be read as one.")
    if kind == "number" and (unit := _unit(text)):  # 5k is not 5, nor is a slip of the finger
        own = table.written(column, sample_of(np.arange(len(table)), SAMPLE_ROWS))
        if unit not in map(_unit, own):
            raise InputError(f"{column} holds numbers, and {quoted(text)} cannot be read as one.")
    return written_text(parsed)


def _unit(text: str | None) -> str:
    return form.unit if (form := number_form((text or "").strip())) else ""


def stored_texts(values: Mapping[Cell, Any], table: Table) -> dict[Cell, str | None]:
    """A percentage is stored as a share, since next week's table may be a sheet."""
    powers = _powers(table, (column for _, column in values))
    read = cache(lambda value, column: _scaled(plain_text(value, table, column), -powers[column]))
    return {(row, column): read(value, column) for (row, column), value in values.items()}


def _powers(table: Table, columns: Iterable[str]) -> dict[str, int]:
    """Of ten, by which each column's values exceed the stored ones."""
    return {name: 2 * is_in_hundredths(table, name) for name in set(columns)}


def _scaled(text: str | None, power: int) -> str | None:
    with suppress(InvalidOperation):  # the column held text then
        return f"{Decimal(text).scaleb(power):f}" if text and power else text
    return text


def proposed_values(findings: Iterable[Finding], rows: Prepared) -> dict[Cell, Any]:
    """Each expected value, by row and column, as precisely as the column's other cells are."""
    values, steps = {}, {}
    for each in findings:
        if (value := each.expected) is None or each.row is None or not each.column:
            continue
        cells = rows.table.frame[each.column]
        if each.column not in steps:
            steps[each.column] = _precision(filled_sample(cells).dropna())
        if isinstance(value, pd.Timestamp) and kind_of(cells) == "date":
            value = value.round(steps[each.column])
        elif isinstance(value, float) and kind_of(cells) == "number":
            decimals = steps[each.column]
            value = float(f"{value:.6g}") if decimals is None else round(value, decimals)
        elif not isinstance(value, str | int) and each.column in rows.preparation.kinds:
            value = rows.preparation.kinds[each.column].format(each.expected_value)
        values[each.row, each.column] = value
        if each.kind == SWAPPED:  # half a swap would lose this cell's value
            values |= {
                (each.row, x): cells.iloc[each.row] for x in each.columns if x != each.column
            }
    return values


def _precision(cells: pd.Series) -> Any:
    """The unit of time, or the number of decimals, that nearly all cells are whole in."""
    if kind_of(cells) == "date":
        return next((x for x in ("D", "min") if cells.dt.floor(x).eq(cells).mean() > 0.98), "s")
    if kind_of(cells) == "number":
        for decimals in range(MOST_DECIMALS + 1):
            if np.isclose(cells.round(decimals), cells, 2e-7, 0).mean() > 0.98:
                return decimals
    return None


def cleaning_of(
    corrections: Iterable[Decision], grounds: Grounds, marks: Mapping[int, Mark]
) -> tuple[Cleaning, pd.DataFrame]:
    """What to change, and a log of it that also names the corrections that have lapsed."""
    match, ordered = grounds.match, sorted(corrections, key=lambda x: (x.row, x.column or ""))
    rows = [each.row or 0 for each in ordered]
    powers = _powers(match.table, (each.column for each in ordered if each.column))
    cleaning, log = Cleaning(), []
    for each, row, key in zip(ordered, rows, match.key_texts(rows), strict=True):
        old = each.value["old"] if each.column else None
        new = _scaled(each.value["new"], powers[each.column]) if each.column else None
        outcome = _outcome(each, row, new, grounds)
        if outcome == APPLIED and each.column:
            cleaning.cells.setdefault(each.column, {})[row] = new
        elif outcome == APPLIED:
            cleaning.dropped.add(row)
        note = marks[row].note if row in marks else ""
        made = datetime.fromisoformat(each.made).isoformat(timespec="seconds")
        log.append((row, key, each.column, each.action, old, new, outcome, made, note))
    types = dict.fromkeys(LOG_COLUMNS, "str") | {"row": "int64"}
    return cleaning, pd.DataFrame(log, columns=LOG_COLUMNS).astype(types)


def _outcome(correction: Decision, row: int, text: str | None, grounds: Grounds) -> str:
    """What the source says now wins over a correction of what it said before."""
    match, column, basis = grounds.match, correction.column, correction.basis
    assert basis is not None
    changed = grounds.changed(row, basis)
    if column is None:
        if changed.intersection(match.names(basis.behind)):
            return "skipped: the row has changed"
        if basis.repeats and row not in grounds.in_repeats and not match.has_copy[row]:
            return "skipped: the row is no longer a repeat"
        return APPLIED
    if column not in match.hashes.cells:
        return "skipped: the column is gone"
    if column not in changed:
        texts = correction.value["old"], *match.table.written(column, np.array([row]))
        signs = {form.symbol for own in texts if (form := number_form((own or "").strip()))}
        return APPLIED if len(signs - {""}) < 2 else "skipped: the cell has changed"
    cells = match.table.frame[column]
    new = typed_value(text, cells)
    now = cells.iloc[row]
    is_done = not match.hashes.cells[column][row] if new is None else pd.notna(now) and new == now
    return "already so in the source" if is_done else "skipped: the cell has changed"
