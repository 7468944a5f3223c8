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
from .source import RawChunk, Source
from .unpacking import UnpackedFile, damaged


def open_parquet(file: UnpackedFile, options: ReadOptions) -> Source:
    with _opened(file) as parquet:
        rows, columns = parquet.metadata.num_rows, len(parquet.schema_arrow)
    limits.check_columns(columns, file.name)
    return Source(partial(_chunks, file), options, typed=True, rows=rows, memory=4 * rows * columns)


@contextmanager
def _opened(file: UnpackedFile) -> Iterator[pq.ParquetFile]:
    try:
        # Unbuffered or pre-buffered, a whole row group would be held at once.
        with pq.ParquetFile(file.path, buffer_size=1 << 16, pre_buffer=False) as parquet:
            yield parquet
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise damaged(file.name) from error


def _chunks(file: UnpackedFile, rows: int) -> Iterator[RawChunk]:
    with _opened(file) as parquet:
        total = parquet.metadata.num_rows
        batches = (pa.Table.from_batches([batch]) for batch in parquet.iter_batches(rows))
        report("Reading")
        for count, table in enumerate(batches if total > rows else [parquet.read()], 1):
            yield RawChunk(_frame(table))
            report("Reading", min(count * rows / max(total, 1), 1))


def _frame(table: pa.Table) -> pd.DataFrame:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    # pandas stores an unnamed index as a column.
    names = table.column_names
    own = [at for at, name in enumerate(names) if not re.fullmatch(r"__index_level_\d+__", name)]
    frame = pd.DataFrame({at: _series(table[at]) for at in own}, copy=False)
    return frame.set_axis([names[at] for at in own], axis=1)


def _series(column: pa.ChunkedArray) -> pd.Series:
    """Keeps Arrow's type wherever NumPy's would change what an export writes."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):  # a storage format, not a kind of data
        return _series(column.cast(kind.value_type))
    if types.is_string_view(kind):
        return _series(column.cast(pa.large_string()))
    usual = (types.is_floating, types.is_string, types.is_large_string, types.is_timestamp)
    whole = (types.is_integer(kind) or types.is_boolean(kind)) and not column.null_count
    if whole or any(test(kind) for test in usual):
        return column.to_pandas()
    return pd.Series(pd.arrays.ArrowExtensionArray(column))
