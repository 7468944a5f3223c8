"""Predicts one column from the others, and says how surprising each cell is.

The prediction adds a regression, an effect for each category, and boosted trees on what is left.
More trees predict the size of the error, so that a miss is judged by the local spread.
"""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels import boosting

from .effects import Effects, fit_effects, within_groups
from .features import Features, Layout
from .fences import Fences
from .linear import Regression, select_features
from .profile import Profile, Scale, typical_size
from .tails import Tails, within_reach

FEWEST_FOR_TREES = 120
LARGEST_RESIDUAL = 100.0  # in standard deviations: one far larger would set the size of every step
ROUNDING = 0.5  # the least spread, in steps of the column's precision
FINEST = 0.01  # in the column's standard deviations: a closer miss is not worth anyone's time
LEAST_SPREAD = 0.2  # of the local spread, as a share of the column's own


@dataclass(frozen=True)
class Trees:
    stored = ("splits", "masks", "leaves")

    splits: Annotated[Ints, f"index[tree?,{boosting.FOLDS},2^depth]<column"]
    masks: Annotated[boosting.Masks, f"bits[tree?,{boosting.FOLDS},2^depth]"]
    leaves: Annotated[Floats, f"float[tree?,{boosting.FOLDS},2^depth]"]

    def predict(self, bins: boosting.Bins, folds: Ints) -> Floats:
        return boosting.predict(bins, folds, self.splits, self.masks, self.leaves)


class Forecast(NamedTuple):
    """The distribution of a column's cells in some rows. Centres and spreads are on `scale`."""

    scale: Scale
    tails: Tails
    centres: Floats
    spreads: Floats

    def take(self, rows: Ints) -> "Forecast":
        return self._replace(centres=self.centres[rows], spreads=self.spreads[rows])

    def expected(self, spreads: float = 0.0) -> Floats:
        return self.scale.invert(self.centres + spreads * self.spreads)

    def in_units(self) -> tuple[Floats, Floats]:
        """The expected values and the spreads, in the column's units."""
        expected = self.expected()
        return expected, self.spreads / self.scale.slope(expected)

    def log_density(self, values: Floats) -> Floats:
        misses = (self.scale.apply(values) - self.centres) / self.spreads
        return self.tails.log_density(misses) + np.log(self.scale.slope(values) / self.spreads)


@dataclass(frozen=True)
class Predictor:
    stored = (
        *("column", "scale", "regression", "effects", "trees", "gap_variances", "spread"),
        *("spread_trees", "tails", "importance", "fences"),
    )

    column: Annotated[int, "index<column"]
    scale: Scale
    regression: Regression
    effects: list[Effects]
    trees: Trees
    gap_variances: Annotated[
        Floats, "float[column]"
    ]  # what a gap in each column adds to the trees' error
    spread: float
    spread_trees: Trees
    tails: Tails  # of the misses, in local spreads
    importance: Annotated[Floats, "float[column]"]  # of each column, as a share of the variance
    fences: Fences | None = None  # if each group has a spread of its own

    def forecast(self, rows: Features, profile: Profile) -> Forecast:
        centres, expected, logs, doubt = self._predicted(rows, profile)
        spreads = self._spreads(rows, profile, expected, logs, doubt)
        return Forecast(self.scale, self.tails, centres, spreads)

    def within(self, group: int, rows: Features, profile: Profile, size: int) -> "Predictor":
        """With a level and a spread for each category of that column, in a table of that size."""
        values = rows.values[:, self.column]
        rows = rows.take(~np.isnan(values) & (values != profile.spike))
        target = self.scale.apply(rows.values[:, self.column])
        centres, _, logs, _ = self._predicted(rows, profile)
        # Where the groups' spreads are all that the trees have learnt, the trees only add noise.
        options = [(Trees(*(each[:0] for each in vars(self.trees).values())), 0 * logs)]
        options += [(self.spread_trees, logs)] * bool(logs.any())
        fits = []
        for trees, own in options:
            local = np.exp(own).clip(LEAST_SPREAD)
            if found := within_groups(self.effects, group, rows.values, target - centres, local):
                effects, widenings = found
                refitted = replace(self, effects=effects, spread=1.0, spread_trees=trees)
                forecast = refitted.forecast(rows, profile)
                forecast = forecast._replace(spreads=forecast.spreads / widenings)
                misses = (target - forecast.centres) / forecast.spreads
                cost = np.mean(np.log(forecast.spreads) + np.abs(misses).clip(max=3))
                fits.append((cost, refitted, forecast, misses))
        if not fits:
            return self
        _, refitted, forecast, misses = min(fits, key=lambda fit: fit[0])
        known = refitted.effects[0].known[refitted.effects[0].places(rows.values)]
        values, forecast = rows.values[known, self.column], forecast.take(np.flatnonzero(known))
        fences = Fences.fit(profile.scales, values, *forecast.in_units(), size)
        return replace(refitted, tails=Tails.fit(within_reach(misses[known]), 0.6), fences=fences)

    def _predicted(self, rows: Features, profile: Profile) -> tuple[Floats, Floats, Floats, Floats]:
        """Centres, expected values, the logs of the local spreads, and the centres' variances."""
        centres, doubt = _additive(self.regression, self.effects, rows)
        centres += self.trees.predict(rows.bins, rows.folds)
        expected, logs = self.scale.invert(centres), np.zeros(len(centres))
        if len(self.spread_trees.leaves):
            bins = self._with_expected(rows, profile, expected)
            logs = self.spread_trees.predict(bins, rows.folds)
        return centres, expected, logs, doubt

    def _with_expected(self, rows: Features, profile: Profile, expected: Floats) -> boosting.Bins:
        """The spread may depend on the prediction, which takes the place of the column itself."""
        bins = rows.bins.copy()
        bins[:, self.column] = profile.bins(expected)
        return bins

    def _spreads(
        self, rows: Features, profile: Profile, expected: Floats, logs: Floats, doubt: Floats
    ) -> Floats:
        for column in np.flatnonzero(self.gap_variances):
            doubt = doubt + self.gap_variances[column] * np.isnan(rows.values[:, column])
        local = self.spread * np.exp(logs).clip(LEAST_SPREAD)
        finest: Floats | float = FINEST
        if self.effects and (own := self.effects[0].spreads) is not None:
            # The column's deviation is mostly that between the groups, which says nothing here.
            spreads = own[self.effects[0].places(rows.values)]
            local, finest = local * spreads, FINEST * np.clip(spreads, 0.02, 1)
        rounding = ROUNDING * profile.step * self.scale.slope(expected)
        return np.sqrt(local**2 + doubt + np.minimum(rounding, 1e6) ** 2 + finest**2)


def fit_predictor(
    column: int, layout: Layout, rows: Features, correlations: Floats, allowed: Bools
) -> Predictor | None:
    """`allowed` marks the columns that it may use. None if too few values differ."""
    profile, values = layout.profiles[column], rows.values[:, column]
    assert profile is not None
    if not (judged := ~np.isnan(values) & (values != profile.spike)).all():
        rows = rows.take(judged)
    values = rows.values[:, column]
    if len(values) < 5:
        return None
    allowed = allowed & (np.arange(len(allowed)) != column)
    scale, regression, effects = _best_additive(column, layout, rows, correlations, allowed)
    target = scale.apply(values)
    centres, doubt = _additive(regression, effects, rows)

    def boosted(bins: boosting.Bins, usable: Bools, goal: Floats, of_spread: bool) -> tuple:
        rounds = (14 if of_spread else 40) if len(goal) >= FEWEST_FOR_TREES and usable.any() else 0
        shape = (3, 30) if of_spread else (5 if len(goal) > 1000 else 4, 8)
        splits, masks, leaves, predicted, gains = boosting.boost(
            bins,
            layout.discrete,
            np.flatnonzero(usable),
            rows.folds,
            goal,
            of_spread,
            rounds,
            *shape,
        )
        return Trees(splits, masks, leaves), predicted, gains

    # What a rare category adds is unknown, so its rows have nothing to teach.
    known = np.ones(len(target), bool)
    for each in effects[:1]:
        known = each.known[each.places(rows.values)] | (not each.known.any())
    left = (target - centres).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL) * known
    trees, predicted, gains = boosted(rows.bins, allowed, left, False)
    centres += predicted
    by_trees = gains / (gains.sum() or 1) * predicted.var()
    sizes = np.abs(target - centres)
    sizes[~known] = spread = typical_size(sizes[known])
    predictor = Predictor(
        column=column,
        scale=scale,
        regression=regression,
        effects=effects,
        trees=trees,
        gap_variances=4 * by_trees * (np.isnan(rows.values).sum(axis=0) < 50),
        spread=spread,
        spread_trees=trees,
        tails=profile.tails,
        importance=by_trees + _importance(layout, rows, regression, effects),
    )
    with_itself = allowed | (np.arange(len(allowed)) == column)
    expected = scale.invert(centres)
    bins = predictor._with_expected(rows, profile, expected)
    spread_trees, logs, _ = boosted(bins, with_itself, sizes / (spread or 1), True)
    misses = (target - centres) / predictor._spreads(rows, profile, expected, logs, doubt)
    return replace(predictor, spread_trees=spread_trees, tails=Tails.fit(misses[known], 0.6))


def _additive(
    regression: Regression, effects: list[Effects], rows: Features
) -> tuple[Floats, Floats]:
    centres, doubt = regression.predict(rows.standard)
    for each in effects:
        places = each.places(rows.values)
        centres += each.shifts[places]
        doubt += each.variances[places]
    return centres, doubt


def _best_additive(
    column: int, layout: Layout, rows: Features, correlations: Floats, allowed: Bools
) -> tuple[Scale, Regression, list[Effects]]:
    """On the scale where the regression and the effects leave the likelier residuals."""
    profile, fits = layout.profiles[column], []
    assert profile is not None
    usable = allowed[layout.sources] & (np.isnan(rows.standard).mean(axis=0) < 0.4)
    for place, scale in zip(np.flatnonzero(layout.sources == column), profile.scales, strict=True):
        target = rows.standard[:, place]
        features = select_features(correlations, int(place), usable, len(target))
        while np.isnan(rows.standard[:, features]).any(axis=1).mean() > 0.6:
            features = features[:-1]
        regression = Regression.fit(rows.standard, features, target)
        residuals = target - regression.predict(rows.standard)[0]
        effects = fit_effects(rows.values, np.flatnonzero(allowed & layout.discrete), residuals)
        for _ in range(2 if effects and len(features) else 0):  # backfitting
            shifts = sum(each.shifts[each.places(rows.values)] for each in effects)
            regression = Regression.fit(rows.standard, features, target - shifts)
            residuals = target - regression.predict(rows.standard)[0]
            effects = fit_effects(
                rows.values, np.array([each.column for each in effects]), residuals
            )
        residuals = target - _additive(regression, effects, rows)[0]
        fits.append((scale.cost(rows.values[:, column], residuals), scale, regression, effects))
    return min(fits, key=lambda fit: fit[0])[1:]


def _importance(
    layout: Layout, rows: Features, regression: Regression, effects: list[Effects]
) -> Floats:
    importance = np.zeros(len(layout.profiles))
    shares = regression.slopes() * regression.covariance[:-1, -1]
    np.add.at(importance, layout.sources[regression.features], shares)
    for each in effects:
        importance[each.column] += each.shifts[each.places(rows.values)].var()
    return np.abs(importance)
