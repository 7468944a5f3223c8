from functools import partial
from typing import Annotated, Literal

import numpy as np

from outlier_app.kernels.lanes import NO_ROW
from outlier_app.kernels.neighbours import nearest
from outlier_app.kernels.neighbours_shared import reference_sets, reverse_lists, subspace_degrees
from outlier_app.kernels.threads import map_rows

from ._base import Floats, Info, Ints, Mechanism, Paper, Param
from ._neighbours import IndexedDetector

_ROWS_PER_BLOCK = 1024


class SOD(IndexedDetector):
    """A row is outlying when it differs from similar rows in the columns where they agree."""

    info = Info(
        key="sod",
        name="Subspace outlier degree (SOD)",
        family="Neighbours",
        paper=Paper(
            "Kriegel, Kröger, Schubert and Zimek, 2009",
            "Outlier detection in axis-parallel subspaces of high dimensional data",
            "10.1007/978-3-642-01307-2_86",
        ),
        thinks="For each row it gathers a reference set: the rows that have most neighbours in "
        "common with it. It keeps the columns in which that set hardly varies, and measures how "
        "far the row is from the set's mean in those columns alone.",
        fails="It only finds structure that runs along the axes, not slanted bands. A reference "
        "set is small, so which columns count can be a matter of chance.",
        sample="subspace",
        exact_rows=100_000,
        sample_rows=20_000,
        keeps_rows=True,
    )
    _stored = "n_reference_:count<=n_neighbors_"
    n_neighbors: Annotated[
        int, Param("Neighbours that two rows can have in common.", ge=1, slider=(2, 100))
    ] = 20
    n_reference: Annotated[
        int, Param("Rows in the reference set; at most n_neighbors.", ge=1, slider=(2, 50))
    ] = 10
    alpha: Annotated[
        float,
        Param(
            "A column counts if its variance is under this share of the average.",
            gt=0,
            le=10,
            slider=(0.1, 1),
        ),
    ] = 0.8
    tie_break: Annotated[
        Literal["distance", "index"],
        Param("Among equally similar rows, prefer the nearer or the earlier."),
    ] = "distance"
    no_subspace: Annotated[
        Literal["all", "zero"], Param("If no column counts, use them all or score the row 0.")
    ] = "all"

    def _fit(self, X: Floats) -> Floats:
        self._keep(X)
        self.n_reference_ = self._cap("n_reference", self.n_neighbors_)
        neighbours = self._link_rows()
        return self._degrees(X, self._references(X, neighbours, np.arange(len(X))))

    def _rebuild(self) -> None:
        super()._rebuild()
        self._link_rows()

    def _score_batch(self, X: Floats) -> Floats:
        _, neighbours = nearest(self._index, self.n_neighbors_, X)
        return self._degrees(X, self._references(X, neighbours, np.full(len(X), NO_ROW)))

    def _mechanism(self, row: Floats) -> Mechanism:
        neighbours = self._neighbours_of(row)[np.newaxis]
        position = self._position_of(row)
        itself = np.array([NO_ROW if position is None else position])
        references = self._references(row[np.newaxis], neighbours, itself)
        return Mechanism(neighbours=self.rows_[references[0]])

    def _link_rows(self) -> Ints:
        """Make the reverse lists, and return the neighbours that they reverse."""
        _, neighbours = nearest(self._index, self.n_neighbors_)
        self._reverse = reverse_lists(neighbours, self._index.first_rows, self._index.next_rows)
        return neighbours

    def _references(self, X: Floats, neighbours: Ints, selves: Ints) -> Ints:
        by_distance = self.tie_break == "distance"
        choose = partial(reference_sets, self.rows_, self._reverse, self.n_reference_, by_distance)
        return map_rows(choose, _ROWS_PER_BLOCK, X, neighbours, selves)

    def _degrees(self, X: Floats, references: Ints) -> Floats:
        score = partial(subspace_degrees, self.rows_, float(self.alpha), self.no_subspace == "zero")
        return map_rows(score, 8 * _ROWS_PER_BLOCK, X, references)
