"""A result's pictures, as assets/thumbnails.js asks for them: by number, and never by path."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from dash import html
from dash.development.base_component import Component

from outlier_app.columns.picture import Picture
from outlier_app.figures.pictures import (
    as_address,
    heat_map,
    is_odd_in_one_place,
    thumbnails_in,
    with_heat,
)
from outlier_app.jobs.cache import Cache
from outlier_app.read.pictures.files import OpenFiles, open_files
from outlier_app.result import Result

from ..browser import Browser
from ..state import ShownAlbum, ThumbnailsRequest
from ..update import Update
from .listing import GridColumn

SMALL_SIDE, LARGE_SIDE = 256, 1024
TILE_SHAPES = (3 / 4, 3 / 2)  # the least and the greatest width for a height of 1


@dataclass(frozen=True, eq=False)
class Album:
    """Its pictures are numbered down the first column of pictures, and then down the next."""

    result: Result
    _closing: ExitStack = field(default_factory=ExitStack)

    @cached_property
    def _files(self) -> OpenFiles:
        """Open for as long as the album is cached, as a large zip is slow to open."""
        return self._closing.enter_context(open_files(self.result.table.picture_places))

    @cached_property
    def aspect(self) -> float:
        pictures = next(iter(self.result.prepared.pictures.values()))
        sizes = pictures.measures[pictures.known]
        usual = np.median(sizes["width"] / sizes["height"]) if len(sizes) else 1
        return float(np.clip(usual, *TILE_SHAPES))

    def thumbnails(self, request: ThumbnailsRequest) -> list[str | None]:
        """As data addresses. None for a number that is no picture's."""
        result, columns = self.result, list(self.result.prepared.pictures)
        cells = {
            number: (columns[number // len(result)], number % len(result))
            for number in request.pictures
            if number < len(columns) * len(result)
        }
        cells = {n: at for n, at in cells.items() if result.prepared.pictures[at[0]].known[at[1]]}
        names = [str(result.table.frame[column].iloc[row]) for column, row in cells.values()]
        contents = thumbnails_in(self._files, names, LARGE_SIDE if request.large else SMALL_SIDE)
        found = {}
        for (number, cell), content in zip(cells.items(), contents, strict=True):
            if content and request.heat and (request.large or is_odd_in_one_place(result, *cell)):
                content = with_heat(content, heat_map(result, *cell))
            found[number] = as_address(content) if content else None
        return list(map(found.get, request.pictures))


def show_album(update: Update, result: Result) -> None:
    """Lets this browser ask for the pictures. Neither a detector nor marks change the album."""
    kinds = result.preparation.kinds.items()
    if heat := [
        (name, kind.bank.fingerprint.hex(), kind.usual_flaw)
        for name, kind in kinds
        if isinstance(kind, Picture)
    ]:
        key = update.key(result.table.fingerprint, result.table.picture_places, heat)
        album = update.services.cache.remember(
            ("album", update.browser, key), partial(Album, result)
        )
        update.reply.album = ShownAlbum(key=key, aspect=album.aspect)


def thumbnails_for(cache: Cache, browser: Browser, request: ThumbnailsRequest) -> dict[str, Any]:
    try:
        album = cache.get(("album", browser, request.album))
    except KeyError:
        return {"expired": True}
    return {"thumbnails": album.thumbnails(request)}


def thumbnail(result: Result, column: str, row: int, form: Literal["large", "plain"]) -> Component:
    """An image that the browser fills. A plain one is small, and has no heat map."""
    number = list(result.prepared.pictures).index(column) * len(result) + row
    data: dict[str, Any] = {"data-picture": number, "data-form": form}
    return html.Img(alt=str(result.table.frame[column].iloc[row]), **data)


def picture_column(result: Result) -> dict[str, GridColumn]:
    """For a listing, if there are pictures. Its cells are their names."""
    options = {"width": 66, "cellRenderer": "Picture", "sortable": False, "filter": False}
    if (name := next(iter(result.prepared.pictures), None)) is None:
        return {}
    return {"picture": GridColumn("Picture", result.table.frame[name], options)}
