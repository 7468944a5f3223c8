"""Read a file a part at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from .reading import read_file
from .table import Kind, ReadOptions, Table


def read_chunks(
    path: Path | str,
    options: ReadOptions | None = None,
    rows: int = 100_000,
    kinds: Mapping[str, Kind] | None = None,
) -> Iterator[Table]:
    table = read_file(path, options, kinds=kinds)
    for start in range(0, len(table), rows):
        yield replace(table, frame=table.frame[start : start + rows].reset_index(drop=True))
