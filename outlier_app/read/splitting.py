"""One file's chunks as tasks, which other processes can read in any order.

They give the very tables that `read_chunks` does, so no result depends on who reads them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import tee
from pathlib import Path
from typing import Any

from outlier_app.kernels.threads import one_core
from outlier_app.progress import listening, report
from outlier_app.settings import ReadOptions
from outlier_app.table import Kind, Table

from .changes import Version, unchanged
from .formats.source import ChunkReader, RawChunk
from .formats.unpacking import reading_errors
from .reading import CHUNK_ROWS, OpenFile, open_file
from .totals import RunningTotals, may_be_totals
from .values.parsing import Columns
from .values.spelling import CellCounts, added_counts, decide

# Called like `map`, which is the executor for this process. A task may be run more than once.
Executor = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True)
class ChunkTask:
    file: OpenFile
    reader: ChunkReader
    path: Path
    version: Version | None
    kinds: Mapping[str, Kind] | None
    counts: Mapping[str, CellCounts] | None = None  # of the whole file
    rows_before: int = 0
    totals: RunningTotals | None = None  # of those rows, if this chunk may end in their sums

    def cells(self) -> RawChunk:
        name = self.file.name
        with unchanged(self.path, name, self.version), reading_errors(name), listening(None):
            return next(self.reader())

    def table(self) -> Table:
        table = self.file.table(self.cells(), self.kinds, self.counts, self.totals)
        return replace(table, rows_before=self.rows_before)


def split_file(
    path: Path,
    options: ReadOptions,
    executor: Executor,
    kinds: Mapping[str, Kind] | None = None,
    version: Version | None = None,
    rows: int = CHUNK_ROWS,
) -> list[ChunkTask]:
    """A task for each chunk with rows; none if the file can only be read from its start.

    The executor reads the chunks a first time here, to settle how their columns are spelt.
    """
    with open_file(path, options, None, limited=False, version=version) as (file, _):
        if not file.source.split:
            return []
        report("Recognising numbers and dates")
        readers = file.source.split(file.fitting(rows))
        tasks, sent = tee(ChunkTask(file, each, path, version, kinds) for each in readers)
        counts: dict[str, CellCounts] = {}
        filled, rows_before, ends_oddly = [], 0, False
        with listening(None):
            for more, length, odd in executor(_tally, sent):
                task, counts = next(tasks), added_counts(counts, more)
                if length:
                    filled.append(replace(task, rows_before=rows_before))
                    rows_before, ends_oddly = rows_before + length, odd
        decide(counts, file.source.options, kinds or {}, file.source.convention)  # may refuse it
        filled = [replace(task, counts=counts) for task in filled]
        if ends_oddly and not file.source.typed:
            last = filled.pop()
            last = replace(last, totals=sum(executor(_totals, filled), RunningTotals()))
            filled += [last] * bool(len(last.table()))
        return filled


@one_core()
def _tally(task: ChunkTask) -> tuple[dict[str, CellCounts], int, bool]:
    cells = task.cells().cells
    return Columns(cells).tally(), len(cells), bool(len(cells)) and may_be_totals(cells.iloc[-1])


@one_core()
def _totals(task: ChunkTask) -> RunningTotals:
    return RunningTotals.of(task.table())
