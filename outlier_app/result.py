"""What an analysis found. The pages, the terminal and Python all show this one object."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.top import parse_top

from .arrays import Bools, Floats, Ints
from .detectors import Detector
from .errors import InputError
from .explain.reasons import REASON_LIMIT, Background, Explanation, explain_taken
from .export.writing import export_frame
from .prepare.fitting import Preparation
from .ranking.cut import Cut, choose_cut
from .ranking.refining import refined_scores
from .settings import Settings
from .store.marks import Mark
from .table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """`scores`, `flags` and `ranks` are in the table's row order; higher scores are odder."""

    table: Table
    settings: Settings
    preparation: Preparation
    matrix: Floats
    detector: Detector
    scores: Floats
    cut: Cut
    labels: Bools | None = None
    marks: Mapping[int, Mark] = field(default_factory=dict)
    unrefined: "Result | None" = None  # the result that the marks re-ranked
    # A saved model brings these three to the table it is applied to.
    own_notes: tuple[str, ...] | None = None  # replace the notes of the preparation and the fit
    stored_background: Background | None = None
    fixed_reasons: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Result: {self.headline}>"

    @property
    def headline(self) -> str:
        return f"{self.flags.sum():,} of {len(self):,} rows flagged by {self.detector.info.name}"

    @property
    def first(self) -> "Result":
        """The detector's own result: this one, unless marks re-ranked it."""
        return self if self.unrefined is None else self.unrefined

    @cached_property
    def flags(self) -> Bools:
        return self.scores > self.cut.threshold

    @cached_property
    def order(self) -> Ints:
        """Row positions, most outlying first."""
        return np.argsort(-self.scores, kind="stable")

    @cached_property
    def ranks(self) -> Ints:
        """1 is the most outlying; rows with equal scores share the best of their ranks."""
        ordered = self.scores[self.order]
        starts = np.r_[True, ordered[1:] != ordered[:-1]]
        ranks = np.empty(len(self), np.int64)
        ranks[self.order] = np.maximum.accumulate(np.arange(1, len(self) + 1) * starts)
        return ranks

    @property
    def notes(self) -> list[str]:
        """What was done to the data, in words."""
        fitted = (*self.preparation.notes, *self.detector.notes_)
        notes = [
            *map(str, self.table.notes),
            *(fitted if self.own_notes is None else self.own_notes),
        ]
        if self.unrefined is not None:
            notes.append(f"Re-ranked after marks on {len(self.marks):,} of the rows.")
        notes += self.cut.notes
        if self.flags.sum() > REASON_LIMIT:
            notes.append(f"Reasons are given for the top {REASON_LIMIT:,} flagged rows only.")
        return notes

    @cached_property
    def background(self) -> Background:
        """The ordinary rows that reasons are measured against."""
        if self.stored_background is not None:
            return self.stored_background
        return Background.of(self.table.frame, self.preparation, self.matrix, self.flags)

    @property
    def explained_rows(self) -> Ints:
        """The flagged rows that get a reason, most outlying first."""
        return self.order[: min(int(self.flags.sum()), REASON_LIMIT)]

    @cached_property
    def explanations(self) -> list[Explanation]:
        return self.explain_rows(self.explained_rows)

    def explainer(self, rows: Ints) -> Callable[[], list[Explanation]]:
        """The work of explaining these rows, holding no more of the table than it needs."""
        frame, points = self.table.frame.iloc[rows], self.matrix[rows]
        parts = (self.detector, self.preparation, self.background, frame, points, rows)
        return partial(explain_taken, *parts)

    def explain_rows(self, rows: Ints) -> list[Explanation]:
        return self.explainer(rows)() if len(rows) else []

    def explain(self, row: int) -> pd.Series:
        """Each input column's share in the score of the row at this position, largest first."""
        return self.explain_rows(np.array([self._position(row)]))[0].shares

    def reasons(self, explanations: Iterable[Explanation]) -> dict[int, str]:
        """The sentences of `outlier_reason`, by row."""
        return {each.row: each.sentence for each in explanations} | dict(self.fixed_reasons)

    def with_top(self, top: str | float) -> Self:
        """The same scores under another cut."""
        if self.unrefined is not None and parse_top(top).automatic:
            # Refined scores are on the first scale, with the rows marked as outliers above it all.
            first = self.unrefined.with_top(top)
            highest = float(first.scores.max())
            cut = Cut(min(first.cut.threshold, highest))
            cut = cut if (self.scores > cut.threshold).any() else first.cut
        else:
            cut = choose_cut(self.scores, top, self.detector, self.matrix)
        return replace(self, settings=replace(self.settings, top=top), cut=cut)

    def refine(self, marks: Mapping[int, bool | Mark]) -> Self:
        """Re-rank after marks: True for a real outlier, False for a fine row, by position."""
        merged = {**self.marks, **{self._position(row): _mark(marks[row]) for row in marks}}
        if not merged:
            return self
        first = self.first
        verdicts = {row: mark.outlier for row, mark in merged.items()}
        scores = refined_scores(self.matrix, first.scores, verdicts, self.settings.seed)
        return self.reranked(scores, merged)

    def reranked(self, scores: Floats, marks: Mapping[int, Mark]) -> Self:
        """This result under the scores that `refined_scores` gave for these marks."""
        refined = replace(self, scores=scores, marks=marks, unrefined=self.first)
        return refined.with_top(self.settings.top)

    def added_columns(self) -> pd.DataFrame:
        """The `outlier_*` columns of an export, for every row."""
        columns = {
            "outlier_score": self.scores,
            "outlier_rank": self.ranks,
            "outlier_flag": self.flags.astype(np.int64),
            "outlier_reason": self._text_column(self.reasons(self.explanations)),
        }
        if self.marks:
            marks = self.marks.items()
            verdicts = {row: mark.verdict for row, mark in marks}
            columns["outlier_mark"] = self._text_column(verdicts)
            columns["outlier_note"] = self._text_column({row: mark.note for row, mark in marks})
        return pd.DataFrame(columns)

    def to_frame(self) -> pd.DataFrame:
        """The input's rows, in their order, with the `outlier_*` columns beside their own."""
        return export_frame(self.table, self.added_columns(), "frame")

    def _text_column(self, texts: Mapping[int, str]) -> pd.Series:
        column = np.full(len(self), "", dtype=object)
        column[list(texts)] = list(texts.values())
        return pd.Series(column, dtype="str")

    def _position(self, row: Any) -> int:
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < len(self):
            raise InputError(f"There is no row {row!r}: positions run from 0 to {len(self) - 1}.")
        return int(row)


def _mark(verdict: Any) -> Mark:
    if isinstance(verdict, Mark):
        return verdict
    if verdict not in (True, False):
        raise InputError(f"A mark is True (a real outlier) or False (fine); got {verdict!r}.")
    return Mark(bool(verdict), "")
