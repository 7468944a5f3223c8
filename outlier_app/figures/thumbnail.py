"""A small table as a small picture, for the Learn page."""

import numpy as np

from outlier_app.prepare.fitting import prepare
from outlier_app.settings import Settings
from outlier_app.table import Table

from .plane import quick_plane
from .sketches import data_address
from .theme import DARK

WIDTH, HEIGHT = 280, 100


def table_image(table: Table) -> str:
    """Known outliers are larger and red, in tones that show on a light and on a dark page."""
    prepared = prepare(table, Settings())
    x, y = (
        (axis.values - axis.span[0]) / (axis.span[1] - axis.span[0])
        for axis in quick_plane(prepared).axes
    )
    known = np.zeros(len(table), bool) if prepared.labels is None else prepared.labels
    dots = "".join(
        f'<circle cx="{across:.1f}" cy="{down:.1f}" r="{3.5 if odd else 2.2}" '
        f'fill="{DARK.outlying if odd else DARK.ordinary}" opacity=".85"/>'
        for across, down, odd in zip(x * WIDTH, (1 - y) * HEIGHT, known, strict=True)
    )
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}">{dots}</svg>'
    return data_address("image/svg+xml", picture.encode())
