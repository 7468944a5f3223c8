"""Each group's level and spread, drawn towards the other groups' as far as its rows leave doubt.

This is empirical Bayes with limited translation (Efron and Morris, 1971): an estimate moves by a
few of its standard errors at most, so a group that plainly differs keeps its own.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints

FEWEST_ROWS = 3  # a group with fewer counts as new: either of two rows may be the odd one
ROWS_PER_GROUP = 400  # more add little to a level and a spread
MOST_ERRORS = 1.5  # the standard errors by which pooling may move an estimate
MOST_WIDENING = 3.0  # the same for a narrow spread, which a few rows often show by chance
CLIP = 4.0  # in median deviations: the most that a row adds to its group's spread
WIDENING = 4.0  # of a spread, by the variance of its logarithm, as Student's t widens a tail
TREND_GROUPS = (5, 300)  # the fewest and the most that show how spread grows with level


class Estimates(NamedTuple):
    """From each group's own rows; NaN for a group that has too few."""

    counts: Floats
    levels: Floats
    spreads: Floats

    @classmethod
    def of(cls, codes: Ints, values: Floats, groups: int) -> Self:
        """`codes` from `groups` on belong to no group."""
        known = ~np.isnan(values) & (codes < groups)
        codes, values = codes[known], values[known].clip(-1e150, 1e150)
        counts = np.bincount(codes, minlength=groups).astype(np.float64)
        counts[counts < FEWEST_ROWS] = np.nan
        levels = medians(codes, values, groups) + 0 * counts
        sizes = np.abs(values - levels[codes])
        # Rows at the median are left out, or a group of mostly zeros would have no spread.
        caps = CLIP * medians(codes, np.where(sizes > 0, sizes, np.nan), groups)
        squares = np.bincount(codes, np.fmin(sizes, caps[codes]) ** 2, groups)
        return cls(counts, levels, np.sqrt(squares / (counts - 1)))

    @property
    def log_spread_variances(self) -> Floats:
        return 0.8 / (self.counts - 1.5)

    def level_variances(self, spreads: Floats) -> Floats:
        return np.pi / 2 * spreads**2 / self.counts


class Pooled(NamedTuple):
    """An entry for each group, and a last one for rows of new groups and of none."""

    levels: Floats
    variances: Floats  # of the levels
    spreads: Floats
    widenings: Floats  # the factors that allow for the doubt in the spreads

    @classmethod
    def of(cls, own: Estimates, zero: float = np.nan) -> Self | None:
        """Spreads may grow with the distance from `zero`. None if no group's values vary."""
        seen, varied = ~np.isnan(own.levels), own.spreads > 0
        if not varied.any():
            return None
        trend = spread_trend(own, zero)
        logs = np.log(np.where(varied, own.spreads, np.nan)) - trend
        logs[seen & ~varied] = logs[varied].min()
        logs, doubts = _shrunk(logs, own.log_spread_variances, MOST_WIDENING)
        spreads = np.exp(logs + trend)
        levels, variances = _shrunk(own.levels, own.level_variances(spreads))
        # A new group may be like any of the others, however lopsided their levels are.
        centre = np.median(levels[seen])
        reach = np.quantile(np.abs(levels[seen] - centre), 0.98, method="higher") / 2
        variance = max(reach**2, np.median(variances[seen]))
        spread = np.quantile(spreads[seen], 0.9, method="higher")
        found = (levels, variances, spreads, 1 + WIDENING * doubts)
        pairs = zip(found, (centre, variance, spread, 1.0), strict=True)
        return cls._make(np.append(np.where(seen, each, new), new) for each, new in pairs)


def medians(codes: Ints, values: Floats, groups: int) -> Floats:
    """`codes` are below `groups`. As categories they are not hashed."""
    names = pd.Categorical.from_codes(codes, pd.RangeIndex(groups), validate=False)
    return pd.Series(values, copy=False).groupby(names, observed=False).median().to_numpy()


def spread_trend(own: Estimates, zero: float) -> Floats:
    """How much of each log spread goes with the group's level: none, or up to proportion."""
    sizes = own.levels - zero
    usable = np.flatnonzero((sizes > 0) & (own.spreads > 0))
    if len(usable) < TREND_GROUPS[0] or np.sum(sizes <= 0) > len(usable) / 10:
        return np.zeros(len(sizes))
    logs = np.log(np.fmax(sizes, sizes[usable].min()))
    usable = usable[np.argsort(-own.counts[usable], kind="stable")[: TREND_GROUPS[1]]]
    usable = usable[np.unique(logs[usable], return_index=True)[1]]
    if len(usable) < TREND_GROUPS[0] or np.ptp(logs[usable]) < 0.5:
        return np.zeros(len(sizes))
    return np.clip(_repeated_median(logs[usable], np.log(own.spreads[usable])), 0, 1) * logs


def _repeated_median(x: Floats, y: Floats) -> float:
    """Siegel's robust slope, for distinct x. Importing scipy's would double a small job's time."""
    others = ~np.eye(len(x), dtype=bool)
    slopes = (y[:, None] - y)[others] / (x[:, None] - x)[others]
    return float(np.median(np.median(slopes.reshape(len(x), -1), axis=1)))


def group_codes(values: Floats, groups: int | Ints) -> Ints:
    """A category's values as places in a `Pooled`."""
    return np.fmin(values, groups).astype(np.int64)


def sample_by_group(codes: Ints, most: int) -> Ints:
    """Positions of about `most` rows at most, taken from the large groups and not the small."""
    counts, each = np.bincount(codes), ROWS_PER_GROUP
    while each > 25 and counts.clip(max=each).sum() > most:
        each //= 2
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) * counts[codes] < each)


def explained_share(codes: Floats | Ints, residuals: Floats) -> float:
    """Of the variance, by the categories, and adjusted for their number."""
    groups = np.fmax(codes + 1, 0).astype(np.int64)
    counts, centred = np.bincount(groups), residuals - residuals.mean()
    total = (centred * centred).sum()  # a product would wake the threads of BLAS
    share = (np.bincount(groups, centred) ** 2 / counts.clip(1)).sum() / (total or 1)
    return 1 - (1 - share) * (len(codes) - 1) / max(len(codes) - np.count_nonzero(counts), 1)


def _shrunk(
    estimates: Floats, noise: Floats, upwards: float = MOST_ERRORS
) -> tuple[Floats, Floats]:
    """The estimates after pooling, and their variances."""
    offsets = estimates - np.nanmedian(estimates)
    groups = np.count_nonzero(~np.isnan(offsets))
    # A few groups say little of how much groups differ, so they are not taken to be alike.
    between = max(float(np.nanmean(offsets**2 - noise)), 0) + np.nanmedian(noise) / groups**0.5
    trust, errors = between / (between + noise), np.sqrt(noise)
    wanted = (trust - 1) * offsets
    moves = wanted.clip(-MOST_ERRORS * errors, upwards * errors)
    return estimates + moves, np.where(moves == wanted, trust, 1) * noise
