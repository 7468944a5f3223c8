"""Read a file a part at a time, in memory that does not grow with its length."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from outlier_app.progress import listening, report
from outlier_app.settings import ReadOptions
from outlier_app.table import Kind, Table

from .reading import open_file
from .values.spelling import Tally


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
        tallies: dict[str, Tally] = {}
        report("Recognising numbers and dates")
        with listening(None):
            for part in file.source.parts(rows):
                for name, tally in file.columns(part).tally().items():
                    tallies[name] = tallies.get(name, Tally()) + tally
        for part in file.source.parts(rows):
            if len(part[0]) and len(table := file.table(part, file.columns(part), tallies, kinds)):
                yield table
