"""The contour of a result's score over a two-column table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from outlier_app.arrays import Floats
from outlier_app.checks import Check, apply_checks
from outlier_app.checks.cells import Cells
from outlier_app.checks.given_rules import GivenRules
from outlier_app.checks.out_of_range import OutOfRange
from outlier_app.prepare.preparation import Preparation, Prepared
from outlier_app.ranking.scores import row_scores
from outlier_app.result import Result
from outlier_app.rules import columns_in, parse_rule
from outlier_app.table import Table

from .plane import Plane, Viewport
from .theme import Theme, Trace, tone

GRID_STEPS = 80
CHECKED_STEPS = 48  # a point takes far longer through all the checks than through one detector
BLUR_STEPS = 0.6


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
        values = {name: self._rounded(name, each) for name, each in points.values.items()}
        rows = Prepared(points.table, self.preparation, values, points.matrix, is_grid=True)
        checked = apply_checks(tuple(_within(each, set(ticks)) for each in self.checks), rows)
        return row_scores(checked.evidence, rows, self.score_range)[0].reshape(grids[0].shape)

    def _rounded(self, name: str, values: Floats) -> Floats:
        """As the column writes them, or the grid's many decimals would count against it."""
        for check in self.checks:
            if isinstance(check, Cells) and check.model:
                profile = check.model.layout.profiles[check.names.index(name)]
                return profile.rounded(values) if profile else values
        return values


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
    result: Result, ticks: dict[str, Floats], scores: Floats, theme: Theme
) -> list[Trace]:
    x, y = ticks.values()
    shades = tone(scores, float(result.scores.min()), result.cut.threshold)
    if result.preparation.for_checks:  # its score jumps at the cut, which would draw a staircase
        shades = gaussian_filter(shades, BLUR_STEPS, mode="nearest")
    contour: Trace = {"type": "contour", "x": x, "y": y, "z": shades}
    contour |= {"hoverinfo": "skip", "showscale": False, "autocontour": False}
    fill = {
        "contours": {"start": 0.05, "end": 0.95, "size": 0.05, "showlines": False},
        "colorscale": [(0, theme.ordinary), (0.5, theme.paper), (1, theme.outlying)],
        "opacity": 0.24,
    }
    cut = {
        "contours": {"start": 0.5, "end": 0.5, "size": 1, "coloring": "none"},
        "line": {"color": theme.ink, "width": 1.2, "dash": "4px,3px"},
    }
    return [
        contour | fill | {"name": "Score", "showlegend": False},
        contour | cut | {"name": "Cut", "showlegend": True},
    ]


def contour_traces(result: Result, plane: Plane, theme: Theme) -> list[Trace]:
    """All three steps at once. Marks re-rank rows, not the plane, so they leave no contour."""
    if result.unrefined is not None or not (ticks := surface_ticks(result, plane, plane.viewport)):
        return []
    return surface_traces(result, ticks, Surface.of(result).scores(ticks), theme)
