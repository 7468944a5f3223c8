"""The last merges of a hierarchical clustering."""

import numpy as np
from scipy.cluster.hierarchy import dendrogram

from outlier_app.arrays import Floats

from .theme import Figure, Theme, axis_style, base_layout, scatter

MOST_LEAVES = 60


def dendrogram_figure(linkage: Floats, flags: np.ndarray | None, theme: Theme) -> Figure:
    """`flags` are those of the clustered rows; None if these were a sample of the table."""
    tree = dendrogram(linkage, p=MOST_LEAVES, truncate_mode="lastp", no_plot=True)
    leaves, rows = np.array(tree["leaves"]), len(linkage) + 1
    places = 5.0 + 10 * np.arange(len(leaves))
    labels = [
        f"{linkage[leaf - rows, 3]:,.0f} rows"
        if leaf >= rows
        else ("1 row" if flags is None else f"{leaf + 1:,}")
        for leaf in leaves
    ]
    breaks = np.full((len(tree["icoord"]), 1), np.nan)
    x, y = (np.hstack([tree[name], breaks]).ravel() for name in ("icoord", "dcoord"))
    traces = [scatter("Merges", "lines", x=x, y=y, line={"color": theme.muted, "width": 1.2})]
    if flags is not None:
        holds_flag = np.concatenate([flags, np.zeros(len(linkage), bool)])
        for merge, (left, right) in enumerate(linkage[:, :2].astype(int)):
            holds_flag[rows + merge] = holds_flag[left] or holds_flag[right]
        starred = holds_flag[leaves]
        marker = {
            "symbol": np.where(starred, "star", "circle").tolist(),
            "color": np.where(starred, theme.outlying, theme.ordinary).tolist(),
            "size": np.where(starred, 13, 7).tolist(),
        }
        trace = scatter("Rows", marker=marker, text=labels, hovertemplate="%{text}<extra></extra>")
        trace["customdata"] = [[int(leaf) + 1 if leaf < rows else None] for leaf in leaves]
        traces.append(trace | {"x": places, "y": np.zeros(len(leaves))})
    ticks = {"tickvals": places.tolist(), "ticktext": labels, "tickangle": -90}
    ticks |= {"showgrid": False, "tickfont": {"size": 9}, "fixedrange": True}
    layout = base_layout(theme) | {
        "xaxis": axis_style(theme, "Rows, and groups of rows") | ticks,
        "yaxis": axis_style(theme, "Height of the merge") | {"fixedrange": True},
    }
    return {"data": traces, "layout": layout}
