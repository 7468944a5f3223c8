"""The one picture that shows why a cell is odd, drawn from a sample of the other rows.

A quantity is set against what predicts it best, or else against its column's distribution. A
category is counted among the rows that are like its own.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.checks.check import Check, expected_by, expected_text
from outlier_app.columns.cells import present
from outlier_app.columns.kind import ColumnKind
from outlier_app.findings import Finding
from outlier_app.phrases import DAY, listing, number
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result

from . import proof_charts as charts
from .proof_charts import Marked, Others, Scale
from .theme import Figure, Theme

SAMPLE_ROWS, SCATTER_ROWS = 20_000, 600
MOST_CANDIDATES = 100  # columns that are tried as the other axis
RELATED = 0.5  # the least rank correlation of a column that the sentence does not quote
CLOSE = 0.96  # a rank correlation that a prediction could hardly better
NEIGHBOURS, UNCONVINCING = 15, 0.4  # what is left of a correlation that does not show the fault
MOST_CATEGORIES = 6
SIMILAR_SHARE = 0.02  # of the rows, that count as near in a quantity
_UNITS = (("days", DAY), ("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0))


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows that stand for a table in these pictures."""

    rows: Ints
    few: Ints  # for a scatter plot

    @classmethod
    def of(cls, prepared: Prepared) -> "Sample":
        return cls(prepared.sample(SAMPLE_ROWS), prepared.sample(SCATTER_ROWS))


def can_be_drawn(result: Result, finding: Finding) -> bool:
    names = finding.columns[:1]
    if not result.prepared.contents.keys().isdisjoint(finding.columns):
        return False
    return finding.twin is None and bool(names) and names[0] in result.preparation.kinds


def predicting(result: Result, finding: Finding, sample: Sample) -> Callable[[], Floats] | None:
    """The work of predicting the odd column, in the sample and last in the finding's row.

    None where the picture has no use for it, as when one other column comes close.
    """
    proof = _Proof.of(result, finding)
    if proof.kind.discrete or proof.start or np.isnan(finding.expected_value):
        return None
    if not proof.is_equation and proof.closest_column(sample.few)[1] > CLOSE:
        return None
    rows = result.prepared.take(np.append(sample.few, proof.row))
    for name in proof.hidden_columns:
        rows = rows.without(name, np.array([-1]))
    checks = [each for each in result.checked.checks if type(each).expect is not Check.expect]
    return partial(expected_by, checks, rows, proof.column, np.arange(len(rows.matrix)))


def proof_figure(
    result: Result, finding: Finding, sample: Sample, predicted: Floats | None, theme: Theme
) -> Figure:
    """`predicted` is the result of `predicting`."""
    proof = _Proof.of(result, finding)
    if proof.kind.discrete:
        return proof.categories(theme)
    if proof.start:
        return proof.interval(proof.start, sample.rows, theme)
    return proof.relation(sample.few, predicted, theme) or proof.distribution(sample.rows, theme)


@dataclass(frozen=True)
class _Proof:
    result: Result
    finding: Finding
    row: int
    column: str
    kind: ColumnKind
    peers: list[str]  # the quantities that the sentence quotes

    @classmethod
    def of(cls, result: Result, finding: Finding) -> Self:
        assert finding.row is not None
        (column, *quoted), kinds = finding.columns, result.preparation.kinds
        peers = [name for name in quoted if name in kinds and not kinds[name].discrete]
        return cls(result, finding, finding.row, column, kinds[column], peers)

    @property
    def start(self) -> str | None:
        """The date or time that this one is counted from."""
        kinds = self.result.preparation.kinds
        alike = (name for name in self.peers if kinds[name].key == self.kind.key)
        return None if self.kind.numeric else next(alike, None)

    @property
    def is_equation(self) -> bool:
        return bool(self.finding.rule) and len(self.peers) > 1

    @property
    def hidden_columns(self) -> set[str]:
        """A second wrong cell predicts nothing, unless the sentence quotes it."""
        odd = (
            each.column
            for each in self.result.checked.evidence
            if each.column and (each.strengths[each.rows == self.row] >= 1).any()
        )
        return {name for name in odd if name in self.result.prepared.values} - {
            *self.finding.columns
        }

    def closest_column(self, rows: Ints) -> tuple[str | None, float]:
        """With its rank correlation. One that the sentence does not quote must be `RELATED`."""
        values, kinds = self.result.prepared.values, self.result.preparation.kinds
        rows, unusable = rows[~self.result.flags[rows]], {self.column, *self.hidden_columns}
        names = self.peers or [n for n in self.result.preparation.plain if not kinds[n].discrete]
        strengths = {
            name: _correlation(values[name][rows], values[self.column][rows])
            for name in names[:MOST_CANDIDATES]
            if name not in unusable and np.isfinite(values[name][self.row])
        }
        strengths = {
            name: strength * (1 if self._stands_out_against(name, rows) else UNCONVINCING)
            for name, strength in strengths.items()
        }
        best = max(strengths, key=strengths.__getitem__, default=None)
        if best is None or (strengths[best] < RELATED and not self.peers):
            return None, 0.0
        return best, strengths[best]

    def relation(self, rows: Ints, predicted: Floats | None, theme: Theme) -> Figure | None:
        """Against another column, or against the prediction where that is much closer."""
        values, kinds = self.result.prepared.values, self.result.preparation.kinds
        if not self.peers and np.isnan(self.finding.expected_value):
            return None
        (best, closest), own = self.closest_column(rows), values[self.column][rows]
        together, ordinary = 0.0, ~self.result.flags[rows]
        if predicted is not None and np.isfinite(predicted[-1]):
            together = _correlation(predicted[:-1][ordinary], own[ordinary])
        if predicted is not None and together > (
            RELATED if self.is_equation else (1 + closest) / 2
        ):
            names = self.peers if self.is_equation else ["the rest of the row"]
            x, across = predicted, Scale(f"Expected from {listing(names, most=2)}", self.kind)
        elif best:
            x, across = values[best][np.append(rows, self.row)], Scale(best, kinds[best])
        else:
            return None
        scales, others = (across, Scale(self.column, self.kind)), self._others(rows, own)
        return charts.scatter_chart(x[:-1], x[-1], others, self._marked(), scales, theme)

    def distribution(self, rows: Ints, theme: Theme) -> Figure:
        """Among the rows that share the categories which the sentence quotes."""
        alike, title = self._similar_rows()
        rows = rows if alike is None else np.flatnonzero(alike)
        others = self._others(rows, self.result.prepared.values[self.column][rows])
        return charts.histogram_chart(others, self._marked(), Scale(title, self.kind), theme)

    def interval(self, start: str, rows: Ints, theme: Theme) -> Figure:
        """Minutes between two moments would not show on an axis of months."""
        ends, starts = (self.result.prepared.values[name] for name in (self.column, start))
        spans = ends[rows] - starts[rows]
        usual = np.median(np.abs(present(spans))) if len(present(spans)) else 0.0
        unit, seconds = next((each for each in _UNITS if usual >= 2 * each[1]), _UNITS[-1])
        marks = np.array([ends[self.row], self.finding.expected_value])
        own, expected = (marks - starts[self.row]) / seconds
        cell = Marked(own, f"{number(own, 3)} {unit}", expected, f"{number(expected, 3)} {unit}")
        scale = Scale(f"{self.column} − {start}, in {unit}")
        return charts.histogram_chart(self._others(rows, spans / seconds), cell, scale, theme)

    def categories(self, theme: Theme) -> Figure:
        """The commonest among the rows that are like this one, and its own."""
        prepared, (alike, title) = self.result.prepared, self._similar_rows()
        cells = prepared.table.frame[self.column]
        counts = (cells if alike is None else cells[alike]).value_counts()
        own = counts.index.isin([cells.iloc[self.row]])
        conventions = prepared.preparation.conventions.of(self.column)
        meant = self.kind.read(counts.index.to_series(), conventions) == self.finding.expected_value
        meant |= counts.index.astype("str") == self.finding.expected
        meant &= np.cumsum(meant & ~own) == 1  # the usual spelling of it
        common = np.arange(len(counts)) < MOST_CATEGORIES - 1
        shown = (common | own | meant) & (counts.to_numpy() > 0)
        roles = np.select([own, meant], [charts.OWN, charts.EXPECTED], "")[shown].tolist()
        return charts.bar_chart(
            list(counts.index[shown]), counts[shown].tolist(), roles, title, theme
        )

    def _marked(self) -> Marked:
        prepared, finding = self.result.prepared, self.finding
        own = prepared.values[self.column][self.row]
        text = "" if np.isnan(own) else self.kind.like(finding.value).format(own)
        return Marked(own, text, finding.expected_value, expected_text(finding, prepared))

    def _others(self, rows: Ints, values: Floats) -> Others:
        """Flagged rows do not set the axes, as another's gross error would hide this one's."""
        evidence = self.finding.evidence
        sharing = np.isin(rows, evidence.rows[evidence.strengths >= 1] if evidence else ())
        beyond_limit = sharing & (bool(self.finding.rule) and not self.is_equation)
        framing = ~self.result.flags[rows] | beyond_limit
        return Others(np.where(rows == self.row, np.nan, values), sharing, framing)

    def _stands_out_against(self, name: str, rows: Ints) -> bool:
        """False if rows that are near in that column are more like the cell than its repair."""
        x, y = (self.result.prepared.values[each] for each in (name, self.column))
        nearest = present(y[rows][np.argsort(np.abs(x[rows] - x[self.row]))[:NEIGHBOURS]])
        usual = np.median(nearest) if len(nearest) else np.nan
        return not abs(y[self.row] - usual) < abs(self.finding.expected_value - usual)

    def _similar_rows(self) -> tuple[Bools | None, str]:
        """Like this row in the columns that the sentence quotes, and a title that says so."""
        prepared, alike, words = self.result.prepared, None, []
        kinds = prepared.preparation.kinds
        for name in self.finding.columns[1:] if self.finding.column else ():
            cells = prepared.table.frame[name]
            if pd.isna(cells.iloc[self.row]):
                continue
            if name not in kinds or kinds[name].discrete:
                same, near = (cells == cells.iloc[self.row]).to_numpy(bool, na_value=False), ""
            elif kinds[self.column].discrete and np.isfinite(prepared.values[name][self.row]):
                distances = np.abs(prepared.values[name] - prepared.values[name][self.row])
                share = min(1.0, max(SIMILAR_SHARE, NEIGHBOURS / len(distances)))
                same, near = distances <= np.nanquantile(distances, share), "near "
            else:
                continue
            alike = same if alike is None else alike & same
            words.append(f"{name} {near}{prepared.table.written(name, np.array([self.row]))[0]}")
        return alike, self.column + f", with {listing(words)}" * bool(words)


def _correlation(first: Floats, second: Floats) -> float:
    """The size of Spearman's, or 0 where it is not defined."""
    known = np.isfinite(first) & np.isfinite(second)
    ranks = pd.DataFrame(np.column_stack([first, second])[known]).rank()
    return float(np.nan_to_num(abs(ranks.corr().to_numpy()[0, 1])))
