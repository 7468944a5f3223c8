"""The panels: each one's heading, its plot or the reason why it has none; their tools and key."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Bools, Floats
from outlier_app.comparison.contenders import Label
from outlier_app.comparison.runs import Run
from outlier_app.figures.compare_charts import letter
from outlier_app.figures.compare_panel import OUTCOMES, panel_figure, panel_traces, with_lasso
from outlier_app.figures.compare_tables import verdict
from outlier_app.figures.model import selection_traces
from outlier_app.figures.plane import Plane, Viewport, own_columns
from outlier_app.figures.theme import CATEGORIES, Figure, Theme, Trace

from ..address import Address
from ..components import row_map as maps
from ..components.controls import action, aria, group, known_detectors, row, segments
from ..components.page import EMPTY_FIGURE
from ..messages import for_page
from ..steps import Analysis
from ..update import Update
from .runs import FEWEST_PANELS, MOST_PANELS, Compared, Panel
from .sidebar import badge

# Scroll is for touch screens, where the panels would otherwise catch every swipe.
DRAGS = {"scroll": "Scroll", "zoom": "Zoom", "pan": "Move", "lasso": "Select"}
COLOURS = {"label": "Hits and misses", "score": "Score"}
_COMPARE_ONLY = ("lesson", "order", "agreement", "sweep", "board", "racers", "tracks", "measure")
_SIGNS = {"hits": "○", "misses": "□", "false_alarms": "◇"}


@dataclass(frozen=True, eq=False)
class Selection:
    """The row that was clicked, and the lasso with the rows inside it."""

    row: int | None = None
    outline: Floats | None = None
    inside: Bools | None = None


def panel_map(update: Update, compared: Compared, analysis: Analysis) -> maps.RowMap:
    """All panels have the same points."""
    return maps.map_of(update, analysis, compared.prepared)


def selection_of(update: Update, plane: Plane, rows: int) -> Selection:
    selected = update.view.selected if update.view.selected in range(rows) else None
    if not (subset := update.view.subset) or not subset.outline:
        return Selection(selected)
    outline = np.array(subset.outline)
    return Selection(selected, outline, update.compute(_inside, plane, outline, rows))


def show_panels(update: Update, compared: Compared, selection: Selection) -> None:
    count = len(compared.panels)
    judged = compared.comparison.labels is not None and update.shown.get("colour") != "score"
    update.show("plot.className", f"panels of-{count}")
    for place in range(MOST_PANELS):
        slot, panel = f"panel-{place}", compared.panels[place] if place < count else None
        kind = "hidden" if panel is None else "panel waiting" if panel.progress else "panel"
        update.show(f"{slot}-frame.className", kind)
        if panel is None or panel.run.error:
            update.show(f"{slot}.figure", EMPTY_FIGURE)
        if panel is None:
            continue
        own = (panel.run, compared.comparison.captions[place], place)
        update.draw(f"{slot}-head", _head, *own, count, update.shown, selection.row)
        update.show(f"{slot}-state", _state(panel))
        if panel.analysis:
            _show_plot(update, f"{slot}.figure", compared, panel.analysis, selection, judged)
    if compared.finished:
        update.show("panel-tools", _tools(update, compared, judged))
        update.show("panel-key", _key(compared, judged, update.theme))


def _inside(plane: Plane, outline: Floats, rows: int) -> Bools:
    return np.isin(np.arange(rows), plane.rows_inside(outline))


def _show_plot(
    update: Update, part: str, compared: Compared, own: Analysis, selection: Selection, judged: bool
) -> None:
    row_map, theme, count = panel_map(update, compared, own), update.theme, len(compared.panels)
    plane, viewport = row_map.plane, maps.viewport_of(update, row_map)
    under = maps.detector_traces(update, own, plane, viewport)
    # Cached apart, as binning a million rows again would slow every click.
    points = update.compute(panel_traces, own.result, plane, theme, viewport, count, judged)
    update.draw(part, _figure, under, points, row_map, viewport, selection, theme)
    if figure := update.parts.get(part):
        # Not an argument above: the page applies a new mode itself, without a redraw.
        figure["layout"]["dragmode"] = update.view.drag != "scroll" and update.view.drag


def _figure(
    under: list[Trace],
    points: list[Trace],
    row_map: maps.RowMap,
    viewport: Viewport,
    selection: Selection,
    theme: Theme,
) -> Figure:
    plane = row_map.plane
    if selection.outline is not None and selection.inside is not None:
        points = with_lasso(points, plane, selection.outline, selection.inside, theme)
    ring = [] if selection.row is None else selection_traces(plane, selection.row, theme)
    return panel_figure([*under, *points, *ring], plane, theme, viewport)


def _head(
    run: Run, label: Label, place: int, count: int, address: Address, at: int | None
) -> list[Component]:
    settings, name = run.settings, f"panel {letter(place)}"
    detector = known_detectors().get(settings.detector)
    title = detector.info.name if detector else settings.detector
    line = [action([badge(place), html.B(title)], "editPanel", place, "panel-name", title=title)]
    if run.result is not None:
        own = {"detector": settings.detector, **settings.params, "scale": settings.scale}
        own["top"] = settings.top
        link = f"/?{urlencode([*address.without(*own, *_COMPARE_ONLY), *own.items()])}"
        about = {"title": "Open in Explore", **aria(label=f"Open {name} in Explore")}
        line.append(html.A("↗", href=link, className="icon", **about))
    if count > FEWEST_PANELS:
        about = {"title": "Remove", **aria(label=f"Remove {name}")}
        line.append(action("✕", "removePanel", place, "icon", **about))
    return [row(*line), html.Div(_facts(run, label, at), className="heading facts")]


def _facts(run: Run, label: Label, at: int | None) -> list[Component]:
    """The panel's own settings, and its result: for the selected row, or else for the table."""
    scale, pairs = run.settings.scale, [*label.differing, *label.others]
    if (scaling := f"scale={scale}") not in pairs and scale != "standard":
        pairs.append(scaling)
    worded = {scaling: "unscaled" if scale == "none" else f"{scale} scaling"}
    own = [worded.get(pair, pair.replace("=", " ", 1)) for pair in pairs]
    facts: list[Component] = [html.Span(", ".join(own) or "default settings", title=", ".join(own))]
    if run.result is None:
        return facts
    if at is None:
        return [*facts, html.B(verdict(run))]
    star = " ★" * bool(run.result.flags[at])
    return [*facts, html.B(f"Row {at + 1:,}: rank {run.result.ranks[at]:,}{star}")]


def _state(panel: Panel) -> list[Component]:
    if progress := panel.progress:
        share = None if progress.fraction is None else f"{progress.fraction:.2f}"
        bar = html.Progress(max="1", value=share, **aria(label=progress.stage))
        return [html.Span(f"{progress.stage}…"), bar]
    if not panel.run.error:
        return []
    message = html.P(for_page(panel.run.error), className="failure", role="alert")
    return [message, action("Try again", "retry")] if panel.interrupted else [message]


def _tools(update: Update, compared: Compared, judged: bool) -> list[Component]:
    result, view = compared.finished[0].result, update.view
    drags = [
        action(title, "dragTo", mode, f"segment {mode}", **aria(pressed=mode == view.drag))
        for mode, title in DRAGS.items()
    ]
    reset = action("Reset zoom", "resetZoom", None, "button when-zoomed")
    left = [group("What dragging does", drags), reset]
    if view.selected is not None or view.subset:
        left.append(action("Clear selection", "clearSelection"))
    right = maps.axis_selects(update, result, third=False)
    views = {name: title for name, title in maps.views_of(result).items() if name != "tree"}
    if len(views) > 1:
        right.append(segments("View", "view", views, maps.chosen_view(update, result)))
    if compared.comparison.labels is not None:
        right.append(segments("Colour by", "colour", COLOURS, "label" if judged else "score"))
    return [row(*left), row(*right)]


def _key(compared: Compared, judged: bool, theme: Theme) -> list[Component]:
    def item(sign: str, text: str, colour: str = "inherit") -> Component:
        return html.Span([html.B(sign, style={"color": colour}, **aria(hidden=True)), f" {text}"])

    items = [item("★", "Flagged")]
    if judged:
        items += [
            item(_SIGNS[key], name, CATEGORIES[at]) for key, (name, at, _) in OUTCOMES.items()
        ]
    else:
        ramp = {"background": f"linear-gradient(to right, {', '.join(theme.tones)})"}
        items.append(html.Span(["Ordinary", html.I(className="ramp", style=ramp), "far out"]))
    if own_columns(compared.prepared.preparation):
        items.append(item("╌╌", "Cut"))
    if any(each.result.detector.centres() is not None for each in compared.finished):
        items.append(item("✕", "Centre"))
    return items
