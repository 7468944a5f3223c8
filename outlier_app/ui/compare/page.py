"""Works out the Compare page for an address."""

from dash import Input

from ..explore.columns import show_columns
from ..explore.page import offer_readings
from ..page import Page
from ..turn import Turn
from . import board, findings, panels, sidebar, sweeping
from .export import answer_export, export_dialog
from .layout import skeleton
from .lesson import show_lesson
from .lineup import Lineup, lineup_of
from .picture import panel_picture


def render(turn: Turn) -> None:
    lineup = turn.attempt(lambda: lineup_of(turn, turn.address))
    offer_readings(turn)
    if lineup is None:
        lineup = turn.fall_back(lambda address: lineup_of(turn, address))
    sidebar.show_sidebar(turn, lineup)
    show_lesson(turn)
    if lineup:
        _show_lineup(turn, lineup)
    if turn.view.get("columnsOpen"):
        show_columns(turn)


def _show_lineup(turn: Turn, lineup: Lineup) -> None:
    if lineup.scenes:
        picture = panel_picture(turn, lineup, lineup.scenes[0])
        selection = panels.selection_of(turn, lineup, picture)
        panels.show_panels(turn, lineup, selection)
        notes = " ".join(picture.plane.notes)
        turn.show("plot-notes.children", notes, lambda: notes)
        findings.show_findings(turn, lineup, selection)
        if turn.view.get("exportOpen"):
            turn.show("exports.children", lineup.key, lambda: export_dialog(lineup))
        if turn.view.get("export") and not turn.stale:
            answer_export(turn, lineup, picture)
    else:
        panels.show_panels(turn, lineup, panels.Selection())
        findings.clear_findings(turn)
        turn.show("exports.children", None, lambda: "There is nothing to export yet.")
    sweeping.show_sweep(turn, lineup)
    board.show_board(turn, lineup)


COMPARE = Page(
    "Compare",
    "/compare",
    skeleton,
    (
        *(f"{place}.children" for place in ("lesson", "plot-notes", "exports", "reading", "roles")),
        *(
            part
            for section in (sidebar, panels, findings, sweeping, board)
            for part in section.PARTS
        ),
    ),
    render,
    (("sweepClicked", Input("sweep", "clickData")),),
)
