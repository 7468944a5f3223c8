"""The charts under a comparison's panels: agreement, curves, a sweep and the leaderboard."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.runs import Comparison

from .theme import CATEGORIES, Figure, Theme, axis_style, base_layout, escape, scatter, translucent

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_DASHES = ("solid", "dash", "dot")
_SYMBOLS = ("circle", "square", "diamond", "x")
_UNIT_RANGE = [-0.03, 1.03]


def letter(place: int) -> str:
    """What a panel is called where its name would not fit."""
    return LETTERS[place] if place < len(LETTERS) else str(place + 1)


def colour(place: int) -> str:
    return CATEGORIES[place % len(CATEGORIES)]


def agreement_figure(comparison: Comparison, measure: str, theme: Theme) -> Figure:
    """`measure` is "rank_correlation" or "flag_overlap"."""
    places = _places(comparison)
    names = [f"{escape(name, 22)}  <b>{letter(place)}</b>" for name, place in places.items()]
    letters = [f"<b>{letter(place)}</b>" for place in places.values()]
    values = getattr(comparison.agreement, measure)
    return _heatmap(values, values.clip(0), letters, names, theme, "and", ".2f")


def curves_figure(comparison: Comparison, kind: str, theme: Theme) -> Figure:
    """`kind` is "roc" or "precision"."""
    assert comparison.labels is not None
    found = "Share of outliers found"
    if kind == "roc":
        titles, fields = ("Share of ordinary rows flagged", found), ("false_alarm_rate", "recall")
        chance = [0.0, 1.0]
    else:
        titles, fields = (found, "Share of flags that are right"), ("recall", "precision")
        chance = [float(comparison.labels.mean())] * 2
    faint = {"color": theme.muted, "width": 1, "dash": "dot"}
    traces = [scatter("Chance", "lines", x=[0, 1], y=chance, line=faint)]
    for order, (name, place) in enumerate(_places(comparison).items()):
        x, y = (getattr(comparison.runs[place].evaluation, field) for field in fields)
        line = {"color": colour(place), "width": 2, "dash": _DASHES[order % len(_DASHES)]}
        line["shape"] = "linear" if kind == "roc" else "vh"  # the area under each is its measure
        hover = f"<b>{escape(name)}</b><br>%{{x:.0%}}, %{{y:.0%}}<extra></extra>"
        traces.append(scatter(letter(place), "lines", x=x, y=y, line=line, hovertemplate=hover))
    layout = _line_layout(theme, *titles)
    layout["xaxis"] |= {"range": _UNIT_RANGE, "tickformat": ".0%"}
    layout["yaxis"] |= {"tickformat": ".0%"}
    return {"data": traces, "layout": layout}


def sweep_figure(sweep: pd.DataFrame, current: Any, log: bool, theme: Theme) -> Figure:
    """Quality where there are labels, else the stability of the flagged rows."""
    shown = {name: title for name, title in MEASURES.items() if name in sweep}
    quantity = "Quality" if shown else "Overlap with the next values' flags"
    traces = []
    for place, (name, title) in enumerate((shown or {"stability": "Stability"}).items()):
        hover = f"{sweep.index.name} = %{{x}}<br>{title} %{{y:.3f}}<br>%{{customdata:,}} flagged"
        trace = scatter(title, "lines+markers", hovertemplate=f"{hover}<extra></extra>")
        trace |= {"x": sweep.index.tolist(), "y": sweep[name].tolist()}
        trace["line"] = {"color": colour(place), "width": 2}
        trace["marker"] = {"symbol": _SYMBOLS[place], "size": 8}
        traces.append(trace | {"customdata": sweep["flagged"].tolist()})
    if not isinstance(current, str):
        dashed = {"color": theme.ink, "width": 1, "dash": "dash"}
        traces.append(scatter("Now", "lines", x=[current] * 2, y=_UNIT_RANGE, line=dashed))
    layout = _line_layout(theme, str(sweep.index.name), quantity)
    layout["xaxis"]["type"] = "log" if log else "linear"
    return {"data": traces, "layout": layout}


def leaderboard_figure(standings: pd.DataFrame, theme: Theme) -> Figure:
    """Shades run from a dataset's worst value to its best, as datasets differ in difficulty."""
    values = standings.drop(columns="mean_rank")
    names = [escape(name, 28) for name in standings.index]
    shades = ((values - values.min()) / (values.max() - values.min())).fillna(1).mask(values.isna())
    shades = shades.assign(mean_rank=0).to_numpy()
    columns = [*values.columns, "<b>mean rank</b>"]
    return _heatmap(standings.to_numpy(), shades, columns, names, theme, "on", ".3f")


def _places(comparison: Comparison) -> dict[str, int]:
    return {run.name: at for at, run in enumerate(comparison.runs) if run.result is not None}


def _heatmap(
    values: Floats,
    shades: Floats,
    columns: Sequence[str],
    rows: Sequence[str],
    theme: Theme,
    link: str,
    form: str,
) -> Figure:
    """`link` is the word between a cell's row and its column; `form` formats a value."""
    trace = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        "z": np.nan_to_num(shades).tolist(),
        "text": [["–" if np.isnan(each) else format(each, form) for each in row] for row in values],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": theme.ink},
        "hovertemplate": f"%{{y}} {link} %{{x}}: %{{text}}<extra></extra>",
        "zmin": 0,
        "zmax": 1,
        # Never so deep that the number on it is hard to read.
        "colorscale": [(at, translucent(theme.ordinary, 0.06 + at / 2)) for at in (0, 1)],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    axis = _fixed_axis(theme) | {"type": "category", "showgrid": False, "dtick": 1}
    axes = {"xaxis": axis | {"side": "top"}, "yaxis": axis | {"autorange": "reversed"}}
    return {"data": [trace], "layout": base_layout(theme) | axes}


def _line_layout(theme: Theme, across: str, up: str) -> dict[str, Any]:
    return base_layout(theme) | {
        "showlegend": True,
        "xaxis": _fixed_axis(theme, across),
        "yaxis": _fixed_axis(theme, up) | {"range": _UNIT_RANGE},
    }


def _fixed_axis(theme: Theme, title: str = "") -> dict[str, Any]:
    return axis_style(theme, title) | {"fixedrange": True, "ticks": "", "ticklabelstandoff": 4}
