"""Parquet files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outlier_app.progress import report
from outlier_app.settings import ReadOptions

from .. import limits
from .source import Part, Source
from .stored import Stored, damaged


def open_parquet(stored: Stored, options: ReadOptions) -> Source:
    with _opened(stored) as file:
        rows, columns = file.metadata.num_rows, len(file.schema_arrow)
    limits.check_columns(columns, stored.name)
    return Source(
        partial(_parts, stored), options, typed=True, rows=rows, memory=4 * rows * columns
    )


@contextmanager
def _opened(stored: Stored) -> Iterator[pq.ParquetFile]:
    try:
        # Unbuffered or pre-buffered, a whole row group would be held at once.
        with pq.ParquetFile(stored.path, buffer_size=1 << 16, pre_buffer=False) as file:
            yield file
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise damaged(stored.name) from error


def _parts(stored: Stored, rows: int) -> Iterator[Part]:
    with _opened(stored) as file:
        total = file.metadata.num_rows
        if total <= rows:
            report("Reading")
            yield _frame(file.read()), []
            return
        for count, batch in enumerate(file.iter_batches(rows)):
            report("Reading", count * rows / total)
            yield _frame(pa.Table.from_batches([batch])), []


def _frame(table: pa.Table) -> pd.DataFrame:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    # An unnamed pandas index, which is stored like a column, was never one of the user's.
    own = [
        (name, column)
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not re.fullmatch(r"__index_level_\d+__", name)
    ]
    frame = pd.DataFrame(dict(enumerate(_series(column) for _, column in own)), copy=False)
    return frame.set_axis([name for name, _ in own], axis=1)


def _series(column: pa.ChunkedArray) -> pd.Series:
    """Keeps Arrow's type wherever NumPy's would change what an export writes."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):  # a way to store text, chosen by the writer
        return _series(column.cast(kind.value_type))
    if types.is_string_view(kind):
        return _series(column.cast(pa.large_string()))
    usual = (types.is_floating, types.is_string, types.is_large_string, types.is_timestamp)
    whole = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    if whole or any(test(kind) for test in usual):
        return column.to_pandas()
    return pd.Series(pd.arrays.ArrowExtensionArray(column))
