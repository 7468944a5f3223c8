"""The detector as a check. Its sentences take further scoring, which `explain` does on demand."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.columns.cells import sample_of
from outlier_app.detectors import Detector
from outlier_app.findings import WHOLE_ROW, Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Check

EXPLAINING_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class WholeRow(Check):
    key = "whole_row"
    stored = ("detector",)

    detector: Detector

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        matrix = sample_of(rows.matrix, EXPLAINING_ROWS) if _only_explains(rows) else rows.matrix
        return cls(settings.new_detector().fit(matrix))

    def find(self, rows: Prepared) -> list[Evidence]:
        if _only_explains(rows):
            return _every_row(np.zeros(len(rows.matrix)))
        return _every_row(self.detector.outlier_score(rows.matrix))

    def find_in_training(self, rows: Prepared) -> list[Evidence]:
        return (
            self.find(rows) if _only_explains(rows) else _every_row(self.detector.decision_scores_)
        )


def _only_explains(rows: Prepared) -> bool:
    """Under `auto`, other checks order all the rows of a series, and those of pictures or texts."""
    has_contents = rows.preparation.for_checks and bool(rows.contents)
    return has_contents or rows.preparation.shape.columns.issuperset(rows.values)


def _every_row(scores: Floats) -> list[Evidence]:
    return [Evidence(WHOLE_ROW, None, np.arange(len(scores)), scores)]
