"""Every flagged row's reason, as a worker words them for a page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.checks.check import expected_text
from outlier_app.explain.patterns import Pattern
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.patterns import patterns_of
from outlier_app.findings import WHOLE_ROW, Finding
from outlier_app.result import Result
from outlier_app.review.reviewed import row_findings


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

    def odd_cells_in(self, row: int) -> list[list[str]]:
        """Each one's column, kind and expected value."""
        rows, cells = self._odd_arrays
        return cells[slice(*rows.searchsorted([row, row + 1]))].tolist()

    @cached_property
    def _odd_arrays(self) -> tuple[Ints, np.ndarray]:
        return self.odd_cells.index.to_numpy(), self.odd_cells.to_numpy(object)

    def pattern(self, title: str) -> Pattern | None:
        """One of the `patterns`, or all the rows that are odd in one column."""
        if listed := next((each for each in self.patterns if each.title == title), None):
            return listed
        columns = self.odd_cells["column"]
        rows = columns.index[columns == title.removeprefix(column_pattern(""))]
        return Pattern(title, rows.to_numpy()) if len(rows) else None


def column_pattern(name: str) -> str:
    return f"odd in {name}"


def odd_cells_of(result: Result, findings: Iterable[Finding]) -> list[tuple[Any, str, str, str]]:
    """Each one's row, column, kind of fault if a check named one, and the value expected."""
    cells: dict[tuple[Any, str], tuple[str, str]] = {}
    for each in findings:
        odd = each.kind * (each.kind != WHOLE_ROW), expected_text(each, result.prepared)
        for name in [each.column] if each.column else each.columns:
            cells.setdefault((each.row, name), odd)
    return [(*cell, *odd) for cell, odd in cells.items()]


def _by_row(cells: list[tuple[Any, str, str, str]]) -> pd.DataFrame:
    frame = pd.DataFrame(cells, columns=["row", "column", "kind", "expected"]).astype({"row": int})
    return frame.set_index("row").sort_index(kind="stable")


def all_reasons(result: Result, with_findings: bool) -> Reasons:
    reasons = result.reasons if result.flags.any() else {}
    sentences = pd.Series({row: each.sentence for row, each in reasons.items()}, dtype="str")
    own = (result.cell_findings.get(row, [each]) for row, each in reasons.items())
    return Reasons(
        sentences.reindex(range(len(result))),
        {row: each for row, each in reasons.items() if isinstance(each, Explanation)},
        patterns_of(result) if len(reasons) > 1 else [],
        _by_row(odd_cells_of(result, (each for findings in own for each in findings))),
        row_findings(result) if reasons and with_findings else {},
    )
