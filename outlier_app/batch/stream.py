"""Score several parts into one stream of rows, for a file, a pipe or a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, starmap
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Floats
from outlier_app.errors import InputError
from outlier_app.export.csv import Lines, csv_lines
from outlier_app.export.excel import EXCEL_ROWS, check_excel_size
from outlier_app.export.findings import findings_frame
from outlier_app.export.writing import format_of, write_table
from outlier_app.kernels.threads import one_core
from outlier_app.model import Model
from outlier_app.read.reading import count_rows
from outlier_app.read.splitting import ChunkTask
from outlier_app.table import Table

from .executors import Executor
from .parts import NoRows, Part
from .scoring import Outcome, Scores, in_rounds, read_part, score_chunk, score_part, split_part


class _Export(NamedTuple):
    frame: pd.DataFrame
    lines: Lines  # rows that a worker has spelt as CSV, and taken out of the frame


@dataclass
class Stream:
    """`outcome` and `findings` cover the rows that `frames` has yielded."""

    model: Model
    parts: Sequence[Part]
    executor: Executor
    flagged_only: bool
    with_findings: bool = False
    outcome: Outcome = field(default_factory=Outcome)
    _found: list[pd.DataFrame] = field(default_factory=list)
    _incidents: list[tuple[float, str]] = field(default_factory=list)

    def frames(self, format: str) -> Iterator[pd.DataFrame]:
        """Chunks for export in `format`, indexed by position in the whole input."""
        return (export.frame for export in self._exports(format, as_lines=False))

    def write(self, path: Path, left_out: Sequence[str] = ()) -> None:
        """Without the columns that are `left_out`."""
        format, inputs = format_of(path), [part.path for part in self.parts]
        if format == "csv" and not left_out:
            exports = self._exports(format, as_lines=True)
            write_table(chain.from_iterable(exports), path, inputs)
        else:
            write_table((x.drop(columns=[*left_out]) for x in self.frames(format)), path, inputs)

    def incidents(self) -> list[str]:
        """Their sentences, strongest first. One that spans two chunks comes as two."""
        return [sentence for _, sentence in sorted(self._incidents, reverse=True)]

    def findings(self) -> pd.DataFrame:
        """Strongest first, with rows counted from 1 through the whole input."""
        found = pd.concat(self._found)
        on_columns = [
            vars(each) | {"sentence": each.text(self.outcome.counts.rows), "strength": 0.0}
            for each in self.outcome.remarks
            if each.column
        ]
        remarks = pd.DataFrame(on_columns, columns=found.columns).astype(found.dtypes)
        found = pd.concat([found, remarks])
        return found.sort_values("strength", ascending=False, kind="stable", ignore_index=True)

    def _exports(self, format: str, as_lines: bool) -> Iterator[_Export]:
        columns, rows = None, 0
        scored_parts = self._scored_parts(format, as_lines)
        progress.report("Scoring")
        for done, (part, scored) in enumerate(zip(self.parts, scored_parts, strict=True)):
            for (frame, lines), scores in scored:
                frame.index += self.outcome.counts.rows
                columns = frame.columns if columns is None else columns
                if scores.findings is not None:
                    self._found.append(findings_frame(scores.findings, self.outcome.counts.rows))
                self.outcome += scores.outcome
                self._incidents += scores.incidents
                fraction = done / len(self.parts) if len(self.parts) > 1 else None
                progress.report(f"Scored {self.outcome.counts.rows:,} rows", fraction)
                if format == "xlsx":
                    check_excel_size(rows := rows + len(frame))
                yield _Export(_in_order(frame, columns, part), lines)
        if columns is None:
            raise NoRows

    def _scored_parts(
        self, format: str, as_lines: bool
    ) -> Iterable[Iterable[tuple[_Export, Scores]]]:
        """Workers take a part each, or else the chunks of the only part."""
        export = partial(_export, format, self.flagged_only)
        shared = len(self.parts) == 1 and self.executor is not map
        if shared and (tasks := split_part(self.model, part := self.parts[0], self.executor)):
            score = partial(score_chunk, self.model, part, self.with_findings)
            work = partial(_score_task, part, score, partial(export, as_lines=as_lines))
            return [in_rounds(work, tasks, self.executor)]
        return (starmap(export, chunks) for chunks in self._whole_parts())

    def _whole_parts(self) -> Iterator[Iterable[tuple[Table, Scores]]]:
        score = partial(
            score_part,
            self.model,
            with_findings=self.with_findings,
            one_of_several=len(self.parts) > 1,
        )
        if self.executor is map:
            return map(score, self.parts)
        # Workers send back the scores alone, and the rows are read again here.
        scored = self.executor(partial(_scores_of, score), self.parts)
        return (
            zip(read_part(self.model, part), scores, strict=True)
            for part, scores in zip(self.parts, scored, strict=True)
        )


def check_fits_excel(parts: Iterable[Part]) -> None:
    """Before any scoring. A pipe can be read once only, so its rows are counted as they come."""
    rows = 0
    for part in parts:
        if part.path:
            rows += count_rows(part.path, part.options, EXCEL_ROWS - rows)
            check_excel_size(rows)


def _export(
    format: str, flagged_only: bool, chunk: Table, scores: Scores, as_lines: bool = False
) -> tuple[_Export, Scores]:
    frame = scores.beside(chunk, format, flagged_only)
    if as_lines:
        return _Export(frame.iloc[[]], list(csv_lines(frame, guarded=True))), scores
    return _Export(frame, []), scores


@one_core()
def _score_task(
    part: Part,
    score: Callable[[Floats, Table], tuple[Table, Scores]],
    export: Callable[[Table, Scores], tuple[_Export, Scores]],
    highest: Floats,
    task: ChunkTask,
) -> tuple[_Export, Scores]:
    return export(*score(highest, part.read(task)))


def _scores_of(score: Callable[[Part], Iterable[tuple[Table, Scores]]], part: Part) -> list[Scores]:
    return [scores for _, scores in score(part)]


def _in_order(frame: pd.DataFrame, columns: pd.Index, part: Part) -> pd.DataFrame:
    if frame.columns.equals(columns):
        return frame
    if frame.columns.is_unique and columns.is_unique and set(frame.columns) == set(columns):
        return frame[columns]
    raise InputError(
        f"{part.name} has other columns than the files before it, so they cannot share one "
        "output. Give -o a folder."
    )
