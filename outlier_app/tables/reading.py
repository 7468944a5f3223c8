"""Read a file into a table."""

import sys
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from outlier_app.errors import InputError

from .table import AmbiguousFile, Kind, ReadOptions, Table

__all__ = ["AmbiguousFile", "preview", "read_file", "read_table"]


def read_file(
    path: Path | str,
    options: ReadOptions | None = None,
    name: str | None = None,
    kinds: Mapping[str, Kind] | None = None,
) -> Table:
    read = {".parquet": pd.read_parquet, ".xlsx": pd.read_excel}.get(Path(path).suffix, pd.read_csv)
    try:
        frame = read(sys.stdin if path == "-" else path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name or path}.") from error
    return Table(frame, name or Path(path).name, path=Path(path))


def read_table(source: Path | str, **options: object) -> pd.DataFrame:
    return read_file(source).frame


def preview(path: Path | str, options: ReadOptions | None = None) -> list[list[str]]:
    return read_file(path).frame.head(10).astype(str).to_numpy().tolist()
