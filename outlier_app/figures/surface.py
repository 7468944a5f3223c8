"""A detector's score over the plane of a two-column table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.prepare.preparation import Preparation

GRID_STEPS = 80


def score_grid(detector: Detector, preparation: Preparation, ticks: Mapping[str, Floats]) -> Floats:
    """Scores at every pair of the two columns' ticks, which are in the user's units.

    The second column runs down the result's rows, as in a contour plot.
    """
    grids = np.meshgrid(*ticks.values())
    frame = pd.DataFrame({name: grid.ravel() for name, grid in zip(ticks, grids, strict=True)})
    return detector.outlier_score(preparation.transform(frame)).reshape(grids[0].shape)
