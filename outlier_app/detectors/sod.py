"""Subspace outlier degree."""

from typing import Annotated, Literal

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.neighbours import nearest
from outlier_app.kernels.neighbours_lanes import NOBODY
from outlier_app.kernels.neighbours_shared import reference_sets, reverse_lists, subspace_degrees

from ._base import Mechanism
from ._declaration import Info, Paper, Param
from ._neighbours import IndexedDetector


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
        thinks=(
            "For each row it gathers a reference set: the rows that have most neighbours in "
            "common with it. It keeps the columns in which that set hardly varies, and measures "
            "how far the row is from the set's mean in those columns alone."
        ),
        fails=(
            "It only finds structure that runs along the axes, not slanted bands. A reference set "
            "is small, so which columns count can be a matter of chance."
        ),
        sample="subspace",
        exact_rows=100_000,
        sample_rows=20_000,
        keeps_rows=True,
    )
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
        self.n_reference_ = int(self._cap("n_reference", self.n_neighbors_))
        neighbours = self._link_rows()
        return self._degrees(X, self._references(X, neighbours, np.arange(len(X))))

    def _rebuild(self) -> None:
        super()._rebuild()
        self._link_rows()

    def _score_batch(self, X: Floats) -> Floats:
        _, neighbours = nearest(self._index, self.n_neighbors_, X)
        return self._degrees(X, self._references(X, neighbours, np.full(len(X), NOBODY)))

    def _mechanism(self, row: Floats) -> Mechanism:
        neighbours = self._neighbours_of(row)[np.newaxis]
        position = self._position_of(row)
        itself = np.array([NOBODY if position is None else position])
        references = self._references(row[np.newaxis], neighbours, itself)
        return Mechanism(neighbours=self.rows_[references[0]])

    def _link_rows(self) -> Ints:
        """Make the reverse lists, and return the neighbours that they reverse."""
        _, neighbours = nearest(self._index, self.n_neighbors_)
        self._reverse = reverse_lists(self._index, neighbours)
        return neighbours

    def _references(self, X: Floats, neighbours: Ints, selves: Ints) -> Ints:
        by_distance = self.tie_break == "distance"
        return reference_sets(
            self.rows_, self._reverse, X, neighbours, selves, self.n_reference_, by_distance
        )

    def _degrees(self, X: Floats, references: Ints) -> Floats:
        zero_if_none = self.no_subspace == "zero"
        return subspace_degrees(self.rows_, X, references, float(self.alpha), zero_if_none)
