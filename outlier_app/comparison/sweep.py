"""One parameter across its slider's range: does the choice matter, and where is it best?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Bools, Floats
from outlier_app.detectors import Detector, Parameter
from outlier_app.errors import InputError
from outlier_app.kernels.neighbours import shared_searches
from outlier_app.ranking.cut import choose_cut
from outlier_app.settings import Settings

from .agreement import overlap
from .evaluation import evaluate

STEPS, STEPS_WHEN_LARGE = 20, 8
LARGE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Swept:
    """A finished sweep of the contender at `place`."""

    place: int
    found: pd.DataFrame  # from `sweep`
    current: Any  # the contender's own value
    log: bool  # whether the slider is logarithmic


def sweepable(detector: Detector | type[Detector]) -> dict[str, Parameter]:
    return {name: each for name, each in detector.parameters().items() if each.param.slider}


def sweep(matrix: Floats, labels: Bools | None, settings: Settings, name: str) -> pd.DataFrame:
    """A row for each value: the rows flagged, their stability and, with labels, the measures.

    `stability` is the mean overlap of a value's flagged rows with those of the values beside it.
    """
    current = settings.new_detector()
    parameter = sweepable(current).get(name)
    if parameter is None or parameter.param.slider is None:
        raise InputError(f"{current.info.name} has no slider {name!r} to sweep.")
    low, high = parameter.param.slider

    def fit(value: Any) -> Detector:
        with progress.listening(None):
            params = {**settings.params, name: value}
            return replace(settings, params=params).new_detector().fit(matrix)

    progress.report(f"Sweeping {name}", 0)
    rows, flags = [], []
    most_neighbours = high if name == "n_neighbors" else getattr(current, "n_neighbors", 0)
    with shared_searches(int(most_neighbours)):
        # The top value comes first: its fit shows how far the table lets the value go.
        highest = fit(high)
        if parameter.number is int:
            high = max(low, min(high, getattr(highest, f"{name}_", high)))
        values = _values(
            parameter, low, high, STEPS_WHEN_LARGE if len(matrix) > LARGE_ROWS else STEPS
        )
        for value in values:
            detector = highest if value == high else fit(value)
            scores = detector.decision_scores_
            flags.append(scores > choose_cut(scores, settings.top, detector, matrix).threshold)
            found = evaluate(scores, labels)
            rows.append({"flagged": flags[-1].sum(), **(found.measures if found else {})})
            progress.report(f"Sweeping {name}", len(rows) / len(values))

    steps = list(map(overlap, flags, flags[1:]))
    frame = pd.DataFrame(rows, index=pd.Index(values, name=name))
    frame["stability"] = pd.DataFrame([[np.nan, *steps], [*steps, np.nan]]).mean().to_numpy()
    return frame


def _values(parameter: Parameter, low: float, high: float, steps: int) -> list[Any]:
    between = (np.geomspace if parameter.param.log else np.linspace)(low, high, steps)[1:-1]
    rounded = [round(each) if parameter.number is int else f"{each:.3g}" for each in between]
    return sorted({parameter.parse(each) for each in (low, *rounded, high)})
