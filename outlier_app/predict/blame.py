"""Finds the one repair that best explains a surprising row.

A wrong cell spoils the predictions of the cells beside it, so the most surprising cell need not be
the wrong one. Each plausible repair is therefore made, and the whole row is judged again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.kind import Slip

from .predictor import Predictor
from .rows import Judged, RowModel

WORTH_A_LOOK = 2.0  # the surprise from which repairs are tried
CLEAR = 7.0  # a row that stays this surprising after a repair may hold two faults
SUSPECTS, MOST_SUSPECTS, PAIRED = 3, 6, 4
LOG_SWAP, LOG_CATEGORY = np.log(0.15), np.log(0.03)
PREDICTOR_WEIGHT = 0.7  # most relations are seen from both ends, and should not count twice
NAMING_MARGIN = 1.0  # by which a particular cause must beat an unknown one, to be named
UNHEARD_OF = 6.0  # how much lower a repair's log density may be than the written value's
TRUST = 10.0  # in log odds, for the column by which the table is sorted
WORST_FIT = -25.0
UNEXPLAINED_WEIGHT = 0.3
UNEXPECTED, SWAPPED, WRONG_CATEGORY = "unexpected", "swapped", "wrong category"

Slips = Callable[[Floats, Floats], Iterable[Slip]]  # from the values and the expected values


class Repairs(NamedTuple):
    rows: Ints
    columns: Ints
    kinds: np.ndarray
    values: Floats
    log_priors: Floats  # of the written cell, given the repaired one
    sources: Ints  # the forecast that calls for it
    partners: Ints  # the other column of a swap, or -1

    @classmethod
    def of(
        cls, rows: Ints, column: object, kind: object, *rest: object, partner: object = -1
    ) -> "Repairs":
        fields = (column, np.array(kind, object), *rest, partner)
        return cls._make([rows, *(np.full(len(rows), each) for each in fields)])

    @classmethod
    def joined(cls, parts: Iterable["Repairs"]) -> "Repairs":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Ints | Bools) -> "Repairs":
        return Repairs._make([each[chosen] for each in self])

    def applied_to(self, values: Floats) -> Floats:
        repaired, each = values[self.rows], np.arange(len(self.rows))
        swaps = each[self.partners >= 0]
        repaired[swaps, self.partners[swaps]] = repaired[swaps, self.columns[swaps]]
        repaired[each, self.columns] = self.values
        return repaired


def blame(
    model: RowModel, values: Floats, folds: Ints, slips: Sequence[Slips]
) -> tuple[Repairs, Floats]:
    """Up to two repairs for each surprising row, and the log odds in favour of each."""
    first, odds, left = _best_repairs(model, values, folds, slips)
    if not len(hard := np.flatnonzero(left > CLEAR)) or len(set(model.columns)) < PAIRED:
        return first, odds
    rows = first.rows[hard]
    pairs, explained = _wrong_pairs(model, values[rows], folds[rows])
    hard, rows, pairs = hard[explained], rows[explained], pairs[explained]
    # Each cell of a pair is judged with the other as a gap.
    twice = np.repeat(rows, 2)
    both, more, _ = _best_repairs(
        model, _with_gaps(values[twice], pairs[:, ::-1].reshape(-1, 1)), folds[twice], slips
    )
    kept = np.flatnonzero(both.columns == pairs.ravel()[both.rows])
    both, more = both.take(kept), more[kept]
    owners, highest = hard[both.rows // 2], np.full(len(odds), -np.inf)
    np.maximum.at(highest, owners, more)
    leads = np.diff(owners, prepend=-1) > 0  # the first suspect speaks for the row
    more = np.where(leads, np.maximum(highest, odds)[owners], 0.99 * more)
    single = np.isinf(highest)
    repairs = Repairs.joined([first.take(single), both._replace(rows=twice[both.rows])])
    return repairs, np.r_[odds[single], more]


def _wrong_pairs(model: RowModel, values: Floats, folds: Ints) -> tuple[Ints, Bools]:
    """The two cells without which each row is least surprising, and whether it is then ordinary."""
    each = np.repeat(np.arange(len(values)), PAIRED)
    firsts = _suspects(model, model.judge(values, folds), PAIRED).reshape(-1, 1)
    without = model.judge(_with_gaps(values[each], firsts), folds[each])
    pairs = np.column_stack([firsts.repeat(PAIRED), _suspects(model, without, PAIRED).ravel()])
    each = each.repeat(PAIRED)
    after = model.judge(_with_gaps(values[each], pairs), folds[each])
    left = after.surprise.reshape(len(values), PAIRED**2, -1)
    best = np.arange(len(values)), np.logaddexp(0, left).sum(axis=2).argmin(axis=1)
    pairs = pairs.reshape(len(values), -1, 2)[best]
    return pairs, (left[best].max(axis=1) < CLEAR / 2) & (pairs[:, 0] != pairs[:, 1])


def _suspects(model: RowModel, judged: Judged, count: int) -> Ints:
    """One wrong cell can make another look expected, so being extreme is suspicious too."""
    columns, by_source = np.unique(model.columns), np.maximum(judged.surprise, judged.wrong)
    suspicion = np.column_stack([by_source[:, model.columns == at].max(axis=1) for at in columns])
    return columns[np.argsort(-suspicion, axis=1, kind="stable")[:, :count]]


def _with_gaps(values: Floats, columns: Ints) -> Floats:
    np.put_along_axis(values, columns, np.nan, axis=1)
    return values


def _best_repairs(
    model: RowModel, values: Floats, folds: Ints, slips: Sequence[Slips]
) -> tuple[Repairs, Floats, Floats]:
    """The best repair of each surprising row, the log odds in its favour, and the surprise left."""
    judged = model.judge(values, folds)
    surprise = judged.surprise
    slipped = []
    for at, column in enumerate(model.columns):
        repairs, odds = _likeliest_slips(model, judged, at, values[:, column], slips[column])
        surprise[repairs.rows, at] = np.logaddexp(surprise[repairs.rows, at], odds)
        slipped.append(repairs.take(odds > -1))
    worthy = surprise.max(axis=1) > WORTH_A_LOOK
    rows = np.flatnonzero(worthy)
    suspects = np.argsort(-surprise[rows], axis=1, kind="stable")[:, :MOST_SUSPECTS]
    several = (surprise[rows] > WORTH_A_LOOK).sum(axis=1) > 1
    tried = Repairs.joined(
        [
            *(each.take(worthy[each.rows]) for each in slipped),
            *_replacements(model, judged, surprise, rows, suspects),
            *_swaps(model, judged, values, rows, suspects[:, 0]),
            *_recategorisations(model, judged, values, rows[several], suspects[several, 0]),
        ]
    )
    after = model.judge(tried.applied_to(values), folds[tried.rows])
    gains = _plausibility(model, after.fit, after.own) + tried.log_priors
    gains -= _plausibility(model, judged.fit[tried.rows], judged.own[tried.rows])
    # A value that was made up to fit its row earns nothing for fitting it.
    made_up = (after.fit + after.own)[np.arange(len(gains)), tried.sources]
    gains -= np.where(tried.kinds == UNEXPECTED, made_up, 0)
    # Nor can a cell that is plausible itself take all the blame for the others.
    most = 2 * surprise[tried.rows, tried.sources] + 2 * WORTH_A_LOOK
    gains = np.where(
        tried.kinds == UNEXPECTED, np.minimum(gains, most + np.log1p((gains - most).clip(0))), gains
    )
    gains[(tried.kinds == WRONG_CATEGORY) & (after.surprise.max(axis=1) > WORTH_A_LOOK)] = -np.inf
    # Of two cells that disagree, the wrong one is hardly that whose repair would be unheard of.
    rarer = (after.own - judged.own[tried.rows])[np.arange(len(gains)), tried.sources]
    favour = (
        NAMING_MARGIN + (rarer + UNHEARD_OF).clip(max=0) - TRUST * model.is_index[tried.columns]
    )
    favour *= tried.kinds == UNEXPECTED
    order = np.lexsort((-gains - favour, tried.rows))
    chosen = order[np.unique(tried.rows[order], return_index=True)[1]]
    best, left = tried.take(chosen), after.surprise[chosen].max(axis=1)

    def surprise_in(columns: Ints) -> Floats:
        return np.where(model.columns == columns[:, None], surprise[best.rows], 0).max(axis=1)

    own = surprise_in(best.columns) + surprise_in(best.partners)
    own = np.where(best.kinds == WRONG_CATEGORY, surprise[best.rows, best.sources], own)
    # The cell's own evidence and the whole row's each overstate the odds in some rows.
    odds = (own + gains[chosen]) / 2
    return best, odds - np.minimum(UNEXPLAINED_WEIGHT * left.clip(0), odds.clip(0) / 2), left


def _plausibility(model: RowModel, fit: Floats, own: Floats) -> Floats:
    """The log pseudo-likelihood of whole rows."""
    weights = [
        PREDICTOR_WEIGHT if isinstance(each, Predictor) else 1 / len(each.columns)
        for _, each in model.sources
    ]
    first = np.unique(model.columns, return_index=True)[1]
    # Past a point, a worse fit adds little: such a row is plainly wrong either way.
    damped = np.maximum(fit, WORST_FIT) - np.log1p((WORST_FIT - fit).clip(0))
    return (damped * weights).sum(axis=1) + own[:, first].sum(axis=1)


def _likeliest_slips(
    model: RowModel, judged: Judged, at: int, cells: Floats, slips: Slips
) -> tuple[Repairs, Floats]:
    """For the cells that fit at all badly, with the log odds of each slip against no fault."""
    rows = np.flatnonzero(
        (judged.wrong[:, at] - judged.fit[:, at] > -0.7) & ~judged.confirmed[:, at]
    )
    column, forecast = model.columns[at], judged.forecasts[at]
    profile = model.profile(column)
    tried = list(slips(cells[rows], forecast.take(rows).expected())) if len(rows) else []
    if not tried:
        return Repairs.of(rows[:0], column, "", 0.0, 0.0, at), np.zeros(0)
    # All slips are judged in one array, one after another.
    owners = np.tile(rows, len(tried))
    kinds, values, probabilities = zip(*tried, strict=True)
    written, meant = cells[owners], np.concatenate(values)
    prior = np.log(probabilities).repeat(len(rows))
    with np.errstate(all="ignore"):
        powers = np.nan_to_num(np.log10(np.abs(written / meant)), posinf=0, neginf=0)
    if profile.off_step == 1:  # with no step these are densities, which a slip stretches
        prior -= powers * np.log(10)
    else:  # added zeros are no sign of a slip where large values are round anyway
        prior -= powers.clip(0) * np.log(max(10 * profile.roundness, 1))
    # Where both signs are common, the mirror image often fits by chance.
    prior -= 3 * (profile.least < 0) * (meant == -written)
    odds = forecast.take(owners).log_density(meant) + prior + profile.log_preference(meant)
    odds[(meant == written) | profile.is_off_step(meant) | np.isnan(odds)] = -np.inf
    slip = odds.reshape(len(tried), -1).argmax(axis=0)
    best = slip * len(rows) + np.arange(len(rows))
    repairs = Repairs.of(rows, column, np.array(kinds, object)[slip], meant[best], prior[best], at)
    return repairs, odds[best] - judged.fit[rows, at] - judged.own[rows, at]


def _replacements(
    model: RowModel, judged: Judged, surprise: Floats, rows: Ints, suspects: Ints
) -> Iterator[Repairs]:
    for at, (column, source) in enumerate(model.sources):
        suspected = (suspects[:, :SUSPECTS] == at).any(axis=1) | (not isinstance(source, Predictor))
        suspected |= (suspects == at).any(axis=1) & (surprise[rows, at] > CLEAR / 2)
        own = rows[suspected & (surprise[rows, at] > 0)]
        expected = model.profile(column).rounded(judged.forecasts[at].take(own).expected())
        prior = judged.wrong[own, at] + judged.own[own, at]
        if not isinstance(source, Predictor):
            prior += model.profile(column).log_novelty(expected)
        yield Repairs.of(own, column, UNEXPECTED, expected, prior, at)


def _swaps(
    model: RowModel, judged: Judged, values: Floats, rows: Ints, sources: Ints
) -> Iterator[Repairs]:
    """Of the first suspect with the cells that are surprising too, or would suit its column."""
    columns, first = np.unique(model.columns, return_index=True)
    own, cells = model.columns[sources], values[rows][:, columns]
    odd, gains = values[rows, own], (judged.wrong[rows] - judged.fit[rows])[:, first].clip(0, 10)
    for place, column in enumerate(columns if len(rows) else ()):
        density = model.profile(column).log_density
        gains[:, place] += density(odd) - density(cells[:, place])
        gains[own == column] += density(cells[own == column].ravel()).reshape(-1, len(columns))
    gains[(columns == own[:, None]) | (cells == odd[:, None]) | np.isnan(gains)] = -np.inf
    each, prior = np.arange(len(rows)), LOG_SWAP - np.log(max(len(columns) - 1, 1))
    for places in np.argsort(-gains, axis=1, kind="stable")[:, :SUSPECTS].T:
        swaps = Repairs.of(
            rows, own, SWAPPED, cells[each, places], prior, sources, partner=columns[places]
        )
        yield swaps.take(np.isfinite(gains[each, places]))


def _recategorisations(
    model: RowModel, judged: Judged, values: Floats, rows: Ints, sources: Ints
) -> Iterator[Repairs]:
    """To the categories that would explain the first suspect. It takes several to blame one."""
    for at, predictor in enumerate(model.predictors):
        own, forecast = rows[sources == at], judged.forecasts[at]
        misses = forecast.scale.apply(values[own, predictor.column]) - forecast.centres[own]
        for effects in predictor.effects if len(own) else ():
            places, shifts = effects.places(values[own]), effects.shifts[:-1]
            known, order = (
                np.flatnonzero(effects.known[:-1]),
                np.argsort(shifts[effects.known[:-1]]),
            )
            above = np.searchsorted(shifts[known[order]], effects.shifts[places] + misses)
            for side in (above - 1, above) if len(known) else ():
                nearest = known[order][side.clip(0, len(known) - 1)]
                prior = LOG_CATEGORY - np.log(len(known))
                changes = Repairs.of(own, effects.column, WRONG_CATEGORY, nearest * 1.0, prior, at)
                yield changes.take((nearest != places) & effects.known[places])
