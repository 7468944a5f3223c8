"""The selected row, and why it has its score."""

import numpy as np
import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.columns.kind import Histogram
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.images import histogram_image, pixel_image
from outlier_app.figures.theme import Theme
from outlier_app.jobs.runner import Task
from outlier_app.phrases import number
from outlier_app.result import Result

from ..components.columns import histogram_of
from ..components.controls import action, aria, group
from ..components.listing import cell_value
from ..steps import Analysis
from ..update import Update
from .ranking import picture_of_row

MOST_COLUMNS = 6
SIMILAR_ROWS = 3


def show_why(
    update: Update, analysis: Analysis, row: int, explanations: list[Explanation] | None
) -> None:
    result = analysis.result
    state = f" · rank {result.ranks[row]:,} · {'' if result.flags[row] else 'not '}flagged"
    update.show("why-title", [html.B(f"Row {row + 1:,}"), state])
    update.show("why-marks", [] if analysis.applied else _marks(result, row))
    if update.changed("why-table", analysis.data.start, update.shown.get("new")):
        update.show("why", [])  # an earlier row's reason may stay a moment, but not another table's
    found = [each for each in explanations or [] if each.row == row]
    if not found and (update.view.selected == row or explanations is not None or update.running):
        key, work = update.key("why", analysis.key, row), result.explainer(np.array([row]))
        found = update.want(Task(key, work, "Finding the reason")) or []
    update.reply.explaining = not found
    if found:
        explanation = update.register(update.key("explanation", analysis.key, row), found[0])
        names, kinds = explanation.shares.index[:MOST_COLUMNS], result.preparation.kinds
        histograms = [histogram_of(update, result.table, name, kinds.get(name)) for name in names]
        update.draw("why", _reason, result, explanation, update.theme, *histograms)


def _marks(result: Result, row: int) -> list[Component]:
    mark = result.marks.get(row)
    buttons = []
    for label, outlier, shortcut in (("Outlier", True, "O"), ("Fine", False, "F")):
        pressed = mark is not None and mark.outlier == outlier
        change = {"row": row, "outlier": None if pressed else outlier}
        hint = f"Mark this row as {'a real outlier' if outlier else 'fine'} (key {shortcut})"
        state = aria(pressed=pressed)
        buttons.append(action(label, "mark", change, "segment", title=hint, **state))
    note = dcc.Textarea(
        id={"note": row},  # a new row gets a new box, so a half-typed note cannot follow along
        value=mark.note if mark else "",
        placeholder="Note",
        title="A note to keep with the mark",
        className="note",
        rows=1,
        maxLength=2000,
    )
    return [note, group("Mark", buttons)]


def _reason(
    result: Result, explanation: Explanation, theme: Theme, *histograms: Histogram
) -> list[Component]:
    row = explanation.row
    findings = result.findings_in(np.arange(len(result)) == row)
    sentence = html.P(findings.get(row, [explanation])[0].sentence, className="sentence")
    similar = explanation.similar_rows[:SIMILAR_ROWS].tolist()
    if result.table.image_shape:
        return [sentence, _images(theme, result, explanation, similar)]
    heads = [html.Th("Column"), html.Th("Share"), html.Th("All rows"), html.Th("This row")]
    if similar:
        heads.append(html.Th("Nearest ordinary rows", colSpan=len(similar)))
    lines = [
        _line(result.table.frame[name], share, histogram, [row, *similar], theme)
        for (name, share), histogram in zip(explanation.shares.items(), histograms, strict=False)
    ]
    return [sentence, html.Table([html.Thead(html.Tr(heads)), html.Tbody(lines)])]


def _line(
    column: pd.Series, share: float, histogram: Histogram, rows: list[int], theme: Theme
) -> Component:
    name, cells = str(column.name), column.iloc[rows]
    image = histogram_image(histogram, theme, histogram.bar_of(cells.iloc[:1]))
    bar = html.Div(f"{share:.0%}", className="share", style={"--share": f"{share:.0%}"})
    values = [
        html.Td(text, title=f"Row {row + 1:,}: {text}", className="own" if not place else "similar")
        for place, (row, text) in enumerate(zip(rows, map(_text, cells), strict=True))
    ]
    picture = html.Td(html.Img(src=image, alt=f"Distribution of {name}, with this row marked"))
    return html.Tr([html.Th(name, title=name, scope="row"), html.Td(bar), picture, *values])


def _text(value: object) -> str:
    cell = cell_value(value)
    return "empty" if cell is None else cell if isinstance(cell, str) else number(cell, digits=4)


def _images(theme: Theme, result: Result, explanation: Explanation, rows: list[int]) -> Component:
    own = picture_of_row(result, explanation.row)
    shares = explanation.shares.reindex(result.table.frame.columns[: own.size], fill_value=0)
    images = {
        "This row": pixel_image(own),
        "Shares": pixel_image(shares.to_numpy().reshape(own.shape), theme.outlying),
    } | {f"Like row {row + 1:,}": pixel_image(picture_of_row(result, row)) for row in rows}
    figures = [
        html.Figure([html.Img(src=image, alt=caption), html.Figcaption(caption)])
        for caption, image in images.items()
    ]
    return html.Div(figures, className="images")
