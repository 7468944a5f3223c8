"""The ranked table, and the line above it that narrows it down."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Floats, Ints
from outlier_app.explain.patterns import group_patterns
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.plane import Plane
from outlier_app.figures.sketches import pixel_image
from outlier_app.findings import Finding
from outlier_app.jobs.runner import Task
from outlier_app.result import Result

from ..controls import action, aria, segments
from ..grid import list_rows
from ..listing import GridColumn, Listing, table_columns
from ..turn import Turn
from .planes import Picture
from .scene import Scene


def explanations_of(turn: Turn, scene: Scene, start: bool) -> list[Explanation] | None:
    """The flagged rows' reasons, or None until they are there. They never delay the ranking."""
    result, key = scene.result, (scene.key, "reasons")
    if not result.flags.any():
        return []
    if (found := turn.cached(key)) is not None or turn.stale:
        return found
    if not start:
        turn.again()
        return None
    work = turn.remember((key, "work"), lambda: result.explainer(result.explained_rows))
    return turn.want(Task(key, work, "Finding reasons", heavy=scene.large))


def show_ranking(
    turn: Turn, scene: Scene, picture: Picture, explanations: list[Explanation] | None
) -> Ints:
    """Gives the rows as the table lists them."""
    result = scene.result
    subset = turn.view.get("subset")
    rows = turn.remember(
        (scene.key, picture.key, "subset", repr(subset)),
        lambda: _subset_rows(result, picture.plane, subset),
    )
    marks = sorted(result.marks.items())
    inputs = (scene.key, marks, explanations is None, subset, subset and picture.key)
    findings = partial(result.leading_findings, explanations or [])
    listed = list_rows(turn, inputs, lambda: _listing(scene, rows, findings()))
    turn.show("narrowing.children", inputs, lambda: _narrowing(findings(), subset, len(rows)))
    touched = bool(turn.view.get("marked"))
    marking = (len(marks), scene.address.get("ranking"), touched)
    turn.show("marking.children", marking, lambda: _marking(scene, touched))
    return listed


def picture_of_row(result: Result, row: int) -> Floats:
    """A row whose numbers are pixels, as an image."""
    assert result.table.image_shape
    pixels = result.table.frame.iloc[row, : int(np.prod(result.table.image_shape))]
    return pixels.to_numpy(np.float64).reshape(result.table.image_shape)


def _listing(scene: Scene, rows: Ints, findings: Mapping[int, Finding]) -> Listing:
    result = scene.result
    lowest, highest = float(result.scores.min()), float(result.scores.max())
    plain = {"sortable": False, "filter": False, "resizable": False}
    digits = 7 * len(f"{len(result):,}")
    narrow = {"width": max(56, 32 + digits), "filter": False}
    columns = {
        "rank": GridColumn(
            "Rank", result.ranks, narrow | {"cellRenderer": "Rank", "pinned": "left"}
        ),
        "row": GridColumn("Row", np.arange(1, len(result) + 1), {"width": max(62, 16 + digits)}),
        "score": GridColumn(
            "Score", result.scores, {"initialWidth": 78, "cellRenderer": "Score", "type": []}
        ),
    }
    if result.table.image_shape:
        columns["image"] = GridColumn("Image", {}, plain | {"width": 58, "cellRenderer": "Image"})
    if not scene.applied:
        verdicts = {at: mark.verdict for at, mark in result.marks.items()}
        options = {"width": 66, "cellRenderer": "Mark", "resizable": False}
        columns["mark"] = GridColumn("Mark", verdicts, options)
    reason = {"initialWidth": 300, "tooltipField": "reason"}
    columns["reason"] = GridColumn(
        "Reason", {row: each.sentence for row, each in findings.items()}, reason
    )
    if notes := {at: mark.note for at, mark in result.marks.items() if mark.note}:
        columns["note"] = GridColumn("Note", notes, {"tooltipField": "note"})
    columns |= table_columns(result.table.frame)

    def extras(row: int) -> dict[str, Any]:
        share = (result.scores[row] - lowest) / (highest - lowest or 1)
        cells = {"flagged": bool(result.flags[row]), "bar": round(float(share), 3)}
        if result.table.image_shape:
            return cells | {"image": pixel_image(picture_of_row(result, row))}
        return cells

    return Listing(columns, rows, extras)


def _subset_rows(result: Result, plane: Plane, subset: dict[str, Any] | None) -> Ints:
    """A pattern carries its rows, so that it holds still while marks change the flags."""
    if not subset:
        return result.order
    if "pattern" in subset:
        inside = subset["rows"]
    else:
        inside = plane.rows_inside(np.array(subset["outline"], dtype=np.float64))
    return result.order[np.isin(result.order, inside)]


def _narrowing(
    findings: Mapping[int, Finding], subset: dict[str, Any] | None, rows: int
) -> list[Component]:
    if subset and "outline" in subset:
        return [
            action(f"{rows:,} selected in the plot ✕", "narrow", None, "chip", **aria(pressed=True))
        ]
    patterns = group_patterns(findings.values()) if len(findings) > 1 else []
    members = {each.title: each.rows.tolist() for each in patterns}
    if subset:
        held = {subset["pattern"]: subset["rows"]}
        members = members | held if subset["pattern"] in members else held | members
    chips = []
    for title, own in members.items():
        offered = {"pattern": title, "rows": own}
        label, chosen = [html.B(f"{len(own):,}"), " ", title], offered == subset
        following = None if chosen else offered
        chips.append(
            action(label, "narrow", following, "chip", title=title, **aria(pressed=chosen))
        )
    return chips


def _marking(scene: Scene, touched: bool) -> list[Component]:
    """Once the user has `touched` the marks, Undo stays, so that Clear can be undone too."""
    count = len(scene.result.marks)
    rankings = {"marks": "With marks", "original": "Original"}
    chosen = "original" if scene.address.get("ranking") == "original" else "marks"
    undo = action("Undo", "changeMarks", {"do": "undo"}, "link", **aria(label="Undo the last mark"))
    if not count:
        return [html.Span("No marks", className="label"), undo] if touched else []
    return [
        segments("Ranking", "ranking", rankings, chosen),
        html.Span(f"{count:,} marked", className="label"),
        undo,
        action("Clear", "changeMarks", {"do": "clear"}, "link", **aria(label="Clear all marks")),
    ]
