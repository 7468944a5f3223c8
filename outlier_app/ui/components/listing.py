"""Rows for the grid, sorted, filtered and paged on the server."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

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


class Levels:
    """A column's distinct values in order. With them, a million rows sort or filter in a moment."""

    def __init__(self, cells: pd.Series) -> None:
        places, distinct = pd.factorize(
            cells.astype("str") if cells.dtype == object else cells, True
        )
        self.count = len(distinct)
        self.places = np.where(places < 0, self.count, places).astype(np.int32)  # gaps come last
        self._distinct = None if cells.dtype.kind in "fiu" else distinct

    @cached_property
    def texts(self) -> pd.Series:
        """By place, in lower case. Numbers are filtered as they are."""
        texts = pd.Series(self._distinct).astype("str").str.lower()
        return texts.reindex(range(self.count + 1), fill_value="")

    def sorted(self, rows: Ints, ascending: bool) -> Ints:
        """Gaps come last either way, and equal cells keep their order."""
        keys, bits = self._keys(rows, ascending).astype(np.int64), len(rows).bit_length()
        keys <<= bits
        keys |= np.arange(len(rows))
        keys.sort()
        keys &= (1 << bits) - 1
        return rows.take(keys)

    def leading(self, rows: Ints, ascending: bool, count: int) -> Ints:
        """Those that may be among the first `count` once sorted."""
        if len(rows) <= count:
            return rows
        keys = self._keys(rows, ascending)
        return rows[keys <= np.partition(keys, count)[count]]

    def _keys(self, rows: Ints, ascending: bool) -> np.ndarray:
        places = self.places.take(rows)
        if not ascending:
            np.subtract(self.count - 1, places, out=places, where=places < self.count)
        return places


# By column. They outlast a listing, which each mark makes anew.
_LEVELS: WeakKeyDictionary[Table, dict[str, Levels]] = WeakKeyDictionary()


@dataclass(frozen=True)
class GridColumn:
    """`values` has one value for each of the table's rows, or is a text for a few of them."""

    header: str
    values: np.ndarray | pd.Series | Mapping[int, str]
    options: Mapping[str, Any] = field(default_factory=dict)  # more of AG Grid's column definition
    longest: int = LONGEST_OWN_CELL
    written: Callable[[Ints], list[str | None]] | None = None  # the cells as the file has them
    known_levels: dict[str, Levels] = field(default_factory=dict)  # by header

    @property
    def numeric(self) -> bool:
        return not isinstance(self.values, Mapping) and self.values.dtype.kind in "fiu"

    def at(self, rows: Ints) -> pd.Series:
        if isinstance(self.values, Mapping):
            return pd.Series(self.values, dtype="str").reindex(rows).reset_index(drop=True)
        cells = self.values.array if isinstance(self.values, pd.Series) else self.values
        return pd.Series(cells.take(rows), copy=False)

    def levels(self, rows: int) -> Levels:
        """`rows` is the length of the table."""
        if self.header not in self.known_levels:
            cells = self.at(np.arange(rows)) if isinstance(self.values, Mapping) else self.values
            self.known_levels[self.header] = Levels(pd.Series(cells, copy=False))
        return self.known_levels[self.header]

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
            "debounceMs": 0,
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

    @cached_property
    def length(self) -> int:
        """Of the table."""
        return max(len(each.values) for each in self.columns.values())

    def arranged(self, sorting: Sequence[tuple[str, str]], filters: Mapping[str, Any]) -> Ints:
        rows = self.order
        for name, condition in filters.items():
            if name in self.columns:
                rows = rows[_passes(self.columns[name], self.length, condition).take(rows)]
        for name, direction in reversed(sorting):
            if column := self.columns.get(name):
                rows = column.levels(self.length).sorted(rows, direction == "asc")
        return rows

    def leading(self, sorting: Sequence[tuple[str, str]], count: int) -> Ints:
        """The first rows in that order, without sorting all the others."""
        rows = self.order
        for name, direction in sorting[:1]:
            if column := self.columns.get(name):
                rows = column.levels(self.length).leading(rows, direction == "asc", count)
        return replace(self, order=rows).arranged(sorting, {})[:count]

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
    levels = _LEVELS.setdefault(table, {})
    return {
        f"c{table.frame.columns.get_loc(name)}": GridColumn(
            name, table.frame[name], {}, LONGEST_CELL, partial(table.written, name), levels
        )
        for name in names
    }


def _passes(column: GridColumn, length: int, condition: Mapping[str, Any]) -> Bools:
    """For each of the table's rows."""
    kind = condition.get("type")
    wanted: Any = condition.get("filter")
    if column.numeric:
        values = pd.Series(column.values, copy=False)
    else:
        values, wanted = column.levels(length).texts, str(wanted).lower()
    if kind in ("blank", "notBlank"):
        blank = values.isna() if column.numeric else values == ""
        passes = blank if kind == "blank" else ~blank
    elif column.numeric != (condition.get("filterType") == "number"):
        return np.ones(length, bool)  # left over from another table
    elif kind == "inRange":
        passes = values.between(wanted, condition["filterTo"])
    elif kind == "startsWith":
        passes = values.str.startswith(wanted)
    elif kind in ("contains", "notContains"):
        passes = values.str.contains(wanted, regex=False) == (kind == "contains")
    else:
        passes = _COMPARISONS[str(kind)](values, wanted)
    passing = passes.to_numpy(bool, na_value=False)
    return passing if column.numeric else passing.take(column.levels(length).places)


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
