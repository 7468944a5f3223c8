"""Score one part, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby, islice
from typing import TypeVar

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Floats, Ints
from outlier_app.errors import InputError
from outlier_app.explain.reasons import REASON_LIMIT
from outlier_app.export.added import renaming_notes, result_columns
from outlier_app.export.writing import export_frame
from outlier_app.findings import Finding
from outlier_app.model import Model
from outlier_app.read.earlier import SCORED
from outlier_app.read.splitting import ChunkTask, Executor
from outlier_app.result import Counts, Result
from outlier_app.settings import ReadOptions
from outlier_app.table import Table

from .parts import Part

MOST_NOTES = 20  # on reading; a large input could bring new ones with every chunk
_ADDED = {*SCORED} - {"outlier_rank"}  # a rank would take every chunk
_Chunk = TypeVar("_Chunk")
_Rows = TypeVar("_Rows")


@dataclass(frozen=True)
class Remark:
    """A finding on a whole column or table, from the first chunk that gave it."""

    stored = ("kind", "column", "value", "sentence", "where", "rows", "recurs")

    kind: str
    column: str | None
    value: str | None
    sentence: str
    where: str
    rows: int  # of that chunk
    recurs: bool = False

    @classmethod
    def of(cls, finding: Finding, chunk: Table, part: Part) -> "Remark":
        first, last = chunk.rows_before + 1, chunk.rows_before + len(chunk)
        where = f"rows {first:,} to {last:,}" + (f" of {part.name}" if part.path else "")
        return cls(finding.kind, finding.column, finding.value, finding.sentence, where, len(chunk))

    def text(self, scored_rows: int) -> str:
        """The sentence's counts are of one chunk, which is named unless it was all there was."""
        if self.rows == scored_rows:
            return self.sentence
        return f"In {self.where}{', and likewise further on' * self.recurs}: {self.sentence}"


@dataclass(frozen=True)
class Outcome:
    """What there is to say of some scored rows. Outcomes add up."""

    stored = ("counts", "reading_notes", "remarks")

    counts: Counts = field(default_factory=Counts)
    reading_notes: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = ()

    def __add__(self, other: "Outcome") -> "Outcome":
        notes = tuple(dict.fromkeys(self.reading_notes + other.reading_notes))
        remarks: dict[object, Remark] = {}
        for each in self.remarks + other.remarks:
            subject = (each.kind, each.column, each.value)
            remarks[subject] = (
                replace(remarks[subject], recurs=True) if subject in remarks else each
            )
        return Outcome(self.counts + other.counts, notes[:MOST_NOTES], tuple(remarks.values()))

    def notes(self, model: Model) -> list[str]:
        remarks = (each.text(self.counts.rows) for each in self.remarks)
        return [*self.reading_notes, *map(str, model.notes_on(self.counts)), *remarks]


@dataclass(frozen=True)
class Scores:
    """One chunk's result without its rows, small enough to send between machines."""

    scores: Floats
    threshold: float
    reasons: dict[int, str]
    outcome: Outcome
    incidents: list[tuple[float, str]]  # the strength and the sentence of each
    highest: Floats  # the scores of the rows whose reason took further scoring
    findings: pd.DataFrame | None = None  # on rows, if they were asked for

    def beside(self, chunk: Table, format: str, flagged_only: bool) -> pd.DataFrame:
        """The chunk's rows with their `outlier_*` columns, indexed by position in the chunk."""
        if len(chunk) != len(self.scores):
            raise InputError(f"{chunk.name} changed while it was being scored.")
        flags = self.scores > self.threshold
        added = result_columns(self.scores, None, flags, self.reasons)
        frame = export_frame(chunk, added, format).reset_index(drop=True)
        return frame[flags] if flagged_only else frame


def read_part(model: Model, part: Part) -> Iterator[Table]:
    def start(options: ReadOptions) -> Iterator[Table]:
        chunks = replace(part, options=options).chunks(model.preparation.cell_types)
        return chain(list(islice(chunks, 1)), chunks)  # an ambiguity shows at the first

    # A pipe cannot be read a second time.
    return model.read(start, part.options) if part.path else start(part.options)


def split_part(model: Model, part: Part, executor: Executor) -> list[ChunkTask]:
    def split(options: ReadOptions) -> list[ChunkTask]:
        return replace(part, options=options).split(executor, model.preparation.cell_types)

    return model.read(split, part.options)


def score_part(
    model: Model, part: Part, with_findings: bool = False, one_of_several: bool = False
) -> Iterator[tuple[Table, Scores]]:
    def numbered() -> Iterator[Table]:
        rows_before, label = 0, part.name if one_of_several else ""
        for chunk in read_part(model, part):
            yield replace(chunk, rows_before=rows_before, file_label=label)
            rows_before += len(chunk)

    return in_rounds(partial(score_chunk, model, part, with_findings), numbered(), map)


def in_rounds(
    score: Callable[[Floats, _Chunk], tuple[_Rows, Scores]],
    chunks: Iterable[_Chunk],
    executor: Executor,
) -> Iterator[tuple[_Rows, Scores]]:
    """`score` is told the highest scores of earlier rounds, which end at 2, 16, 128... chunks.

    So the chunks of a round can be scored at once, with the same reasons as one after another.
    Workers wait for each other between rounds, so there are few.
    """
    highest = np.empty(0)
    for _, numbered in groupby(enumerate(chunks), lambda pair: (pair[0].bit_length() + 1) // 3):
        for rows, scores in executor(partial(score, highest), (chunk for _, chunk in numbered)):
            highest = np.sort(np.concatenate([highest, scores.highest]))[-REASON_LIMIT:]
            yield rows, scores


def score_chunk(
    model: Model, part: Part, with_findings: bool, highest: Floats, chunk: Table
) -> tuple[Table, Scores]:
    with progress.listening(None):
        result = _apply(model, chunk, part)
        rows = _leading_rows(result, highest)
        if with_findings:
            reasons, findings = result.reasons, result.findings.dropna(subset="row")
        else:
            reasons, findings = result.leading_findings(result.explain_rows(rows)), None
    sentences = {row: reason.sentence for row, reason in reasons.items()}
    remarks = tuple(Remark.of(remark, chunk, part) for remark in result.checked.remarks)
    notes = (*chunk.notes, *renaming_notes(chunk, _ADDED))
    outcome = Outcome(result.counts, tuple(map(str, notes)), remarks)
    incidents = [(result.scores[at.rows].max(), at.sentence) for at in result.incident_records]
    scores = result.scores
    return chunk, Scores(
        scores, model.threshold, sentences, outcome, incidents, scores[rows], findings
    )


def _apply(model: Model, chunk: Table, part: Part) -> Result:
    try:
        return model.apply(chunk)
    except InputError as error:
        raise InputError(f"{part.name}: {error}") from error


def _leading_rows(result: Result, highest: Floats) -> Ints:
    """Of the rows flagged as a whole, those among the part's top ones so far.

    Every row that ends up at the top is explained in full, and few others are: each chunk has a
    smaller chance than the last of holding one. The rest get a brief reason.
    """
    flagged = np.setdiff1d(np.flatnonzero(result.flags), list(result.cell_findings))
    candidates = np.concatenate([highest, result.scores[flagged]])
    leading = np.argsort(-candidates, kind="stable")[:REASON_LIMIT]
    return flagged[leading[leading >= len(highest)] - len(highest)]
