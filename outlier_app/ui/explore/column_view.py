"""The Columns view: each column's distribution, role, gaps and findings."""

from collections.abc import Callable
from functools import partial

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.columns.cells import present
from outlier_app.columns.kind import Histogram
from outlier_app.figures.images import histogram_image
from outlier_app.jobs.reasons import Reasons, column_pattern
from outlier_app.phrases import counted, listing, span
from outlier_app.prepare.preparation import Column
from outlier_app.result import Result

from ..components.columns import histogram_of, missing_box, more_columns, offers_for, role_select
from ..components.controls import action, aria, caption
from ..steps import Analysis
from ..update import Update

MOST_COLUMNS = 40
EXTREMES = "Gross extremes are counted in the outer bars, and rare categories in the last."
HEADS = ("Column", "Distribution", "Gaps", "Findings", "Role", "Missing-value code")


def show_column_view(update: Update, analysis: Analysis, reasons: Reasons | None) -> None:
    result, search = analysis.result, update.view.column_filter.casefold()
    names = [name for name in result.table.frame.columns if search in name.casefold()]
    listed = names
    if len(names) > MOST_COLUMNS:  # then those with findings must be among them
        first = reasons.odd_columns() if reasons else []
        listed = list(dict.fromkeys([*filter(set(names).__contains__, first), *names]))
    # A model's columns are as it was fitted, so they have no controls.
    preparation = result.preparation if analysis.applied else analysis.plotted.preparation
    known = {each.name: each for each in preparation.columns}
    lines = [
        _line(update, analysis, known.get(name, Column(name, "ignored", "")), reasons)
        for name in listed[:MOST_COLUMNS]
    ]
    head = html.Thead(html.Tr([html.Th(each, scope="col") for each in HEADS]))
    table = html.Table([head, html.Tbody(lines)]) if lines else caption("No column has that name.")
    update.show("column-list", [table, *more_columns(len(names) - len(lines))])


def summary_steps(update: Update, analysis: Analysis) -> list[Callable[[], object]]:
    """After these, this view opens at once, and so do the histograms beside a reason."""
    names = analysis.result.table.frame.columns[:MOST_COLUMNS]
    return [partial(_summary, update, analysis, name) for name in names]


def _summary(update: Update, analysis: Analysis, name: str) -> tuple[Histogram, str, int]:
    result = analysis.result
    histogram = histogram_of(update, result.table, name, result.preparation.kinds.get(name))
    key = update.key("extent", analysis.key if analysis.applied else analysis.fit_key, name)
    return histogram, *update.remember(key, partial(_extent_and_gaps, result, name))


def _line(update: Update, analysis: Analysis, column: Column, reasons: Reasons | None) -> Component:
    result, name, address = analysis.result, column.name, update.address
    histogram, extent, gaps = _summary(update, analysis, name)
    image = html.Img(src=histogram_image(histogram, update.theme), alt=f"Distribution of {name}")
    share = {"--share": f"{gaps / len(result):.1%}"}
    role: list[Component | str] = [column.role]
    code = []
    if not result.applied_model:
        table, kind = result.table, analysis.plotted.preparation.kinds.get(name)
        widget = f"listed-{table.frame.columns.get_loc(name)}"
        offers = html.Div(offers_for(address, table, column, kind, widget), className="offers")
        role, code = [role_select(column, widget)], [missing_box(address, name, widget), offers]
    cells = [
        html.Th([html.Div(name), caption(column.why)], scope="row"),
        html.Td([image, caption(extent)], title=EXTREMES),
        html.Td(html.Div(f"{gaps:,}" if gaps else "none", className="share", style=share)),
        html.Td(_findings(name, reasons, analysis.key)),
        html.Td(role, className="role"),
        html.Td(html.Div(code, className="codes")),
    ]
    return html.Tr(cells)


def _extent_and_gaps(result: Result, name: str) -> tuple[str, int]:
    cells, kind = result.table.frame[name], result.preparation.kinds.get(name)
    known = present(result.prepared.values[name]) if kind else cells.dropna()
    gaps = len(cells) - len(known) - (len(result.prepared.subtotals) if kind else 0)
    if not kind or kind.discrete or kind.embedded or not len(known):
        return counted(cells.nunique(), "different value"), gaps
    return span(kind.format(float(np.min(known))), kind.format(float(np.max(known)))), gaps


def _findings(name: str, reasons: Reasons | None, key: str) -> list[Component]:
    if reasons is None:
        return []
    kinds = reasons.odd_cells["kind"][reasons.odd_cells["column"] == name]
    if not len(kinds):
        return [caption("none")]
    label = [html.B(f"{len(kinds):,}"), " odd cell" + "s" * (len(kinds) > 1)]
    subset = {"pattern": column_pattern(name), "of": key}
    named = aria(label=f"{counted(len(kinds), 'odd cell')} in {name}")
    counts = [f"{count:,} {kind}" for kind, count in kinds.value_counts().items() if kind]
    return [action(label, "narrow", subset, "chip odd", **named), caption(listing(counts, 3))]
