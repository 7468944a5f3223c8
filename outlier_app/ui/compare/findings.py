"""Under the panels: every row's ranks, the agreement heatmap, and how each detector did."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.comparison.runs import Comparison
from outlier_app.figures.compare_charts import agreement_figure, curves_figure, letter
from outlier_app.figures.compare_tables import SUMMARY_COLUMNS, summary_table

from ..controls import action, aria, segments
from ..explore.layout import EMPTY_FIGURE
from ..grid import COLUMNS_PART, list_rows
from ..listing import GridColumn, Listing, table_columns
from ..turn import Turn
from .lineup import Lineup, chosen
from .panels import Selection
from .sidebar import badge

_PLACES = ("row-order", "agreement-choice", "summary", "compare-notes")
_CHARTS = ("agreement", "roc", "precision")
PARTS = (
    *(f"{place}.children" for place in _PLACES),
    *(f"{chart}.figure" for chart in _CHARTS),
    *("curves.className", COLUMNS_PART),
)
ORDERS = {"consensus": "Consensus", "disputed": "Most disputed"}
AGREEMENTS = {"rank_correlation": "Rank correlation", "flag_overlap": "Overlap of flags"}


def show_findings(turn: Turn, lineup: Lineup, selection: Selection) -> None:
    comparison, theme = lineup.comparison, turn.theme
    _show_rows(turn, lineup, selection)

    measure = chosen(lineup.address, "agreement", AGREEMENTS)
    turn.show(
        "agreement-choice.children",
        measure,
        lambda: segments("Kind of agreement", "agreement", AGREEMENTS, measure),
    )
    turn.show(
        "agreement.figure",
        (lineup.key, measure, theme),
        lambda: agreement_figure(comparison, measure, theme),
    )
    turn.show("summary.children", lineup.key, lambda: _summary(comparison))
    judged = comparison.labels is not None
    turn.show("curves.className", judged, lambda: "pair even result" if judged else "hidden")
    for kind in ("roc", "precision") if judged else ():
        draw = partial(curves_figure, comparison, kind, theme)
        turn.show(f"{kind}.figure", (lineup.key, theme), draw)
    notes = comparison.notes
    turn.show("compare-notes.children", notes, lambda: html.Ul([html.Li(note) for note in notes]))


def clear_findings(turn: Turn) -> None:
    """While no panel has a result, nothing of an earlier table may stay on show."""
    for place in _PLACES:
        turn.show(f"{place}.children", None, list)
    turn.show("agreement.figure", None, lambda: EMPTY_FIGURE)
    turn.show("curves.className", False, lambda: "hidden")


def _show_rows(turn: Turn, lineup: Lineup, selection: Selection) -> None:
    order = chosen(lineup.address, "order", ORDERS)

    def listing() -> Listing:
        rows = getattr(lineup.comparison.agreement, f"{order}_order")
        return _listing(lineup, rows if selection.inside is None else rows[selection.inside[rows]])

    def tools() -> list[Component]:
        choice = segments("Order of the rows", "order", ORDERS, order)
        if selection.inside is None:
            return [choice]
        label = f"{selection.inside.sum():,} selected in the panels ✕"
        return [choice, action(label, "narrow", None, "chip", **aria(pressed=True))]

    list_rows(turn, (lineup.key, order, selection.key), listing, selection.row)
    turn.show("row-order.children", (order, selection.key), tools)


def _listing(lineup: Lineup, rows: Ints) -> Listing:
    comparison, table = lineup.comparison, lineup.data.table
    agreement = comparison.agreement
    width = 30 + 7 * len(f"{len(table):,}")

    def column(title: str, values: Ints, about: str, **more: Any) -> GridColumn:
        options = {"initialWidth": max(width, min(28 + 7 * len(title), 96)), "filter": False}
        return GridColumn(title, values, options | {"headerTooltip": about} | more)

    findable = {"filter": "agNumberColumnFilter", "initialWidth": max(width, 68)}
    columns = {
        "rank": column("Consensus", agreement.consensus, "By the mean of the row's ranks"),
        "row": column("Row", np.arange(1, len(table) + 1), "Counted from 1", **findable),
    }
    flags = {}
    for place, run in enumerate(comparison.runs):
        if run.result is not None:
            title = f"{letter(place)} {run.name.partition(' ')[0]}"
            columns[f"p{place}"] = column(
                title, run.result.ranks, run.name, cellRenderer="PanelRank"
            )
            flags[f"p{place}"] = run.result.flags
    columns["votes"] = column("Flags", agreement.votes, "How many detectors flag the row")
    columns["spread"] = column("Spread", agreement.spread, "From its best rank to its worst")
    if comparison.labels is not None:
        known = pd.Series(pd.Categorical.from_codes(comparison.labels.astype(int), ["", "outlier"]))
        columns["known"] = GridColumn("Known", known, {"initialWidth": 84})

    def extras(row: int) -> dict[str, Any]:
        return {"flaggedBy": [name for name, flagged in flags.items() if flagged[row]]}

    return Listing(columns | table_columns(table.frame), rows, extras)


def _summary(comparison: Comparison) -> list[Component]:
    table = summary_table(comparison).drop(columns="Detector")
    meanings = {title: about for title, _, about in SUMMARY_COLUMNS.values()}
    head = [html.Th(html.Abbr(title, title=meanings[title])) for title in table.columns]
    body = [
        html.Tr(
            [
                html.Th([badge(place), comparison.runs[place].name], scope="row"),
                *(html.Td(cell) for cell in cells),
            ]
        )
        for place, *cells in table.itertuples(name=None)
    ]
    shown: list[Component] = [
        html.Table([html.Thead(html.Tr([html.Th("Detector"), *head])), html.Tbody(body)])
    ]
    if comparison.labels is not None:
        return shown
    about = "No outliers are known here. To measure quality, make a column the label in "
    link = action("Columns and file", "showColumns", None, "link")
    return [*shown, html.P([about, link, "."], className="about")]
