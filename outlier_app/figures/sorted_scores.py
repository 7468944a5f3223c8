"""The scores from highest to lowest, with the cut."""

import numpy as np

from outlier_app.result import Result

from .theme import Figure, Theme, axis_style, base_layout, scatter, tone

MOST_POINTS = 400
LINEAR_UP_TO = 100


def sorted_scores_figure(result: Result, theme: Theme) -> Figure:
    rows, flagged = len(result), int(result.flags.sum())
    # The first ranks are the interesting ones, so a long table gets a log axis.
    log = rows > LINEAR_UP_TO
    spread = np.geomspace(1, rows, MOST_POINTS).round() if log else np.arange(1, rows + 1)
    ranks = np.union1d(spread, np.clip([flagged, flagged + 1], 1, rows)).astype(np.int64)
    scores = result.scores[result.order[ranks - 1]]
    shades = tone(scores, float(scores[-1]), result.cut.threshold, float(scores[0]))
    hover = "rank %{x:,}, score %{y:.4~g}<extra></extra>"
    trace = scatter("Scores", "lines+markers", x=ranks, y=scores, hovertemplate=hover)
    trace["line"] = {"color": theme.grid, "width": 2}
    trace["marker"] = theme.shaded(shades) | {"size": 5}
    span = np.log10([0.4, rows * 1.2]) if log else np.array([0, rows + 1])
    cut = flagged + 0.5
    at = float(np.log10(cut)) if log else cut
    dashed = {"color": theme.ink, "width": 1.5, "dash": "4px,3px"}
    line = {"type": "line", "yref": "paper", "x0": cut, "x1": cut, "y0": 0, "y1": 1, "line": dashed}
    label = {
        "text": f"{flagged:,} flagged" if flagged else "none flagged",
        **{"x": at, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False},
        "xanchor": "right" if at > span.mean() else "left",
        "font": {"color": theme.ink, "size": 11},
        "bgcolor": theme.paper,
    }
    layout: Figure = base_layout(theme) | {
        "xaxis": axis_style(theme)
        | {"type": "log" if log else "linear", "range": span.tolist(), "fixedrange": True}
        | ({"dtick": 1} if log else {}),
        "yaxis": axis_style(theme) | {"fixedrange": True, "nticks": 4, "tickformat": ".3~g"},
        "shapes": [line],
        "annotations": [label],
        "dragmode": False,
        "minreducedheight": 30,  # or plotly would shrink the margin that holds the label
        "meta": {"rows": rows},
    }
    layout["font"]["size"] = 10
    layout["margin"] |= {"t": 17, "b": 4}
    return {"data": [trace], "layout": layout}
