"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outlier_app.read.names import unique_names
from outlier_app.read.values.cells import column_text


class ParquetSink:
    """A column that is whole numbers in one input may be fractions or text in the next."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None

    def write(self, frame: pd.DataFrame) -> None:
        columns = [_arrow_column(column) for _, column in frame.items()]
        table = pa.table(columns, unique_names(frame.columns))
        if self._writer is None:
            self._writer = pq.ParquetWriter(self._path, table.schema)
        schema = pa.schema(map(_common_field, self._writer.schema, table.schema, table.columns))
        if schema != self._writer.schema:
            self._writer = self._rewritten(schema)
        self._writer.write_table(_cast(table, schema))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _rewritten(self, schema: pa.Schema) -> pq.ParquetWriter:
        self.close()
        earlier = self._path.replace(self._path.with_suffix(".earlier"))
        try:
            writer = pq.ParquetWriter(self._path, schema)
            with pq.ParquetFile(earlier, pre_buffer=False) as file:
                for batch in file.iter_batches():
                    writer.write_table(_cast(pa.Table.from_batches([batch]), schema))
        finally:
            earlier.unlink()
        return writer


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
