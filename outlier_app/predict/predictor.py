"""Learns to predict one column from the others."""

from dataclasses import replace

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels import boosting

from .effects import Effects, fit_effects, within_groups
from .features import Features, Layout
from .fences import Fences
from .forecasts import LEAST_SPREAD, Additive, Forecaster, Predicted, Predictor, Trees
from .linear import Regression, select_features
from .scale import Scale, typical_size
from .tails import Tails, within_reach

FEWEST_FOR_TREES = 120
LARGEST_RESIDUAL = 100.0  # in standard deviations: one far larger would set the size of every step


def fit_predictor(
    column: int, layout: Layout, rows: Features, correlations: Floats, allowed: Bools
) -> Predictor | None:
    """`allowed` marks the columns that it may use. None if too few values differ."""
    if len(judged := _judged(column, layout, rows)) < 5:
        return None
    # On a table of these columns alone, so that the time does not grow with the others.
    kept = allowed | (np.arange(len(allowed)) == column)
    columns, features = np.flatnonzero(kept), np.flatnonzero(kept[layout.sources])
    narrow = Features(
        rows.values[:, columns], rows.standard[:, features], rows.bins[:, columns], rows.folds
    )
    own = _fit(
        int(np.searchsorted(columns, column)),
        Layout([layout.profiles[at] for at in columns]),
        narrow.take(judged),
        correlations[features][:, features],
    )
    gap_variances, importance = np.zeros((2, len(kept)))
    gap_variances[columns], importance[columns] = own.gap_variances, own.importance
    return replace(
        own,
        column=column,
        regression=replace(own.regression, features=features[own.regression.features]),
        effects=[replace(each, column=int(columns[each.column])) for each in own.effects],
        trees=replace(own.trees, splits=columns[own.trees.splits]),
        spread_trees=replace(own.spread_trees, splits=columns[own.spread_trees.splits]),
        gap_variances=gap_variances,
        importance=importance,
    )


def fit_within(
    predictor: Predictor, group: int, layout: Layout, rows: Features, size: int
) -> Predictor:
    """With a level and a spread for each category of that column, in a table of that size."""
    judged = _judged(predictor.column, layout, rows)
    values, categories = rows.values[judged, predictor.column], rows.values[judged, group]
    target = predictor.scale.apply(values)
    predicted = Forecaster([predictor], layout).predicted(rows)
    residuals, logs = target - predicted.centres[judged, 0], predicted.logs[judged, 0]
    # Where the groups' spreads are all that the trees have learnt, the trees only add noise.
    options = [(Trees(*(each[:0] for each in vars(predictor.trees).values())), 0 * logs)]
    options += [(predictor.spread_trees, logs)] * bool(logs.any())
    fits = []
    for trees, own in options:
        local = np.exp(own).clip(LEAST_SPREAD)
        if found := within_groups(predictor.effects, group, categories, residuals, local):
            effects, widenings = found
            refitted = replace(predictor, effects=effects, spread=1.0, spread_trees=trees)
            forecast = refitted.forecast(rows, layout)
            centres, spreads = forecast.centres[judged], forecast.spreads[judged] / widenings
            forecast = forecast._replace(centres=centres, spreads=spreads)
            misses = (target - forecast.centres) / forecast.spreads
            cost = np.mean(np.log(forecast.spreads) + np.abs(misses).clip(max=3))
            fits.append((cost, refitted, forecast, misses))
    if not fits:
        return predictor
    _, refitted, forecast, misses = min(fits, key=lambda fit: fit[0])
    known = refitted.effects[0].known[refitted.effects[0].places(rows.values)[judged]]
    expected, spreads = (each[known] for each in forecast.in_units())
    scales = layout.profile(predictor.column).scales
    fences = Fences.fit(scales, values[known], expected, spreads, size)
    return replace(refitted, tails=Tails.fit(within_reach(misses[known]), 0.6), fences=fences)


def _judged(column: int, layout: Layout, rows: Features) -> Ints:
    values = rows.values[:, column]
    return np.flatnonzero(~np.isnan(values) & (values != layout.profile(column).spike))


def _fit(column: int, layout: Layout, rows: Features, correlations: Floats) -> Predictor:
    columns = np.arange(len(layout.profiles))
    others = columns != column
    scale, regression, effects, centres, doubt = _best_additive(column, layout, rows, correlations)
    target = scale.apply(rows.values[:, column])

    def boosted(bins: boosting.Bins, usable: Ints, goal: Floats, of_spread: bool) -> tuple:
        rounds = (14 if of_spread else 40) if len(goal) >= FEWEST_FOR_TREES and len(usable) else 0
        shape = (3, 30) if of_spread else (5 if len(goal) > 1000 else 4, 8)
        ensemble, predicted, gains = boosting.boost(
            bins, layout.discrete, usable, rows.folds, goal, of_spread, rounds, *shape
        )
        return Trees(*ensemble), predicted, gains

    # What a rare category adds is unknown, so its rows have nothing to teach.
    known = np.ones(len(target), bool)
    for each in effects[:1]:
        known = each.known[each.places(rows.values)] | (not each.known.any())
    left = (target - centres).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL) * known
    trees, predicted, gains = boosted(rows.bins, columns[others], left, False)
    centres += predicted
    by_trees = gains / (gains.sum() or 1) * predicted.var()
    sizes = np.abs(target - centres)
    sizes[~known] = spread = typical_size(sizes[known])
    # The spread may depend on the prediction, which takes the place of the column itself.
    expected, bins = scale.invert(centres), rows.bins.copy("F")
    bins[:, column] = layout.bins(expected, column)
    spread_trees, logs, _ = boosted(bins, columns, sizes / (spread or 1), True)
    predictor = Predictor(
        column=column,
        scale=scale,
        regression=regression,
        effects=effects,
        trees=trees,
        gap_variances=4 * by_trees * (_gap_counts(rows.values) < 50),
        spread=spread,
        spread_trees=spread_trees,
        tails=layout.profile(column).tails,
        importance=by_trees + _importance(layout, rows, regression, effects),
    )
    alone = Predicted._make(each[:, None] for each in (centres, expected, logs, doubt))
    misses = (target - centres) / Forecaster([predictor], layout).spreads(rows, alone)[:, 0]
    return replace(predictor, tails=Tails.fit(misses[known], 0.6))


def _best_additive(
    column: int, layout: Layout, rows: Features, correlations: Floats
) -> tuple[Scale, Regression, list[Effects], Floats, Floats]:
    """On the scale where they leave the likelier residuals; with the centres and their doubt."""

    def predicted(regression: Regression, effects: list[Effects]) -> list[Floats]:
        return [each[:, 0] for each in Additive([regression], [effects]).predict(rows)]

    scales, own, fits = layout.profile(column).scales, layout.sources == column, []
    usable = ~own & (_gap_counts(rows.standard) / len(rows.standard) < 0.4)
    for place, scale in zip(np.flatnonzero(own), scales, strict=True):
        target = rows.standard[:, place]
        features = select_features(correlations, int(place), usable, len(target))
        while np.isnan(rows.standard[:, features]).any(axis=1).mean() > 0.6:
            features = features[:-1]
        regression = Regression.fit(rows.standard, features, target)
        centres, doubt = predicted(regression, [])
        effects = fit_effects(rows.values, np.flatnonzero(layout.discrete), target - centres)
        for _ in range(2 if effects and len(features) else 0):  # backfitting
            shifts = sum(each.shifts[each.places(rows.values)] for each in effects)
            regression = Regression.fit(rows.standard, features, target - shifts)
            centres, doubt = predicted(regression, [])
            columns = np.array([each.column for each in effects])
            effects = fit_effects(rows.values, columns, target - centres)
        if effects:
            centres, doubt = predicted(regression, effects)
        cost = scale.cost(rows.values[:, column], target - centres) if len(scales) > 1 else 0
        fits.append((cost, scale, regression, effects, centres, doubt))
    return min(fits, key=lambda fit: fit[0])[1:]


def _gap_counts(table: Floats) -> Ints:
    gaps = np.isnan(table)
    return gaps.sum(axis=0) if gaps.any() else np.zeros(table.shape[1], np.int64)


def _importance(
    layout: Layout, rows: Features, regression: Regression, effects: list[Effects]
) -> Floats:
    importance = np.zeros(len(layout.profiles))
    shares = regression.slopes() * regression.covariance[:-1, -1]
    np.add.at(importance, layout.sources[regression.features], shares)
    for each in effects:
        importance[each.column] += each.shifts[each.places(rows.values)].var()
    return np.abs(importance)
