"""Read a file a chunk at a time, in memory that does not grow with its length."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from outlier_app.progress import listening, report
from outlier_app.settings import ReadOptions
from outlier_app.table import Kind, Table

from .reading import open_file
from .values.parsing import Columns
from .values.spelling import CellCounts


def read_chunks(
    path: Path | str,
    options: ReadOptions | None = None,
    rows: int = 100_000,
    kinds: Mapping[str, Kind] | None = None,
) -> Iterator[Table]:
    """Tables of about `rows` rows, with the values that `read_file` gives, free of its limits.

    The file is read twice, because its last row can settle what a date in its first row means.
    Workbooks and JSON come as one table, and a file without rows as none.
    """
    with open_file(path, options, None, limited=False) as file:
        counts: dict[str, CellCounts] = {}
        report("Recognising numbers and dates")
        with listening(None):
            for chunk in file.source.chunks(rows):
                for name, more in Columns(chunk.cells).tally().items():
                    counts[name] = counts.get(name, CellCounts()) + more
        for chunk in file.source.chunks(rows):
            if len(chunk.cells) and len(table := file.table(chunk, kinds, counts)):
                yield table
