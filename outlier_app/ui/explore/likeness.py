"""The selected picture or text, beside the ordinary ones that it is most like."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.checks.misfiled import classes_of
from outlier_app.columns.category import Category
from outlier_app.figures.pictures import nearest_ordinary
from outlier_app.findings import Finding
from outlier_app.phrases import quoted, shortened
from outlier_app.result import Result

from ..components.album import thumbnail
from ..components.controls import action, aria

PEERS = 4
MOST_ODDNESS = 0.5  # of a peer, as a fault's nearest rows often have a slighter one
LONGEST_TEXT = 240


def is_ordinary_content(result: Result, row: int) -> bool:
    """For a row without findings. Under `auto`, the detector says nothing of pictures or texts."""
    return (
        result.preparation.for_checks and bool(result.prepared.contents) and not result.flags[row]
    )


def with_likeness(
    result: Result, row: int, findings: list[Finding], about: Sequence[str], shares: list[Component]
) -> list[Component]:
    """In place of the `shares`, if the reason is `about` a picture or text, or about nothing."""
    contents, finding = result.prepared.contents, next(iter(findings), None)
    named = [name for name in about or contents if name in contents]
    if named or (contents and not result.preparation.plain):
        return [_likeness(result, next(iter(named or contents)), row, finding)]
    pictures = [_large(result, name, row) for name in list(result.prepared.pictures)[:1]]
    return [*(html.Div(each, className="likeness aside") for each in pictures), *shares]


def _likeness(result: Result, column: str, row: int, finding: Finding | None) -> Component:
    pictures, twin = result.prepared.pictures, finding.twin if finding else None
    own = [_large(result, column, row)] if column in pictures else []
    if own and twin is not None:
        both = [*own, _large(result, column, twin, "Its twin: ")]
        return html.Div(both, className="likeness twins")
    groups = [
        html.Div([html.H3(title), html.Div([_peer(result, column, at) for at in rows.tolist()])])
        for title, rows in _peers(result, column, row, finding).items()
        if len(rows)
    ]
    kind = "pictures" if own else "texts"
    return html.Div([*own, html.Div(groups, className="peers")], className=f"likeness of-{kind}")


def _peers(result: Result, column: str, row: int, finding: Finding | None) -> dict[str, Ints]:
    """Under their headings."""
    is_picture = column in result.prepared.pictures
    if finding is None or finding.kind != "misfiled":
        plain = result.prepared.values[column] < MOST_ODDNESS
        nearest = nearest_ordinary(result, column, row, PEERS, plain)
        return {f"Nearest ordinary {'pictures' if is_picture else 'texts'}": nearest}
    is_category = isinstance(result.preparation.kinds.get(finding.column or ""), Category)
    classes = classes_of(result.prepared, column, finding.column if is_category else None)
    own, count = classes.iloc[row], PEERS if is_picture else PEERS // 2
    titles = {
        f"It is like these in {quoted(finding.expected)}": finding.expected,
        f"The nearest in its own, {quoted(own)}": own,
    }
    return {
        title: nearest_ordinary(result, column, row, count, np.asarray(classes == name))
        for title, name in titles.items()
    }


def _large(result: Result, column: str, row: int, twin: str = "") -> Component:
    pictures, name = (
        result.prepared.pictures[column],
        result.table.written(column, np.array([row]))[0],
    )
    own = pictures.measures[row]
    size = f" · {own['width']:,} × {own['height']:,}" * bool(pictures.known[row])
    image = thumbnail(result, column, row, "large")
    more: dict[str, Any] = {"title": "Go to it" if twin else "Enlarge or shrink (Enter)"}
    button = action(image, "chooseRow" if twin else "enlarge", row, "large", **more)
    return html.Figure([button, html.Figcaption(f"{twin}{name or 'No picture'}{size}")])


def _peer(result: Result, column: str, row: int) -> Component:
    written = shortened(result.table.written(column, np.array([row]))[0] or "", LONGEST_TEXT)
    if column in result.prepared.pictures:
        more = {"title": written, **aria(label=f"Go to {written}")}
        return action(thumbnail(result, column, row, "plain"), "chooseRow", row, "peer", **more)
    return action([html.Span(f"Row {row + 1:,}"), html.Q(written)], "chooseRow", row, "peer")
