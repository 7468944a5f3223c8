"""Score one part, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Floats, Ints
from outlier_app.errors import InputError
from outlier_app.explain.reasons import REASON_LIMIT
from outlier_app.export.writing import export_frame
from outlier_app.model import Model
from outlier_app.result import Counts, Result, text_column
from outlier_app.settings import ReadOptions
from outlier_app.table import Table

from .parts import Part

MOST_NOTES = 20  # on reading; a large input could bring new ones with every chunk


@dataclass(frozen=True)
class Outcome:
    """What there is to say of some scored rows. Outcomes add up."""

    stored = ("counts", "reading_notes", "unexplained")

    counts: Counts = field(default_factory=Counts)
    reading_notes: tuple[str, ...] = ()
    unexplained: int = 0

    def __add__(self, other: "Outcome") -> "Outcome":
        notes = tuple(dict.fromkeys(self.reading_notes + other.reading_notes))
        return Outcome(
            self.counts + other.counts, notes[:MOST_NOTES], self.unexplained + other.unexplained
        )

    def notes(self, model: Model) -> list[str]:
        notes = [*self.reading_notes, *map(str, model.notes_on(self.counts))]
        if self.unexplained:
            notes.append(
                f"Reasons are given for the top {REASON_LIMIT:,} flagged rows of each file, and "
                f"some more; {self.unexplained:,} flagged rows have none."
            )
        return notes


@dataclass(frozen=True)
class Scores:
    """One chunk's result without its rows, small enough to send between machines."""

    scores: Floats
    threshold: float
    reasons: dict[int, str]
    outcome: Outcome

    def beside(self, chunk: Table, format: str, flagged_only: bool) -> pd.DataFrame:
        """The chunk's rows with their `outlier_*` columns, indexed by position in the chunk."""
        if len(chunk) != len(self.scores):
            raise InputError(f"{chunk.name} changed while it was being scored.")
        flags = self.scores > self.threshold
        added = pd.DataFrame(
            {
                "outlier_score": self.scores,
                "outlier_flag": flags.astype(np.int64),
                "outlier_reason": text_column(self.reasons, len(chunk)),
            }
        )
        frame = export_frame(chunk, added, format).reset_index(drop=True)
        return frame[flags] if flagged_only else frame


def read_part(model: Model, part: Part) -> Iterator[Table]:
    def start(options: ReadOptions) -> Iterator[Table]:
        chunks = replace(part, options=options).chunks(model.preparation.cell_types)
        return chain(list(islice(chunks, 1)), chunks)  # an ambiguity shows at the first

    # A pipe cannot be read a second time.
    return model.read(start, part.options) if part.path else start(part.options)


def score_part(model: Model, part: Part) -> Iterator[tuple[Table, Scores]]:
    highest = np.empty(0)  # the flagged scores so far that were given a reason
    for chunk in read_part(model, part):
        with progress.listening(None):
            result = _apply(model, chunk, part)
            rows, highest = _leading_rows(result, highest)
            explained = result.explain_rows(rows[~np.isin(rows, list(result.cell_findings))])
        reasons = {row: each.sentence for row, each in result.leading_findings(explained).items()}
        counts = result.counts
        outcome = Outcome(counts, tuple(map(str, chunk.notes)), counts.flagged - len(reasons))
        yield chunk, Scores(result.scores, model.threshold, reasons, outcome)


def _apply(model: Model, chunk: Table, part: Part) -> Result:
    try:
        return model.apply(chunk)
    except InputError as error:
        raise InputError(f"{part.name}: {error}") from error


def _leading_rows(result: Result, highest: Floats) -> tuple[Ints, Floats]:
    """The flagged rows that are among the part's top ones so far, and those top scores.

    Every row that ends up at the top is explained, and few others are: each chunk has a smaller
    chance than the last of holding one.
    """
    flagged = np.flatnonzero(result.flags)
    candidates = np.concatenate([highest, result.scores[flagged]])
    leading = np.argsort(-candidates, kind="stable")[:REASON_LIMIT]
    return flagged[leading[leading >= len(highest)] - len(highest)], candidates[leading]
