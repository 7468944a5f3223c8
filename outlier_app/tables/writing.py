"""Write tables."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd

from outlier_app.errors import InputError

from .table import RESULT_PREFIX, Table


@contextmanager
def atomic_path(path: Path | str, inputs: Iterable[Any] = ()) -> Iterator[Path]:
    path = Path(path)
    if any(i and Path(i).resolve() == path.resolve() for i in inputs):
        raise InputError(f"{path} is the input; choose another name.")
    temporary = path.with_name(f".part.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def export_frame(table: Table, added: pd.DataFrame, format: str, rows: Any = None) -> pd.DataFrame:
    own = table.frame if table.original is None else table.original
    own = own.loc[:, [not name.startswith(RESULT_PREFIX) for name in table.frame.columns]]
    frame = pd.concat([own, added.set_axis(own.index)], axis=1)
    return frame if rows is None else frame.iloc[rows]


def format_of(path: Path | str) -> str:
    return Path(path).suffix.lower()[1:]


def write_table(frame: pd.DataFrame, path: Path | str, inputs: Iterable[Any] = ()) -> None:
    with atomic_path(path, inputs) as temporary:
        write = {"xlsx": frame.to_excel, "parquet": frame.to_parquet}
        write.get(format_of(path), frame.to_csv)(temporary, index=False)


def write_pipe(frame: pd.DataFrame, stream: IO[Any], header: bool = True) -> None:
    frame.to_csv(stream, index=False, header=header)


class ChunkWriter:
    def __init__(self, path: Path | str, inputs: Iterable[Any] = ()) -> None:
        self.path, self.inputs = path, inputs
        self.frames: list[pd.DataFrame] = []

    def __enter__(self) -> "ChunkWriter":
        return self

    def write(self, frame: pd.DataFrame) -> None:
        self.frames.append(frame)

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            write_table(pd.concat(self.frames), self.path, self.inputs)


def safe_file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("._")[:100] or "table"
