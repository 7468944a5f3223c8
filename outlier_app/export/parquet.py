"""Parquet files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outlier_app.read.names import unique_names
from outlier_app.read.values.cells import column_text


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """A column that is whole numbers in one frame may be fractions or text in the next."""
    writer, earlier = None, path.with_suffix(".earlier")
    try:
        for frame in frames:
            columns = [_arrow_column(column) for _, column in frame.items()]
            table = pa.table(columns, unique_names(frame.columns))
            writer = writer or pq.ParquetWriter(path, table.schema)
            schema = pa.schema(map(_common_field, writer.schema, table.schema, table.columns))
            if schema != writer.schema:  # the rows so far are rewritten in the wider types
                writer.close()
                with pq.ParquetFile(path.replace(earlier), pre_buffer=False) as file:
                    writer = pq.ParquetWriter(path, schema)
                    for batch in file.iter_batches():
                        writer.write_table(_cast(pa.Table.from_batches([batch]), schema))
                earlier.unlink()
            writer.write_table(_cast(table, schema))
    finally:
        earlier.unlink(missing_ok=True)
        if writer:
            writer.close()


def _arrow_column(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == "interval":
        return column_text(column)  # what pandas.cut makes, and Parquet cannot store
    try:
        return pa.array(column)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return column_text(column)  # cells of several types


def _common_field(written: pa.Field, new: pa.Field, cells: pa.ChunkedArray) -> pa.Field:
    if written.type == new.type or cells.null_count == len(cells):
        return written
    try:
        schemas = [pa.schema([written]), pa.schema([written.with_type(new.type)])]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0)
    except pa.ArrowException:
        return written.with_type(pa.large_string())


def _cast(table: pa.Table, schema: pa.Schema) -> pa.Table:
    columns = [
        pa.nulls(len(cells), kind) if cells.null_count == len(cells) else cells.cast(kind)
        for cells, kind in zip(table.columns, schema.types, strict=True)
    ]
    return pa.table(columns, schema=schema)
