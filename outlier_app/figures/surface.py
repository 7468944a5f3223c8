"""The contour of a result's score over a two-column table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from outlier_app.arrays import Floats
from outlier_app.checks import Check, apply_checks
from outlier_app.checks.given_rules import GivenRules
from outlier_app.checks.out_of_range import OutOfRange
from outlier_app.prepare.preparation import Preparation, Prepared
from outlier_app.ranking.scores import row_scores
from outlier_app.result import Result
from outlier_app.rules import columns_in, parse_rule
from outlier_app.table import Table

from .contour import CUT, Grid, corrected, pinned
from .plane import Plane, Viewport
from .points import in_view, top_and_sample
from .theme import Theme, Trace, scatter, tone

GRID_STEPS = 80
CHECKED_STEPS = 36  # a point takes far longer through all the checks than through one detector
BLUR, CHECKED_BLUR = 0.7, 1.6  # in steps; a jump in the score would draw a staircase
MOST_FILLED_STEPS = 120  # the fill's many levels are slow to draw on a finer grid
CUT_TOO_FINE = "Cut: zoom in to see it"


@dataclass(frozen=True, eq=False)
class Surface:
    """As much of a result as it takes to score the points of a plane on its scale."""

    checks: tuple[Check, ...]
    preparation: Preparation
    score_range: tuple[float, float]

    @classmethod
    def of(cls, result: Result) -> Self:
        # The training range bounds new rows only: it has no part in the table's own scores.
        checks = tuple(each for each in result.checked.checks if not isinstance(each, OutOfRange))
        score_range = row_scores(result.checked.evidence, result.prepared)[1]
        return cls(checks, result.preparation, score_range)

    def scores(self, ticks: Mapping[str, Floats]) -> Floats:
        """At every pair of the two columns' ticks, which are in the user's units.

        The second column runs down the result's rows, as in a contour plot.
        """
        grids = np.meshgrid(*ticks.values())
        frame = pd.DataFrame({name: grid.ravel() for name, grid in zip(ticks, grids, strict=True)})
        # Without `for_checks`, no point is taken for a subtotal of the others.
        points = replace(self.preparation, for_checks=False).apply(Table(frame))
        rows = Prepared(points.table, self.preparation, points.values, points.matrix, is_grid=True)
        checked = apply_checks(tuple(_within(each, set(ticks)) for each in self.checks), rows)
        return row_scores(checked.evidence, rows, self.score_range)[0].reshape(grids[0].shape)


def _within(check: Check, columns: set[str]) -> Check:
    """A rule about another column says nothing of the plane."""
    if not isinstance(check, GivenRules):
        return check
    rules = (rule for rule in check.rules if columns.issuperset(columns_in(parse_rule(rule))))
    return replace(check, rules=tuple(rules))


def surface_ticks(result: Result, plane: Plane, viewport: Viewport) -> dict[str, Floats] | None:
    """The grid to score for a contour, if the plane shows all that the detector sees."""
    if result.detector.scores_by_batch:
        return None
    names = {axis.title for axis in plane.axes}
    numbers = set(result.preparation.numeric)
    if len(plane.axes) != 2 or not set(result.preparation.scored) <= names <= numbers:
        return None
    steps = CHECKED_STEPS if result.preparation.for_checks else GRID_STEPS
    ticks = {
        axis.title: axis.plotted(np.linspace(*span, steps))
        for axis, span in zip(plane.axes, viewport, strict=True)
    }
    return ticks if len(ticks) == 2 else None


def surface_traces(
    result: Result, plane: Plane, viewport: Viewport, scores: Floats, lowest: float, theme: Theme
) -> list[Trace]:
    """`scores` are at `surface_ticks`, and `lowest` is the lowest score of a training row."""
    at = top_and_sample(result, plane, in_view(plane, viewport))
    rows, threshold = at if plane.rows is None else plane.rows[at], result.cut.threshold
    shades, own = (tone(each, lowest, threshold) for each in (scores, result.scores[rows]))
    if checked := result.preparation.for_checks:
        # The score jumps at the cut. A blur leaves the line in place only if it is halfway up.
        shades, own = (np.where(each > CUT, (1 + each) / 2, each) for each in (shades, own))
    shades = gaussian_filter(shades, CHECKED_BLUR if checked else BLUR, mode="nearest")
    ends, spans = (0, GRID_STEPS - 1), list(zip(plane.axes, viewport, strict=True))
    places = np.array([np.interp(axis.values[at], span, ends) for axis, span in spans])
    even = corrected(Grid.even(shades, GRID_STEPS), places, own, result.flags[rows])
    exact = pinned(even, places, result.flags[rows])

    def contour(name: str, grid: Grid, **style: Any) -> Trace:
        x, y = (
            axis.plotted(np.interp(ticks, ends, span))
            for (axis, span), ticks in zip(spans, (grid.x, grid.y), strict=True)
        )
        trace = {"type": "contour", "name": name, "x": x, "y": y, "z": grid.shades.astype("f4")}
        return trace | {"hoverinfo": "skip", "showscale": False, "autocontour": False} | style

    fill = contour(
        "Score",
        exact if exact and len(exact.x) <= MOST_FILLED_STEPS else even,
        contours={"start": 0.05, "end": 0.95, "size": 0.05, "showlines": False},
        colorscale=[(0, theme.ordinary), (CUT, theme.paper), (1, theme.outlying)],
        opacity=0.24,
        showlegend=False,
    )
    dashed = {"color": theme.ink, "width": 1.2, "dash": "4px,3px"}
    if exact is None:
        return [fill, scatter(CUT_TOO_FINE, "lines", x=[None], y=[None], line=dashed)]
    level = {"start": CUT, "end": CUT, "size": 1, "coloring": "none"}
    line = dashed | {"smoothing": 0}  # which could carry it past a row
    return [fill, contour("Cut", exact, contours=level, line=line, showlegend=True)]


def contour_traces(result: Result, plane: Plane, theme: Theme) -> list[Trace]:
    """All three steps at once. Marks re-rank rows, not the plane, so they leave no contour."""
    if result.unrefined is not None or not (ticks := surface_ticks(result, plane, plane.viewport)):
        return []
    scores, lowest = Surface.of(result).scores(ticks), float(result.scores.min())
    return surface_traces(result, plane, plane.viewport, scores, lowest, theme)
