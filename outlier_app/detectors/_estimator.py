"""Makes the detectors scikit-learn estimators without importing scikit-learn for them.

That import takes longer than a whole analysis of a small table, which has no use for it. So the
base class takes on scikit-learn's bases at the moment when any code imports them, and no program
can tell that it did not always have them.
"""

from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from outlier_app.arrays import Floats
from outlier_app.importing import when_imported
from outlier_app.kernels.threads import in_blocks

_CELLS_PER_BLOCK = 1 << 20


def _from_scikit_learn(name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **options: Any) -> Any:
        from sklearn.base import BaseEstimator

        return getattr(BaseEstimator, name)(self, *args, **options)

    return method


class _StandIn:
    """What users call on an estimator themselves. Only scikit-learn calls the rest."""

    get_params = _from_scikit_learn("get_params")
    set_params = _from_scikit_learn("set_params")
    get_metadata_routing = _from_scikit_learn("get_metadata_routing")
    __sklearn_clone__ = _from_scikit_learn("__sklearn_clone__")
    __repr__ = _from_scikit_learn("__repr__")

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import OutlierMixin

        return OutlierMixin.__sklearn_tags__(self)

    if TYPE_CHECKING:  # as with scikit-learn's untyped classes

        def __getattr__(self, name: str) -> Any: ...


class Estimator(_StandIn):
    """An outlier estimator that validates its input as scikit-learn does."""

    def _validated(self, X: ArrayLike, reset: bool) -> Floats:
        """With `reset` the columns are remembered; without, they must be those of the fit."""
        if _is_finite_matrix(X) and not hasattr(self, "feature_names_in_"):
            rows = np.asarray(X)
            if reset:
                self.n_features_in_ = rows.shape[1]
            if rows.shape[1] == self.n_features_in_:
                return rows
        from sklearn.utils.validation import validate_data

        return validate_data(self, X, dtype=np.float64, reset=reset)

    def _require_fitted(self) -> None:
        if not hasattr(self, "n_features_in_"):
            from sklearn.utils.validation import check_is_fitted

            check_is_fitted(self, "n_features_in_")


def _is_finite_matrix(X: ArrayLike) -> bool:
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False

    def is_finite(start: int, stop: int) -> bool:
        with np.errstate(over="ignore", invalid="ignore"):
            return bool(np.isfinite(X[start:stop].sum()) or np.isfinite(X[start:stop]).all())

    return all(in_blocks(is_finite, len(X), _CELLS_PER_BLOCK // X.shape[1] + 1))


def _derive_from(base: ModuleType) -> None:
    Estimator.__bases__ = base.OutlierMixin, base.BaseEstimator


when_imported("sklearn.base", _derive_from)
