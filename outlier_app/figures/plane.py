"""Where each row is drawn: at its own values in some columns, or in a projection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.prepare.preparation import Preparation, Prepared

from .projections import Projection, pca
from .theme import Theme, axis_style, escape

Span = tuple[float, float]
Viewport = tuple[Span, Span]

PADDING = 0.1
MOST_CATEGORY_TICKS = 30
BANDS = 256


@dataclass(frozen=True, eq=False)
class Axis:
    """`values` and `span` are positions along the axis: on a log axis, powers of ten."""

    title: str
    values: Floats
    span: Span
    log: bool = False
    categories: pd.Index | None = None
    tick_labels: Callable[[Floats], list[str]] | None = None

    def plotted(self, positions: Floats) -> Floats:
        """Positions as the values that a trace needs."""
        return 10.0**positions if self.log else positions

    def positions(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(values) if self.log else values

    def layout(self, theme: Theme, span: Span | None = None) -> dict[str, Any]:
        """`span` is the part in view, which decides the ticks of a labelled axis."""
        layout = axis_style(theme, self.title)
        layout |= {"type": "log" if self.log else "linear", "range": list(self.span)}
        if self.log and self.span[1] - self.span[0] > 2:
            layout["dtick"] = 1
        elif self.tick_labels:
            ticks = np.linspace(*(span or self.span), 7)[1:-1]
            labels = list(map(escape, self.tick_labels(ticks)))
            layout |= {"tickvals": list(ticks), "ticktext": labels}
        elif self.categories is not None:
            names = [escape(name, 16) for name in self.categories[:MOST_CATEGORY_TICKS]]
            layout |= {"tickvals": list(range(len(names))), "ticktext": names}
            layout["showticklabels"] = len(self.categories) <= MOST_CATEGORY_TICKS
        return layout


@dataclass(frozen=True, eq=False)
class Plane:
    axes: tuple[Axis, ...]
    # Positions of points given in the detector's space, such as centres; None if they have none.
    place: Callable[[Floats], Floats] | None = None
    rows: Ints | None = None  # the rows that are drawn, in order; None for all
    notes: tuple[str, ...] = ()

    @property
    def viewport(self) -> Viewport:
        return self.axes[0].span, self.axes[1].span

    def coordinates(self, at: Any) -> dict[str, Floats]:
        """The x, y and perhaps z of a trace of the points at these indices."""
        pairs = zip("xyz", self.axes, strict=False)
        return {name: axis.plotted(axis.values[at]) for name, axis in pairs}

    def coordinates_of(self, positions: Floats) -> dict[str, Floats]:
        triples = zip("xyz", self.axes, positions.T, strict=False)
        return {name: axis.plotted(np.ascontiguousarray(along)) for name, axis, along in triples}

    def index_of(self, rows: Ints) -> Ints:
        """Where these rows are among the points; rows that are not drawn are dropped."""
        return rows if self.rows is None else np.flatnonzero(np.isin(self.rows, rows))

    def rows_inside(self, outline: Floats) -> Ints:
        """The rows within a polygon, given as positions along the first two axes."""
        x, y = self.axes[0].values, self.axes[1].values
        (left, bottom), (right, top) = outline.min(axis=0), outline.max(axis=0)
        at = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
        # In horizontal bands, so that each edge looks only at the points beside it.
        band = partial(_band, low=bottom, high=top)
        at = at[np.argsort(bands := band(y[at]), kind="stable")]
        starts = np.r_[0, np.bincount(bands, minlength=BANDS).cumsum()]
        x, y, inside = x[at], y[at], np.zeros(len(at), bool)
        for (x1, y1), (x2, y2) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            first, last = sorted(band(np.array([y1, y2])).tolist())
            near = slice(starts[first], starts[last + 1])
            crossing = x1 + (y[near] - y1) * ((x2 - x1) / ((y2 - y1) or 1))
            inside[near] ^= ((y1 > y[near]) != (y2 > y[near])) & (x[near] < crossing)
        at = np.sort(at[inside])
        return at if self.rows is None else self.rows[at]

    def with_values(self, values: Floats) -> "Plane":
        """The same axes with other points, given as they would be plotted."""
        positions = [axis.positions(along) for axis, along in zip(self.axes, values.T, strict=True)]
        return self.with_positions(np.column_stack(positions))

    def with_positions(self, positions: Floats) -> "Plane":
        axes = (
            replace(axis, values=np.ascontiguousarray(along), span=_padded_span(along))
            for axis, along in zip(self.axes, positions.T, strict=True)
        )
        return Plane(tuple(axes), self.place, notes=self.notes)

    def framed_like(self, other: "Plane") -> "Plane":
        """The other plane's spans, widened only where a point would fall outside."""
        axes = []
        for axis, frame in zip(self.axes, other.axes, strict=True):
            low, high = frame.span
            if (axis.values < low).any():
                low = axis.span[0]
            if (axis.values > high).any():
                high = axis.span[1]
            axes.append(replace(axis, span=(low, high)))
        return replace(self, axes=tuple(axes))


def own_columns(preparation: Preparation) -> list[str] | None:
    """The columns to plot when a table is narrow enough to be shown as it is."""
    is_narrow = len(preparation.scored) == len(preparation.plain) <= 2
    return preparation.scored if is_narrow else None


def quick_plane(prepared: Prepared) -> Plane:
    """The plane that is quick to compute: the table's own two columns, or PCA."""
    if names := own_columns(prepared.preparation):
        return columns_plane(prepared, names)
    return projection_plane(pca(prepared.matrix), prepared.matrix)


def columns_plane(prepared: Prepared, names: Sequence[str], like: Plane | None = None) -> Plane:
    """`like` is a plane of the same columns of another table, whose axes this one continues."""
    models = like.axes[-len(names) :] if like else [None] * len(names)
    axes = [_column_axis(prepared, name, model) for name, model in zip(names, models, strict=True)]
    if len(axes) == 1:
        return Plane((linear_axis("Row", np.arange(1.0, len(prepared.table) + 1)), *axes))
    # Within groups, a point of the detector's space has another place in each group.
    if prepared.preparation.within or not set(names) <= set(prepared.preparation.numeric):
        return Plane(tuple(axes))
    return Plane(tuple(axes), partial(_place_in_columns, prepared.preparation, axes))


def projection_plane(projection: Projection, matrix: Floats) -> Plane:
    axes = tuple(
        linear_axis(title, np.ascontiguousarray(along))
        for title, along in zip(projection.axes, projection.points.T, strict=True)
    )
    return Plane(axes, partial(projection.place, matrix=matrix), notes=projection.notes)


def linear_axis(title: str, values: Floats, span: Span | None = None) -> Axis:
    return Axis(title, values, span or _padded_span(values))


def _band(values: Floats, low: float, high: float) -> np.ndarray:
    return ((values - low) * ((BANDS - 1) / ((high - low) or 1))).astype(np.uint8)


def _place_in_columns(preparation: Preparation, axes: Sequence[Axis], points: Floats) -> Floats:
    return np.column_stack(
        [axis.positions(preparation.to_units(points, axis.title)) for axis in axes]
    )


def _column_axis(prepared: Prepared, name: str, like: Axis | None) -> Axis:
    kind, values = prepared.preparation.kinds[name], prepared.values[name]
    if kind.discrete:
        return _category_axis(name, prepared.table.frame[name], like)
    if not kind.numeric:
        return replace(linear_axis(name, values), tick_labels=kind.tick_labels)
    if np.isnan(values).any():
        values = prepared.preparation.to_units(prepared.ungrouped, name)  # gaps, as scored
    if kind.log and (like.log if like else (values > 0).all()):
        return replace(linear_axis(name, np.log10(values.clip(min=1e-300))), log=True)
    return linear_axis(name, values)


def _category_axis(name: str, cells: pd.Series, like: Axis | None) -> Axis:
    words = cells.astype("str").fillna("(empty)")
    categories = words.value_counts().index
    if like and like.categories is not None:
        categories = like.categories.append(categories.difference(like.categories))
    # Without a little spread, a category's rows would hide one another.
    spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(words))
    values = categories.get_indexer(words) + spread
    return Axis(name, values, (-0.7, len(categories) - 0.3), categories=categories)


def _padded_span(values: Floats) -> Span:
    finite = values[np.isfinite(values)]
    if not len(finite):
        return 0.0, 1.0
    low, high = float(finite.min()), float(finite.max())
    pad = PADDING * high - PADDING * low or abs(high) * PADDING or 1.0
    return max(low - pad, -1e307), min(high + pad, 1e307)
