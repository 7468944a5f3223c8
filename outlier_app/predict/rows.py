"""The predictors and equations of a whole table, and the evidence that they give on each cell."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy.special import stdtrit

from outlier_app.arrays import HUGE, Bools, Floats, Ints, with_gaps_as
from outlier_app.kernels.threads import map_items

from .equations import Equation, find_equations
from .features import Features, Layout, folds_of
from .forecasts import Forecast, Forecaster, Predictor
from .marginals import Marginals
from .predictor import fit_predictor, fit_within
from .profile import Profile
from .scale import Scale
from .tails import Density, Tails

MOST_PREDICTING_COLUMNS = 24
# How cells go wrong: for a value that would suit another row, or for any value at all.
LOG_BORROWED, LOG_WILD = np.log(0.3), np.log(0.1)
PRICE_POINT = 2.0  # the log of how much commoner than its neighbours such a value is
ROUNDING_TAILS = Tails(np.full(2, 0.5), np.full(2, 30.0))


class Judged(NamedTuple):
    """For some rows, a column for each source of forecasts. Densities are logarithms."""

    forecast: Forecast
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

        def fit_one(column: int) -> Predictor | None:
            allowed = _likeliest_predictors(column, layout, correlations)
            # Its own result would predict a term exactly, and hide that the term itself is odd.
            allowed[results] = False
            return fit_predictor(column, layout, rows, correlations, allowed)

        targets = [at for at, each in profiles.items() if at not in results and len(each.edges)]
        fitted = map_items(fit_one, targets, len(values), "Learning the columns")
        falls, rises = (np.sum(test(values[1:], values[:-1]), 0) for test in (np.less, np.greater))
        is_index = (np.minimum(falls, rises) == 0) & (falls + rises >= 10)
        return cls(layout, list(filter(None, fitted)), equations, is_index)

    def within(self, group: int, values: Floats, numeric: Bools, size: int) -> Self:
        """With each group's own level and spread, from rows among which every group has some."""
        rows = self.layout.features(values, folds_of(values))

        def fit_one(own: Predictor) -> Predictor:
            return fit_within(own, group, self.layout, rows, size) if numeric[own.column] else own

        return replace(self, predictors=map_items(fit_one, self.predictors, len(values)))

    @cached_property
    def sources(self) -> list[tuple[int, Predictor | Equation]]:
        """Each column that is forecast, with what forecasts it. It may be listed several times."""
        solved = [(column, each) for each in self.equations for column in each.columns]
        return [*((each.column, each) for each in self.predictors), *solved]

    @cached_property
    def columns(self) -> Ints:
        return np.array([column for column, _ in self.sources], np.int64)

    @cached_property
    def marginals(self) -> Marginals:
        """Of each source's column."""
        return Marginals.of([self.profile(column) for column in self.columns])

    def profile(self, column: int) -> Profile:
        return self.layout.profile(column)

    def peers(self, source: object, column: int) -> list[int]:
        """The other columns that a forecast rests on most."""
        if isinstance(source, Equation):
            return [each for each in source.columns if each != column]
        assert isinstance(source, Predictor)
        shares = source.importance
        leading = np.argsort(-shares, kind="stable")[:2]
        return sorted(int(at) for at in leading if shares[at] > max(0.05, shares.max() / 10))

    def forecast(self, rows: Features) -> Forecast:
        """With a column for each source."""
        scale, density, forecaster = self._stacked
        centres, spreads = (np.empty((len(self.sources), len(rows.values))).T for _ in range(2))
        if count := len(self.predictors):
            centres[:, :count], spreads[:, :count] = forecaster.centres_and_spreads(rows)
        for at, (column, source) in enumerate(self.sources[count:], count):
            assert isinstance(source, Equation)
            solved, slack = source.solve(rows.values, column)
            own = scale.take(at)
            centres[:, at] = own.apply(solved)
            spreads[:, at] = np.maximum(slack, self.profile(column).step / 2) / own.spread
        return Forecast(scale, density, centres, spreads)

    @cached_property
    def _stacked(self) -> tuple[Scale, Density, Forecaster]:
        solved = self.columns[len(self.predictors) :]
        scales = [each.scale for each in self.predictors]
        scales += [Scale(0.0, 0.0, self.profile(column).plain.spread) for column in solved]
        tails = [each.tails for each in self.predictors] + [ROUNDING_TAILS] * len(solved)
        forecaster = Forecaster(self.predictors, self.layout)
        return Scale.stacked(scales), Density.stacked(tails), forecaster

    def beyond_fences(self, values: Floats, columns: Ints) -> Floats:
        """For one cell of each row, its excess over its group's fences; 0 if it has none."""
        excess = np.zeros(len(values))
        for at, each in enumerate(self.predictors):
            if each.fences and (chosen := columns == each.column).any():
                rows = self.layout.features(own := values[chosen], folds_of(own))
                cells, marginal = own[:, each.column], self.marginals.take(at)
                beyond = each.fences.excess(cells, *each.forecast(rows, self.layout).in_units())
                excess[chosen] = beyond * (marginal.log_preference(cells) < PRICE_POINT)
        return excess

    def usual_in_group(self, row: Floats, column: int) -> tuple[float, float] | None:
        """The range of about nine in ten cells like this one, if its group has a spread."""
        for each in self.predictors:
            own = each.effects[0] if each.column == column and each.effects else None
            if own and own.spreads is not None and own.known[own.places(row)[0]]:
                profile = self.profile(column)
                forecast = each.forecast(self.layout.features(row, folds_of(row)), self.layout)
                low, high = each.tails.scales * stdtrit(each.tails.degrees, [0.05, 0.95])
                ends = np.r_[forecast.expected(low), forecast.expected(high)].clip(profile.least)
                return tuple(profile.rounded(ends).tolist())
        return None

    def judge(self, values: Floats, folds: Ints) -> Judged:
        rows, marginals = self.layout.features(values, folds), self.marginals
        forecast, cells = self.forecast(rows), rows.values[:, self.columns]
        smooth, wild = marginals.log_densities(cells)
        fit, own = forecast.log_density(cells) - smooth, smooth + marginals.log_preference(cells)
        odds = np.exp(np.fmin(LOG_WILD - LOG_BORROWED + wild - own, 700))
        silent, confirmed = np.isnan(fit), np.zeros_like(fit, bool)
        spikes = np.flatnonzero(~np.isnan(marginals.spike[: len(self.predictors)]))
        spiked = cells[:, spikes] == marginals.spike[spikes]
        at_spike = np.log(marginals.spike_share.clip(0.1) / marginals.step)[spikes]
        own[:, spikes] = np.where(spiked, at_spike, own[:, spikes])
        fit[:, spikes] = np.where(spiked, 0, fit[:, spikes])
        silent[:, spikes] |= spiked
        for each in self.equations:
            # A term that its result bears out may be large, but was not mistyped.
            confirmed[:, np.isin(self.columns, each.columns)] |= each.holds(rows.values)[0][:, None]
        wrong = LOG_BORROWED + np.log(1 + odds) * ~(silent | confirmed)
        own = with_gaps_as(own, 0).clip(-HUGE, HUGE)
        return Judged(forecast, confirmed, with_gaps_as(fit, 0), own, wrong)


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
