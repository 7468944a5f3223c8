"""What an analysis found. The pages, the terminal and Python all show this one object."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .arrays import Bools, Floats, Ints, stable_order
from .checks import Checked, detector_of, fit_checks
from .checks.selecting import findings_by_row, flags_by_check
from .detectors import Detector
from .errors import InputError
from .explain.background import Background
from .explain.reasons import REASON_LIMIT, Explanation, brief_reasons, explain
from .export.added import renaming_notes, result_columns
from .export.cleaned import Cleaning, cleaned_frame, write_cleaned
from .export.writing import export_frame
from .findings import Finding
from .incidents import Incident, incidents_frame, incidents_in
from .notes import Note
from .prepare.fitting import prepare
from .prepare.preparation import Preparation, Prepared
from .ranking.cut import Cut
from .ranking.refining import pinned_scores, refined_scores
from .ranking.scores import cut_scores, row_scores
from .read.earlier import MARKED, SCORED, STATUS, exported_columns
from .read.sources import load_table
from .series.panel import zone_of
from .settings import AUTOMATIC, Settings
from .store.marks import NO_MARK, Mark, verdicts_of
from .table import Table
from .top import parse_top

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from .model import Model
    from .review.kept_settings import Given
    from .review.reviewed import Review

FINDING_COLUMNS = ("row", "column", "kind", "value", "expected", "strength", "sentence")


def run(data: Any, settings: Settings) -> "Result":
    """The one way through. The pages take the same steps singly, to cache each."""
    settings.check()
    prepared = prepare(load_table(data), settings)
    return Result.of(prepared, settings, fit_checks(prepared, settings))


def run_reviewed(
    data: Any, review: Path | str | None, key: Any, by: "Given | Model"
) -> "Result | None":
    """The recorded run of a review, with these settings or this model. None without a review."""
    if review is None:
        if key is not None and key != AUTOMATIC:
            raise InputError("A key tells a review which row is which: give `review` too.")
        return None
    from .review.routine import recorded_run  # slow to import

    return recorded_run(data, review, key, by)


def unreviewed(result: "Result") -> "Result":
    """The result without a review: with the marks that its table holds, if that is an export."""
    if not exported_columns(result.table):
        return result
    from .review.routine import with_exported_marks  # slow to import

    return with_exported_marks(result)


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
    incidents
        A DataFrame of the flagged rows that belong together in time, strongest first.
    notes
        What was done to the data, in words.
    review
        With a review, its `summary` of what is new, and the methods that correct and dismiss.
    """

    prepared: Prepared
    settings: Settings
    checked: Checked
    scores: Floats
    cut: Cut
    marks: Mapping[int, Mark] = field(default_factory=dict)
    unrefined: "Result | None" = None  # the result that the marks re-ranked
    applied_model: "Model | None" = None  # if the checks were fitted on another table
    review: "Review | None" = None

    @classmethod
    def of(cls, prepared: Prepared, settings: Settings, checked: Checked) -> Self:
        """Rank and cut the table that the checks were fitted on."""
        scores, _ = row_scores(checked.evidence, prepared)
        by = detector_of(checked.checks)
        cut = cut_scores(checked.evidence, scores, settings.top, by, prepared)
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
    def verdicts(self) -> dict[int, bool]:
        """The marks that are more than a note: True for a real outlier."""
        return verdicts_of(self.marks)

    @cached_property
    def statuses(self) -> dict[int, str]:
        """In the review, by row: new, seen, confirmed or dismissed."""
        return self.review.statuses(self) if self.review else {}

    @cached_property
    def flags(self) -> Bools:
        return self.scores > self.cut.threshold

    @cached_property
    def order(self) -> Ints:
        """Row positions, most outlying first."""
        return stable_order(-self.scores)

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
        return Counts(len(self), int(self.flags.sum()), flags_by_check(self.checked, self.flags))

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.note_records))

    @property
    def note_records(self) -> list[Note]:
        notes = self.fitting_notes
        if self.unrefined is not None and self.verdicts:
            what = "The review has verdicts" if self.review else "Re-ranked after marks"
            notes.append(Note("marks", f"{what} on {len(self.verdicts):,} of the rows."))
        return notes + self.cut_notes + (self.review.notes if self.review else [])

    @property
    def fitting_notes(self) -> list[Note]:
        added = SCORED + MARKED * bool(self.marks or self.review) + (STATUS,) * bool(self.review)
        reading = [*self.table.notes, *renaming_notes(self.table, added)]
        remarks = [Note(each.kind, each.sentence, each.columns) for each in self.checked.remarks]
        if self.applied_model:
            return [*reading, *self.applied_model.notes_on(self.first.counts), *remarks]
        # Under `auto`, the detector has no part in the scores of pictures and texts.
        is_idle = self.preparation.for_checks and self.prepared.contents
        by_detector = (Note("detector", text) for text in self.detector.notes_ if not is_idle)
        return [
            *reading,
            *remarks,
            *self.first.counts.notes(),
            *self.preparation.notes,
            *by_detector,
        ]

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
        """The top flagged rows whose reason is the detector's, and takes further scoring."""
        flagged = self.order[: int(self.flags.sum())]
        return flagged[~np.isin(flagged, list(self.cell_findings))][:REASON_LIMIT]

    @cached_property
    def explanations(self) -> list[Explanation]:
        """Of the top flagged rows, with each column's share."""
        return self.explain_rows(self.order[: min(int(self.flags.sum()), REASON_LIMIT)])

    def explainer(self, rows: Ints) -> Callable[[], list[Explanation]]:
        """The work of explaining these rows, holding no more of the table than it needs."""
        found = self.findings_in(np.isin(np.arange(len(self)), rows))
        leading = {row: own[0] for row, own in found.items()}
        taken = self.prepared.take(rows)
        return partial(
            explain, self.detector, self.background, taken, rows, self.scores[rows], leading
        )

    def explain_rows(self, rows: Ints) -> list[Explanation]:
        with self._refusing_damage():
            return self.explainer(rows)() if len(rows) else []

    def findings_in(self, wanted: Bools) -> dict[int, list[Finding]]:
        with self._refusing_damage():
            return findings_by_row(self.checked, self.prepared, wanted)

    def _refusing_damage(self) -> AbstractContextManager[None]:
        """Reasons read parts of a saved model that scoring does not."""
        return self.applied_model.refusing_damage() if self.applied_model else nullcontext()

    @cached_property
    def cell_findings(self) -> dict[int, list[Finding]]:
        return self.findings_in(self.flags)

    def leading_findings(self, explanations: Iterable[Finding] | None) -> dict[int, Finding]:
        """The reason for each flagged row. With None, only those that need no further scoring."""
        leading: dict[int, Finding] = {row: own[0] for row, own in self.cell_findings.items()}
        if explanations is not None:
            leading |= {each.row or 0: each for each in explanations if each.row not in leading}
            rest = np.setdiff1d(np.flatnonzero(self.flags), list(leading))
            with self._refusing_damage():
                taken = self.prepared.take(rest)
                leading |= brief_reasons(self.background, taken, rest, self.scores[rest])
        return leading

    @cached_property
    def reasons(self) -> dict[int, Finding]:
        known = self.review.first.reasons if self.review else {}  # its verdicts rest on these
        rows = self.explained_rows[~np.isin(self.explained_rows, list(known))]
        kept = [reason for row, reason in known.items() if self.flags[row]]
        return self.leading_findings([*kept, *self.explain_rows(rows)])

    @cached_property
    def findings(self) -> pd.DataFrame:
        rows = sorted(self.reasons, key=self.ranks.item)
        own = [self.cell_findings.get(row, [self.reasons[row]]) for row in rows]
        found = [each for findings in own for each in findings]
        # On one scale with the row's score, so that the strongest finding is that of the first row.
        strengths = [
            self.scores[row] * (each.strength / findings[0].strength if place else 1)
            for row, findings in zip(rows, own, strict=True)
            for place, each in enumerate(findings)
        ]
        on_columns = [each for each in self.checked.remarks if each.column]
        on_columns += self.review.run.findings if self.review else []
        records = [[getattr(each, name) for name in FINDING_COLUMNS] for each in found + on_columns]
        frame = pd.DataFrame(records, columns=FINDING_COLUMNS, dtype=object)
        frame["strength"] = np.array([*strengths, *[0] * len(on_columns)], float)
        if self.review:
            statuses = map(self.review.run.status_of, on_columns)
            frame["status"] = pd.array(
                [*(self.statuses[x.row or 0] for x in found), *statuses], "str"
            )
        types = {"row": "Int64" if on_columns else "int64", "kind": "str", "sentence": "str"}
        return frame.astype(types).sort_values(
            "strength", ascending=False, kind="stable", ignore_index=True
        )

    @cached_property
    def incident_records(self) -> list[Incident]:
        return incidents_in(self.checked.evidence, self.scores, self.flags)

    @cached_property
    def incidents(self) -> pd.DataFrame:
        return incidents_frame(self.incident_records, self.scores, zone_of(self.prepared))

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
        return self.explain_rows(np.array([self.position(row)]))[0].shares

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
            cut = self.unrefined.with_top(top)._cut_for(self.scores)
        else:
            cut = cut_scores(self.checked.evidence, self.scores, top, self.detector, self.prepared)
        return replace(self, settings=replace(self.settings, top=top), cut=cut)

    def refine(self, marks: Mapping[int, bool | Mark]) -> Self:
        """A new result, re-ranked after these marks and any earlier ones. A review stores them.

        Parameters
        ----------
        marks
            By row position: True for a real outlier, False for a fine row.

        Examples
        --------
        >>> int(oa.analyze("stars").refine({0: True}).ranks[0])
        1
        """
        given = {self.position(row): mark for row, mark in marks.items()}
        base = self.review.mark(given) if self.review else self
        own = {row: Mark.of(x, base.marks.get(row, NO_MARK).note) for row, x in given.items()}
        if not (merged := {**base.marks, **own}):
            return self
        refined = self._refined(merged)
        return replace(refined, review=base.review) if self.review else refined

    def _refined(self, merged: Mapping[int, Mark]) -> Self:
        if not (verdicts := verdicts_of(merged)):
            first = self.first
            return replace(self, scores=first.scores, cut=first.cut, marks=merged, unrefined=None)
        scores = refined_scores(self.matrix, self.first.scores, verdicts, self.settings.seed)
        return self.reranked(scores, merged)

    def reranked(self, scores: Floats, marks: Mapping[int, Mark]) -> Self:
        """This result under the scores that `refined_scores` gave for these marks."""
        refined = replace(self, scores=scores, marks=marks, unrefined=self.first)
        if self.applied_model:  # its cut stays: a share of these rows would be another
            return replace(refined, cut=self.first._cut_for(scores))
        return refined.with_top(self.settings.top)

    def with_marks(
        self,
        marks: Mapping[int, Mark],
        unflagged: Collection[int] = (),
        review: "Review | None" = None,
    ) -> Self:
        """Verdicts flag or unflag their own rows, and `unflagged` rows go just under the cut."""
        marked = replace(self, marks=marks, review=review)
        if (verdicts := verdicts_of(marks)) or unflagged:
            scores = pinned_scores(self.scores, verdicts)
            scores[[row for row in unflagged if row not in verdicts]] = self.cut.threshold
            marked = replace(marked, scores=scores, cut=self._cut_for(scores), unrefined=self)
        if "cell_findings" in vars(self):  # many sentences take long to write again
            found = self.cell_findings | self.findings_in(marked.flags & ~self.flags)
            vars(marked)["cell_findings"] = {x: own for x, own in found.items() if marked.flags[x]}
        return marked

    def _cut_for(self, refined: Floats) -> Cut:
        """Refined scores are on this scale, with the rows marked as outliers above it all."""
        cut = Cut(min(self.cut.threshold, float(self.scores.max())))
        return cut if (refined > cut.threshold).any() else self.cut

    def added_columns(self) -> pd.DataFrame:
        """The `outlier_*` columns of an export, for every row."""
        reasons = {row: each.sentence for row, each in self.reasons.items()}
        marks = {row: (mark.verdict, mark.note) for row, mark in self.marks.items()}
        statuses = self.statuses if self.review else None
        return result_columns(self.scores, self.ranks, self.flags, reasons, marks, statuses)

    def to_frame(self) -> pd.DataFrame:
        """The input's rows, in their order, with the `outlier_*` columns beside their own.

        Examples
        --------
        >>> list(oa.analyze([1, 2, 3, 40]).to_frame())
        ['x1', 'outlier_score', 'outlier_rank', 'outlier_flag', 'outlier_reason']
        """
        return export_frame(self.table, self.added_columns(), "frame")

    def cleaned(self, path: Path | str | None = None) -> pd.DataFrame:
        """The input's rows with the corrections that its review holds now.

        Parameters
        ----------
        path
            Where to write them too, with a log of the changes beside. The input is never replaced.

        Examples
        --------
        >>> result = oa.analyze([1, 2, 3, 40], review="small.review")
        >>> result.review.correct(3, "x1", 4).cleaned()["x1"].tolist()
        [1.0, 2.0, 3.0, 4.0]
        """
        if not self.review and path is not None:
            raise InputError("Corrections are kept in a review: give `analyze` one.")
        cleaning, log = self.review.cleaning() if self.review else (Cleaning(), None)
        if self.review and path is not None:
            write_cleaned(self.table, cleaning, log, path, self._inputs)
        return cleaned_frame(self.table, cleaning)

    def plot(self) -> "Figure":
        """A plotly figure: a series against time; other rows in their two columns, or in PCA.

        Examples
        --------
        >>> figure = oa.analyze("stars").plot().update_layout(height=400)
        """
        from plotly.graph_objects import Figure  # slow to import

        from .figures.scatter import result_figure
        from .figures.time_chart import is_series, series_figure

        return Figure(series_figure(self) if is_series(self) else result_figure(self))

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

        write_report(partial(report_html, self), path, self._inputs)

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

        Model.of(self).save(path, self._inputs)

    @property
    def _inputs(self) -> list[Path]:
        """The files that no output may replace."""
        return list(filter(None, [self.table.path, self.review.path if self.review else None]))

    def position(self, row: Any) -> int:
        """A caller's row, if there is such a one."""
        if isinstance(row, bool) or not isinstance(row, Integral) or not 0 <= int(row) < len(self):
            raise InputError(f"There is no row {row!r}: positions run from 0 to {len(self) - 1}.")
        return int(row)
