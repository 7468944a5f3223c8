"""Every flagged row's reason. Wording many takes time, so a worker does it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.checks.check import expected_text
from outlier_app.explain.patterns import Pattern
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.patterns import patterns_of
from outlier_app.findings import WHOLE_ROW, Finding
from outlier_app.jobs.runner import Task
from outlier_app.result import Result
from outlier_app.review.reviewed import row_findings

from .steps import Analysis
from .update import Update


@dataclass(frozen=True, eq=False)
class Reasons:
    sentences: pd.Series  # for each of the table's rows; missing where it is not flagged
    explanations: Mapping[int, Explanation]  # of the top rows whose reason is the detector's
    patterns: list[Pattern]
    odd_cells: pd.DataFrame  # of the flagged rows, as `odd_cells_of` gives them
    findings: Mapping[int, Sequence[Finding]]  # by row, for the review; none after re-ranking

    def odd_columns(self, rows: Ints | None = None) -> list[str]:
        """Those with most odd cells in these rows first."""
        cells = self.odd_cells if rows is None else self.odd_cells[self.odd_cells.index.isin(rows)]
        return list(cells["column"].value_counts().index)

    def pattern(self, title: str) -> Pattern | None:
        """One of the `patterns`, or all the rows that are odd in one column."""
        if listed := next((each for each in self.patterns if each.title == title), None):
            return listed
        columns = self.odd_cells["column"]
        rows = columns.index[columns == title.removeprefix(column_pattern(""))]
        return Pattern(title, rows.to_numpy()) if len(rows) else None


def column_pattern(name: str) -> str:
    return f"odd in {name}"


def odd_cells_of(result: Result, findings: Iterable[Finding]) -> pd.DataFrame:
    """By row: the column, the kind of fault if a check named one, and the value expected."""
    cells = [
        (each.row, name, each.kind * (each.kind != WHOLE_ROW), expected_text(each, result.prepared))
        for each in findings
        for name in ([each.column] if each.column else each.columns)
    ]
    frame = pd.DataFrame(cells, columns=["row", "column", "kind", "expected"]).astype({"row": int})
    return frame.drop_duplicates(["row", "column"]).set_index("row").sort_index(kind="stable")


def reasons_of(update: Update, analysis: Analysis, name: str = "result") -> Reasons | None:
    """None until they are ready. `name` tells the results on one page apart.

    After a mark the earlier ones stand in, so that the list does not go blank as one works.
    """
    unmarked = analysis.key if analysis.applied else analysis.fitted
    last = update.key("last reasons", unmarked, update.browser)
    if (found := current_reasons(update, analysis, name)) is None:
        return _kept(update, last)
    for kept_as in (last, update.key("reasons shown", analysis.key, update.browser)):
        update.services.cache.put(kept_as, update.key("reasons", analysis.key))
    return found


def earlier_reasons(update: Update, key: str) -> Reasons | None:
    """Those that this browser was shown for the analysis with that key."""
    return _kept(update, update.key("reasons shown", key, update.browser))


def _kept(update: Update, kept_as: str) -> Reasons | None:
    key = update.cached(kept_as)
    return update.cached(key) if key else None


def current_reasons(update: Update, analysis: Analysis, name: str) -> Reasons | None:
    result, key = analysis.result, update.key("reasons", analysis.key)
    new = update.changed(name, analysis.key)
    if not result.flags.any():
        return update.remember(key, partial(_reasons, result, result.unrefined is None))
    if (found := update.cached(key)) is not None or update.reply.stale:
        return found
    if new:  # send the ranking first, so that the reasons never delay it
        update.reply.again = True
        return None
    return update.want(reasons_task(update, analysis))


def reasons_task(update: Update, analysis: Analysis) -> Task[Reasons]:
    result = analysis.result
    # A copy, as a result gains cached properties while another thread pickles it.
    work = partial(_reasons, replace(result, unrefined=None), result.unrefined is None)
    return Task(update.key("reasons", analysis.key), work, "Finding reasons", heavy=analysis.large)


def _reasons(result: Result, with_findings: bool) -> Reasons:
    reasons = result.reasons if result.flags.any() else {}
    sentences = pd.Series({row: each.sentence for row, each in reasons.items()}, dtype="str")
    own = (result.cell_findings.get(row, [each]) for row, each in reasons.items())
    return Reasons(
        sentences.reindex(range(len(result))),
        {row: each for row, each in reasons.items() if isinstance(each, Explanation)},
        patterns_of(result) if len(reasons) > 1 else [],
        odd_cells_of(result, (each for findings in own for each in findings)),
        row_findings(result) if reasons and with_findings else {},
    )
