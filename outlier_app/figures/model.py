"""Traces for a detector's centres, the selected row, and how that row got its score."""

from typing import Any

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Mechanism
from outlier_app.result import Result

from .plane import Plane
from .points import fitted_to
from .theme import Theme, Trace, scatter


def centre_traces(result: Result, plane: Plane, theme: Theme) -> list[Trace]:
    centres = result.detector.centres()
    if centres is None or plane.place is None:
        return []
    marker = {"symbol": "x-thin", "size": 13, "line": {"width": 2.5, "color": theme.ink}}
    return [_trace(plane, plane.place(centres), "Centre", marker=marker | {"color": theme.ink})]


def selection_traces(plane: Plane, row: int, theme: Theme) -> list[Trace]:
    position = _position(plane, row)
    ring = {"symbol": "circle-open", "size": 26, "color": theme.ink, "line": {"width": 2}}
    return [] if position is None else [_trace(plane, position[None], "Selected", marker=ring)]


def mechanism_traces(plane: Plane, row: int, mechanism: Mechanism, theme: Theme) -> list[Trace]:
    position = _position(plane, row)
    if position is None or plane.place is None:
        return []
    line = {"color": theme.ink, "width": 1}
    traces = []
    for name, targets in (
        ("Its neighbours", mechanism.neighbours),
        ("To its centre", mechanism.centre),
        ("Its reconstruction", mechanism.reconstruction),
    ):
        if targets is not None:
            ends = plane.place(np.atleast_2d(targets))
            starts, breaks = np.broadcast_to(position, ends.shape), np.full_like(ends, np.nan)
            spokes = np.stack([starts, ends, breaks], axis=1).reshape(-1, ends.shape[1])
            style = {"line": line, "opacity": 0.7, "showlegend": targets is not mechanism.centre}
            traces.append(_trace(plane, spokes, name, mode="lines", **style))
    if mechanism.reconstruction is not None:
        square = {"symbol": "square-open", "size": 9, "color": theme.ink}
        end = plane.place(mechanism.reconstruction[None])
        traces.append(_trace(plane, end, "Reconstruction", marker=square, showlegend=False))
    centre, covariance = mechanism.centre, mechanism.covariance
    if centre is not None and covariance is not None and len(centre) == 2:
        outline = plane.place(_ellipse(centre, covariance))
        dotted = line | {"dash": "dot", "width": 1.5}
        traces.append(_trace(plane, outline, "Two deviations", mode="lines", line=dotted))
    return traces


def _ellipse(centre: Floats, covariance: Floats) -> Floats:
    variances, directions = np.linalg.eigh(covariance)
    angles = np.linspace(0, 2 * np.pi, 90)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + (2 * circle * np.sqrt(variances.clip(0))) @ directions.T


def _position(plane: Plane, row: int) -> Floats | None:
    at = plane.index_of(np.array([row]))
    return np.array([axis.values[at[0]] for axis in plane.axes]) if len(at) else None


def _trace(plane: Plane, positions: Floats, name: str, **style: Any) -> Trace:
    return fitted_to(plane, scatter(name, **style) | plane.coordinates_of(positions))
