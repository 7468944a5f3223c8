from typing import Annotated

import numpy as np
from scipy.spatial.distance import cdist

from outlier_app.far_rows import fit_reach, remoteness
from outlier_app.kernels.pairwise import sphere_scores

from ._base import Detector, Floats, Info, Paper, Param

# Rounding must not decide whether a row exactly on a sphere is inside it, nor which of two equal
# spheres is the smaller.
_TOLERANCE = 1e-9


class INNE(Detector):
    """A row is outlying when spheres round a few random rows rarely reach it."""

    info = Info(
        key="inne",
        name="Isolation by spheres (iNNE)",
        family="Neighbours",
        paper=Paper(
            "Bandaragoda, Ting, Albrecht, Liu, Zhu and Wells, 2018",
            "Isolation-based anomaly detection using nearest-neighbor ensembles",
            doi="10.1111/coin.12156",
        ),
        thinks="It picks a handful of rows and gives each a sphere that just touches the nearest "
        "of the others. A row outside all spheres is isolated; one inside is judged by how much "
        "larger its sphere is than the next one. Many such draws are averaged.",
        fails="With few rows in a draw the spheres are large, and swallow outliers that lie close "
        "to a cluster. A small real group is seldom drawn, so it looks isolated.",
        sample="two_densities",
        keeps_rows=True,
    )
    _stored = """
        median_:float[column] reach_:positive points_:point[point,column]
        centres_:index[set,sphere]<point squared_radii_:float[set,sphere]
        isolation_:float[set,sphere]
    """
    n_estimators: Annotated[
        int, Param("Random draws.", ge=1, le=1000, slider=(10, 500), log=True)
    ] = 200
    max_samples: Annotated[int, Param("Rows in each draw.", ge=2, le=128, slider=(2, 64))] = 8

    def _fit(self, X: Floats) -> None:
        self.median_, self.reach_ = fit_reach(X)
        size, generator = self._cap("max_samples", len(X)), self._generator()
        draws = np.array(
            [generator.choice(len(X), size, replace=False) for _ in range(self.n_estimators)]
        )
        squares = np.array([cdist(X[draw], X[draw], "sqeuclidean") for draw in draws])
        squares[:, range(size), range(size)] = np.inf
        radii = squares.min(axis=2)
        nearest = (squares <= radii[..., None] * (1 + _TOLERANCE)).argmax(axis=2)
        next_radii = np.take_along_axis(radii, nearest, axis=1)
        ratios = np.divide(next_radii, radii, out=np.ones_like(radii), where=radii > 0)

        # Where spheres overlap, the last one counts: that must be the smallest.
        order = np.argsort(-radii * (1 + _TOLERANCE * np.arange(size)), axis=1)
        used, centres = np.unique(np.take_along_axis(draws, order, axis=1), return_inverse=True)
        self.points_, self.centres_ = X[used], centres
        self.squared_radii_ = np.take_along_axis(radii, order, axis=1) * (1 + _TOLERANCE)
        self.isolation_ = np.take_along_axis(1 - ratios, order, axis=1).clip(min=0)

    def _score(self, X: Floats) -> Floats:
        spheres = self.points_, self.centres_, self.squared_radii_, self.isolation_
        return sphere_scores(X, *spheres) + remoteness(X, self.median_, self.reach_)
