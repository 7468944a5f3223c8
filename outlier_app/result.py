"""What an analysis found. The pages, the terminal and Python all show this one object."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints
from .checks import Checked, detector_of, fit_checks
from .detectors import Detector
from .errors import InputError
from .explain.background import Background
from .explain.reasons import REASON_LIMIT, Explanation, explain
from .export.writing import export_frame
from .findings import Finding
from .notes import Note
from .prepare.fitting import prepare
from .prepare.preparation import Preparation, Prepared
from .ranking.cut import Cut
from .ranking.refining import refined_scores
from .ranking.scores import cut_scores, row_scores
from .read.sources import load_table
from .settings import Settings
from .store.marks import Mark
from .table import Table
from .top import parse_top

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from .model import Model

FINDING_COLUMNS = ("row", "column", "kind", "value", "expected", "strength", "sentence")


def run(data: Any, settings: Settings) -> "Result":
    """The one way through. The pages take the same steps singly, to cache each."""
    settings.check()
    prepared = prepare(load_table(data), settings)
    return Result.of(prepared, settings, fit_checks(prepared, settings))


@dataclass(frozen=True)
class Counts:
    """Numbers of rows, which add up over chunks and files."""

    stored = ("rows", "flagged", "flagged_for")

    rows: int = 0
    flagged: int = 0
    flagged_for: Mapping[str, int] = field(default_factory=dict)  # by what each check finds

    def __add__(self, other: "Counts") -> "Counts":
        flagged_for = Counter(self.flagged_for) + Counter(other.flagged_for)
        return Counts(self.rows + other.rows, self.flagged + other.flagged, flagged_for)

    def notes(self) -> list[Note]:
        return [
            Note("findings", f"Flagged for {cause}: {count:,} of {self.rows:,} rows.")
            for cause, count in self.flagged_for.items()
        ]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """What `analyze` found. Rows are addressed by position, from 0.

    Attributes
    ----------
    scores, ranks, flags
        Arrays in the table's row order. Higher scores are odder.
    findings
        A DataFrame of what is odd in the flagged rows, strongest first.
    notes
        What was done to the data, in words.
    """

    prepared: Prepared
    settings: Settings
    checked: Checked
    scores: Floats
    cut: Cut
    marks: Mapping[int, Mark] = field(default_factory=dict)
    unrefined: "Result | None" = None  # the result that the marks re-ranked
    applied_model: "Model | None" = None  # if the checks were fitted on another table

    @classmethod
    def of(cls, prepared: Prepared, settings: Settings, checked: Checked) -> Self:
        """Rank and cut the table that the checks were fitted on."""
        scores = row_scores(checked.evidence)
        by = detector_of(checked.checks)
        cut = cut_scores(checked.evidence, scores, settings.top, by, prepared.matrix)
        return cls(prepared=prepared, settings=settings, checked=checked, scores=scores, cut=cut)

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"<Result: {self.headline}>"

    def _repr_html_(self) -> str:
        from .figures.report import summary_html

        return summary_html(self)

    @property
    def table(self) -> Table:
        return self.prepared.table

    @property
    def preparation(self) -> Preparation:
        return self.prepared.preparation

    @property
    def matrix(self) -> Floats:
        return self.prepared.matrix

    @property
    def labels(self) -> Bools | None:
        return self.prepared.labels

    @property
    def detector(self) -> Detector:
        return detector_of(self.checked.checks)

    @property
    def headline(self) -> str:
        return f"{self.flags.sum():,} of {len(self):,} rows flagged by {self.detector.info.name}"

    @property
    def first(self) -> "Result":
        """The result before any marks."""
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

    @cached_property
    def counts(self) -> Counts:
        flagged_for = Counter[str]()
        for check, evidence in self.checked.beside_the_detector():
            if evidence:
                rows = np.unique(np.concatenate([each.rows for each in evidence]))
                flagged_for[check.finds] += int(self.flags[rows].sum())
        return Counts(len(self), int(self.flags.sum()), +flagged_for)

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.note_records))

    @property
    def note_records(self) -> list[Note]:
        notes = self.fitting_notes
        if self.unrefined is not None:
            notes.append(
                Note("marks", f"Re-ranked after marks on {len(self.marks):,} of the rows.")
            )
        notes += self.cut_notes
        if self.flags.sum() > REASON_LIMIT:
            text = f"Reasons are given for the top {REASON_LIMIT:,} flagged rows only."
            notes.append(Note("reasons", text))
        return notes

    @property
    def fitting_notes(self) -> list[Note]:
        if self.applied_model:
            return [*self.table.notes, *self.applied_model.notes_on(self.first.counts)]
        by_detector = (Note("detector", text) for text in self.detector.notes_)
        return [*self.table.notes, *self.preparation.notes, *by_detector, *self.counts.notes()]

    @property
    def cut_notes(self) -> list[Note]:
        return [Note("cut", text) for text in self.cut.notes]

    @cached_property
    def background(self) -> Background:
        """The ordinary rows that the detector's reasons are measured against."""
        model = self.applied_model
        return model.background if model else Background.of(self.prepared, self.flags)

    @property
    def explained_rows(self) -> Ints:
        """The flagged rows that get the detector's reason, most outlying first."""
        return self.order[: min(int(self.flags.sum()), REASON_LIMIT)]

    @cached_property
    def explanations(self) -> list[Explanation]:
        return self.explain_rows(self.explained_rows)

    def explainer(self, rows: Ints) -> Callable[[], list[Explanation]]:
        """The work of explaining these rows, holding no more of the table than it needs."""
        taken, scores = self.prepared.take(rows), self.checked.evidence[0].strengths[rows]
        return partial(explain, self.detector, self.background, taken, rows, scores)

    def explain_rows(self, rows: Ints) -> list[Explanation]:
        return self.explainer(rows)() if len(rows) else []

    def findings_in(self, wanted: Bools) -> dict[int, list[Finding]]:
        """What the checks beside the detector found in the wanted rows, strongest first in each."""
        found = defaultdict(list)
        for check, evidence in self.checked.beside_the_detector():
            for each in evidence:
                chosen = np.flatnonzero(wanted[each.rows])
                for finding in check.findings(each, chosen, self.prepared):
                    found[finding.row].append(finding)
        return {row: sorted(own, key=lambda each: -each.strength) for row, own in found.items()}

    @cached_property
    def cell_findings(self) -> dict[int, list[Finding]]:
        return self.findings_in(self.flags)

    def leading_findings(self, explanations: Iterable[Explanation]) -> dict[int, Finding]:
        """The reason for each row. A finding on a cell says more than one on its whole row."""
        cells = {row: own[0] for row, own in self.cell_findings.items()}
        return {each.row: each for each in explanations} | cells

    @cached_property
    def findings(self) -> pd.DataFrame:
        by_row = {each.row: [each] for each in self.explanations} | self.cell_findings
        found = (each for row in sorted(by_row, key=self.ranks.item) for each in by_row[row])
        records = [[getattr(each, name) for name in FINDING_COLUMNS] for each in found]
        frame = pd.DataFrame(records, columns=FINDING_COLUMNS, dtype=object)
        return frame.astype({"row": "int64", "strength": float, "kind": "str", "sentence": "str"})

    def explain(self, row: int) -> pd.Series:
        """Each input column's share in the detector's score of one row, largest first.

        Parameters
        ----------
        row
            The row's position.

        Examples
        --------
        >>> oa.analyze([[1, 5], [2, 6], [1, 6], [2, 5], [2, 90]]).explain(4).index[0]
        'x2'
        """
        return self.explain_rows(np.array([self._position(row)]))[0].shares

    def with_top(self, top: str | float) -> Self:
        """The same scores under another cut.

        Parameters
        ----------
        top
            "auto", a share such as "5%", or a count.

        Examples
        --------
        >>> oa.analyze("stars").with_top(2)
        <Result: 2 of 47 rows flagged by Automatic>
        """
        if self.unrefined is not None and parse_top(top).automatic:
            # Refined scores are on the first scale, with the rows marked as outliers above it all.
            first = self.unrefined.with_top(top)
            cut = Cut(min(first.cut.threshold, float(first.scores.max())))
            cut = cut if (self.scores > cut.threshold).any() else first.cut
        else:
            cut = cut_scores(self.checked.evidence, self.scores, top, self.detector, self.matrix)
        return replace(self, settings=replace(self.settings, top=top), cut=cut)

    def refine(self, marks: Mapping[int, bool | Mark]) -> Self:
        """A new result, re-ranked after these marks and any earlier ones.

        Parameters
        ----------
        marks
            By row position: True for a real outlier, False for a fine row.

        Examples
        --------
        >>> int(oa.analyze("stars").refine({0: True}).ranks[0])
        1
        """
        merged = {**self.marks, **{self._position(row): Mark.of(marks[row]) for row in marks}}
        if not merged:
            return self
        verdicts = {row: mark.outlier for row, mark in merged.items()}
        scores = refined_scores(self.matrix, self.first.scores, verdicts, self.settings.seed)
        return self.reranked(scores, merged)

    def reranked(self, scores: Floats, marks: Mapping[int, Mark]) -> Self:
        """This result under the scores that `refined_scores` gave for these marks."""
        refined = replace(self, scores=scores, marks=marks, unrefined=self.first)
        return refined.with_top(self.settings.top)

    def added_columns(self) -> pd.DataFrame:
        """The `outlier_*` columns of an export, for every row."""
        findings, marks = self.leading_findings(self.explanations), self.marks.items()
        texts = {"outlier_reason": {row: each.sentence for row, each in findings.items()}}
        if marks:
            texts["outlier_mark"] = {row: mark.verdict for row, mark in marks}
            texts["outlier_note"] = {row: mark.note for row, mark in marks}
        columns = {
            "outlier_score": self.scores,
            "outlier_rank": self.ranks,
            "outlier_flag": self.flags.astype(np.int64),
        }
        return pd.DataFrame(columns | {name: text_column(texts[name], len(self)) for name in texts})

    def to_frame(self) -> pd.DataFrame:
        """The input's rows, in their order, with the `outlier_*` columns beside their own.

        Examples
        --------
        >>> list(oa.analyze([1, 2, 3, 40]).to_frame())
        ['x1', 'outlier_score', 'outlier_rank', 'outlier_flag', 'outlier_reason']
        """
        return export_frame(self.table, self.added_columns(), "frame")

    def plot(self) -> "Figure":
        """A plotly figure of the rows in their own two columns, or in PCA, coloured by score.

        Examples
        --------
        >>> figure = oa.analyze("stars").plot().update_layout(height=400)
        """
        from plotly.graph_objects import Figure  # slow to import

        from .figures.scatter import result_figure

        return Figure(result_figure(self))

    def report(self, path: Path | str) -> None:
        """Write one HTML file that opens offline.

        Parameters
        ----------
        path
            Where to write it. The analysed file is never replaced.

        Examples
        --------
        >>> oa.analyze("stars").report("stars.html")
        """
        from .figures.report import report_html, write_report

        write_report(partial(report_html, self), path, filter(None, [self.table.path]))

    def save(self, path: Path | str) -> None:
        """Store the preparation, the checks and the cut, for `load_model`.

        Parameters
        ----------
        path
            Where to write the model. The analysed file is never replaced.

        Examples
        --------
        >>> oa.analyze("stars").save("stars.model")
        """
        from .model import Model  # which builds results, and so imports this module

        Model.of(self).save(path)

    def _position(self, row: Any) -> int:
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < len(self):
            raise InputError(f"There is no row {row!r}: positions run from 0 to {len(self) - 1}.")
        return int(row)


def text_column(texts: Mapping[int, str], rows: int) -> pd.Series:
    column = np.full(rows, "", dtype=object)
    column[list(texts)] = list(texts.values())
    return pd.Series(column, dtype="str")
