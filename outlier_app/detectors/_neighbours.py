"""What the detectors that look at nearest neighbours have in common."""

from typing import Annotated

import numpy as np
from sklearn.utils import gen_batches

from outlier_app.array_specs import require
from outlier_app.kernels.neighbours import MOST_NEIGHBOURS, build_index, nearest

from ._base import Detector, Floats, Ints, Mechanism, Param

# Search time grows faster than the table, so past the first size a sample is searched instead.
EXACT_ROWS = 200_000
SAMPLE_ROWS = 50_000


class NeighbourDetector(Detector):
    """Keeps the training rows. A subclass writes `_score_batch`."""

    _stored = "rows_:point[row,column] n_neighbors_:count<row"
    n_neighbors: Annotated[
        int, Param("How many nearby rows a row is compared with.", ge=1, slider=(2, 100))
    ] = 10

    def _score_batch(self, X: Floats) -> Floats:
        """Score new rows, few enough that all their neighbours fit in memory."""
        raise NotImplementedError

    def _keep(self, X: Floats) -> None:
        self.rows_ = X
        self.n_neighbors_ = self._cap("n_neighbors", min(len(X) - 1, MOST_NEIGHBOURS // len(X)))

    def _check_state(self) -> None:
        require(self.n_neighbors_ * len(self.rows_) <= MOST_NEIGHBOURS, "n_neighbors_")

    def _score(self, X: Floats) -> Floats:
        batches = gen_batches(len(X), MOST_NEIGHBOURS // self.n_neighbors_)
        return np.concatenate([self._score_batch(X[batch]) for batch in batches])


class IndexedDetector(NeighbourDetector):
    """Looks for neighbours in all the columns at once, so one index serves every search."""

    def _keep(self, X: Floats) -> None:
        super()._keep(X)
        self._index = build_index(X)

    def _rebuild(self) -> None:
        self._index = build_index(self.rows_)

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism(neighbours=self.rows_[self._neighbours_of(row)])

    def _position_of(self, row: Floats) -> int | None:
        """The first training row equal to this one, if there is any."""
        equal = np.flatnonzero((self.rows_ == row).all(axis=1))
        return int(equal[0]) if len(equal) else None

    def _neighbours_of(self, row: Floats) -> Ints:
        """The nearest training rows; a training row is not its own neighbour."""
        itself = self._position_of(row) is not None
        _, rows = nearest(self._index, self.n_neighbors_ + itself, row[np.newaxis])
        return rows[0, int(itself) :]
