"""Hive partitions: a table kept in folders such as region=North/, which stand for columns."""

import re
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

_FOLDER = re.compile(r"([^=]+)=(.*)")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def partition_values(file: Path) -> dict[str, str | int | None]:
    """From the folders that directly hold the file, outermost first."""
    folders = takewhile(bool, (_FOLDER.fullmatch(each.name) for each in file.parents))
    return {unquote(found[1]): _value(found[2]) for found in reversed([*folders]) if found}


def files_in(folder: Path) -> list[Path]:
    """Names that start with a dot, an underscore or ~$ are hidden, metadata or lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(name.startswith((".", "_", "~$")) for name in path.relative_to(folder).parts)
    )


def is_parquet_folder(path: Path) -> bool:
    """Whether it is one table in parts, as pandas, Spark and DuckDB write it."""
    files = files_in(path) if path.is_dir() else []
    return bool(files) and all(file.suffix.lower() in (".parquet", ".pq") for file in files)


def _value(text: str) -> str | int | None:
    if text == _NULL:
        return None
    return int(text) if _INTEGER.fullmatch(text) else unquote(text)
