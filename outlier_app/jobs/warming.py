"""Import, and compile the kernels or load them from disk, before a click needs them."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from outlier_app.importing import import_quickly
from outlier_app.settings import Settings

from .runner import Step


def warm_next() -> Step | None:
    """Take the next step in this process. Says when the one after it is due, if there is one."""
    return next(_steps(), None)


def warm(key: str = Settings.detector, thoroughly: bool = False) -> None:
    """What fitting any table needs; `thoroughly`, also gaps and the explanation of a row."""
    from outlier_app.result import run  # the server starts its first worker before it imports this

    # The checks grow trees only for a curve, and only on enough rows.
    x = np.random.default_rng(0).normal(size=300 if key == Settings.detector else 80)
    points = pd.DataFrame({"x": x, "y": np.sin(2 * x)})
    if thoroughly:
        points.loc[0, "x"] = np.nan
    result = run(points, Settings(detector=key, top=1))
    if thoroughly:
        result.explain(int(result.order[0]))
        result.detector.mechanism(result.matrix[0])
        result.detector.clusters(result.matrix)


@cache
def _steps() -> Iterator[Step]:
    for name in "work", "reasons":
        import_quickly(f"{__package__}.{name}")
    yield Step.WHEN_FREE
    warm()
    detectors = import_quickly("outlier_app.detectors")
    yield Step.WHEN_QUIET
    for key in filter(detectors.built_in, detectors.keys()):
        warm(key, thoroughly=True)
        yield Step.WHEN_QUIET
