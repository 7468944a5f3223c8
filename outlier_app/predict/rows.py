"""The predictors and equations of a whole table, and the evidence that they give on each cell."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.threads import in_blocks

from .equations import Equation, find_equations
from .features import Features, Layout, folds_of
from .predictor import Forecast, Predictor, fit_predictor
from .profile import Profile, Scale
from .tails import Tails

MOST_PREDICTING_COLUMNS = 24
# How cells go wrong: for a value that would suit another row, or for any value at all.
LOG_BORROWED, LOG_WILD = np.log(0.3), np.log(0.1)
PRICE_POINT = 2.0  # the log of how much commoner than its neighbours such a value is
ROUNDING_TAILS = Tails(np.full(2, 0.5), np.full(2, 30.0))


class Judged(NamedTuple):
    """For some rows, a column for each source of forecasts. Densities are logarithms."""

    forecasts: list[Forecast]
    confirmed: Bools  # by an equation
    fit: Floats  # the cell's density given its row, over its density in the column
    own: Floats  # its density in the column
    wrong: Floats  # its density if it were wrong, over that in the column

    @property
    def surprise(self) -> Floats:
        """The likelihood ratio of a wrong cell to a right one."""
        return self.wrong - self.fit


@dataclass(frozen=True)
class RowModel:
    stored = ("layout", "predictors", "equations", "is_index")

    layout: Layout
    predictors: list[Predictor]
    equations: list[Equation]
    is_index: Annotated[
        Bools, "flag[column]"
    ]  # of each column, whether the training rows are sorted by it

    @classmethod
    def fit(cls, values: Floats, discrete: Bools, numeric: Bools) -> Self:
        layout = Layout.of(values, discrete)
        rows = layout.features(values, folds_of(values))
        profiles = {at: each for at, each in enumerate(layout.profiles) if each}
        steps = {at: each.step for at, each in profiles.items() if numeric[at]}
        equations = find_equations(values, steps)
        results = [each.result for each in equations]
        correlations = _correlations(rows.standard)

        def fit_one(start: int, _: int) -> Predictor | None:
            column = targets[start]
            allowed = _likeliest_predictors(column, layout, correlations)
            # Its own result would predict a term exactly, and hide that the term itself is odd.
            allowed[results] = False
            return fit_predictor(column, layout, rows, correlations, allowed)

        targets = [at for at, each in profiles.items() if at not in results and len(each.edges)]
        fitted = in_blocks(fit_one, len(targets), 1, "Learning the columns") if targets else []
        falls, rises = (np.sum(test(values[1:], values[:-1]), 0) for test in (np.less, np.greater))
        is_index = (np.minimum(falls, rises) == 0) & (falls + rises >= 10)
        return cls(layout, list(filter(None, fitted)), equations, is_index)

    def within(self, group: int, values: Floats, numeric: Bools, size: int) -> Self:
        """With each group's own level and spread, from rows among which every group has some."""
        rows = self.layout.features(values, folds_of(values))
        predictors = [
            each.within(group, rows, self.profile(each.column), size)
            if numeric[each.column]
            else each
            for each in self.predictors
        ]
        return replace(self, predictors=predictors)

    @cached_property
    def sources(self) -> list[tuple[int, Predictor | Equation]]:
        """Each column that is forecast, with what forecasts it. It may be listed several times."""
        solved = [(column, each) for each in self.equations for column in each.columns]
        return [*((each.column, each) for each in self.predictors), *solved]

    @cached_property
    def columns(self) -> Ints:
        return np.array([column for column, _ in self.sources], np.int64)

    def profile(self, column: int) -> Profile:
        profile = self.layout.profiles[column]
        assert profile is not None
        return profile

    def peers(self, source: object, column: int) -> list[int]:
        """The other columns that a forecast rests on most."""
        if isinstance(source, Equation):
            return [each for each in source.columns if each != column]
        assert isinstance(source, Predictor)
        shares = source.importance
        leading = np.argsort(-shares, kind="stable")[:2]
        return sorted(int(at) for at in leading if shares[at] > max(0.05, shares.max() / 10))

    def forecast(self, rows: Features, column: int, source: Predictor | Equation) -> Forecast:
        profile = self.profile(column)
        if isinstance(source, Predictor):
            return source.forecast(rows, profile)
        solved, slack = source.solve(rows.values, column)
        scale = Scale(0.0, 0.0, profile.plain.spread)
        spreads = np.maximum(slack, profile.step / 2) / scale.spread
        return Forecast(scale, ROUNDING_TAILS, scale.apply(solved), spreads)

    def beyond_fences(self, values: Floats, columns: Ints) -> Floats:
        """For one cell of each row, its excess over its group's fences; 0 if it has none."""
        excess = np.zeros(len(values))
        for each in self.predictors:
            if each.fences and (chosen := columns == each.column).any():
                rows = self.layout.features(own := values[chosen], folds_of(own))
                cells, profile = own[:, each.column], self.profile(each.column)
                beyond = each.fences.excess(cells, *each.forecast(rows, profile).in_units())
                excess[chosen] = beyond * (profile.log_preference(cells) < PRICE_POINT)
        return excess

    def usual_in_group(self, row: Floats, column: int) -> tuple[float, float] | None:
        """The range of about nine in ten cells like this one, if its group has a spread."""
        for each in self.predictors:
            own = each.effects[0] if each.column == column and each.effects else None
            if own and own.spreads is not None and own.known[own.places(row)[0]]:
                profile = self.profile(column)
                forecast = each.forecast(self.layout.features(row, folds_of(row)), profile)
                low, high = forecast.tails.scales * stdtrit(forecast.tails.degrees, [0.05, 0.95])
                ends = np.r_[forecast.expected(low), forecast.expected(high)].clip(profile.least)
                return tuple(profile.rounded(ends).tolist())
        return None

    def judge(self, values: Floats, folds: Ints) -> Judged:
        values = np.asfortranarray(values)
        rows = self.layout.features(values, folds)
        forecasts = [self.forecast(rows, *each) for each in self.sources]
        fit, own, wrong = np.zeros((3, len(self.sources), len(values)))
        confirmed = np.zeros(fit.shape, bool)
        for at, (column, source) in enumerate(self.sources):
            profile, cells = self.profile(column), values[:, column]
            smooth, wild = profile.log_densities(cells)
            preference = profile.log_preference(cells)
            fit[at], own[at] = forecasts[at].log_density(cells) - smooth, smooth + preference
            odds = np.minimum(LOG_WILD - LOG_BORROWED + wild - own[at], 700)
            wrong[at] = LOG_BORROWED + np.log(1 + np.exp(odds))
            silent = np.isnan(fit[at])
            if isinstance(source, Predictor) and (spiked := cells == profile.spike).any():
                silent |= spiked
                own[at, spiked] = np.log(profile.share_of(cells[spiked]).clip(0.1) / profile.step)
            fit[at, silent], wrong[at, silent] = 0, LOG_BORROWED
        for at, (_, source) in enumerate(self.sources):
            if isinstance(source, Equation) and self.columns[at] == source.result:
                # A term that its result bears out may be large, but was not mistyped.
                terms = np.isin(self.columns, source.columns)
                confirmed[np.ix_(terms, source.holds(values)[0])] = True
        wrong[confirmed] = LOG_BORROWED
        return Judged(forecasts, confirmed.T, fit.T, np.nan_to_num(own).T, wrong.T)


def _correlations(standard: Floats) -> Floats:
    """Gaps and gross extremes count as the mean."""
    known = np.abs(standard) < 8
    means = np.where(known, standard, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    centred = np.where(known, standard - means, 0)
    centred /= np.linalg.norm(centred, axis=0).clip(1e-9)
    return centred.T @ centred


def _likeliest_predictors(column: int, layout: Layout, correlations: Floats) -> Bools:
    """The columns of categories, and on a wide table the most correlated of the others."""
    strengths = np.where(layout.discrete, 0.2, 0.0)
    np.maximum.at(strengths, layout.sources, np.abs(correlations[layout.sources == column]).max(0))
    allowed = np.zeros(len(strengths), bool)
    allowed[np.argsort(-strengths, kind="stable")[: MOST_PREDICTING_COLUMNS + 1]] = True
    return allowed
