"""The contour of a detector's score over a two-column table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.prepare.preparation import Preparation
from outlier_app.result import Result

from .plane import Plane, Viewport
from .theme import Theme, Trace, tone

GRID_STEPS = 80


def score_grid(detector: Detector, preparation: Preparation, ticks: Mapping[str, Floats]) -> Floats:
    """Scores at every pair of the two columns' ticks, which are in the user's units.

    The second column runs down the result's rows, as in a contour plot.
    """
    grids = np.meshgrid(*ticks.values())
    frame = pd.DataFrame({name: grid.ravel() for name, grid in zip(ticks, grids, strict=True)})
    return detector.outlier_score(preparation.transform(frame)).reshape(grids[0].shape)


def surface_ticks(result: Result, plane: Plane, viewport: Viewport) -> dict[str, Floats] | None:
    """The grid to score for a contour, if the plane shows all that the detector sees."""
    names = {axis.title for axis in plane.axes}
    numbers = set(result.preparation.numeric)
    if len(plane.axes) != 2 or not set(result.preparation.scored) <= names <= numbers:
        return None
    ticks = {
        axis.title: axis.plotted(np.linspace(*span, GRID_STEPS))
        for axis, span in zip(plane.axes, viewport, strict=True)
    }
    return ticks if len(ticks) == 2 else None


def surface_traces(
    result: Result, ticks: dict[str, Floats], scores: Floats, theme: Theme
) -> list[Trace]:
    x, y = ticks.values()
    shades = tone(scores, float(result.scores.min()), result.cut.threshold)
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
    scores = score_grid(result.detector, result.preparation, ticks)
    return surface_traces(result, ticks, scores, theme)
