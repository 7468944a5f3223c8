"""Compile the kernels, or load them from disk, before a click needs them."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from outlier_app import detectors
from outlier_app.result import run
from outlier_app.settings import Settings


def start_worker(scratch: Path) -> None:
    """A killed worker cannot tidy up, so its temporary files go where the server will."""
    tempfile.tempdir = str(scratch)
    _exercise(Settings().detector)


def warm_all() -> None:
    for key in filter(detectors.built_in, detectors.keys()):
        _exercise(key)


def _exercise(key: str) -> None:
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["x", "y"])
    points.loc[0, "x"] = np.nan  # filling a gap has a kernel of its own
    result = run(points, Settings(detector=key, top=1))
    result.explain(int(result.order[0]))
    result.detector.mechanism(result.matrix[0])
    result.detector.clusters(result.matrix)
