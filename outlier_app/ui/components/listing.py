"""Rows for the grid, sorted, filtered and paged on the server."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Ints
from outlier_app.phrases import shortened
from outlier_app.table import Table

BLOCK_ROWS = 50
MOST_TABLE_COLUMNS = 100
# With the two limits above, this keeps a block under 3 MB in any script.
LONGEST_CELL = 80
LONGEST_OWN_CELL = 400

_COMPARISONS = {
    "equals": operator.eq,
    "notEqual": operator.ne,
    "greaterThan": operator.gt,
    "lessThan": operator.lt,
}
_NUMBER_FILTERS = ["greaterThan", "lessThan", "inRange", "equals", "notEqual", "blank", "notBlank"]
_TEXT_FILTERS = ["contains", "notContains", "equals", "startsWith", "blank", "notBlank"]


@dataclass(frozen=True)
class GridColumn:
    """`values` has one value for each of the table's rows, or is a text for a few of them."""

    header: str
    values: np.ndarray | pd.Series | Mapping[int, str]
    options: Mapping[str, Any] = field(default_factory=dict)  # more of AG Grid's column definition
    longest: int = LONGEST_OWN_CELL
    written: Callable[[Ints], list[str | None]] | None = None  # the cells as the file has them

    @property
    def numeric(self) -> bool:
        return not isinstance(self.values, Mapping) and self.values.dtype.kind in "fiu"

    def at(self, rows: Ints) -> pd.Series:
        if isinstance(self.values, Mapping):
            return pd.Series(self.values, dtype="str").reindex(rows).reset_index(drop=True)
        return pd.Series(self.values, copy=False).iloc[rows].reset_index(drop=True)

    def shown(self, rows: Ints) -> list[Any]:
        """A cell that could not be read is a gap to the filters, and is shown as it was written."""
        cells = [cell_value(value, self.longest) for value in self.at(rows)]
        if self.written is None or None not in cells:
            return cells
        pairs = zip(cells, self.written(rows), strict=True)
        return [cell_value(text, self.longest) if cell is None else cell for cell, text in pairs]

    def definition(self, name: str) -> dict[str, Any]:
        filters = {
            "filterOptions": _NUMBER_FILTERS if self.numeric else _TEXT_FILTERS,
            "maxNumConditions": 1,
            "inRangeInclusive": True,
            "buttons": ["reset"],
        }
        definition = {
            "field": name,
            "headerName": self.header[:LONGEST_CELL],
            "headerTooltip": self.header[:LONGEST_OWN_CELL],
            "initialWidth": min(max(52 + 7 * len(self.header), 88 if self.numeric else 120), 200),
            "filter": "agNumberColumnFilter" if self.numeric else "agTextColumnFilter",
            "filterParams": filters,
        }
        if self.numeric:
            definition |= {"type": "rightAligned", "valueFormatter": {"function": "number(params)"}}
        return definition | dict(self.options)


@dataclass(frozen=True)
class Listing:
    columns: Mapping[str, GridColumn]  # by field name
    order: Ints  # the rows to list, before the user sorts or filters
    extras: Callable[[int], Mapping[str, Any]] | None = None  # more of a row's data, for renderers

    def arranged(self, sorting: Sequence[tuple[str, str]], filters: Mapping[str, Any]) -> Ints:
        rows = self.order
        for name, condition in filters.items():
            if name in self.columns:
                rows = rows[_passes(self.columns[name], rows, condition)]
        for name, direction in reversed(sorting):
            if column := self.columns.get(name):
                values = column.at(rows)
                if values.dtype == object:
                    values = values.astype("str")
                ascending = direction == "asc"
                rows = rows[values.sort_values(ascending=ascending, kind="stable").index]
        return rows

    def block(self, rows: Ints) -> list[dict[str, Any]]:
        """Each row's `id` is its position in the table."""
        cells = {name: column.shown(rows) for name, column in self.columns.items()}
        return [
            {name: values[at] for name, values in cells.items()}
            | {"id": row, **(self.extras(row) if self.extras else {})}
            for at, row in enumerate(rows.tolist())
        ]


def reason_column(sentences: pd.Series | None) -> GridColumn:
    """Empty until the sentences are ready."""
    options = {"initialWidth": 300, "tooltipField": "reason"}
    return GridColumn("Reason", {} if sentences is None else sentences, options)


def table_columns(table: Table, first: Sequence[str] = ()) -> dict[str, GridColumn]:
    """The user's own columns, under field names that AG Grid cannot mistake for paths."""
    names = [*dict.fromkeys([*first, *table.frame.columns])][:MOST_TABLE_COLUMNS]
    return {
        f"c{table.frame.columns.get_loc(name)}": GridColumn(
            name, table.frame[name], {}, LONGEST_CELL, partial(table.written, name)
        )
        for name in names
    }


def _passes(column: GridColumn, rows: Ints, condition: Mapping[str, Any]) -> Bools:
    values, kind = column.at(rows), condition.get("type")
    wanted: Any = condition.get("filter")
    if not column.numeric:
        values, wanted = values.astype("str").fillna("").str.lower(), str(wanted).lower()
    if kind in ("blank", "notBlank"):
        blank = values.isna() if column.numeric else values == ""
        passes = blank if kind == "blank" else ~blank
    elif column.numeric != (condition.get("filterType") == "number"):
        return np.ones(len(rows), bool)  # left over from another table
    elif kind == "inRange":
        passes = values.between(wanted, condition["filterTo"])
    elif kind == "startsWith":
        passes = values.str.startswith(wanted)
    elif kind in ("contains", "notContains"):
        passes = values.str.contains(wanted, regex=False) == (kind == "contains")
    else:
        passes = _COMPARISONS[str(kind)](values, wanted)
    return passes.to_numpy(bool, na_value=False)


def cell_value(value: Any, longest: int = LONGEST_CELL) -> Any:
    """JavaScript would round a long integer and lose an infinity, so those go as text."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if pd.api.types.is_float(value) and np.isfinite(value):
        return float(value)
    if pd.api.types.is_integer(value) and abs(int(value)) < 2**53:
        return int(value)
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
    return shortened(text, longest)
