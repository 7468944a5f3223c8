"""Compile the kernels, or load them from disk, before a click needs them."""

import numpy as np
import pandas as pd

from outlier_app import detectors
from outlier_app.result import run
from outlier_app.settings import Settings


def warm_all() -> None:
    for key in filter(detectors.built_in, detectors.keys()):
        warm(key)


def warm(key: str = Settings.detector) -> None:
    # The checks grow trees only for a curve, and only on enough rows.
    x = np.random.default_rng(0).normal(size=300 if key == Settings.detector else 80)
    points = pd.DataFrame({"x": x, "y": np.sin(2 * x)})
    points.loc[0, "x"] = np.nan  # filling a gap has a kernel of its own
    result = run(points, Settings(detector=key, top=1))
    result.explain(int(result.order[0]))
    result.detector.mechanism(result.matrix[0])
    result.detector.clusters(result.matrix)
