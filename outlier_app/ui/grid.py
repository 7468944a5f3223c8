"""The ranked table. assets/grid.js is its other half."""

from collections.abc import Callable, Mapping
from typing import Any

import dash_ag_grid as dag
import numpy as np
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.jobs.cache import Cache

from .listing import BLOCK_ROWS, Listing, arranged_rows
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
            # Dash's wrapper takes one for good, with a request made before grid.js steps in.
            "maxConcurrentDatasourceRequests": 3,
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


def block_of_rows(cache: Cache, browser: str, request: Mapping[str, Any]) -> dict[str, Any]:
    """Answer the grid's request for the rows from `startRow` on."""
    key = ("listing", browser, str(request["listing"]))
    try:
        listing = cache.get(key)
    except KeyError:
        return {"expired": True}
    rows = arranged_rows(cache, key, listing, request)
    start = int(request["startRow"])
    return {"rows": listing.block(rows[start : start + BLOCK_ROWS]), "count": len(rows)}
