"""What there is to show of a picture or a text: a thumbnail, a heat map, and its ordinary peers."""

import io
import math
from collections.abc import Iterable
from contextlib import closing

import numpy as np
from PIL import Image

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.picture import Picture
from outlier_app.embed.cache import Cache, key_of
from outlier_app.embed.vectors import distances_between
from outlier_app.read.pictures.decoding import BadPicture, decode, quiet_decoding
from outlier_app.read.pictures.files import open_files
from outlier_app.read.pictures.folders import places_of
from outlier_app.result import Result
from outlier_app.table import Table

THUMBNAIL_SIDE = 160
QUALITY = 85
NEAREST = 5
HEAT_COLOUR = (255, 64, 0)
HEAT_OPACITY = 0.6
HEAT_RANGE = (0.0, 1.0)  # of the excess, from clear to the full colour


def thumbnails(
    table: Table, column: str, rows: Iterable[int], side: int = THUMBNAIL_SIDE
) -> list[bytes | None]:
    """Upright JPEGs within a square of this side, without metadata. None for what is no picture.

    Opening a zip takes time, so ask for many rows at once.
    """
    found: list[bytes | None] = []
    places = places_of(table, column)
    with open_files(places) as files, closing(Cache()) as cache, quiet_decoding():
        for name in table.frame[column].iloc[list(rows)].astype("str").fillna(""):
            try:
                key = key_of("thumbnail", files.stamp(name), side)
                if not (content := cache.get([key]).get(key)):
                    image = decode(files.read(name), 2 * side).image
                    image.thumbnail((side, side))
                    cache.put({key: (content := _as_jpeg(image))})
                found.append(content)
            except BadPicture:
                found.append(None)
    return found


def heat_map(result: Result, column: str, row: int) -> Floats | None:
    """A square grid over the whole upright picture. None for what is no picture.

    0 is as odd as the oddest patches of a typical picture, and 1 as those of a flagged one.
    """
    pictures, kind = result.prepared.pictures[column], result.preparation.kinds[column]
    assert isinstance(kind, Picture)
    if not pictures.known[row]:
        return None
    heat = kind.usual_flaw.excess(pictures.heat[row].astype(np.float64))
    return heat.reshape(math.isqrt(len(heat)), -1)


def with_heat(thumbnail: bytes, heat: Floats) -> bytes:
    """The thumbnail, tinted where its heat map is high."""
    image = Image.open(io.BytesIO(thumbnail))
    smooth = Image.fromarray(heat.astype(np.float32)).resize(image.size, Image.Resampling.BICUBIC)
    opacity = np.interp(np.asarray(smooth), HEAT_RANGE, (0, 255 * HEAT_OPACITY))
    image.paste(HEAT_COLOUR, mask=Image.fromarray(opacity.astype(np.uint8)))
    return _as_jpeg(image)


def nearest_ordinary(result: Result, column: str, row: int, count: int = NEAREST) -> Ints:
    """The unflagged rows with the most similar pictures or texts, nearest first, without copies."""
    contents = result.prepared.contents[column]
    if not contents.known[row]:
        return np.zeros(0, np.int64)
    order = np.argsort(distances_between(contents.vectors, contents.vectors[row]), kind="stable")
    seen, chosen = {contents.vectors[row].tobytes()}, []
    for other in order[(contents.known & ~result.flags)[order]].tolist():
        if (vector := contents.vectors[other].tobytes()) not in seen:
            seen.add(vector)
            chosen.append(other)
        if len(chosen) == count:
            break
    return np.array(chosen, np.int64)


def _as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.info.clear()  # Pillow would copy the file's comment
    image.save(file, "JPEG", quality=QUALITY)
    return file.getvalue()
