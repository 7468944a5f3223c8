"""The one way through: table, prepared matrix, scores, cut, `Result`.

The steps are separate so that the pages can cache each and run the slow ones in a worker.
"""

from typing import Any

from .arrays import Floats
from .detectors import Detector
from .prepare.fitting import Prepared, prepare
from .ranking.cut import choose_cut
from .read.sources import load_table
from .result import Result
from .settings import Settings
from .table import Table


def run(data: Any, settings: Settings) -> Result:
    """`data` is a `Table`, a DataFrame, a 2-D array, a path or a dataset's key."""
    settings.check()
    table = load_table(data)
    prepared = prepare_table(table, settings)
    return assemble(table, settings, prepared, fit_detector(prepared.matrix, settings))


def prepare_table(table: Table, settings: Settings) -> Prepared:
    return prepare(
        table,
        scale=settings.scale,
        label=settings.label,
        ignore=settings.ignore,
        missing=settings.missing,
        roles=settings.roles,
        log=settings.log,
    )


def fit_detector(matrix: Floats, settings: Settings) -> Detector:
    return settings.new_detector().fit(matrix)


def assemble(table: Table, settings: Settings, prepared: Prepared, detector: Detector) -> Result:
    scores = detector.decision_scores_
    return Result(
        table=table,
        settings=settings,
        preparation=prepared.preparation,
        matrix=prepared.matrix,
        labels=prepared.labels,
        detector=detector,
        scores=scores,
        cut=choose_cut(scores, settings.top, detector, prepared.matrix),
    )
