"""What a picture's pixels show without any network: its size, light, contrast and sharpness."""

import numpy as np
from PIL import Image

from outlier_app.read.pictures.decoding import Decoded

MEASURED_SIDE = 384
SKETCH = 26
# A slight blur shows only in full size. Under a strong one, noise there passes for detail.
SHARPNESS_SCALES = (1, 3)

MEASURES = np.dtype(
    [
        ("width", "<i4"),
        ("height", "<i4"),
        ("brightness", "<f4"),  # of the brightest parts, from 0 to 1
        ("contrast", "<f4"),  # likewise
        ("sharpness", "<f4", len(SHARPNESS_SCALES)),
        ("sketch", "<f2", (SKETCH, SKETCH)),  # a tiny grey copy
    ]
)


def measure(decoded: Decoded) -> np.ndarray:
    """One record of `MEASURES`."""
    small = decoded.image.copy()
    small.thumbnail((MEASURED_SIDE, MEASURED_SIDE), Image.Resampling.BICUBIC)
    # By channel, or a deep blue would be dark, and red on an equally light green blank.
    counts = np.cumsum(np.reshape(small.histogram(), (3, 256)), axis=1)
    lowest, bright, highest = (
        (counts < share * counts[0, -1]).sum(axis=1) for share in (0.001, 0.99, 0.999)
    )
    light = np.array([bright.max(), (highest - lowest).max()]) / 255 / decoded.gain
    grey = small.convert("F")
    sketch = np.asarray(grey.resize((SKETCH, SKETCH), Image.Resampling.BICUBIC))
    sharpness = [_sharpness(np.asarray(grey.reduce(factor))) for factor in SHARPNESS_SCALES]
    return np.array((*decoded.size, *light, sharpness, sketch), MEASURES)


def laplacian(grey: np.ndarray) -> np.ndarray:
    """Over the last two axes."""
    around = grey[..., :-2, 1:-1] + grey[..., 2:, 1:-1] + grey[..., 1:-1, :-2] + grey[..., 1:-1, 2:]
    return 4 * grey[..., 1:-1, 1:-1] - around


def _sharpness(grey: np.ndarray) -> float:
    """The second derivative over the first, which is about one over the width of the edges.

    Fourth powers leave it to the strongest edges, so that a soft background does not count.
    """
    if min(grey.shape) < 3:
        return 1.0
    slopes = np.square(grey[2:, 1:-1] - grey[:-2, 1:-1]) + np.square(
        grey[1:-1, 2:] - grey[1:-1, :-2]
    )
    bends = np.square(laplacian(grey))
    return float(((np.square(bends).mean() + 1e-3) / (np.square(slopes).mean() + 1e-3)) ** 0.25)
