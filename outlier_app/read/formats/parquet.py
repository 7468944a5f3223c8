"""Parquet files, and folders of them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from outlier_app.errors import InputError
from outlier_app.progress import report
from outlier_app.settings import ReadOptions

from .. import limits
from ..names import unique_names
from .arrow import common_schema, conformed, register_pandas_types, to_series
from .index import index_labels
from .partitions import files_in, partition_values
from .source import ChunkReader, RawChunk, Source, rechunked
from .unpacking import UnpackedFile, damaged

CHUNK_BYTES = 64_000_000
_MOST_CHUNKS_A_GROUP = 20
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}
_VALUE_BYTES |= {"INT64": 8, "INT96": 8, "DOUBLE": 8}


def open_parquet(file: UnpackedFile, options: ReadOptions) -> Source:
    register_pandas_types()
    paths = files_in(file.path) if file.path.is_dir() else [file.path]
    rows = columns = size = 0
    for path in paths:
        with _opened(path, file.name) as parquet:
            rows += parquet.metadata.num_rows
            columns = max(columns, parquet.metadata.num_columns)
            limits.check_columns(columns, file.name)
            if file.limited:
                limits.check_rows(rows, file.name)
            for more in _decoded_bytes(path, parquet.metadata, file.name, file.limited):
                size += more
                if file.limited:
                    limits.check_bytes(size, file.name, " once unpacked")
    most = rows if file.limited else max(CHUNK_BYTES * rows // max(size, 1), 1)
    chunks = partial(_chunks, paths, file.name, rows, most)
    split = partial(_split, paths[0], file.name, most) if len(paths) == 1 else None
    return Source(chunks, options, typed=True, rows=rows, columns=columns, memory=size, split=split)


def added_partitions(path: Path) -> list[str]:
    """The columns that a file has from its folders' names alone."""
    with _opened(path, str(path)) as parquet:
        return [*_partitions(path, parquet.schema_arrow)]


@contextmanager
def _opened(path: Path, name: str, **options: Any) -> Iterator[pq.ParquetFile]:
    try:
        # Unbuffered or pre-buffered, a whole row group would be held at once.
        with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False, **options) as parquet:
            yield parquet
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise damaged(name) from error


def _decoded_bytes(path: Path, metadata: pq.FileMetaData, name: str, exact: bool) -> Iterator[int]:
    """The file's size in memory, piece by piece, without taking that memory.

    Unless it must be `exact`, the text of the largest row group stands for that of all.
    """
    repeating, delta = set(), set()
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    for group in groups:
        for at, column in enumerate(map(group.column, range(metadata.num_columns))):
            width = _VALUE_BYTES.get(column.physical_type) or metadata.schema.column(at).length
            yield column.num_values * width
            if column.physical_type != "BYTE_ARRAY":
                continue
            if any(encoding.startswith("DELTA") for encoding in column.encodings):
                delta.add(column.path_in_schema)
            elif column.has_dictionary_page:
                repeating.add(column.path_in_schema)
            else:
                yield column.total_uncompressed_size
    # These encodings store a repeated text once, and the metadata does not tell how often it
    # recurs. Arrow can read the first without repeating it, and the second a few rows at a time.
    repeating -= delta
    measured = sorted(range(len(groups)), key=lambda at: -groups[at].total_byte_size)
    measured = measured if exact else measured[:1]
    scale = metadata.num_rows / max(sum(groups[at].num_rows for at in measured), 1)
    with _opened(path, name, read_dictionary=list(repeating), metadata=metadata) as parquet:
        for leaves, cells in ((repeating, 1_000_000), (delta, 1000)):
            rows = cells // max(len(leaves), 1) + 1
            for batch in parquet.iter_batches(rows, sorted(measured), [*leaves]) if leaves else ():
                yield round(scale * sum(map(_text_bytes, batch.columns)))


def _text_bytes(cells: pa.Array) -> int:
    if pa.types.is_struct(cells.type):
        return sum(map(_text_bytes, cells.flatten()))
    if pa.types.is_nested(cells.type):
        return _text_bytes(cells.values)
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    return cells.nbytes


def _chunks(
    paths: Sequence[Path], name: str, total: int, most: int, rows: int
) -> Iterator[RawChunk]:
    report("Reading")
    rows = max(min(rows, most), 1)
    if total <= rows:
        tables = [table for path in paths for table in _tables(path, name, rows)]
        yield RawChunk(_frame(tables[0] if len(tables) == 1 else _joined(tables, name)))
        return
    done = 0
    for path in paths:
        for table in _tables(path, name, rows):
            yield RawChunk(_frame(table))
            report("Reading", (done := done + len(table)) / total)


def _split(path: Path, name: str, most: int, rows: int) -> Iterator[ChunkReader]:
    """A chunk is read from the start of its row group, so huge groups are not split."""
    rows = max(min(rows, most), 1)
    with _opened(path, name) as parquet:
        starts = _group_starts(parquet)
    if np.diff(starts).max(initial=0) <= _MOST_CHUNKS_A_GROUP * rows:
        yield from (
            partial(_chunks_from, path, name, rows, at) for at in range(0, starts[-1], rows)
        )


def _chunks_from(path: Path, name: str, rows: int, start: int) -> Iterator[RawChunk]:
    return (RawChunk(_frame(table)) for table in _tables(path, name, rows, start))


def _group_starts(parquet: pq.ParquetFile) -> list[int]:
    """Each row group's first row, and the number of rows."""
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    return list(accumulate((group.num_rows for group in groups), initial=0))


def _row_slices(parquet: pq.ParquetFile, rows: int, start: int) -> Iterator[pa.Table]:
    starts = _group_starts(parquet)
    group = bisect_right(starts, start) - 1
    batches = parquet.iter_batches(rows, range(group, parquet.num_row_groups))
    tables = (pa.Table.from_batches([batch]) for batch in batches)
    return (table for table, _ in rechunked(tables, rows, start - starts[group]) if len(table))


def _joined(tables: list[pa.Table], name: str) -> pa.Table:
    filled = [table for table in tables if len(table)] or tables[:1]
    tables = [table.rename_columns(unique_names(table.column_names)) for table in filled]
    if len({frozenset(table.column_names) for table in tables}) > 1:
        raise InputError(f"The files in {name} differ in their columns, so they are not one table.")
    schema = common_schema(lambda: tables)
    return pa.concat_tables(conformed(table, schema) for table in tables)


def _tables(path: Path, name: str, rows: int, start: int = 0) -> Iterator[pa.Table]:
    """With pandas' index as the first columns, and the partitions as the last."""
    with _opened(path, name) as parquet:
        total, schema = parquet.metadata.num_rows, parquet.schema_arrow
        levels, partitions = _index_levels(schema, total), _partitions(path, schema)
        for table in _row_slices(parquet, rows, start) if total > rows else [parquet.read()]:
            table, start = _with_index(table, levels, start), start + len(table)
            for label, value in partitions.items():
                table = table.append_column(label, pa.repeat(value, len(table)))
            while any(pa.types.is_struct(field.type) for field in table.schema):
                table = table.flatten()
            yield table


def _partitions(path: Path, schema: pa.Schema) -> dict[str, Any]:
    values = partition_values(path.absolute())
    return {name: value for name, value in values.items() if name not in schema.names}


def _index_levels(schema: pa.Schema, rows: int) -> list[str | pd.RangeIndex]:
    """pandas stores a range in the metadata, and any other index as columns."""
    levels: list[str | pd.RangeIndex] = []
    # Programs that filter a file can pass on metadata that no longer fits it.
    with suppress(ValueError, TypeError, KeyError):
        for level in schema.pandas_metadata["index_columns"]:
            if isinstance(level, str):
                levels += [level] * (schema.names.count(level) == 1)
            elif level["name"] is not None:
                ends = level["start"], level["stop"], level["step"]
                index = pd.RangeIndex(*ends, name=str(level["name"]))
                levels += [index] * (len(index) == rows)
    return levels or [name for name in schema.names if _UNNAMED_INDEX.fullmatch(name)]


def _with_index(table: pa.Table, levels: Sequence[str | pd.RangeIndex], start: int) -> pa.Table:
    rest = table.drop_columns([level for level in levels if isinstance(level, str)])
    names, columns = [], []
    for level in levels:
        if isinstance(level, str):
            names.append(None if _UNNAMED_INDEX.fullmatch(level) else level)
            columns.append(table[level])
        else:
            names.append(level.name)
            columns.append(pa.array(np.asarray(level[start : start + len(table)])))
    if names == [None] and pa.types.is_integer(columns[0].type):
        return rest  # row numbers that are left from sorting or filtering
    labels = index_labels(names, rest.column_names)
    return pa.table([*columns, *rest.columns], [*labels, *rest.column_names])


def _frame(table: pa.Table) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(to_series, table.columns))), copy=False)
    return frame.set_axis(table.column_names, axis=1)
