"""The detectors of PyOD that can be chosen by name, as in `pyod:COPOD`.

Only these classes and parameters can be reached from a command or an address. Their defaults are
PyOD's, and PyOD is imported when one is fitted.
"""

import importlib
import math
from typing import Annotated, Any, ClassVar, Literal

from outlier_app.errors import InputError

from ._adopted import Adopted
from ._base import Floats, Info, Param

PREFIX = "pyod:"

Neighbours = Annotated[int, Param("Number of neighbours.", ge=2, le=1000, slider=(2, 100))]
Bins = Annotated[int, Param("Bins in a histogram.", ge=3, le=10_000, slider=(3, 100))]
Members = Annotated[int, Param("Size of the ensemble.", ge=1, le=10_000, slider=(10, 500))]


def _info(name: str, exact_rows: int | None = None) -> Info:
    return Info(
        key=f"{PREFIX}{name}",
        name=f"PyOD {name}",
        family="PyOD",
        score_range=(-math.inf, math.inf),
        exact_rows=exact_rows,
    )


class _Named(Adopted):
    """A subclass has the name of PyOD's class."""

    # For those that are slow on large tables and score by batch, so that a sample would not help.
    most_rows: ClassVar[float] = math.inf

    def _prototype(self) -> Any:
        name = type(self).__name__
        module = importlib.import_module(f"pyod.models.{name.lower()}")
        return getattr(module, name)(**{each: getattr(self, each) for each in self.parameters()})

    def _row_limit(self, n_columns: int) -> float:
        return self.most_rows

    def _fit(self, X: Floats) -> Floats:
        if len(X) > (most := self._row_limit(X.shape[1])):
            raise InputError(
                f"{self.info.name} takes up to {most:,} rows of a table like this, which has "
                f"{len(X):,}. Choose another detector."
            )
        return super()._fit(X)


class ABOD(_Named):
    """A row is outlying when its neighbours all lie in much the same direction from it."""

    info = _info("ABOD", 20_000)
    n_neighbors: Annotated[int, Param("Number of neighbours.", ge=3, le=100, slider=(3, 30))] = 5


class CBLOF(_Named):
    """A row is outlying when it is far from the centres of the large clusters."""

    info = _info("CBLOF")
    n_clusters: Annotated[int, Param("Number of clusters.", ge=2, le=1000, slider=(2, 30))] = 8


class CD(_Named):
    """A row is outlying when it sways the regression of each column on the others."""

    info = _info("CD")


class COF(_Named):
    """A row is outlying when the chain through its neighbours is longer than theirs."""

    info = _info("COF")
    most_rows = 5_000
    n_neighbors: Neighbours = 20


class COPOD(_Named):
    """A row is outlying when it lies in a tail of the empirical copula."""

    info = _info("COPOD")


class ECOD(_Named):
    """A row is outlying when its values lie in the tails of their columns."""

    info = _info("ECOD")


class GMM(_Named):
    """A row is outlying when it is unlikely under a mixture of Gaussians."""

    info = _info("GMM")
    n_components: Annotated[int, Param("Number of Gaussians.", ge=1, le=100, slider=(1, 20))] = 1


class HBOS(_Named):
    """A row is outlying when its values fall in low bins of their columns' histograms."""

    info = _info("HBOS")
    n_bins: Bins = 10


class IForest(_Named):
    """A row is outlying when few random cuts isolate it."""

    info = _info("IForest")
    n_estimators: Members = 100


class INNE(_Named):
    """A row is outlying when it lies outside the spheres around sampled rows."""

    info = _info("INNE")
    n_estimators: Members = 200


class KDE(_Named):
    """A row is outlying when the kernel density is low at it."""

    info = _info("KDE", 10_000)
    bandwidth: Annotated[float, Param("Width of a kernel.", gt=0, slider=(0.05, 5), log=True)] = 1.0


class KNN(_Named):
    """A row is outlying when its nearest neighbours are far away."""

    info = _info("KNN", 50_000)
    n_neighbors: Annotated[int, Param("Number of neighbours.", ge=1, le=1000, slider=(1, 100))] = 5
    method: Annotated[
        Literal["largest", "mean", "median"], Param("Which of their distances is the score.")
    ] = "largest"


class LMDD(_Named):
    """A row is outlying when the table's spread falls most without it."""

    info = _info("LMDD")
    most_rows = 3_000


class LODA(_Named):
    """A row is outlying when it falls in low bins of random projections."""

    info = _info("LODA")
    n_bins: Bins = 10
    n_random_cuts: Members = 100


class LOF(_Named):
    """A row is outlying when its neighbours lie in denser surroundings than it does."""

    info = _info("LOF", 50_000)
    n_neighbors: Neighbours = 20


class MCD(_Named):
    """A row is outlying when it is far from the tightest ellipse around half of the rows."""

    info = _info("MCD", 50_000)


class OCSVM(_Named):
    """A row is outlying when it lies outside the boundary of a one-class SVM."""

    info = _info("OCSVM", 10_000)
    nu: Annotated[float, Param("Share of the rows outside.", gt=0, lt=1, slider=(0.01, 0.9))] = 0.5


class PCA(_Named):
    """A row is outlying when it is far from the principal axes."""

    info = _info("PCA")


class ROD(_Named):
    """A row is outlying when it sweeps an unusual volume, rotated about the geometric median."""

    info = _info("ROD")

    def _row_limit(self, n_columns: int) -> float:
        return 500_000 // max(math.comb(n_columns, 3), 1)  # it visits every three columns


class Sampling(_Named):
    """A row is outlying when it is far from all the rows of a small sample."""

    info = _info("Sampling")
    subset_size: Annotated[int, Param("Rows in the sample.", ge=1, le=1000, slider=(5, 100))] = 20


class SOD(_Named):
    """A row is outlying when it departs from its neighbours in the columns where they agree."""

    info = _info("SOD")
    most_rows = 5_000
    n_neighbors: Annotated[int, Param("Neighbours compared.", ge=11, le=200, slider=(11, 100))] = 20


class SOS(_Named):
    """A row is outlying when no other row is likely to pick it as a neighbour."""

    info = _info("SOS")
    most_rows = 3_000
    perplexity: Annotated[
        float, Param("Effective number of neighbours.", gt=1, le=1000, slider=(2, 50))
    ] = 4.5
