from typing import Annotated

from outlier_app.kernels.neighbours import nearest

from ._base import Floats, Info, Paper, Param
from ._neighbours import EXACT_ROWS, SAMPLE_ROWS, IndexedDetector


class KNN(IndexedDetector):
    """A row is outlying when it has to reach far to gather k neighbours."""

    info = Info(
        key="knn",
        name="k-nearest neighbours",
        family="Neighbours",
        paper=Paper(
            "Ramaswamy, Rastogi and Shim, 2000",
            "Efficient algorithms for mining outliers from large data sets",
            "10.1145/342009.335437",
        ),
        thinks="It grows a circle around each row until k other rows are inside, and the radius is "
        "the score. Rows in a crowd need a small circle and lonely rows a large one, whatever "
        "shape the data has.",
        fails="It holds every row to the same yardstick, so ordinary members of a loose cluster "
        "can outrank a stray beside a tight one. More than k outliers together hide each other.",
        sample="spiral",
        exact_rows=EXACT_ROWS,
        sample_rows=SAMPLE_ROWS,
        keeps_rows=True,
    )
    n_neighbors: Annotated[
        int, Param("Which neighbour's distance is the score.", ge=1, slider=(1, 100))
    ] = 10

    def _fit(self, X: Floats) -> Floats:
        self._keep(X)
        return self._score_batch(None)

    def _score_batch(self, X: Floats | None) -> Floats:
        distances, _ = nearest(self._index, self.n_neighbors_, X)
        return distances[:, -1]
