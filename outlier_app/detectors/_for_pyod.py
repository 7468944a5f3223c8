"""One of our detectors behind PyOD's interface."""

from typing import Self

from numpy.typing import ArrayLike
from pyod.models.base import BaseDetector
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ._base import Detector, Floats


class ForPyOD(BaseDetector):
    """Fits a copy of `detector`. Outliers score high, and `predict` gives them 1."""

    def __init__(self, detector: Detector, contamination: float = 0.1) -> None:
        super().__init__(contamination=contamination)
        self.detector = detector

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._set_n_classes(y)
        self.detector_ = clone(self.detector).fit(X)
        self.decision_scores_ = self.detector_.decision_scores_
        self._process_decision_scores()
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "detector_")
        return self.detector_.outlier_score(X)
