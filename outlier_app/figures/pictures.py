"""What there is to show of a picture or a text: a thumbnail, a heat map, and its ordinary peers."""

import base64
import io
import math
from collections.abc import Iterable
from contextlib import closing

import numpy as np
from PIL import Image

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.checks.strangers import LOCAL
from outlier_app.columns.picture import Picture
from outlier_app.embed.cache import Cache, key_of
from outlier_app.embed.vectors import distances_between
from outlier_app.read.pictures.decoding import BadPicture, decode, quiet_decoding
from outlier_app.read.pictures.files import OpenFiles, open_files
from outlier_app.read.pictures.folders import places_of
from outlier_app.result import Result
from outlier_app.table import Table

THUMBNAIL_SIDE = 160
QUALITY = 85
NEAREST = 5
HEAT_COLOUR, OUTLINE_COLOUR = (255, 64, 0), (255, 214, 64)
HEAT_OPACITY = 0.5
LEAST_PLACE = 0.4  # the excess of its oddest patches from which a thumbnail shows them
LEAST_OUTLINED = 0.6  # the excess of a patch


def thumbnails(
    table: Table, column: str, rows: Iterable[int], side: int = THUMBNAIL_SIDE
) -> list[bytes | None]:
    """Upright JPEGs within a square of this side, without metadata. None for what is no picture.

    Opening a zip takes time, so ask for many rows at once.
    """
    names = table.frame[column].iloc[list(rows)].astype("str").fillna("")
    with open_files(places_of(table, column)) as files:
        return thumbnails_in(files, names, side)


def thumbnails_in(files: OpenFiles, names: Iterable[str], side: int) -> list[bytes | None]:
    found: list[bytes | None] = []
    with closing(Cache()) as cache, quiet_decoding():
        for name in names:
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


def is_odd_in_one_place(result: Result, column: str, row: int) -> bool:
    """Neither ordinary everywhere, nor odd all over as a blank picture is."""
    pictures = result.prepared.pictures[column]
    heat = pictures.heat[row].astype(np.float32)
    return bool(pictures.in_a_part[row] >= LEAST_PLACE and np.median(heat) < LOCAL * heat.max())


def with_heat(thumbnail: bytes, heat: Floats | None) -> bytes:
    """The thumbnail, tinted where its heat map is high, with a line around the highest part."""
    image = Image.open(io.BytesIO(thumbnail))
    if heat is None or heat.max() <= 0 or min(image.size) < 2:
        return thumbnail
    grid = Image.fromarray(heat.astype(np.float32))
    smooth = np.asarray(grid.resize(image.size, Image.Resampling.BICUBIC))
    # From the picture's own median, or one that is odd all over would vanish under the tint.
    low, peak = max(float(np.median(heat)), 0), float(heat.max())
    tint = HEAT_OPACITY * (smooth - low) / max(peak - low, 1)
    level = max((low + peak) / 2, LEAST_OUTLINED)
    pixels_away = np.abs(smooth - level) / np.hypot(*np.gradient(smooth)).clip(1e-6)
    width = max(image.size) / 300
    outline, edging = ((0.5 + each * width - pixels_away) * (peak > level) for each in (1, 2.5))
    # The dark edging keeps the line visible on a yellow or white picture.
    layers = {HEAT_COLOUR: tint, (0, 0, 0): edging.clip(0, 0.6), OUTLINE_COLOUR: outline}
    for colour, opacity in layers.items():
        image.paste(colour, mask=Image.fromarray((255 * opacity.clip(0, 1)).astype(np.uint8)))
    return _as_jpeg(image)


def as_address(thumbnail: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(thumbnail).decode()}"


def nearest_ordinary(
    result: Result, column: str, row: int, count: int = NEAREST, among: Bools | bool = True
) -> Ints:
    """The unflagged rows with the most similar pictures or texts, nearest first, without copies."""
    contents = result.prepared.contents[column]
    if not contents.known[row]:
        return np.zeros(0, np.int64)
    order = np.argsort(distances_between(contents.vectors, contents.vectors[row]), kind="stable")
    seen, chosen = {contents.vectors[row].tobytes()}, []
    for other in order[(contents.known & ~result.flags & among)[order]].tolist():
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
