"""Parquet files."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from outlier_app.read.formats.arrow import common_schema, conformed, from_series
from outlier_app.read.names import unique_names

# Past this, a column has too many distinct values to repay the time of a dictionary.
_DICTIONARY_BYTES = 1 << 18


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """A column that is whole numbers in one frame may be fractions or text in the next.

    Each run of frames with the same types goes to a file, and several such files are then joined.
    """
    runs: list[Path] = []
    try:
        for schema, tables in groupby(map(_table, frames), lambda table: table.schema):
            runs.append(path.with_suffix(f".{len(runs)}.run"))
            runs[-1].touch()
            shutil.copymode(path, runs[-1])  # a private file stays private
            _write(tables, schema, runs[-1])
        if len(runs) == 1:
            runs[0].replace(path)
        elif runs:
            schema = common_schema(lambda: chain.from_iterable(map(_read, runs)))
            _write((conformed(table, schema) for run in runs for table in _read(run)), schema, path)
    finally:
        for run in runs:
            run.unlink(missing_ok=True)


def _table(frame: pd.DataFrame) -> pa.Table:
    return pa.table([from_series(cells) for _, cells in frame.items()], unique_names(frame.columns))


def _write(tables: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    """Each table is encoded while the next is being made."""
    with (
        pq.ParquetWriter(path, schema, dictionary_pagesize_limit=_DICTIONARY_BYTES) as writer,
        ThreadPoolExecutor(1) as pool,
    ):
        written = pool.submit(lambda: None)
        for table in tables:
            written.result()
            written = pool.submit(writer.write_table, table)
        written.result()


def _read(path: Path) -> Iterator[pa.Table]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        yield from map(file.read_row_group, range(file.num_row_groups))
