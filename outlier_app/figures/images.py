"""Pictures too small to be worth a plotly figure, as data URLs for an `img`."""

import base64
import io

import numpy as np
from PIL import Image

from outlier_app.arrays import Floats
from outlier_app.columns.kind import Histogram
from outlier_app.prepare.fitting import prepare
from outlier_app.settings import Settings
from outlier_app.table import Table

from .plane import quick_plane
from .theme import DARK, Theme

WIDTH, HEIGHT = 96, 22


def histogram_image(histogram: Histogram, theme: Theme, marked: int | None = None) -> str:
    """`marked` is the bar that holds the row in question."""
    counts = histogram.counts
    width = WIDTH / max(len(counts), 1)
    # Square roots keep the thin tails visible, and those are where outliers are.
    heights = np.sqrt(counts / max(counts.max(initial=0), 1)) * (HEIGHT - 2)
    shapes = [
        f'<rect x="{bar * width:.1f}" y="{HEIGHT - height:.1f}" width="{width - 0.6:.1f}" '
        f'height="{height:.1f}" fill="{theme.muted}" opacity=".55"/>'
        for bar, height in enumerate(np.where(counts > 0, heights.clip(1), 0))
    ]
    if marked is not None:
        middle = (marked + 0.5) * width
        shapes.append(
            f'<path d="M{middle:.1f} 0V{HEIGHT}" stroke="{theme.outlying}" stroke-width="2"/>'
        )
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return _svg(f'{size} preserveAspectRatio="none"', "".join(shapes))


def pixel_image(strengths: Floats, colour: str = "#1c2430") -> str:
    """One pixel for each value, from white at zero to `colour` at the largest."""
    shares = np.nan_to_num(strengths).clip(0)
    shares = (shares / (shares.max() or 1))[..., None]
    pixels = 255 * (1 - shares) + shares * np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return _data_url("image/png", file.getvalue())


def table_image(table: Table) -> str:
    """A thumbnail for the Learn page, in colours that suit both themes. Known outliers are red."""
    prepared, width, height = prepare(table, Settings()), 280, 100
    x, y = (
        (axis.values - axis.span[0]) / (axis.span[1] - axis.span[0])
        for axis in quick_plane(prepared).axes
    )
    known = np.zeros(len(table), bool) if prepared.labels is None else prepared.labels
    dots = "".join(
        f'<circle cx="{across:.1f}" cy="{down:.1f}" r="{3.5 if odd else 2.2}" '
        f'fill="{DARK.outlying if odd else DARK.ordinary}" opacity=".85"/>'
        for across, down, odd in zip(x * width, (1 - y) * height, known, strict=True)
    )
    return _svg(f'viewBox="0 0 {width} {height}"', dots)


def _svg(size: str, shapes: str) -> str:
    content = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{shapes}</svg>'
    return _data_url("image/svg+xml", content.encode())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
