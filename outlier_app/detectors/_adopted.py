"""PyOD and scikit-learn detectors behind our interface, with higher scores for outliers."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from outlier_app import progress
from outlier_app.errors import InputError

from ._base import Detector, Floats, Info
from ._seeding import same_draws, seeded_copy, unfitted_copy

# Scoring new rows one at a time takes a pass over the training rows for each.
MOST_ROW_PAIRS = 2_000_000
PROBE_ROWS = 30


class Adopted(Detector):
    """Fits a copy of another library's estimator, which `_prototype` gives."""

    def _prototype(self) -> Any:
        raise NotImplementedError

    @property
    def scores_by_batch(self) -> bool:
        return getattr(self, "batch_", None) is not None

    def _fit(self, X: Floats) -> Floats:
        given = self.random_state
        self.seed_ = int(
            given if isinstance(given, Integral) else self._generator().integers(2**31)
        )
        with _errors_named(self.info.name):
            self.estimator_ = seeded_copy(self._prototype(), self.seed_)
            with same_draws(self.estimator_, self.seed_):
                self.estimator_.fit(X.copy())  # some estimators work in place
            scores = self._training_scores(X)
        finite = scores[np.isfinite(scores)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
        margin = (high - low) or 1.0
        # A density of zero gives an infinite score: such rows go clearly beyond all the others.
        self.infinities_ = np.array([low - margin, high + margin])
        scores = self._finite(scores, len(X))
        self.batch_ = X if self._batch_matters(X, margin) else None
        if self.scores_by_batch:
            self.notes_.append(
                f"{self.info.name} scores rows against each other, not against a fitted model. So "
                "it has no contour, and its reasons name the values farthest from those of "
                "similar rows."
            )
        return scores

    def _score(self, X: Floats) -> Floats:
        if self.batch_ is not None:
            return self._finite(self._one_at_a_time(X, self.batch_), len(X))
        with _errors_named(self.info.name):
            scores = self._new_scores(X)
        return self._finite(scores, len(X))

    def _batch_matters(self, X: Floats, score_span: float) -> bool:
        """Whether rows score differently alone and together. No estimator declares that."""
        # Far rows change each other's ranks and a batch's moments, however large the table is.
        far = X.max(axis=0) + np.ptp(X, axis=0) * np.arange(1, 5)[:, None]
        probe = np.vstack([far, X[:: max(1, len(X) // PROBE_ROWS)]])
        with warnings.catch_warnings(action="ignore"):
            try:
                together = self._new_scores(probe)
                pairs = ((self._new_scores(probe[[at]]), together[at]) for at in (0, 3, -1))
                # Loose enough for sums in single precision, whose order may follow the batch.
                return not all(
                    np.allclose(*pair, rtol=1e-4, atol=1e-5 * score_span, equal_nan=True)
                    for pair in pairs
                )
            except Exception:  # such as too few rows to find neighbours among
                return True

    def _one_at_a_time(self, X: Floats, training: Floats) -> Floats:
        """Each row's score in a batch of the training rows and itself."""
        if len(X) > (most := max(1, MOST_ROW_PAIRS // len(training))):
            raise InputError(
                f"{self.info.name} goes through its {len(training):,} training rows again for "
                f"each new row, so it takes up to {most:,} new rows. Score all the rows as one "
                "table, or choose another detector."
            )
        scores = np.empty(len(X))
        for at, row in enumerate(X):
            progress.report("Scoring rows", at / len(X))
            with _errors_named(self.info.name):
                scores[at] = self._new_scores(np.vstack([training, row]))[-1]
        return scores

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
        with same_draws(self.estimator_, self.seed_):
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


class _Given(Adopted):
    """`adopted_class` makes one subclass for each estimator that a user gives."""

    prototype: ClassVar[Any]

    def _prototype(self) -> Any:
        return self.prototype

    def __reduce__(self) -> tuple[Any, ...]:
        # The class was made at run time, so pickle cannot find it by name.
        return _blank, (self.prototype, self.info.key), vars(self)


def adopted_class(
    estimator: Any, key: str | None = None, params: Mapping[str, Any] | None = None
) -> type[Adopted]:
    """A detector class around a copy of `estimator`, which may be an instance or a class."""
    from sklearn.base import ClassifierMixin  # slow to import

    if isinstance(estimator, type):
        with _errors_named(estimator.__name__):
            estimator = estimator()
    name = type(_last_step(estimator)).__name__
    if not hasattr(estimator, "fit"):
        raise _no_detector(name)
    with _errors_named(name):
        prototype = unfitted_copy(estimator)
        if params:
            prototype.set_params(**params)
    last = _last_step(prototype)
    if hasattr(last, "novelty"):
        last.novelty = True  # LocalOutlierFactor scores new rows only in this mode
    scores_rows = hasattr(prototype, "score_samples") or hasattr(prototype, "decision_function")
    if not scores_rows or isinstance(last, ClassifierMixin):
        raise _no_detector(name)

    summary = (inspect.getdoc(type(last)) or name).splitlines()[0]
    adopted: Any = type(name, (_Given,), {"__doc__": summary, "__module__": __name__})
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
    from sklearn.pipeline import Pipeline  # slow to import

    return _last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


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
