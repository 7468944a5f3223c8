"""The charts under a comparison's panels: agreement, curves, a sweep and the leaderboard."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.leaderboard import Leaderboard, standings
from outlier_app.comparison.runs import Comparison
from outlier_app.comparison.sweep import Swept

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
    names = {}
    for name, place in places.items():
        label = comparison.captions[place]
        names[name] = f"{escape(label.key, 22)}  <b>{letter(place)}</b>"
        names[name] += f"<br>{_whole(', '.join(label.differing))}" * bool(label.differing)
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
    for order, place in enumerate(_places(comparison).values()):
        label = comparison.captions[place]
        x, y = (getattr(comparison.runs[place].evaluation, field) for field in fields)
        line = {"color": colour(place), "width": 2, "dash": _DASHES[order % len(_DASHES)]}
        line["shape"] = "linear" if kind == "roc" else "vh"  # the area under each is its measure
        hover = f"<b>{_whole(label)}</b><br>%{{x:.0%}}, %{{y:.0%}}<extra></extra>"
        name = _whole(" ".join([letter(place), *label.differing]))
        traces.append(scatter(name, "lines", x=x, y=y, line=line, hovertemplate=hover))
    layout = _line_layout(theme, *titles)
    layout["xaxis"] |= {"range": _UNIT_RANGE, "tickformat": ".0%"}
    layout["yaxis"] |= {"tickformat": ".0%"}
    return {"data": traces, "layout": layout}


def sweep_figure(swept: Swept, theme: Theme) -> Figure:
    """Quality where there are labels, else the stability of the flagged rows."""
    sweep, current = swept.found, swept.current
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
    layout["xaxis"]["type"] = "log" if swept.log else "linear"
    layout["meta"] = f"{swept.place + 1}.{sweep.index.name}"  # the setting that a click changes
    return {"data": traces, "layout": layout}


def leaderboard_figure(board: Leaderboard, theme: Theme) -> Figure:
    """Shades run from a dataset's worst value to its best, as datasets differ in difficulty."""
    ranked = standings(board.values)
    values = ranked.drop(columns="mean_rank")
    names = {name: _whole(board.labels[name]) for name in ranked.index}
    shades = ((values - values.min()) / (values.max() - values.min())).fillna(1).mask(values.isna())
    shades = shades.assign(mean_rank=0).to_numpy()
    columns = [*values.columns, f"<b>mean rank{' so far' * bool(board.unfinished)}</b>"]
    return _heatmap(ranked.to_numpy(), shades, columns, names, theme, "on", ".3f")


def leaderboard_size(board: Leaderboard) -> tuple[int, int]:
    """The least width, and the height, in pixels."""
    longest = max(len(str(label)) for label in board.labels.values())
    return 100 + 7 * longest + 78 * len(board.values.columns), 50 + 28 * len(board.values)


def _whole(text: object) -> str:
    """Not shortened: two detectors' names may differ in the last letter only."""
    return escape(text, len(str(text)))


def _places(comparison: Comparison) -> dict[str, int]:
    return {run.name: at for at, run in enumerate(comparison.runs) if run.result is not None}


def _heatmap(
    values: Floats,
    shades: Floats,
    columns: Sequence[str],
    rows: Mapping[str, str],
    theme: Theme,
    link: str,
    form: str,
) -> Figure:
    """`rows` has a label for each unique name, as plotly would merge rows of the same name.

    `link` is the word between a cell's row and its column; `form` formats a value.
    """
    names = list(map(_whole, rows))
    trace = {
        "type": "heatmap",
        "x": columns,
        "y": names,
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
    down = {"autorange": "reversed", "tickvals": names, "ticktext": list(rows.values())}
    axes = {"xaxis": axis | {"side": "top"}, "yaxis": axis | down | {"tickmode": "array"}}
    return {"data": [trace], "layout": base_layout(theme) | axes}


def _line_layout(theme: Theme, across: str, up: str) -> dict[str, Any]:
    return base_layout(theme) | {
        "showlegend": True,
        "xaxis": _fixed_axis(theme, across),
        "yaxis": _fixed_axis(theme, up) | {"range": _UNIT_RANGE},
    }


def _fixed_axis(theme: Theme, title: str = "") -> dict[str, Any]:
    return axis_style(theme, title) | {"fixedrange": True, "ticks": "", "ticklabelstandoff": 4}
