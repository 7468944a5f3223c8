import numpy as np

from outlier_app.array_specs import require
from outlier_app.kernels.neighbours_density import TIE_TOLERANCE, fit_densities, outlier_factors

from ._base import Floats, Info, Mechanism, Paper
from ._neighbours import EXACT_ROWS, SAMPLE_ROWS, IndexedDetector


class LOF(IndexedDetector):
    """A row is outlying when its surroundings are much emptier than those of its neighbours."""

    info = Info(
        key="lof",
        name="Local outlier factor",
        family="Neighbours",
        paper=Paper(
            "Breunig, Kriegel, Ng and Sander, 2000",
            "LOF: identifying density-based local outliers",
            "10.1145/342009.335388",
        ),
        thinks="It measures how far each row is from its nearest neighbours, and compares that "
        "with how far those neighbours are from theirs. A score near 1 means as crowded as the "
        "rows around it; 3 means three times as spread out. So a stray beside a tight cluster "
        "stands out even when a loose cluster has wider gaps.",
        fails="A group of outliers larger than the neighbourhood looks like one more cluster. With "
        "few neighbours, chance gaps among ordinary rows score high.",
        sample="two_densities",
        exact_rows=EXACT_ROWS,
        sample_rows=SAMPLE_ROWS,
        keeps_rows=True,
        ordinary_up_to=1.1,  # within a tenth of its neighbours' spacing
    )
    _stored = "densities_:float[3,point]"

    def _fit(self, X: Floats) -> Floats:
        self._keep(X)
        self.densities_ = fit_densities(self._index, self.n_neighbors_)
        return self.densities_[-1, self._index.point_of_row]

    def _rebuild(self) -> None:
        super()._rebuild()
        require(self.densities_.shape[1] == len(self._index.points), "densities_")

    def _score_batch(self, X: Floats) -> Floats:
        return outlier_factors(self._index, self.n_neighbors_, self.densities_, X)

    def _mechanism(self, row: Floats) -> Mechanism:
        distances = np.linalg.norm(self.rows_ - row, axis=1)
        radius = distances[self._neighbours_of(row)[-1]] * (1 + TIE_TOLERANCE)
        if (itself := self._position_of(row)) is not None:
            distances[itself] = np.inf
        return Mechanism(neighbours=np.unique(self.rows_[distances <= radius], axis=0))
