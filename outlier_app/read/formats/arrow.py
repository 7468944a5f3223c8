"""Arrow's columns as pandas', and the one type in which several columns can be joined."""

import datetime as dt
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..values.cells import column_text
from ..values.texts import TEXT

_FIRST_DAY, _LAST_DAY = np.datetime64(dt.date.min), np.datetime64(dt.date.max)


class FarDate(str):
    """A date outside Python's years 1 to 9999, such as a database's infinity, as text."""

    stored: pa.Scalar


def register_pandas_types() -> None:
    """pandas tells Arrow of its periods and intervals only once it has converted one."""
    pa.array(pd.array([], dtype="period[D]"))


def to_series(column: pa.ChunkedArray) -> pd.Series:
    """Keeps Arrow's type wherever NumPy's would change what an export writes."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):  # a storage format, not a kind of data
        is_text = types.is_string(kind.value_type)
        return to_series(column.cast(TEXT if is_text else kind.value_type))
    if types.is_string_view(kind):
        return to_series(column.cast(TEXT))
    if types.is_temporal(kind) and (far := _far_dates(column)).any():
        return _with_far_dates(column, far)
    usual = (types.is_floating, types.is_string, types.is_large_string, types.is_timestamp)
    whole = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    of_pandas = getattr(kind, "extension_name", "").startswith("pandas.")
    if whole or of_pandas or any(test(kind) for test in usual):
        return column.to_pandas()
    return pd.Series(pd.arrays.ArrowExtensionArray(column))


def from_series(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == "interval":
        return column_text(column)  # what pandas.cut makes, and Parquet cannot store
    try:
        if column.dtype == object and FarDate in map(type, column):
            kind = next(cell.stored.type for cell in column if isinstance(cell, FarDate))
            return pa.array([getattr(cell, "stored", cell) for cell in column], kind)
        return pa.array(column)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return column_text(column)  # cells of several types


def common_schema(tables: Callable[[], Iterable[pa.Table]]) -> pa.Schema:
    """For each column a type that holds the cells of all the tables exactly, or else text."""
    types: dict[str, dict[pa.DataType, bool]] = {}  # whether any cell of that type is filled
    for table in tables():
        for name, cells in zip(table.column_names, table.columns, strict=True):
            seen = types.setdefault(name, {})
            seen[cells.type] = seen.get(cells.type, False) or cells.null_count < len(cells)
    common = {
        name: _widest([*filter(seen.get, seen)] or [*seen][:1]) for name, seen in types.items()
    }
    for table in tables():
        for name, cells in zip(table.column_names, table.columns, strict=True):
            try:
                _converted(cells, common[name])
            except pa.ArrowException:  # such as a long integer, which a float would round
                common[name] = TEXT
    return pa.schema(common)


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    return pa.table([_converted(table[each.name], each.type) for each in schema], schema=schema)


def _widest(types: Sequence[pa.DataType]) -> pa.DataType:
    schemas = [pa.schema({"cells": each}) for each in types]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    return TEXT


def _converted(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if cells.type == kind:
        return cells
    if cells.null_count == len(cells):
        return pa.nulls(len(cells), kind)
    return column_text(to_series(cells)) if kind == TEXT else cells.cast(kind)


def _moments(column: pa.ChunkedArray) -> tuple[np.ndarray, str]:
    """Counts since 1970, with 0 for a gap, and NumPy's name of their unit."""
    width = pa.int32() if column.type == pa.date32() else pa.int64()
    unit = getattr(column.type, "unit", "D" if width == pa.int32() else "ms")
    return pc.fill_null(column.cast(width), 0).to_numpy().astype(np.int64, copy=False), unit


def _far_dates(column: pa.ChunkedArray) -> np.ndarray:
    if not (pa.types.is_date(column.type) or pa.types.is_timestamp(column.type)):
        return np.zeros(0, dtype=bool)
    counts, unit = _moments(column)
    if unit == "ns":
        return _is_infinite(counts)
    # A zone must not carry a moment past the last day.
    margin = int(getattr(column.type, "tz", None) not in (None, "UTC"))
    ends = np.array([_FIRST_DAY + margin, _LAST_DAY + 1 - margin], f"M8[{unit}]").view(np.int64)
    return (counts < ends[0]) | (counts >= ends[1])


def _is_infinite(counts: np.ndarray, bits: int = 64) -> np.ndarray:
    """Databases store infinity as the ends of the integer type."""
    largest = 2 ** (bits - 1) - 1
    return (counts >= largest) | (counts <= -largest)


def _with_far_dates(column: pa.ChunkedArray, far: np.ndarray) -> pd.Series:
    cells = np.array(pc.if_else(far, None, column).to_pylist(), dtype=object)
    counts, unit = _moments(column)
    infinite = _is_infinite(counts, column.type.bit_width)
    zone = "Z" if getattr(column.type, "tz", None) else ""
    known: dict[int, FarDate] = {}
    for row, count in zip(np.flatnonzero(far).tolist(), counts[far].tolist(), strict=True):
        if count not in known:
            endless = "infinity" if count > 0 else "-infinity"
            text = endless if infinite[row] else f"{np.array(count, f'M8[{unit}]')}{zone}"
            known[count] = FarDate(text)
            known[count].stored = column[row]
        cells[row] = known[count]
    return pd.Series(cells, dtype=object)
