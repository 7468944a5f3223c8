"""The detector as a check. Its sentences take further scoring, which `explain` does on demand."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.findings import WHOLE_ROW, Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Check


@dataclass(frozen=True, eq=False)
class WholeRow(Check):
    key = "whole_row"
    stored = ("detector",)

    detector: Detector

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        return cls(settings.new_detector().fit(rows.matrix))

    def find(self, rows: Prepared) -> list[Evidence]:
        return _every_row(self.detector.outlier_score(rows.matrix))

    def find_in_training(self, rows: Prepared) -> list[Evidence]:
        return _every_row(self.detector.decision_scores_)


def _every_row(scores: Floats) -> list[Evidence]:
    return [Evidence(WHOLE_ROW, None, np.arange(len(scores)), scores)]
