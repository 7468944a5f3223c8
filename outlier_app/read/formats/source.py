"""What the reader of each format returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from outlier_app.arrays import Ints
from outlier_app.notes import Note
from outlier_app.settings import ReadOptions
from outlier_app.table import TaggedRow

from ..values.spelling import Convention


@dataclass(frozen=True)
class RawChunk:
    cells: pd.DataFrame  # as written, under the file's own labels
    notes: tuple[Note, ...] = ()
    set_aside: tuple[TaggedRow, ...] = ()
    kept: Ints | None = None  # where its rows stood, before others were set aside


# Reads on from one chunk. It can be pickled, and called in another process.
ChunkReader = Callable[[], Iterator[RawChunk]]


@dataclass(frozen=True)
class Source:
    # Reads from the start, about that many rows at a time. A format that cannot stream gives one.
    chunks: Callable[[int], Iterator[RawChunk]]
    options: ReadOptions
    notes: tuple[Note, ...] = ()
    sheets: tuple[str, ...] = ()
    convention: Convention = "point"
    typed: bool = False  # whether the format itself gives each column a type
    rows: int = 0  # if the file's metadata tells
    byte_order_mark: bool = False
    columns: int = 1  # if it can stream
    memory: float = 0  # a low estimate of the bytes needed to hold it whole
    # A reader for each of the same chunks, if the file can be read from the middle.
    split: Callable[[int], Iterator[ChunkReader]] | None = None


def rechunked(
    tables: Iterable[pa.Table], rows: int, skipped: int, lookahead: int = 0
) -> Iterator[tuple[pa.Table, bool]]:
    """Tables of `rows` rows from row `skipped` on, each with whether it is the last.

    One is cut off only when `lookahead` more rows follow. The last has the rest, which may be none.
    """
    pending, count = [], 0
    for table in tables:
        pending.append(table.slice(min(skipped, len(table))))
        count, skipped = count + len(pending[-1]), max(skipped - len(table), 0)
        if not count:
            del pending[:-1]
        while count >= rows + lookahead:
            joined = pa.concat_tables(pending)
            yield joined[:rows], False
            pending, count = [joined[rows:]], count - rows
    if pending:
        yield pa.concat_tables(pending), True
