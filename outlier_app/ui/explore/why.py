"""The selected row, and why it has its score."""

import numpy as np
import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.columns.kind import Histogram
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.images import histogram_image, pixel_image
from outlier_app.figures.theme import Theme
from outlier_app.findings import Finding
from outlier_app.jobs.runner import Task
from outlier_app.phrases import number, shortened
from outlier_app.result import Result

from ..components.columns import histogram_of
from ..components.controls import action, aria, caption, group
from ..components.listing import LONGEST_CELL, cell_value
from ..reasons import Reasons
from ..steps import Analysis
from ..update import Update
from .ranking import picture_of_row

MOST_COLUMNS = 6
SIMILAR_ROWS = 3


def show_why(update: Update, analysis: Analysis, row: int, reasons: Reasons | None) -> None:
    result = analysis.result
    state = f" · rank {result.ranks[row]:,} · {'' if result.flags[row] else 'not '}flagged"
    update.show("why-title", [html.B(f"Row {row + 1:,}"), state])
    update.show("why-marks", [] if analysis.applied else _marks(result, row))
    if update.changed("why-table", analysis.data.start, update.shown.get("new")):
        update.show("why", [])  # an earlier row's reason may stay a moment, but not another table's
    if row in result.prepared.subtotals:
        update.show("why", [_sentence("This row adds up other rows, so it is not scored.")])
    elif findings := update.compute(_findings, result, row):
        histograms = _histograms(update, result, _cited(findings))
        update.draw("why", _found, result, row, findings, update.theme, *histograms)
    elif explanation := _explanation(update, analysis, row, reasons):
        listed = reasons.sentences.iloc[row] if reasons and result.flags[row] else ""
        histograms = _histograms(update, result, list(explanation.shares.index))
        update.draw("why", _reason, result, listed, explanation, update.theme, *histograms)
    else:
        update.reply.explaining = True


def _findings(result: Result, row: int) -> list[Finding]:
    return result.findings_in(np.arange(len(result)) == row).get(row, [])


def _explanation(
    update: Update, analysis: Analysis, row: int, reasons: Reasons | None
) -> Explanation | None:
    found = reasons.explanations.get(row) if reasons else None
    if not found and (update.view.selected == row or reasons or update.running):
        work = update.compute(analysis.result.explainer, np.array([row]))
        task = Task(update.key("why", analysis.key, row), work, "Finding the reason")
        found = next(iter(update.want(task) or []), None)
    return update.register(update.key("explanation", analysis.key, row), found)


def _histograms(update: Update, result: Result, names: list[str]) -> list[Histogram]:
    kinds = result.preparation.kinds
    return [histogram_of(update, result.table, at, kinds.get(at)) for at in names[:MOST_COLUMNS]]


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


def _sentence(text: str) -> Component:
    return html.P(text, className="sentence")


def _cited(findings: list[Finding]) -> list[str]:
    """The columns at fault, and then those that the sentences quote."""
    names = [*(each.column for each in findings), *(n for each in findings for n in each.columns)]
    return list(dict.fromkeys(filter(None, names)))


def _found(
    result: Result, row: int, findings: list[Finding], theme: Theme, *histograms: Histogram
) -> list[Component]:
    """The checks gave the row its score, so the detector's shares and neighbours are left out."""
    parts = [_sentence(each.sentence) for each in findings[:MOST_COLUMNS]]
    if findings[0].strength < 1 and not result.flags[row]:
        parts.append(caption("This may well be chance, so the row is not flagged for it."))
    if result.table.image_shape:
        return [*parts, _figures({"This row": pixel_image(picture_of_row(result, row))})]
    heads, at_fault = ["Column", "All rows", "This row"], {each.column for each in findings}
    lines = []
    for name, histogram in zip(_cited(findings), histograms, strict=False):
        text = shortened(result.table.written(name, np.array([row]))[0] or "empty", LONGEST_CELL)
        cells = [
            html.Th(name, title=name, scope="row"),
            _distribution(result.table.frame[name], row, histogram, theme),
            html.Td(text, title=text, className="cell odd" if name in at_fault else "cell"),
        ]
        lines.append(html.Tr(cells))
    table = html.Table([html.Thead(html.Tr(list(map(html.Th, heads)))), html.Tbody(lines)])
    return [*parts, table] if lines else parts


def _reason(
    result: Result, listed: str, explanation: Explanation, theme: Theme, *histograms: Histogram
) -> list[Component]:
    """Far down a long list of flags, the `listed` reason is briefer than the explanation."""
    row, texts = explanation.row, dict.fromkeys(filter(None, (listed, explanation.sentence)))
    sentences, similar = map(_sentence, texts), explanation.similar_rows[:SIMILAR_ROWS].tolist()
    if result.table.image_shape:
        return [*sentences, _images(theme, result, explanation, similar)]
    heads = [html.Th("Column"), html.Th("Share"), html.Th("All rows"), html.Th("This row")]
    if similar:
        heads.append(html.Th("Nearest ordinary rows", colSpan=len(similar)))
    lines = [
        _line(result.table.frame[name], share, histogram, [row, *similar], theme)
        for (name, share), histogram in zip(explanation.shares.items(), histograms, strict=False)
    ]
    return [*sentences, html.Table([html.Thead(html.Tr(heads)), html.Tbody(lines)])]


def _line(
    column: pd.Series, share: float, histogram: Histogram, rows: list[int], theme: Theme
) -> Component:
    name, cells = str(column.name), column.iloc[rows]
    bar = html.Div(f"{share:.0%}", className="share", style={"--share": f"{share:.0%}"})
    values = [
        html.Td(text, title=f"Row {row + 1:,}: {text}", className="own" if not place else "similar")
        for place, (row, text) in enumerate(zip(rows, map(_text, cells), strict=True))
    ]
    picture = _distribution(column, rows[0], histogram, theme)
    return html.Tr([html.Th(name, title=name, scope="row"), html.Td(bar), picture, *values])


def _distribution(column: pd.Series, row: int, histogram: Histogram, theme: Theme) -> Component:
    image = histogram_image(histogram, theme, histogram.bar_of(column.iloc[[row]]))
    return html.Td(html.Img(src=image, alt=f"Distribution of {column.name}, with this row marked"))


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
    return _figures(images)


def _figures(images: dict[str, str]) -> Component:
    figures = [
        html.Figure([html.Img(src=image, alt=title), html.Figcaption(title)])
        for title, image in images.items()
    ]
    return html.Div(figures, className="images")
