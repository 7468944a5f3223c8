"""The one picture that shows why a cell is odd, drawn from a sample of the other rows.

A quantity is set against what predicts it best, or else against its column's distribution. A
category is counted among the rows that are like its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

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

from .plane import Span, linear_axis
from .theme import (
    LIGHT,
    Figure,
    Theme,
    Trace,
    axis_style,
    base_layout,
    escape,
    scatter,
    translucent,
)

SAMPLE_ROWS, SCATTER_ROWS = 20_000, 600
MOST_CANDIDATES = 100  # columns that are tried as the other axis
RELATED = 0.5  # the least rank correlation of a column that the sentence does not quote
FEWEST_POINTS, VISIBLE_GAP = 60, 0.1  # the gap is a share of the plot's height
CLOSE = 0.96  # a rank correlation that a prediction could hardly better
NEIGHBOURS, UNCONVINCING = 15, 0.4  # what is left of a correlation that does not show the fault
BINS, MOST_CATEGORIES = 40, 6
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
    return finding.twin is None and bool(names) and names[0] in result.preparation.kinds


def predicting(result: Result, finding: Finding, sample: Sample) -> Callable[[], Floats] | None:
    """The work of predicting the odd column, in the sample and last in the finding's row.

    None where the picture has no use for it, as when one other column comes close.
    """
    proof = _Proof.of(result, finding, LIGHT)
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
    proof = _Proof.of(result, finding, theme)
    if proof.kind.discrete:
        return proof.categories()
    if proof.start:
        return proof.interval(proof.start, sample.rows)
    return proof.relation(sample.few, predicted) or proof.distribution(sample.rows)


@dataclass(frozen=True)
class _Proof:
    result: Result
    finding: Finding
    row: int
    column: str
    kind: ColumnKind
    peers: list[str]  # the quantities that the sentence quotes
    theme: Theme

    @classmethod
    def of(cls, result: Result, finding: Finding, theme: Theme) -> Self:
        assert finding.row is not None
        (column, *quoted), kinds = finding.columns, result.preparation.kinds
        peers = [name for name in quoted if name in kinds and not kinds[name].discrete]
        return cls(result, finding, finding.row, column, kinds[column], peers, theme)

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
        names = self.peers or [name for name in kinds if not kinds[name].discrete]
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

    def relation(self, rows: Ints, predicted: Floats | None) -> Figure | None:
        """Against another column, or against the prediction where that is much closer."""
        values = self.result.prepared.values
        if not self.peers and np.isnan(self.finding.expected_value):
            return None
        best, closest = self.closest_column(rows)
        if predicted is not None and np.isfinite(predicted[-1]):
            ordinary = ~self.result.flags[rows]
            together = _correlation(predicted[:-1][ordinary], values[self.column][rows][ordinary])
            if together > (RELATED if self.is_equation else (1 + closest) / 2):
                names = self.peers if self.is_equation else ["the rest of the row"]
                title = f"Expected from {listing(names, most=2)}"
                return self._scatter(self.column, title, predicted[:-1], predicted[-1], rows)
        if best is None:
            return None
        return self._scatter(best, best, values[best][rows], values[best][self.row], rows)

    def distribution(self, rows: Ints) -> Figure:
        """Among the rows that share the categories which the sentence quotes."""
        values = self.result.prepared.values[self.column]
        alike, title = self._similar_rows()
        rows = rows if alike is None else np.flatnonzero(alike)
        marks = values[self.row], self.finding.expected_value
        figure = self._histogram(values[rows], rows, *marks, self._written, self._expected)
        figure["layout"]["xaxis"] |= self._axis(self.column, title, figure["layout"]["meta"])
        return figure

    def interval(self, start: str, rows: Ints) -> Figure:
        """Minutes between two moments would not show on an axis of months."""
        values = self.result.prepared.values
        spans = values[self.column][rows] - values[start][rows]
        usual = np.median(np.abs(present(spans))) if len(present(spans)) else 0.0
        unit, seconds = next((each for each in _UNITS if usual >= 2 * each[1]), _UNITS[-1])
        ends = np.array([values[self.column][self.row], self.finding.expected_value])
        own, expected = (ends - values[start][self.row]) / seconds
        texts = (f"{number(each, 3)} {unit}" for each in np.nan_to_num([own, expected]))
        figure = self._histogram(spans / seconds, rows, own, expected, *texts)
        title = f"{self.column} − {start}, in {unit}"
        figure["layout"]["xaxis"] |= axis_style(self.theme, title)
        return figure

    def categories(self) -> Figure:
        prepared, theme = self.result.prepared, self.theme
        kind, values = prepared.preparation.kinds[self.column], prepared.values[self.column]
        alike, title = self._similar_rows()
        cells = prepared.table.frame[self.column]
        counts = (cells if alike is None else cells[alike]).value_counts()
        counts = counts[counts > 0]
        own = cells.iloc[self.row]
        shown = [*counts.index[: MOST_CATEGORIES - 1], *[own] * (own in counts.index)]
        counts = counts.loc[list(dict.fromkeys(shown))]
        codes = kind.read(
            counts.index.to_series(), prepared.preparation.conventions.of(self.column)
        )
        meant = (codes == self.finding.expected_value) & (codes != values[self.row])
        meant |= counts.index.astype("str") == self.finding.expected
        roles = np.where(counts.index == own, "this row", np.where(meant, "expected", ""))
        colours = {"this row": theme.outlying, "expected": theme.ordinary, "": _faint(theme)}
        places = list(range(len(counts)))
        bars = {"type": "bar", "orientation": "h", "name": "Rows", "x": counts.tolist()}
        bars |= {
            "y": places,
            "marker": {"color": [colours[role] for role in roles]},
            "text": [
                f"{n:,}" + f" ({role})" * bool(role) for n, role in zip(counts, roles, strict=True)
            ],
            "textposition": "outside",
            "textfont": {"color": theme.ink},
            "cliponaxis": False,
        }
        across = axis_style(theme, title) | {"showticklabels": False, "showgrid": False}
        across["range"] = [0, 1.5 * max(counts, default=1)]
        down = axis_style(theme) | {"range": [max(len(counts), 3) - 0.5, -0.5], "tickvals": places}
        down |= {"ticktext": [escape(name, 22) for name in counts.index], "showgrid": False}
        return self._figure([bars], xaxis=across, yaxis=down)

    @property
    def _written(self) -> str:
        value = self.result.prepared.values[self.column][self.row]
        return "" if np.isnan(value) else self.kind.like(self.finding.value).format(value)

    @property
    def _expected(self) -> str:
        return expected_text(self.finding, self.result.prepared)

    def _stands_out_against(self, name: str, rows: Ints) -> bool:
        """False if rows that are near in that column are more like the cell than its repair."""
        x, y = (self.result.prepared.values[each] for each in (name, self.column))
        nearest = present(y[rows][np.argsort(np.abs(x[rows] - x[self.row]))[:NEIGHBOURS]])
        usual = np.median(nearest) if len(nearest) else np.nan
        return not abs(y[self.row] - usual) < abs(self.finding.expected_value - usual)

    def _sharing(self, rows: Ints) -> Bools:
        """Which of these are other rows with the same finding."""
        evidence = self.finding.evidence
        found = evidence.rows[evidence.strengths >= 1] if evidence else ()
        return np.isin(rows, found) & (rows != self.row)

    def _framing(self, rows: Ints) -> Bools:
        """Which of these set the axes. Another row's gross error would hide this one's."""
        breaking = self._sharing(rows) & bool(self.finding.rule) & (not self.is_equation)
        return (~self.result.flags[rows] & (rows != self.row)) | breaking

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
                share = min(1.0, max(SIMILAR_SHARE, 15 / len(distances)))
                same, near = distances <= np.nanquantile(distances, share), "near "
            else:
                continue
            alike = same if alike is None else alike & same
            words.append(f"{name} {near}{prepared.table.written(name, np.array([self.row]))[0]}")
        return alike, self.column + f", with {listing(words)}" * bool(words)

    def _scatter(self, like: str, title: str, x: Floats, own_x: float, rows: Ints) -> Figure:
        """`like` names the column whose units `x` has."""
        theme, values = self.theme, self.result.prepared.values[self.column]
        y, own, expected = values[rows], values[self.row], self.finding.expected_value
        shown = self._framing(rows) | self._sharing(rows)
        near = _near_enough(np.where(shown, np.abs(x - own_x), np.nan), y, abs(own - expected))
        x, y, rows = x[near], y[near], rows[near]
        sharing, drawn = self._sharing(rows), self._framing(rows)
        across = linear_axis("", np.r_[x[drawn], own_x]).span
        up = linear_axis("", np.r_[y[drawn], own, expected]).span
        dots = {"color": _faint(theme), "size": 4}
        traces = [scatter("Other rows", x=x[~sharing], y=y[~sharing], marker=dots)]
        sharing &= _within(x, across) & _within(y, up)  # or the legend would name what is not there
        dots = {"color": theme.tones[3], "size": 5}
        traces.append(
            scatter("Same finding", x=x[sharing], y=y[sharing], marker=dots, showlegend=True)
        )
        dotted = {"color": theme.muted, "width": 1, "dash": "dot"}
        traces.append(scatter("Gap", "lines", x=[own_x] * 2, y=[own, expected], line=dotted))
        labels = []
        for name, at, other, text, marker in (
            ("Expected", expected, own, f"expected {self._expected}", _ring(theme)),
            ("This row", own, expected, self._written, _dot(theme)),
        ):
            if np.isfinite(at):
                traces.append(scatter(name, x=[own_x], y=[at], marker=marker))
                place = {"x": own_x, "y": at, "yshift": -7 if at < other else 7}
                labels.append(self._label(name, text, own_x > np.mean(across), place))
        xaxis, yaxis = self._axis(like, title, across), self._axis(self.column, self.column, up)
        return self._figure(traces, xaxis=xaxis, yaxis=yaxis, annotations=labels)

    def _histogram(
        self, values: Floats, rows: Ints, own: float, expected: float, *texts: str
    ) -> Figure:
        """The layout's `meta` is the span of the values."""
        theme = self.theme
        span = linear_axis("", np.r_[values[self._framing(rows)], own, expected]).span
        inside = _within(values, span) & (rows != self.row)
        values, sharing = values[inside], self._sharing(rows[inside])
        centres, bars = np.unique(values, return_inverse=True)
        width = np.diff(centres).min(initial=(span[1] - span[0]) / 10)
        if len(centres) > BINS or width < (span[1] - span[0]) / BINS / 3:
            width = (span[1] - span[0]) / BINS
            # Whole numbers would fill some bars twice as often as others.
            width = width if (values % 1).any() else np.ceil(width)
            steps, bars = np.unique(np.round(values / width), return_inverse=True)
            centres = steps * width
        counts = np.bincount(bars, minlength=len(centres))
        # Square roots keep the thin tails visible, and those are where outliers are.
        heights = np.sqrt(counts / counts.max(initial=1)).clip(0.02)
        shares = np.bincount(bars, sharing, len(centres)) / counts
        parts = (
            ("Other rows", 1 - shares, _faint(theme)),
            ("Same finding", shares, theme.tones[3]),
        )
        traces: list[Trace] = [
            {"type": "bar", "name": name, "x": centres, "y": heights * part, "width": 0.9 * width}
            | {"marker": {"color": colour}}
            for name, part, colour in parts
        ]
        traces[1]["showlegend"] = bool(sharing.any())
        labels = []
        for name, at, top, text, marker in (
            ("Expected", expected, 1.08, f"expected {texts[1]}", _ring(theme)),
            ("This row", own, 1.26, texts[0], _dot(theme)),
        ):
            if np.isfinite(at):
                line = {"color": _colour(theme, name), "width": 1.5}
                marker |= {"size": [0, marker["size"]]}
                style = {"x": [at, at], "y": [0, top], "line": line, "marker": marker}
                traces.append(scatter(name, "lines+markers", **style))
                labels.append(self._label(name, text, at > np.mean(span), {"x": at, "y": top}))
        yaxis = {"visible": False, "range": [0, 1.36]}
        xaxis = {"range": list(span)}
        more = {"annotations": labels, "barmode": "stack", "meta": span}
        return self._figure(traces, xaxis=xaxis, yaxis=yaxis, **more)

    def _axis(self, like: str, title: str, span: Sequence[float]) -> dict[str, Any]:
        axis = axis_style(self.theme, title) | {"range": list(span), "nticks": 6}
        if not (kind := self.result.preparation.kinds[like]).numeric:
            ticks = np.linspace(span[0], span[1], 7)[1::2]
            axis |= {
                "tickvals": list(ticks),
                "ticktext": list(map(escape, kind.tick_labels(ticks))),
            }
        return axis

    def _label(self, name: str, text: str, leftward: Any, place: dict[str, Any]) -> dict[str, Any]:
        return place | {
            "text": f"<b>{escape(text, 32)}</b>",
            "font": {"color": _colour(self.theme, name), "size": 11},
            "xanchor": "right" if leftward else "left",
            "xshift": -8 if leftward else 8,
            "showarrow": False,
            "bgcolor": translucent(self.theme.paper, 0.8),
        }

    def _figure(self, traces: list[Trace], **more: Any) -> Figure:
        layout = base_layout(self.theme) | more
        layout["font"]["size"] = layout["legend"]["font"]["size"] = 10
        layout["showlegend"] = True
        traces = [{"showlegend": False} | trace for trace in traces]
        layout["margin"] |= {"b": 4}
        return {"data": traces, "layout": layout}


def _near_enough(distances: Floats, y: Floats, gap: float) -> Ints:
    """The nearest points: all, or so few that the gap to the expected value shows among them."""
    known = np.flatnonzero(np.isfinite(distances) & np.isfinite(y))
    near = known[np.argsort(distances[known])]
    while len(near) >= 2 * FEWEST_POINTS and gap < VISIBLE_GAP * np.ptp(y[near]):
        near = near[: len(near) // 2]
    return near


def _within(values: Floats, span: Span) -> Bools:
    return (values >= span[0]) & (values <= span[1])


def _correlation(first: Floats, second: Floats) -> float:
    """The size of Spearman's, or 0 where it is not defined."""
    known = np.isfinite(first) & np.isfinite(second)
    ranks = pd.DataFrame(np.column_stack([first, second])[known]).rank()
    return float(np.nan_to_num(abs(ranks.corr().to_numpy()[0, 1])))


def _faint(theme: Theme) -> str:
    return translucent(theme.muted, 0.45)


def _colour(theme: Theme, name: str) -> str:
    return theme.ordinary if name == "Expected" else theme.outlying


def _ring(theme: Theme) -> dict[str, Any]:
    return {
        "size": 10,
        "color": theme.paper,
        "opacity": 1,
        "line": {"color": theme.ordinary, "width": 2.5},
    }


def _dot(theme: Theme) -> dict[str, Any]:
    return {"size": 10, "color": theme.outlying, "opacity": 1}
