"""Score several parts into one stream of rows, for a file, a pipe or a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from outlier_app import progress
from outlier_app.errors import InputError
from outlier_app.export.excel import EXCEL_ROWS
from outlier_app.export.writing import format_of, write_table
from outlier_app.model import Model
from outlier_app.table import Table

from .executors import Executor
from .parts import NoRows, Part
from .scoring import Outcome, Scores, read_part, score_part


@dataclass
class Stream:
    """`outcome` covers the rows that `frames` has yielded."""

    model: Model
    parts: Sequence[Part]
    executor: Executor
    flagged_only: bool
    outcome: Outcome = field(default_factory=Outcome)

    def frames(self, format: str) -> Iterator[pd.DataFrame]:
        """Chunks for export in `format`, indexed by position in the whole input."""
        columns, rows = None, 0
        progress.report("Scoring")
        for done, (part, scored) in enumerate(zip(self.parts, self._scored_parts(), strict=True)):
            for chunk, scores in scored:
                frame = scores.beside(chunk, format, self.flagged_only)
                frame.index += self.outcome.counts.rows
                columns = frame.columns if columns is None else columns
                self.outcome += scores.outcome
                fraction = done / len(self.parts) if len(self.parts) > 1 else None
                progress.report(f"Scored {self.outcome.counts.rows:,} rows", fraction)
                if (rows := rows + len(frame)) > EXCEL_ROWS and format == "xlsx":
                    raise InputError(
                        f"An Excel sheet holds {EXCEL_ROWS:,} rows. Write CSV or Parquet."
                    )
                yield _in_order(frame, columns, part)
        if columns is None:
            raise NoRows

    def write(self, path: Path) -> None:
        write_table(self.frames(format_of(path)), path, [part.path for part in self.parts])

    def _scored_parts(self) -> Iterator[Iterable[tuple[Table, Scores]]]:
        if self.executor is map:
            return (score_part(self.model, part) for part in self.parts)
        # Workers send back the scores alone, and the rows are read again here.
        scored = self.executor(partial(_scores_of, self.model), self.parts)
        return (
            zip(read_part(self.model, part), scores, strict=True)
            for part, scores in zip(self.parts, scored, strict=True)
        )


def _scores_of(model: Model, part: Part) -> list[Scores]:
    return [scores for _, scores in score_part(model, part)]


def _in_order(frame: pd.DataFrame, columns: pd.Index, part: Part) -> pd.DataFrame:
    if frame.columns.equals(columns):
        return frame
    if frame.columns.is_unique and columns.is_unique and set(frame.columns) == set(columns):
        return frame[columns]
    raise InputError(
        f"{part.name} has other columns than the files before it, so they cannot share one "
        "output. Give -o a folder."
    )
