"""The default detector."""

import numpy as np
from scipy.spatial.distance import cdist

from outlier_app.arrays import Floats

from ._base import Detector
from ._declaration import Info


class Auto(Detector):
    """Looks at each row in several ways and keeps the strongest evidence; nothing to tune."""

    info = Info(
        key="auto",
        name="Automatic",
        family="Automatic",
        thinks="It measures how far each row is from small random samples of the table.",
        fails="A large, dense group of outliers looks like ordinary data.",
        sample="doughnut",
        keeps_rows=True,
    )

    def _fit(self, X: Floats) -> None:
        self.samples_ = X[self._generator().integers(len(X), size=(30, 12))]
        self.notes_.append("Automatic measured each row's distance to small random samples.")

    def _score(self, X: Floats) -> Floats:
        return sum(
            (cdist(X, each, "cityblock").min(axis=1) for each in self.samples_), np.zeros(len(X))
        )
