"""The selected row, and why it has its score."""

from typing import Any

import numpy as np
from dash import dcc, html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.sketches import histogram_image, pixel_image
from outlier_app.jobs.runner import Task
from outlier_app.phrases import number
from outlier_app.result import Result

from ..controls import action, aria
from ..listing import cell_value
from ..turn import Turn
from .columns import histogram_of
from .ranking import picture_of_row
from .scene import Scene

MOST_COLUMNS = 6
SIMILAR_ROWS = 3


def selected_row(turn: Turn, result: Result, listed: Ints) -> int:
    """Unless the user chose one, the first unmarked row: of those listed, or else of all."""
    chosen = turn.view.get("selected")
    if isinstance(chosen, int) and 0 <= chosen < len(result):
        return chosen
    enough = len(result.marks) + 1
    top = [*listed[:enough].tolist(), *result.order[:enough].tolist()]
    return next((row for row in top if row not in result.marks), top[0])


def show_why(turn: Turn, scene: Scene, row: int, explanations: list[Explanation] | None) -> None:
    result = scene.result
    mark, asked = result.marks.get(row), turn.view.get("selected") == row
    turn.show("why-title.children", (scene.key, row), lambda: _title(result, row))
    marking = (scene.data.key, scene.applied, row, mark)
    turn.show("why-marks.children", marking, lambda: [] if scene.applied else _marks(result, row))
    table = (scene.data.undrawn or scene.data).key, scene.address.get("new")
    if turn.changed("why-table", table):
        turn.show("why.children", None, list)  # the last reason may linger, but not another table's
    found = next((each for each in explanations or [] if each.row == row), None)
    if found is None and (asked or explanations is not None or turn.busy):
        work = result.explainer(np.array([row]))
        found = turn.attempt(
            lambda: turn.need(Task((scene.key, "why", row), work, "Finding the reason"))[0]
        )
    if found is None:
        turn.tell["explaining"] = True
    else:
        turn.show("why.children", (scene.key, row, turn.theme), lambda: _reason(turn, scene, found))


def _title(result: Result, row: int) -> list[Any]:
    state = "flagged" if result.flags[row] else "not flagged"
    return [html.B(f"Row {row + 1:,}"), f" · rank {result.ranks[row]:,} · {state}"]


def _marks(result: Result, row: int) -> list[Component]:
    mark = result.marks.get(row)
    buttons = []
    for label, outlier, shortcut in (("Outlier", True, "O"), ("Fine", False, "F")):
        pressed = mark is not None and mark.outlier == outlier
        change = {"row": row, "outlier": None if pressed else outlier}
        hint = f"Mark this row as {'a real outlier' if outlier else 'fine'} (key {shortcut})"
        buttons.append(
            action(label, "mark", change, "segment", title=hint, **aria(pressed=pressed))
        )
    note = dcc.Textarea(
        id={"note": row},  # a new row gets a new box, so a half-typed note cannot follow along
        value=mark.note if mark else "",
        placeholder="Note",
        title="A note to keep with the mark",
        className="note",
        rows=1,
        maxLength=2000,
    )
    return [note, html.Div(buttons, className="segments", role="group", **aria(label="Mark"))]


def _reason(turn: Turn, scene: Scene, explanation: Explanation) -> list[Component]:
    result, row = scene.result, explanation.row
    findings = result.findings_in(np.arange(len(result)) == row)
    sentence = html.P(findings.get(row, [explanation])[0].sentence, className="sentence")
    similar = explanation.similar_rows[:SIMILAR_ROWS].tolist()
    if result.table.image_shape:
        return [sentence, _images(turn, result, explanation, similar)]
    heads = [html.Th("Column"), html.Th("Share"), html.Th("All rows"), html.Th("This row")]
    if similar:
        heads.append(html.Th("Nearest ordinary rows", colSpan=len(similar)))
    lines = [
        _line(turn, scene, str(name), share, [row, *similar])
        for name, share in explanation.shares.iloc[:MOST_COLUMNS].items()
    ]
    return [sentence, html.Table([html.Thead(html.Tr(heads)), html.Tbody(lines)])]


def _line(turn: Turn, scene: Scene, name: str, share: float, rows: list[int]) -> Component:
    result = scene.result
    histogram = histogram_of(
        turn, scene.key if scene.applied else scene.data.key, result.table, result.preparation, name
    )
    cells = result.table.frame[name].iloc[rows]
    image = histogram_image(histogram, turn.theme, histogram.bar_of(cells.iloc[:1]))
    bar = html.Div(f"{share:.0%}", className="share", style={"--share": f"{share:.0%}"})
    values = [
        html.Td(text, title=f"Row {row + 1:,}: {text}", className="own" if not place else "similar")
        for place, (row, text) in enumerate(zip(rows, map(_text, cells), strict=True))
    ]
    picture = html.Img(src=image, alt=f"Distribution of {name}, with this row marked")
    return html.Tr(
        [html.Th(name, title=name, scope="row"), html.Td(bar), html.Td(picture), *values]
    )


def _text(value: object) -> str:
    cell = cell_value(value)
    return "empty" if cell is None else cell if isinstance(cell, str) else number(cell, digits=4)


def _images(turn: Turn, result: Result, explanation: Explanation, similar: list[int]) -> Component:
    own = picture_of_row(result, explanation.row)
    shares = explanation.shares.reindex(result.table.frame.columns[: own.size], fill_value=0)
    images = {
        "This row": pixel_image(own),
        "Shares": pixel_image(shares.to_numpy().reshape(own.shape), turn.theme.outlying),
    } | {f"Like row {row + 1:,}": pixel_image(picture_of_row(result, row)) for row in similar}
    figures = [
        html.Figure([html.Img(src=image, alt=caption), html.Figcaption(caption)])
        for caption, image in images.items()
    ]
    return html.Div(figures, className="images")
