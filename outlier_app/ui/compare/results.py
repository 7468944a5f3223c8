"""Under the panels: every row's ranks, the agreement heatmap, and how each detector did."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Bools, Ints
from outlier_app.comparison.runs import Comparison
from outlier_app.figures.compare_charts import agreement_figure, curves_figure, letter
from outlier_app.figures.compare_tables import SUMMARY_COLUMNS, best_flagging, summary_table
from outlier_app.jobs.reasons import Reasons

from ..components.album import picture_column, show_album
from ..components.controls import action, aria, caption, segments
from ..components.grid import highlight_row, list_rows
from ..components.listing import GridColumn, Listing, reason_column, table_columns
from ..components.notes import notes_list
from ..reasons import reasons_of
from ..update import Update
from .panels import Selection
from .runs import Compared
from .sidebar import badge

ORDERS = {"consensus": "Consensus", "disputed": "Most disputed"}
AGREEMENTS = {"rank_correlation": "Rank correlation", "flag_overlap": "Overlap of flags"}


def show_results(update: Update, compared: Compared, selection: Selection) -> None:
    comparison, theme = compared.comparison, update.theme
    order = update.shown.choice("order", ORDERS)
    reasons = _reasons(update, compared)
    listed = list_rows(update, _listing, comparison, order, selection.inside, reasons)
    show_album(update, compared.finished[0].result)
    if selection.row is not None:
        highlight_row(update, listed, selection.row)
    chosen = "" if update.view.grid.sort_model else order  # a sorted column overrules it
    tools = [segments("Order of the rows", "order", ORDERS, chosen)]
    if selection.inside is not None:
        label = f"{selection.inside.sum():,} selected in the panels ✕"
        tools.append(action(label, "narrow", None, "chip", **aria(pressed=True)))
    update.show("row-order", tools)

    measure = update.shown.choice("agreement", AGREEMENTS)
    update.show("agreement-choice", segments("Kind of agreement", "agreement", AGREEMENTS, measure))
    update.draw("agreement.figure", agreement_figure, comparison, measure, theme)
    update.draw("summary", _summary, comparison)
    judged = comparison.labels is not None
    update.show("curves.className", "pair even result" if judged else "hidden")
    for kind in ("roc", "precision") if judged else ():
        update.draw(f"{kind}.figure", curves_figure, comparison, kind, theme)
    update.show("compare-notes", _notes(update, compared))


def _notes(update: Update, compared: Compared) -> list[Component]:
    notes = [note for each in compared.finished for note in each.result.note_records]
    texts = compared.comparison.worded_notes(lambda note: note.text)  # with who noted each
    worded = [replace(n, text=text) for text in texts for n in notes if text.endswith(n.text)]
    return [html.Ul(notes_list(compared.finished[0], worded), className="notes")]


def _reasons(update: Update, compared: Compared) -> pd.Series | None:
    """They wait for the last panel, which is more urgent."""
    if any(panel.progress for panel in compared.panels):
        return None
    panels = enumerate(compared.panels)
    own = [
        reasons_of(update, each.analysis, f"result {at}") for at, each in panels if each.analysis
    ]
    ready = [each for each in own if each is not None]
    return update.compute(_merged, compared.comparison, ready) if ready == own else None


def _merged(comparison: Comparison, reasons: list[Reasons]) -> pd.Series:
    """Each flagged row's reason, from the detector that ranks it highest."""
    places = [at for at, run in enumerate(comparison.runs) if run.result is not None]
    rows = np.flatnonzero(comparison.agreement.votes)
    best = best_flagging(comparison.agreement.results, rows)
    parts = [
        f"{letter(place)}: " + own.sentences.iloc[rows[best == at]]
        for at, (place, own) in enumerate(zip(places, reasons, strict=True))
    ]
    return pd.concat(parts).reindex(reasons[0].sentences.index)


def _listing(
    comparison: Comparison, order: str, inside: Bools | None, reasons: pd.Series | None
) -> Listing:
    agreement, table = comparison.agreement, comparison.agreement.results[0].table
    rows = getattr(agreement, f"{order}_order")
    width = 30 + 7 * len(f"{len(table):,}")

    def column(title: str, values: Ints, about: str, **more: Any) -> GridColumn:
        options = {"initialWidth": max(width, min(28 + 7 * len(title), 96)), "filter": False}
        return GridColumn(title, values, options | {"headerTooltip": about} | more)

    findable = {"filter": "agNumberColumnFilter", "initialWidth": max(width, 68)}
    columns = {
        "rank": column("Consensus", agreement.consensus, "By the mean of the row's ranks"),
        **picture_column(agreement.results[0]),
        "row": column("Row", np.arange(1, len(table) + 1), "Counted from 1", **findable),
    }
    flags = {}
    for place, run in enumerate(comparison.runs):
        if run.result is not None:
            field, label = f"p{place}", comparison.captions[place]
            lines = [f"{letter(place)} {label.key}", ", ".join(label.differing)]
            style: dict[str, Any] = {"cellRenderer": "PanelRank"}
            if label.differing:  # the key may be cut short, but not what differs
                style |= {"headerClass": "two-lines", "minWidth": 24 + 7.5 * len(lines[1])}
            title = "\n".join(filter(None, lines))
            columns[field] = column(title, run.result.ranks, str(label), **style)
            flags[field] = run.result.flags
    columns["votes"] = column("Flags", agreement.votes, "How many detectors flag the row")
    columns["spread"] = column("Spread", agreement.spread, "From its best rank to its worst")
    if comparison.labels is not None:
        known = pd.Series(pd.Categorical.from_codes(comparison.labels.astype(int), ["", "outlier"]))
        columns["known"] = GridColumn("Known", known, {"initialWidth": 84})
    columns["reason"] = reason_column(reasons)

    def extras(row: int) -> dict[str, Any]:
        return {"flaggedBy": [name for name, flagged in flags.items() if flagged[row]]}

    listed = rows if inside is None else rows[inside[rows]]
    return Listing(columns | table_columns(table), listed, extras)


def _summary(comparison: Comparison) -> list[Component]:
    table = summary_table(comparison).drop(columns="Detector")
    meanings = {title: about for title, _, about in SUMMARY_COLUMNS.values()}
    head = [html.Th(html.Abbr(title, title=meanings[title])) for title in table.columns]
    body = []
    for place, *cells in table.itertuples(name=None):
        name = html.Th([badge(place), str(comparison.captions[place])], scope="row")
        body.append(html.Tr([name, *map(html.Td, cells)]))
    shown = html.Table([html.Thead(html.Tr([html.Th("Detector"), *head])), html.Tbody(body)])
    if comparison.labels is not None:
        return [shown]
    about = "No outliers are known here. To measure quality, make a column the label in "
    return [shown, caption([about, action("Columns and file", "showColumns", None, "link"), "."])]
