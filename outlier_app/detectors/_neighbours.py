"""What the detectors that look at nearest neighbours have in common."""

from typing import Annotated

import numpy as np

from outlier_app.array_specs import require
from outlier_app.arrays import batches
from outlier_app.kernels.neighbours import MOST_NEIGHBOURS, build_index, nearest, search_cost

from ._base import Detector, Floats, Ints, Mechanism, Param

EXACT_ROWS = 2_000_000
ALWAYS_EXACT_ROWS = 200_000
SAMPLE_ROWS = 50_000
# Limits on an exact fit of more rows than those.
MOST_VALUES = 50_000_000  # a saved model holds them all
MOST_MULTIPLICATIONS = 5e11  # about half a minute on two cores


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
        parts = batches(len(X), MOST_NEIGHBOURS // self.n_neighbors_)
        return np.concatenate([self._score_batch(X[part]) for part in parts])


class IndexedDetector(NeighbourDetector):
    """Looks for neighbours in all the columns at once, so one index serves every search."""

    def _exact_rows(self, X: Floats) -> int | None:
        """How well the tree prunes, and so the time of a search, depends on the table."""
        most, k = self.info.exact_rows, int(self.n_neighbors)
        if most is None or not ALWAYS_EXACT_ROWS < len(X) <= most:
            return most
        if X.size > MOST_VALUES or k * len(X) > MOST_NEIGHBOURS:
            return ALWAYS_EXACT_ROWS
        index = build_index(X)
        if search_cost(index, k + 1) > MOST_MULTIPLICATIONS:
            return ALWAYS_EXACT_ROWS
        self._tried_index = index
        return most

    def _keep(self, X: Floats) -> None:
        super()._keep(X)
        self._index = vars(self).pop("_tried_index", None) or build_index(X)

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
