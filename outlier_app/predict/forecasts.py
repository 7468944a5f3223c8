"""What predictors expect of some rows. All are evaluated together, a column of results for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels import boosting
from outlier_app.kernels.linear import project

from .effects import Effects, StackedEffects
from .features import Features, Layout
from .fences import Fences
from .linear import Regression, Regressions
from .scale import Scale
from .tails import Density, Tails

ROUNDING = 0.5  # the least spread, in steps of the column's precision
FINEST = 0.01  # in the column's standard deviations: a closer miss is not worth anyone's time
LEAST_SPREAD = 0.2  # of the local spread, as a share of the column's own


@dataclass(frozen=True)
class Trees:
    stored = ("splits", "masks", "leaves")

    splits: Annotated[Ints, f"index[tree?,{boosting.FOLDS},2^depth]<column"]
    masks: Annotated[boosting.Masks, f"bits[tree?,{boosting.FOLDS},2^depth]"]
    leaves: Annotated[Floats, f"float[tree?,{boosting.FOLDS},2^depth]"]


@dataclass(frozen=True)
class Predictor:
    """The prediction adds a regression, an effect for each category, and trees on what is left.

    More trees predict the size of the error, so that a miss is judged by the local spread.
    """

    stored = (
        *("column", "scale", "regression", "effects", "trees", "gap_variances", "spread"),
        *("spread_trees", "tails", "importance", "fences"),
    )

    column: Annotated[int, "index<column"]
    scale: Scale
    regression: Regression
    effects: list[Effects]
    trees: Trees
    # What a gap in each column adds to the trees' error.
    gap_variances: Annotated[Floats, "float[column]"]
    spread: float
    spread_trees: Trees
    tails: Tails  # of the misses, in local spreads
    importance: Annotated[Floats, "float[column]"]  # of each column, as a share of the variance
    fences: Fences | None = None  # if each group has a spread of its own

    def forecast(self, rows: Features, layout: Layout) -> "Forecast":
        centres, spreads = Forecaster([self], layout).centres_and_spreads(rows)
        return Forecast(self.scale, self.tails.density, centres[:, 0], spreads[:, 0])


class Forecast(NamedTuple):
    """The distribution of some cells. Centres and spreads are on `scale`."""

    scale: Scale
    density: Density
    centres: Floats
    spreads: Floats

    def take(self, rows: Ints | slice, places: Ints | int) -> "Forecast":
        """Of a stacked one, the cells at these rows and places along the last axis."""
        cells = self.centres[rows, places], self.spreads[rows, places]
        return Forecast(self.scale.take(places), self.density.take(places), *cells)

    def expected(self, spreads: float = 0.0) -> Floats:
        return self.scale.invert(self.centres + spreads * self.spreads)

    def in_units(self) -> tuple[Floats, Floats]:
        """The expected values and the spreads, in the column's units."""
        expected = self.expected()
        return expected, self.spreads / self.scale.slope(expected)

    def log_density(self, values: Floats) -> Floats:
        misses = (self.scale.apply(values) - self.centres) / self.spreads
        return self.density.log(misses) + np.log(self.scale.slope(values) / self.spreads)


class Predicted(NamedTuple):
    centres: Floats
    expected: Floats  # the same, in the column's units
    logs: Floats  # of the local spreads
    doubt: Floats  # the centres' variances


class Additive:
    """The regressions and the effects."""

    def __init__(self, regressions: Sequence[Regression], effects: Sequence[list[Effects]]) -> None:
        self._regressions = Regressions(regressions)
        turns = range(max(map(len, effects), default=0))
        self._effects = [
            StackedEffects({at: own[turn] for at, own in enumerate(effects) if turn < len(own)})
            for turn in turns
        ]

    def predict(self, rows: Features) -> tuple[Floats, Floats]:
        centres, doubt = self._regressions.predict(rows.standard)
        for each in self._effects:
            places = each.places(rows.values)
            centres[:, each.owners] += each.shifts[places]
            doubt[:, each.owners] += each.variances[places]
        return centres, doubt


class Forecaster:
    def __init__(self, predictors: Sequence[Predictor], layout: Layout) -> None:
        self._predictors, self._layout = predictors, layout
        self._columns = np.array([each.column for each in predictors], np.int64)
        self._scale = Scale.stacked([each.scale for each in predictors])
        self._steps = np.array([layout.profile(each.column).step for each in predictors])
        self._spread = np.array([each.spread for each in predictors])
        self._gap_variances = np.array([each.gap_variances for each in predictors]).T
        self._groups = StackedEffects(
            {
                at: each.effects[0]
                for at, each in enumerate(predictors)
                if each.effects and each.effects[0].spreads is not None
            }
        )
        self._varying = np.flatnonzero([len(each.spread_trees.leaves) for each in predictors])

    def centres_and_spreads(self, rows: Features) -> tuple[Floats, Floats]:
        predicted = self.predicted(rows)
        return predicted.centres, self.spreads(rows, predicted)

    def predicted(self, rows: Features) -> Predicted:
        centres, doubt = self._additive.predict(rows)
        self._trees.add_to(centres, rows.bins, rows.folds)
        expected, logs = self._scale.invert(centres), np.zeros_like(centres)
        own = self._layout.bins(expected[:, self._varying], self._columns[self._varying])
        self._spread_trees.add_to(logs, np.vstack([rows.bins.T, own.T]).T, rows.folds)
        return Predicted(centres, expected, logs, doubt)

    def spreads(self, rows: Features, predicted: Predicted) -> Floats:
        local, owners = (
            self._spread * np.exp(predicted.logs).clip(LEAST_SPREAD),
            self._groups.owners,
        )
        rounding = ROUNDING * self._steps * self._scale.slope(predicted.expected)
        variances = predicted.doubt + rounding.clip(0, 1e6) ** 2 + FINEST**2
        if len(owners):
            # The column's deviation is mostly that between the groups, which says nothing here.
            spreads = self._groups.spreads[self._groups.places(rows.values)]
            local[:, owners] *= spreads
            variances[:, owners] -= FINEST**2 * (1 - spreads.clip(0.02, 1) ** 2)
        gaps = np.isnan(rows.values)
        if len(used := np.flatnonzero(gaps.any(axis=0) & self._gap_variances.any(axis=-1))):
            own = np.flatnonzero((gaps := gaps[:, used]).any(axis=1))
            variances[own] += project(gaps[own], np.zeros(len(used)), self._gap_variances[used])
        return np.sqrt(local**2 + variances)

    @cached_property
    def _additive(self) -> Additive:
        own = self._predictors
        return Additive([each.regression for each in own], [each.effects for each in own])

    @cached_property
    def _trees(self) -> boosting.Forest:
        own = (each.trees for each in self._predictors)
        return boosting.Forest.of({at: (x.splits, x.masks, x.leaves) for at, x in enumerate(own)})

    @cached_property
    def _spread_trees(self) -> boosting.Forest:
        """The spread may depend on the prediction, whose bins follow those of the columns."""

        def ensembles() -> Iterator[tuple[int, boosting.Ensemble]]:
            for place, at in enumerate(self._varying.tolist(), len(self._layout.profiles)):
                column, trees = self._columns[at], self._predictors[at].spread_trees
                splits = np.where(trees.splits == column, place, trees.splits)
                yield at, (splits, trees.masks, trees.leaves)

        return boosting.Forest.of(dict(ensembles()))
