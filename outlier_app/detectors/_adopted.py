"""PyOD and scikit-learn detectors behind our interface, with higher scores for outliers."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, clone
from sklearn.pipeline import Pipeline

from outlier_app.errors import InputError

from ._base import Detector, Floats, Info


class Adopted(Detector):
    """Fits a copy of `prototype`. `adopted_class` makes one subclass for each estimator."""

    prototype: ClassVar[Any]

    def _fit(self, X: Floats) -> Floats:
        with _errors_named(self.info.name):
            self.estimator_ = estimator = _unfitted_copy(self.prototype)
            steps = estimator.get_params().values() if isinstance(estimator, Pipeline) else ()
            for part in (estimator, *steps):
                if getattr(part, "random_state", 0) is None:  # a seed that the user left open
                    part.random_state = self.random_state
            estimator.fit(X.copy())  # some estimators work in place
            scores = self._training_scores(X)
        finite = scores[np.isfinite(scores)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        margin = (high - low) or 1.0
        # A density of zero gives an infinite score: such rows go clearly beyond all the others.
        self.infinities_ = np.array([low - margin, high + margin])
        return self._finite(scores, len(X))

    def _score(self, X: Floats) -> Floats:
        with _errors_named(self.info.name):
            scores = self._new_scores(X)
        return self._finite(scores, len(X))

    def _training_scores(self, X: Floats) -> Floats:
        # Neighbour methods leave a training row out of its own score, which only these keep.
        last = _last_step(self.estimator_)
        if hasattr(last, "decision_scores_"):
            return _flat(last.decision_scores_)
        if hasattr(last, "negative_outlier_factor_"):
            return -_flat(last.negative_outlier_factor_)
        return self._new_scores(X)

    def _new_scores(self, X: Floats) -> Floats:
        last, rows = _last_step(self.estimator_), X.copy()
        if hasattr(last, "decision_scores_") and not isinstance(last, Detector):
            return _flat(self.estimator_.decision_function(rows))  # PyOD: outliers score high
        if hasattr(self.estimator_, "score_samples"):
            return -_flat(self.estimator_.score_samples(rows))
        return -_flat(self.estimator_.decision_function(rows))

    def _finite(self, scores: Floats, n_rows: int) -> Floats:
        if len(scores) != n_rows:
            raise InputError(f"{self.info.name} gave {len(scores):,} scores for {n_rows:,} rows.")
        if missing := np.isnan(scores).sum():
            raise InputError(f"{self.info.name} gave no score for {missing:,} of {n_rows:,} rows.")
        return np.nan_to_num(scores, neginf=self.infinities_[0], posinf=self.infinities_[1])

    def __reduce__(self) -> tuple[Any, ...]:
        # The class was made at run time, so pickle cannot find it by name.
        return _blank, (self.prototype, self.info.key), vars(self)


def adopted_class(
    estimator: Any, key: str | None = None, params: Mapping[str, Any] | None = None
) -> type[Adopted]:
    """A detector class around a copy of `estimator`, which may be an instance or a class."""
    if isinstance(estimator, type):
        with _errors_named(estimator.__name__):
            estimator = estimator()
    name = type(_last_step(estimator)).__name__
    if not hasattr(estimator, "fit"):
        raise _no_detector(name)
    with _errors_named(name):
        prototype = _unfitted_copy(estimator)
        if params:
            prototype.set_params(**params)
    last = _last_step(prototype)
    if hasattr(last, "novelty"):
        last.novelty = True  # LocalOutlierFactor scores new rows only in this mode
    scores_rows = hasattr(prototype, "score_samples") or hasattr(prototype, "decision_function")
    if not scores_rows or isinstance(last, ClassifierMixin):
        raise _no_detector(name)

    summary = (inspect.getdoc(type(last)) or name).splitlines()[0]
    adopted: Any = type(name, (Adopted,), {"__doc__": summary, "__module__": __name__})
    # Set after the class is made, so that it does not register itself.
    adopted.info = Info(
        key=key or name, name=key or name, family="Your own", score_range=(-np.inf, np.inf)
    )
    adopted.prototype = prototype
    return adopted


def _blank(prototype: Any, key: str) -> Adopted:
    return adopted_class(prototype, key)()


def _no_detector(name: str) -> InputError:
    return InputError(
        f"{name} is not an outlier detector. Give a detector's key, or a PyOD or scikit-learn "
        "detector: one that fits without labels and has score_samples or decision_function."
    )


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def _unfitted_copy(estimator: Any) -> Any:
    try:
        return clone(estimator)
    except (AttributeError, RuntimeError, TypeError):
        return deepcopy(estimator)  # several of PyOD's break the rules that `clone` relies on


def _flat(scores: Any) -> Floats:
    return np.asarray(scores, dtype=np.float64).ravel()


@contextmanager
def _errors_named(name: str) -> Iterator[None]:
    """Turn any error from the estimator into one line that names it."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"{name} failed: {reason}") from error
