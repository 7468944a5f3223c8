"""Makes a far row rank high."""

import numpy as np

from .arrays import Floats


def raised_scores(excess: Floats, floor: float, span: float) -> Floats:
    return np.nextafter(floor, np.inf) + (span or 1.0) * np.log1p(np.nan_to_num(excess))
