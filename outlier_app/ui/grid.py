"""The ranked table. assets/grid.js is its other half."""

from collections.abc import Callable
from typing import Any

import dash_ag_grid as dag
import numpy as np
from dash import Dash, Input, Output, State, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate
from flask import g

from outlier_app.arrays import Ints

from .listing import BLOCK_ROWS, Listing, arranged_rows
from .services import Services
from .turn import Turn, stamp_of

COLUMNS_PART = "ranking.columnDefs"


def ranking_grid() -> Component:
    return dag.AgGrid(
        id="ranking",
        rowModelType="infinite",
        columnDefs=[],
        defaultColDef={"sortable": True, "resizable": True, "suppressMovable": True},
        dashGridOptions={
            "cacheBlockSize": BLOCK_ROWS,
            "maxBlocksInCache": 20,
            # The Dash wrapper remembers one open request only.
            "maxConcurrentDatasourceRequests": 1,
            "blockLoadDebounceMillis": 20,
            "rowHeight": 28,
            "headerHeight": 30,
            "rowSelection": {"mode": "singleRow", "checkboxes": False},
            "animateRows": False,
            "tooltipShowDelay": 400,
            "enableCellTextSelection": True,
        },
        style={"height": "100%"},
    )


def list_rows(
    turn: Turn, inputs: object, make: Callable[[], Listing], selected: int | None = None
) -> Ints:
    """Fill the grid, and give its rows as sorted and filtered. The page lists `COLUMNS_PART`."""
    stamp = stamp_of(inputs)
    key = ("listing", turn.browser, stamp)
    listing = turn.remember(key, make)
    definitions = [column.definition(name) for name, column in listing.columns.items()]
    turn.show(COLUMNS_PART, definitions, lambda: definitions)
    turn.tell["listing"] = stamp
    rows = arranged_rows(turn.services.cache, key, listing, turn.view.get("grid", {}))
    if selected is not None:
        highlight_row(turn, rows, selected)
    return rows


def highlight_row(turn: Turn, listed: Ints, row: int) -> None:
    found = np.flatnonzero(listed == row)
    turn.tell["selected"] = {"row": row, "index": int(found[0]) if len(found) else None}


def connect_grid(app: Dash, services: Services) -> None:
    @app.callback(
        Output("ranking", "getRowsResponse"),
        Input("ranking", "getRowsRequest"),
        State("reply", "data"),
        prevent_initial_call=True,
    )
    def send_block(request: dict[str, Any] | None, reply: dict[str, Any] | None) -> dict[str, Any]:
        if request is None:
            raise PreventUpdate
        stamp = (reply or {}).get("listing")
        key = ("listing", g.browser, stamp)
        try:
            listing = services.cache.get(key)
        except KeyError:
            if stamp:
                set_props("listing-lost", {"data": [stamp, request["startRow"]]})
            return {"rowData": [], "rowCount": 0}
        rows = arranged_rows(services.cache, key, listing, request)
        start = int(request["startRow"])
        return {"rowData": listing.block(rows[start : start + BLOCK_ROWS]), "rowCount": len(rows)}
