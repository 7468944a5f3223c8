"""The files that make up one large input."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from outlier_app.datasets.catalogue import DATASETS, load_dataset
from outlier_app.errors import InputError
from outlier_app.read.changes import Version, version_of
from outlier_app.read.formats.databases import Database, as_database
from outlier_app.read.formats.partitions import files_in, partition_values
from outlier_app.read.pictures.folders import holds_pictures, opened_from_disk
from outlier_app.read.reading import read_chunks
from outlier_app.read.sources import load_table
from outlier_app.read.splitting import ChunkTask, Executor, split_file
from outlier_app.settings import ReadOptions
from outlier_app.table import Kind, Table

# What counts as a table when a folder is searched. A file that is named is read whatever its name.
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".gz", ".zip", ".parquet", ".pq"),
    *(".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods"),
}


class NoRows(InputError):
    def __str__(self) -> str:
        return "There are no rows to score."


@dataclass(frozen=True)
class Part:
    """A file, a folder of pictures, "-" for standard input, a dataset's key or a database."""

    name: str
    options: ReadOptions
    path: Path | None = None  # absolute, so that a worker finds it; None unless it is a file
    version: Version | None = None  # of the file, when it was found
    in_set: bool = False  # of files, whose folders may be Hive partitions
    database: Database | None = None

    def chunks(self, kinds: Mapping[str, Kind] | None = None) -> Iterator[Table]:
        if self.database:
            return read_chunks(self.database, self.options, kinds=kinds)
        if self.path is None and self.name in DATASETS:
            return iter([load_dataset(self.name)])
        tables = read_chunks(
            self.path or self.name, self.options, kinds=kinds, version=self.version
        )
        return (self._completed(table, kinds) for table in tables)

    def split(self, executor: Executor, kinds: Mapping[str, Kind] | None = None) -> list[ChunkTask]:
        """Tasks for the same chunks, which `read` takes; none if the part cannot be split."""
        if self.path is None or holds_pictures(self.path):
            return []
        return split_file(self.path, self.options, executor, kinds, self.version)

    def read(self, task: ChunkTask) -> Table:
        return self._completed(task.table(), task.kinds)

    def _completed(self, table: Table, kinds: Mapping[str, Kind] | None) -> Table:
        values = partition_values(self.path) if self.path and self.in_set else {}
        return opened_from_disk(_with_columns(table, values, kinds))


def find_parts(sources: Iterable[str | Database], options: ReadOptions) -> list[Part]:
    """Each is a file, a folder, a glob, "-", a dataset's key or a database. None comes twice."""
    parts: dict[object, Part] = {}
    for source in (given := list(map(as_database, sources))):
        if isinstance(source, Database):
            parts[source] = Part(source.name, options, database=source)
            continue
        files = _files(source)
        in_set = len(given) > 1 or files != [Path(source).expanduser()]
        if not files:
            parts[source] = Part(source, options)
        for file in files:
            part = Part(str(file), options, file.absolute(), version_of(file), in_set)
            parts.setdefault(file.resolve(), part)
    return list(parts.values())


def require_files(parts: Iterable[Part], purpose: str) -> None:
    """For work that reads its input twice, or in another process: a pipe allows neither."""
    for part in parts:
        if part.database:
            raise InputError(f"{purpose} needs files, and cannot be used with a database.")
        if part.path is None and part.name not in DATASETS:
            raise InputError(f"{purpose} needs files, not a pipe: save the rows to a file first.")


def _with_columns(
    table: Table, values: Mapping[str, object], kinds: Mapping[str, Kind] | None
) -> Table:
    """Each value fills a column, unless the table has it: a Parquet file's reader adds them."""
    absent = {name: value for name, value in values.items() if name not in table.frame}
    if not absent:
        return table
    cells = pd.DataFrame(absent, table.frame.index)
    typed = load_table(cells, kinds=kinds).frame
    frame = pd.concat([table.frame, typed], axis=1)
    return replace(table, frame=frame, original=pd.concat([table.original, cells], axis=1))


def _files(source: str) -> list[Path]:
    """Nothing for a source that can be read but is no file."""
    path = Path(source).expanduser()
    if source == "-":
        return []
    if path.is_file() or holds_pictures(source):
        return [path]
    if path.is_dir() and source and (found := _tables_in(path)):
        return found
    if source in DATASETS or (path.exists() and not path.is_dir()):
        return []
    if path.is_dir():
        raise InputError(f"The folder {source!r} holds no tables or pictures.")
    matches = [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207
    found = [file for each in matches for file in (_tables_in(each) if each.is_dir() else [each])]
    if not found:
        raise InputError(f"No file, folder or dataset matches {source!r}.")
    return found


def _tables_in(folder: Path) -> list[Path]:
    return [path for path in files_in(folder) if path.suffix.lower() in _TABLE_SUFFIXES]
