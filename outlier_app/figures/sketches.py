"""Pictures too small to be worth a plotly figure, as data addresses for an `img`."""

import base64
import io

import numpy as np
from PIL import Image

from outlier_app.arrays import Floats
from outlier_app.columns.kind import Histogram

from .theme import Theme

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
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">'
        f"{''.join(shapes)}</svg>"
    )
    return data_address("image/svg+xml", picture.encode())


def pixel_image(strengths: Floats, colour: str = "#1c2430") -> str:
    """One pixel for each value, from white at zero to `colour` at the largest."""
    shares = np.nan_to_num(strengths).clip(0)
    shares = (shares / (shares.max() or 1))[..., None]
    pixels = 255 * (1 - shares) + shares * np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return data_address("image/png", file.getvalue())


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
