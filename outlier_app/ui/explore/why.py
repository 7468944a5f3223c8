"""The selected row, and why it has its score."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from outlier_app.columns.kind import Histogram
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.images import histogram_image, pixel_image
from outlier_app.figures.patterns import in_pattern
from outlier_app.figures.proof import Sample, can_be_drawn, predicting, proof_figure
from outlier_app.figures.theme import Theme
from outlier_app.figures.time_chart import is_in_time, time_proof
from outlier_app.findings import Finding
from outlier_app.jobs.reasons import Reasons, column_pattern
from outlier_app.jobs.runner import Task
from outlier_app.phrases import counted, number
from outlier_app.result import Result

from ..components.columns import histogram_of
from ..components.controls import caption
from ..components.listing import cell_value
from ..steps import Analysis
from ..update import Update
from .fixing import fixes_of
from .likeness import is_ordinary_content, with_likeness
from .ranking import picture_of_row
from .record import record_of
from .time_view import timeline_of

MOST_COLUMNS = 6
SIMILAR_ROWS = 3
LEAST_SHARE = 0.005  # less would be written as 0%


def show_why(
    update: Update, analysis: Analysis, row: int, reasons: Reasons | None, with_proof: bool
) -> None:
    """Beside the plot of a table's only two columns, or of its series, a proof adds nothing."""
    result = analysis.result
    state = f" · rank {result.ranks[row]:,} · {'' if result.flags[row] else 'not '}flagged"
    update.show("why-title", [html.B(f"Row {row + 1:,}"), state])
    pattern = update.view.subset.pattern if update.view.subset else ""
    findings = update.compute(_findings, result, row, pattern)
    sentences, shares, proof = [], [], False
    about = findings[0].columns if findings else ()
    if row in result.prepared.subtotals:
        sentences = [_sentence("This row adds up other rows, so it is not scored.")]
    elif findings:
        sentences = _found(result, findings)
        if result.table.image_shape:
            shares = [_figures({"This row": pixel_image(picture_of_row(result, row))})]
        elif with_proof and can_be_drawn(result, findings[0]):
            proof = _show_proof(update, analysis, findings[0])
    elif is_ordinary_content(result, row):
        sentences = [_sentence("Nothing here is odd enough to flag.")]
    elif explanation := _explanation(update, analysis, row, reasons):
        # Far down a long list of flags, the listed reason is briefer than the explanation.
        listed = reasons.sentences.iloc[row] if reasons and result.flags[row] else None
        texts = (text for text in (listed, explanation.sentence) if isinstance(text, str) and text)
        sentences = list(map(_sentence, dict.fromkeys(texts)))
        histograms = _histograms(update, result, list(explanation.shares.index))
        shares = [update.compute(_shares, result, explanation, update.theme, *histograms)]
        findings = [explanation] * bool(result.flags[row])
        about = tuple(explanation.shares.index[:1])
    else:
        sentences, update.reply.explaining = [caption("Finding the reason…")], True
    fixes = fixes_of(update, analysis, row)
    update.show("sentences", sentences)
    update.show("shares", with_likeness(result, row, findings, about, shares))
    update.show("picture.className", "drawn" * proof)
    update.show("record-cells.data", record_of(result, row, findings) | fixes)


def _show_proof(update: Update, analysis: Analysis, finding: Finding) -> bool:
    """Whether it is ready. Marks change neither the sample nor the picture."""
    result = analysis.result if analysis.applied else analysis.fitted
    of = analysis.key if analysis.applied else analysis.fit_key
    update.register(key := update.key("finding", of, finding.row, finding.column), finding)
    if is_in_time(result, finding):
        timeline = timeline_of(update, analysis)
        update.draw("proof.figure", time_proof, analysis.result, timeline, finding, update.theme)
        return True
    sample = update.remember(update.key("sample", of), partial(Sample.of, result.prepared))
    predicted = None
    if work := update.compute(predicting, result, finding, sample):
        predicted = update.want(Task(update.key("predicted", key), work, "Drawing the finding"))
        if predicted is None:
            return False
    update.draw("proof.figure", proof_figure, result, finding, sample, predicted, update.theme)
    return True


def _findings(result: Result, row: int, pattern: str) -> list[Finding]:
    """First the one for which the row is listed under that pattern."""

    def is_listed(each: Finding) -> bool:
        return in_pattern(each, pattern) or pattern == column_pattern(each.column or "")

    findings = result.findings_in(np.arange(len(result)) == row).get(row, [])
    return sorted(findings, key=is_listed, reverse=True)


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


def _sentence(text: str) -> Component:
    return html.P(text, className="sentence")


def _found(result: Result, findings: list[Finding]) -> list[Component]:
    """The checks gave the row its score, so the detector's shares and neighbours are left out."""
    parts, first = [_sentence(each.sentence) for each in findings], findings[0]
    if first.rule:
        evidence = (each for each in result.checked.evidence if each.rule == first.rule)
        breaking = np.concatenate([each.rows[each.strengths >= 1] for each in evidence])
        others = len(np.setdiff1d(breaking, [first.row or 0]))
        ending = f", like {counted(others, 'other row')}." if others else "."
        rule: list[Any] = ["It breaks the rule ", html.Code(first.rule), ending]
        parts.insert(1, html.P(rule, className="about rule"))
    if first.strength < 1 and not result.flags[first.row]:
        parts.append(caption("This may well be chance, so the row is not flagged for it."))
    return parts


def _shares(
    result: Result, explanation: Explanation, theme: Theme, *histograms: Histogram
) -> Component:
    row, similar = explanation.row, explanation.similar_rows[:SIMILAR_ROWS].tolist()
    if result.table.image_shape:
        return _images(theme, result, explanation, similar)
    heads = [html.Th("Column"), html.Th("Share"), html.Th("All rows"), html.Th("This row")]
    if similar:
        heads.append(html.Th("Nearest ordinary rows", colSpan=len(similar)))
    lines = [
        _line(result.table.frame[name], share, histogram, [row, *similar], theme)
        for (name, share), histogram in zip(explanation.shares.items(), histograms, strict=False)
        if share >= LEAST_SHARE
    ]
    return html.Table([html.Thead(html.Tr(heads)), html.Tbody(lines)])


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
