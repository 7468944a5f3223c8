"""The ranked table, together with assets/grid.js."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import dash_ag_grid as dag
import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.arrays import Ints
from outlier_app.jobs.cache import Cache

from ..browser import Browser
from ..state import GridState, RowsRequest
from ..update import Update, key_of
from .listing import BLOCK_ROWS, Listing
from .page import changing

COLUMNS_IN_VIEW = 15
MOST_PREPARED_CELLS = 30_000_000  # of four bytes each


def ranking_grid() -> Component:
    grid = dag.AgGrid(
        id="ranking",
        rowModelType="infinite",
        columnDefs=[],
        defaultColDef={"sortable": True, "resizable": True, "suppressMovable": True},
        dashGridOptions={
            "cacheBlockSize": BLOCK_ROWS,
            "maxBlocksInCache": 20,
            # Dash's wrapper never returns the one that it takes before grid.js connects.
            "maxConcurrentDatasourceRequests": 3,
            "rowBuffer": 5,
            "rowHeight": 28,
            "headerHeight": 30,
            "rowSelection": {"mode": "singleRow", "checkboxes": False},
            "animateRows": False,
            "tooltipShowDelay": 400,
            "enableCellTextSelection": True,
        },
        style={"height": "100%"},
    )
    return html.Div(changing(grid, "columnDefs", keep=True), className="grid")


def list_rows(update: Update, function: Callable[..., Listing], *args: object) -> Ints:
    """Fill the grid with `function(*args)`. Returns its rows as sorted and filtered."""
    cache, update.reply.listing = update.services.cache, update.key(function, *args)
    key = ("listing", update.browser, update.reply.listing)
    listing = cache.remember(key, lambda: function(*args))
    definitions = [column.definition(name) for name, column in listing.columns.items()]
    update.show("ranking.columnDefs", definitions)
    rows = _arranged(cache, key, listing, update.view.grid)
    if update.changed("listing", update.reply.listing):
        update.reply.first_rows = _block(listing, rows, 0)
    return rows


def highlight_row(update: Update, listed: Ints, row: int) -> None:
    found = np.flatnonzero(listed == row)
    update.reply.selected = {"row": row, "index": int(found[0]) if len(found) else None}


def block_of_rows(cache: Cache, browser: Browser, request: RowsRequest) -> dict[str, Any]:
    try:
        listing = cache.get(key := ("listing", browser, request.listing))
    except KeyError:
        return {"expired": True}
    if request.start_row or not request.sort_model:
        return _block(listing, _arranged(cache, key, listing, request), request.start_row)
    rows = _arranged(cache, key, listing, GridState(filter_model=request.filter_model))
    first = replace(listing, order=rows).leading(request.sorting, BLOCK_ROWS)
    return _block(listing, first, 0) | {"count": len(rows)}


def sorting_steps(update: Update) -> list[Callable[[], object]]:
    """After these, the first sort or filter of a column in view is as quick as a later one."""
    try:
        listing = update.services.cache.get(("listing", update.browser, update.reply.listing))
    except KeyError:
        return []
    own = [each for each in listing.columns.values() if each.written]
    count = min(COLUMNS_IN_VIEW, MOST_PREPARED_CELLS // listing.length)
    return [partial(each.levels, listing.length) for each in own[:count]]


def _block(listing: Listing, rows: Ints, start: int) -> dict[str, Any]:
    return {"rows": listing.block(rows[start:][:BLOCK_ROWS]), "count": len(rows)}


def _arranged(cache: Cache, key: object, listing: Listing, grid: GridState) -> Ints:
    sorting, filters = grid.sorting, grid.filter_model
    if not sorting and not filters:
        return listing.order
    return cache.remember(key_of(key, sorting, filters), lambda: listing.arranged(sorting, filters))
