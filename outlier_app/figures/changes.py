"""The before-and-after picture of a change to a table since its last run."""

from typing import Any

import numpy as np

from outlier_app.review.changes import BARS, Change, Picture

from .theme import CLEAR, Figure, Theme, Trace, axis_style, base_layout, escape, translucent

MOST_PAIRS = 5


def change_chart(change: Change, theme: Theme) -> Figure:
    """A pair of bars for each label. It reads from 280 by `change_height` pixels."""
    picture, layout = change.picture, base_layout(theme)
    layout["font"]["size"] = layout["legend"]["font"]["size"] = 11
    layout |= {"showlegend": True, "barmode": "group", "bargap": 0.25, "dragmode": False}
    layout["minreducedheight"] = 20  # or plotly would shrink the margin that holds the legend
    draw = _histograms if _is_histogram(change) else _pairs
    traces, axes = draw(picture, theme)
    fixed = {name: axis | {"fixedrange": True} for name, axis in axes.items()}
    return {"data": traces, "layout": layout | fixed}


def change_height(change: Change) -> int:
    return 170 if _is_histogram(change) else 50 + 30 * min(len(change.picture.labels), MOST_PAIRS)


def _is_histogram(change: Change) -> bool:
    """A change to categories names one of them."""
    labels = change.picture.labels
    return len(labels) == BARS and change.value not in labels


def _histograms(picture: Picture, theme: Theme) -> tuple[list[Trace], dict[str, Any]]:
    places = list(range(len(picture.labels)))
    traces = [
        bars | {"x": places, "y": values}
        for bars, values in zip(
            _bars(picture, places, theme), (picture.before, picture.after), strict=True
        )
    ]
    ticks = [1, len(places) // 2, len(places) - 2]
    across = axis_style(theme) | {"tickvals": ticks, "tickangle": 0, "ticks": "outside"}
    across["ticktext"] = [escape(picture.labels[at], 30).replace(" to ", " to<br>") for at in ticks]
    return traces, {"xaxis": across, "yaxis": axis_style(theme) | {"tickformat": ".0%"}}


def _pairs(picture: Picture, theme: Theme) -> tuple[list[Trace], dict[str, Any]]:
    """Of many categories, the new ones and those that moved most."""
    before, after = np.array(picture.before), np.array(picture.after)
    moved = np.abs(after - before) + ((before == 0) & (after > 0))
    shown = sorted(np.argsort(-moved, kind="stable")[:MOST_PAIRS].tolist())
    places = list(range(len(shown)))
    traces = [
        bars
        | {"orientation": "h", "x": values[shown].tolist(), "y": places, "cliponaxis": False}
        | {"textposition": "outside", "textfont": {"color": theme.ink}, "constraintext": "none"}
        for bars, values in zip(_bars(picture, shown, theme), (before, after), strict=True)
    ]
    longest = max(before[shown].max(), after[shown].max()) or 1
    down = axis_style(theme) | {"range": [len(shown) - 0.5, -0.5], "showgrid": False}
    down |= {"ticks": "outside", "ticklen": 4, "tickcolor": CLEAR}
    down |= {"tickvals": places, "ticktext": [escape(picture.labels[at], 20) for at in shown]}
    return traces, {"xaxis": {"visible": False, "range": [0, 1.35 * longest]}, "yaxis": down}


def _bars(picture: Picture, shown: list[int], theme: Theme) -> list[Trace]:
    sides = (
        ("Before", picture.before, translucent(theme.muted, 0.5)),
        ("Now", picture.after, theme.tones[3]),
    )
    return [
        {
            "type": "bar",
            "name": name,
            "marker": {"color": colour},
            "text": [_size(values[at], picture) for at in shown],
            "textposition": "none",
            "customdata": [escape(picture.labels[at]) for at in shown],
            "hovertemplate": f"%{{customdata}}<br>{name}: %{{text}}<extra></extra>",
        }
        for name, values, colour in sides
    ]


def _size(value: float, picture: Picture) -> str:
    if picture.unit == "rows":
        return f"{value:,.0f}"
    return "under 1%" if 0 < value < 0.005 else f"{value:.0%}"
