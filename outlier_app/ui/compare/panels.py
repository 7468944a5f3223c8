"""The panels: each one's heading, its plot or the reason why it has none, and their key."""

from collections.abc import Hashable
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app import detectors
from outlier_app.arrays import Bools, Floats
from outlier_app.comparison.runs import Run
from outlier_app.figures.compare_charts import letter
from outlier_app.figures.compare_panel import OUTCOMES, panel_figure, panel_traces, with_lasso
from outlier_app.figures.compare_tables import verdict
from outlier_app.figures.model import selection_traces
from outlier_app.figures.plane import own_columns
from outlier_app.figures.theme import CATEGORIES, Figure, for_browser

from ..controls import action, aria
from ..explore.layout import EMPTY_FIGURE
from ..explore.planes import Picture
from ..explore.plot import mechanism_of, surface_of, viewport_of, zoom_key
from ..explore.scene import Scene
from ..turn import Turn
from .lineup import FEWEST_PANELS, MOST_PANELS, Lineup, Panel
from .picture import drag_mode, marks_outcomes, panel_picture, show_tools
from .sidebar import badge

PARTS = (
    *("plot.className", "panel-tools.children", "panel-key.children"),
    *(
        f"panel-{place}{part}"
        for place in range(MOST_PANELS)
        for part in (".figure", "-head.children", "-state.children", "-frame.className")
    ),
)
_COMPARE_ONLY = ("lesson", "order", "agreement", "sweep", "board", "racers", "tracks", "measure")
_SIGNS = {"hits": "○", "misses": "□", "false_alarms": "◇"}


@dataclass(frozen=True, eq=False)
class Selection:
    """The row that was clicked, and the rows inside the lasso."""

    key: Hashable = None  # of the lasso
    row: int | None = None
    outline: Floats | None = None
    inside: Bools | None = None


def selection_of(turn: Turn, lineup: Lineup, picture: Picture) -> Selection:
    row = turn.view.get("selected")
    row = row if row in range(len(lineup.data.table)) else None
    if not (subset := turn.view.get("subset")):
        return Selection(row=row)
    outline = np.array(subset["outline"], dtype=np.float64)
    key = ("lasso", picture.key, outline.tobytes())

    def inside() -> Bools:
        found = np.zeros(len(lineup.data.table), bool)
        found[picture.plane.rows_inside(outline)] = True
        return found

    return Selection(key, row, outline, turn.remember(key, inside))


def show_panels(turn: Turn, lineup: Lineup, selection: Selection) -> None:
    count = len(lineup.panels)
    turn.show("plot.className", count, lambda: f"panels of-{count}")
    for place in range(MOST_PANELS):
        _show_slot(turn, lineup, place, selection)
    if lineup.scenes:
        show_tools(turn, lineup)
        centres = any(scene.result.detector.centres() is not None for scene in lineup.scenes)
        contours = bool(own_columns(lineup.prepared.preparation))
        shown = (marks_outcomes(lineup), contours, centres)
        turn.show("panel-key.children", (shown, turn.theme), lambda: _key(turn, *shown))


def _show_slot(turn: Turn, lineup: Lineup, place: int, selection: Selection) -> None:
    slot = f"panel-{place}"
    panel = lineup.panels[place] if place < len(lineup.panels) else None
    kind = "hidden" if panel is None else "panel waiting" if panel.progress else "panel"
    turn.show(f"{slot}-frame.className", kind, lambda: kind)
    if panel is None or panel.run.error:
        turn.show(f"{slot}.figure", None, lambda: EMPTY_FIGURE)
    if panel is None:
        return
    head = (panel.key, panel.run.settings, selection.row, len(lineup.panels))
    turn.show(f"{slot}-head.children", head, lambda: _head(lineup, place, selection.row))
    state = (panel.key, panel.progress and (panel.progress.stage, panel.progress.fraction))
    turn.show(f"{slot}-state.children", state, lambda: _state(panel))
    if panel.scene:
        _show_plot(turn, lineup, panel.scene, f"{slot}.figure", selection)


def _show_plot(turn: Turn, lineup: Lineup, scene: Scene, part: str, selection: Selection) -> None:
    picture = panel_picture(turn, lineup, scene)
    plane, theme, count = picture.plane, turn.theme, len(lineup.panels)
    viewport = viewport_of(turn, picture)
    turn.tell["frame"] = zoom_key(turn, picture)
    labels = lineup.comparison.labels if marks_outcomes(lineup) else None
    under, under_key = surface_of(turn, scene, plane, viewport)
    row = selection.row
    over, over_key = ([], None) if row is None else mechanism_of(turn, scene, plane, row)
    points = ("panel", scene.key, picture.key, viewport, theme, count, labels is None)

    def figure() -> Figure:
        # Kept, as binning a million rows again would slow every click.
        traces = turn.remember(
            points, lambda: panel_traces(scene.result, plane, theme, viewport, count, labels)
        )
        if selection.outline is not None and selection.inside is not None:
            traces = with_lasso(traces, plane, selection.outline, selection.inside, theme)
        ring = [] if row is None else selection_traces(plane, row, theme)
        drawn = panel_figure([*under, *over, *traces, *ring], plane, theme, viewport)
        # Not among the inputs below: the page sets a new mode itself, without a redraw.
        drawn["layout"]["dragmode"] = drag_mode(turn) != "scroll" and drag_mode(turn)
        return for_browser(drawn)

    looks = (row, selection.key, turn.tell["frame"])
    turn.show(part, (points, under_key, over_key, looks), figure)


def _head(lineup: Lineup, place: int, row: int | None) -> list[Component]:
    run, name = lineup.panels[place].run, f"panel {letter(place)}"
    key = run.settings.detector
    title = detectors.get(key).info.name if key in detectors.keys() else key  # noqa: SIM118
    line = [action([badge(place), html.B(title)], "editPanel", place, "panel-name", title=title)]
    if run.result is not None:
        about = {"title": "Open in Explore", **aria(label=f"Open {name} in Explore")}
        line.append(html.A("↗", href=_explore_link(lineup, place), className="icon", **about))
    if len(lineup.panels) > FEWEST_PANELS:
        about = {"title": "Remove", **aria(label=f"Remove {name}")}
        line.append(action("✕", "removePanel", place, "icon", **about))
    return [html.Div(line, className="row"), html.Div(_facts(run, row), className="heading facts")]


def _facts(run: Run, row: int | None) -> list[Component]:
    """What sets the panel apart, and its verdict: on the selected row, or else on the table."""
    own = [f"{name} {value}" for name, value in run.settings.params.items()]
    if (scale := run.settings.scale) != "standard":
        own.append("unscaled" if scale == "none" else f"{scale} scaling")
    facts: list[Component] = [html.Span(", ".join(own) or "default settings", title=", ".join(own))]
    if run.result is None:
        return facts
    if row is None:
        return [*facts, html.B(verdict(run))]
    star = " ★" * bool(run.result.flags[row])
    return [*facts, html.B(f"Row {row + 1:,}: rank {run.result.ranks[row]:,}{star}")]


def _explore_link(lineup: Lineup, place: int) -> str:
    settings = lineup.panels[place].run.settings
    own = {"detector": settings.detector, **settings.params, "scale": settings.scale}
    replaced = {*own, *_COMPARE_ONLY}
    kept = [pair for pair in parse_qsl(str(lineup.address), True) if pair[0] not in replaced]
    return f"/?{urlencode([*kept, *own.items()])}"


def _state(panel: Panel) -> list[Component]:
    if progress := panel.progress:
        share = None if progress.fraction is None else f"{progress.fraction:.2f}"
        bar = html.Progress(max="1", value=share, **aria(label=progress.stage))
        return [html.Span(f"{progress.stage}…"), bar]
    if not panel.run.error:
        return []
    message = html.P(panel.run.error, className="failure", role="alert")
    return [message, action("Try again", "retry")] if panel.interrupted else [message]


def _key(turn: Turn, judged: bool, contours: bool, centres: bool) -> list[Component]:
    def item(sign: str, text: str, colour: str = "inherit") -> Component:
        return html.Span([html.B(sign, style={"color": colour}, **aria(hidden=True)), f" {text}"])

    items = [item("★", "Flagged")]
    if judged:
        items += [
            item(_SIGNS[outcome], name, CATEGORIES[colour])
            for outcome, (name, colour, _) in OUTCOMES.items()
        ]
    else:
        ramp = {"background": f"linear-gradient(to right, {', '.join(turn.theme.tones)})"}
        items.append(html.Span(["Ordinary", html.I(className="ramp", style=ramp), "far out"]))
    items += [item("╌╌", "Cut")] if contours else []
    return items + ([item("✕", "Centre")] if centres else [])
