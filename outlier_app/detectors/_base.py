"""The base class: everything that the detectors have in common."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from outlier_app import progress
from outlier_app.array_specs import check_spec
from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.errors import InputError
from outlier_app.kernels.hashing import hash_rows
from outlier_app.kernels.spread import LARGEST_VALUE
from outlier_app.kernels.threads import in_blocks
from outlier_app.parameters import Param, Parameter

from ._declaration import Info, Paper
from ._estimator import Estimator

__all__ = ["Bools", "Detector", "Floats", "Info", "Ints", "Mechanism", "Paper", "Param"]

REGISTRY: dict[str, type["Detector"]] = {}

SCORING_CHUNK = 1 << 17
_CELLS_PER_BLOCK = 1 << 18
_ALWAYS_STORED = """
    n_features_in_:count notes_:[note?] unit_:positive varying_:flag[n_features_in_]
    constants_:float[n_features_in_] known_hashes_:bits[known?] known_scores_:float[known?]
    threshold_:float offset_:float
"""

_PYOD_ENSEMBLE_PACKAGES = "pyod", "suod", "combo"

_SEED = Parameter("random_state", 0, Param("Seed.", ge=0), int, ())
_SEED_OBJECTS = np.random.RandomState | np.random.Generator | None  # as scikit-learn allows


@dataclass(frozen=True)
class Mechanism:
    """What a detector looked at to score one row, as points in the space it was fitted in."""

    neighbours: Floats | None = None
    centre: Floats | None = None
    covariance: Floats | None = None  # the ellipse is where the distance under it equals 1
    reconstruction: Floats | None = None


@dataclass_transform(kw_only_default=True, eq_default=False)
@dataclass(kw_only=True, repr=False, eq=False)
class Detector(Estimator):
    """A scikit-learn outlier estimator whose own scores are higher for more outlying rows.

    A subclass declares `info` and its parameters, and writes `_fit` and `_score`. Both get finite,
    C-ordered float64 rows without constant columns; `_fit` gets at least three. Fitted attributes
    end in `_` and hold arrays, numbers or strings; each class lists its own in `_stored`, as
    `name:spec` (see `array_specs`). There `column` and the parameters are known sizes.
    """

    info: ClassVar[Info]
    _declared: ClassVar[dict[str, Parameter]] = {}
    _stored: ClassVar[str] = "sampled_:flag"

    contamination: Annotated[float, Param("Share that `predict` flags.", gt=0, le=0.5)] = 0.1
    random_state: int | np.random.RandomState | None = 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, repr=False, eq=False)  # gives scikit-learn its `__init__`
        cls._declared = Parameter.declared_by(cls)
        if "info" in vars(cls):
            register(cls)

    def _fit(self, X: Floats) -> Floats | None:
        """Fit. Return the training scores only where `_score(X)` would not give them."""
        raise NotImplementedError

    def _score(self, X: Floats) -> Floats:
        """Score new rows, each on its own."""
        raise NotImplementedError

    def _check_state(self) -> None:
        """After loading, `require` what scoring relies on and `_stored` cannot state."""

    def _rebuild(self) -> None:
        """After loading, remake what is derived from the stored arrays, such as an index."""

    def _exact_rows(self, X: Floats) -> int | None:
        """The most rows like these that are fitted without a sample."""
        return self.info.exact_rows

    def _centres(self) -> Floats | None:
        return None

    def _clusters(self, X: Floats) -> Ints | None:
        return None

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism()

    @property
    def scores_by_batch(self) -> bool:
        """Whether each new row costs a pass over the table: too slow for contours and shares."""
        return False

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or cls.info.name).strip().splitlines()[0]

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """The detector's own parameters: those that become controls and `--set` options."""
        return {name: each for name, each in cls._declared.items() if name != "contamination"}

    def changed_parameters(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        values = ((each, getattr(self, name)) for name, each in self.parameters().items())
        return {each.name: value for each, value in values if value != each.default}

    @classmethod
    def parse(cls, params: Mapping[str, Any]) -> dict[str, Any]:
        """The checked values of parameters, which may be text."""
        known = {**cls._declared, _SEED.name: _SEED}
        parsed = dict(params)
        for name, value in params.items():
            if name not in known:
                own = ", ".join(cls.parameters())
                hint = f"Its parameters are: {own}." if own else "It has none."
                raise InputError(f"{cls.info.key} has no parameter {name!r}. {hint}")
            if not (name == _SEED.name and isinstance(value, _SEED_OBJECTS)):
                parsed[name] = known[name].parse(value)
        return parsed

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit, and set `decision_scores_`, `threshold_`, `labels_` and `notes_`.

        Parameters
        ----------
        X : array-like, rows x columns
        y : ignored

        Examples
        --------
        >>> oa.detectors.create("knn").fit([[0], [1], [5]]).decision_scores_
        array([5., 4., 5.])
        """
        _refuse_pyod_caller()
        for name, parameter in self._declared.items():
            parameter.check(getattr(self, name))
        rows = self._validated(X, reset=True)
        progress.report(f"Fitting {self.info.name}")
        self.notes_: list[str] = []
        self.unit_ = _unit_of(rows)
        self.varying_ = _varying_columns(rows, self.unit_) & (len(rows) >= 3)
        self.constants_ = np.where(self.varying_, 0.0, rows[0])
        self.known_hashes_ = np.empty(0, np.uint64)
        self.known_scores_ = np.empty(0)
        self.decision_scores_ = self._fit_and_score(self._to_internal(rows))
        self.threshold_ = float(np.quantile(self.decision_scores_, 1 - self.contamination))
        self.offset_ = -self.threshold_
        self.labels_ = (self.decision_scores_ > self.threshold_).astype(np.int64)
        return self

    def outlier_score(self, X: ArrayLike) -> Floats:
        """Higher is more outlying. A row equal to a training row gets its training score.

        Parameters
        ----------
        X : array-like, rows x columns

        Examples
        --------
        >>> oa.detectors.create("knn").fit([[0], [1], [2]]).outlier_score([[9]])
        array([8.])
        """
        rows = self._checked(X)
        return self._score_all(rows) if self.varying_.any() else np.zeros(len(rows))

    def score_samples(self, X: ArrayLike) -> Floats:
        """Minus `outlier_score`: lower is more outlying, as in scikit-learn.

        Parameters
        ----------
        X : array-like, rows x columns

        Examples
        --------
        >>> oa.detectors.create("knn").fit([[0], [1], [2]]).score_samples([[9]])
        array([-8.])
        """
        return -self.outlier_score(X)

    def decision_function(self, X: ArrayLike) -> Floats:
        """`threshold_` minus `outlier_score`: negative for an outlier.

        Parameters
        ----------
        X : array-like, rows x columns

        Examples
        --------
        >>> oa.detectors.create("knn").fit([[0], [1], [2]]).decision_function([[9]])
        array([-6.])
        """
        _refuse_pyod_caller()
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> Ints:
        """-1 for an outlier, 1 for any other row.

        Parameters
        ----------
        X : array-like, rows x columns

        Examples
        --------
        >>> oa.detectors.create("knn").fit([[0], [1], [2]]).predict([[1], [9]])
        array([ 1, -1])
        """
        _refuse_pyod_caller()
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: ArrayLike, y: object = None) -> Ints:
        """Fit, and return `predict` of the same rows.

        Parameters
        ----------
        X : array-like, rows x columns
        y : ignored

        Examples
        --------
        >>> oa.detectors.create("pca").fit_predict([[0], [1], [5]])
        array([ 1,  1, -1])
        """
        return 1 - 2 * self.fit(X).labels_

    def centres(self) -> Floats | None:
        """The cluster centres, if the detector has any."""
        return self._to_original(self._centres()) if self.varying_.any() else None

    def clusters(self, X: ArrayLike) -> Ints | None:
        """Each row's position in `centres()`, if the detector has any."""
        return self._clusters(self._checked(X)) if self.varying_.any() else None

    def mechanism(self, row: ArrayLike) -> Mechanism:
        if not self.varying_.any():
            return Mechanism()
        found = self._mechanism(self._checked(np.atleast_2d(row))[0])
        covariance = None
        if found.covariance is not None:
            covariance = np.zeros((len(self.varying_),) * 2)
            covariance[np.ix_(self.varying_, self.varying_)] = found.covariance * self.unit_**2
        return Mechanism(
            neighbours=self._to_original(found.neighbours),
            centre=self._to_original(found.centre),
            reconstruction=self._to_original(found.reconstruction),
            covariance=covariance,
        )

    def state(self) -> dict[str, Any]:
        """What scoring new rows needs, as plain arrays and numbers."""
        self._require_fitted()
        return {name: getattr(self, name) for name in self._specs(vars(self))}

    def restore(self, state: dict[str, Any]) -> Self:
        """The reverse of `state`. Raises ValueError for a state that does not fit `_stored`."""
        specs = self._specs(state)
        if wrong := state.keys() ^ specs.keys():
            raise ValueError(f"Missing or unknown for {self.info.key}: {', '.join(sorted(wrong))}")
        sizes = {name: getattr(self, name) for name in self.parameters()}
        sizes["column"] = np.count_nonzero(state["varying_"])
        for name, spec in specs.items():
            if spec:
                check_spec(name, state[name], spec, sizes)
        self.__dict__.update(state)
        if self.varying_.any():
            self._check_state()
            self._rebuild()
        return self

    @classmethod
    def _specs(cls, values: Mapping[str, Any]) -> dict[str, str]:
        """The schema of a stored detector that has these values."""
        if not is_built_in(cls):  # never saved in a model, so it needs no schema
            unneeded = "decision_scores_", "labels_"
            return {name: "" for name in values if name.endswith("_") and name not in unneeded}
        fitted = np.any(values.get("varying_", True))  # `_fit` is skipped if no column varies
        declared = [vars(base).get("_stored", "") for base in reversed(cls.__mro__) if fitted]
        return dict(
            each.partition(":")[::2] for each in " ".join([_ALWAYS_STORED, *declared]).split()
        )

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def _cap(self, name: str, most: int) -> int:
        """A parameter's value, lowered with a note if the table is too small for it."""
        value = int(getattr(self, name))
        if value > most:
            self.notes_.append(f"{name} was lowered from {value:,} to {most:,} to fit the table.")
        return min(value, most)

    def _fit_and_score(self, X: Floats) -> Floats:
        if not self.varying_.any():
            return np.zeros(len(X))
        training = self._training_rows(X)
        self.sampled_ = training is not X
        scores = self._fit(training)
        if scores is not None:
            self.known_hashes_, group = np.unique(hash_rows(training), return_inverse=True)
            self.known_scores_ = np.bincount(group, scores) / np.bincount(group)
            if not self.sampled_:
                return self.known_scores_[group]
        return self._score_all(X)

    def _training_rows(self, X: Floats) -> Floats:
        if (most := self._exact_rows(X)) is None or len(X) <= most:
            return X
        size = self.info.sample_rows or most
        chosen = self._generator().choice(len(X), size, replace=False)
        sample = X[chosen]
        # A column that is constant only in the sample must still count: add a row that differs.
        flat = np.flatnonzero(sample.min(axis=0) == sample.max(axis=0))
        differing = [np.abs(X[:, column] - sample[0, column]).argmax() for column in flat]
        chosen = np.union1d(chosen, np.array(differing, dtype=np.int64))
        self.notes_.append(
            f"{self.info.name} is exact up to {most:,} rows: it was fitted on a "
            f"random sample of {len(chosen):,}, and then scored all {len(X):,}."
        )
        return X[chosen]

    def _score_all(self, X: Floats) -> Floats:
        scores = np.empty(len(X))
        for start in range(0, len(X), SCORING_CHUNK):
            if len(X) > SCORING_CHUNK:
                progress.report("Scoring rows", start / len(X))
            chunk = slice(start, start + SCORING_CHUNK)
            scores[chunk] = self._score_chunk(X[chunk])
        return scores

    def _score_chunk(self, X: Floats) -> Floats:
        if not len(self.known_hashes_):
            return self._score(X)
        hashes = hash_rows(X)
        places = np.searchsorted(self.known_hashes_, hashes).clip(max=len(self.known_hashes_) - 1)
        scores = self.known_scores_[places]
        new = self.known_hashes_[places] != hashes
        if new.any():
            scores[new] = self._score(X[new])
        return scores

    def _checked(self, X: ArrayLike) -> Floats:
        self._require_fitted()
        return self._to_internal(self._validated(X, reset=False))

    def _to_internal(self, X: Floats) -> Floats:
        """A copy of the rows in the form that `_fit` and `_score` expect."""
        return _bounded(X, self.varying_, self.unit_)

    def _to_original(self, points: Floats | None) -> Floats | None:
        if points is None:
            return None
        full = np.tile(self.constants_, (*points.shape[:-1], 1))
        full[..., self.varying_] = points * self.unit_
        return full


def is_built_in(detector: type) -> bool:
    package, _, module = detector.__module__.rpartition(".")
    return package == __package__ and not module.startswith("_")


def register(detector: type[Detector]) -> bool:
    """List a detector under its key, unless a built-in one has it."""
    holder = REGISTRY.get(detector.info.key)
    if holder is not None and is_built_in(holder):
        return holder is detector
    REGISTRY[detector.info.key] = detector
    return True


def _refuse_pyod_caller() -> None:
    """PyOD's ensembles accept any object with the right methods, and would rank it backwards.

    They pass nothing that tells them from scikit-learn, so only the calling module can.
    """
    caller = sys._getframe(2).f_globals.get("__name__", "")
    if caller.partition(".")[0] in _PYOD_ENSEMBLE_PACKAGES:
        raise InputError(
            "This detector has scikit-learn's signs, which PyOD would read backwards. Give the "
            "ensemble outlier_app.detectors.for_pyod(detector) in its place."
        )


def _unit_of(X: Floats) -> float:
    """1, unless typical values are so large or small that their squares leave float64's range."""
    sizes = np.abs(X[:: max(1, len(X) // 1000)]).max(axis=1)
    sizes = np.sort(sizes[sizes > 0])
    typical = float(sizes[len(sizes) // 2]) if len(sizes) else 1.0
    return 1.0 if 1e-40 < typical < 1e40 else typical


def _bounded(X: Floats, columns: Bools, unit: float) -> Floats:
    """A copy of these columns, in a range where the detectors' arithmetic stays finite."""
    rows, every = np.empty((len(X), np.count_nonzero(columns))), columns.all()

    def in_block(start: int, stop: int) -> None:
        block = X[start:stop] if every else X[start:stop].compress(columns, axis=1)
        with np.errstate(over="ignore"):
            block = block if unit == 1 else block / unit
        block.clip(-LARGEST_VALUE, LARGEST_VALUE, out=rows[start:stop])

    in_blocks(in_block, len(X), max(1, _CELLS_PER_BLOCK // X.shape[1]))
    return rows


def _varying_columns(X: Floats, unit: float) -> Bools:
    # Most columns show that they vary in their first rows, which spares a pass over a large table.
    varying = np.zeros(X.shape[1], bool)
    for rows in X[:10], X[:1000], X:
        if not varying.all():
            own = _bounded(rows, ~varying, unit)
            varying[~varying] = (own != own[0]).any(axis=0)
    return varying
