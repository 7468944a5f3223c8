"""Finds the one repair that best explains a surprising row.

A wrong cell spoils the predictions of the cells beside it, so the most surprising cell need not be
the wrong one. Each plausible repair is therefore made, and the whole row is judged again.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.kind import Slip

from .forecasts import Predictor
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
    order, by_source = np.argsort(model.columns), np.maximum(judged.surprise, judged.wrong)
    columns, starts = np.unique(model.columns[order], return_index=True)
    suspicion = np.maximum.reduceat(by_source[:, order], starts, axis=1)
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
    slipped: list[Repairs] = []
    for own in dict.fromkeys(by_source := [slips[column] for column in model.columns]):
        sources = np.flatnonzero([each == own for each in by_source])
        slipped += _likeliest_slips(model, judged, values, sources, own, surprise)
    worthy = surprise.max(axis=1) > WORTH_A_LOOK
    rows = np.flatnonzero(worthy)
    suspects = np.argsort(-surprise[rows], axis=1, kind="stable")[:, :MOST_SUSPECTS]
    several = (surprise[rows] > WORTH_A_LOOK).sum(axis=1) > 1
    tried = Repairs.joined(
        [
            *(each.take(worthy[each.rows]) for each in slipped),
            _replacements(model, judged, surprise, rows, suspects),
            *_swaps(model, judged, values, rows, suspects[:, 0]),
            *_recategorisations(model, judged, values, rows[several], suspects[several, 0]),
        ]
    )
    after = model.judge(tried.applied_to(values), folds[tried.rows])
    gains = _plausibility(model, after.fit, after.own) + tried.log_priors
    before = _plausibility(model, judged.fit[rows], judged.own[rows])
    gains -= before[np.searchsorted(rows, tried.rows)]
    # A value that was made up to fit its row earns nothing for fitting it.
    repaired = np.arange(len(gains)), tried.sources
    made_up = after.fit[repaired] + after.own[repaired]
    gains -= np.where(tried.kinds == UNEXPECTED, made_up, 0)
    # Nor can a cell that is plausible itself take all the blame for the others.
    most = 2 * surprise[tried.rows, tried.sources] + 2 * WORTH_A_LOOK
    gains = np.where(
        tried.kinds == UNEXPECTED, np.minimum(gains, most + np.log1p((gains - most).clip(0))), gains
    )
    left = after.surprise.max(axis=1)
    gains[(tried.kinds == WRONG_CATEGORY) & (left > WORTH_A_LOOK)] = -np.inf
    # Of two cells that disagree, the wrong one is hardly that whose repair would be unheard of.
    rarer = after.own[repaired] - judged.own[tried.rows, tried.sources]
    favour = (
        NAMING_MARGIN + (rarer + UNHEARD_OF).clip(max=0) - TRUST * model.is_index[tried.columns]
    )
    favour *= tried.kinds == UNEXPECTED
    order = np.lexsort((-gains - favour, tried.rows))
    chosen = order[np.unique(tried.rows[order], return_index=True)[1]]
    best, left = tried.take(chosen), left[chosen]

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
    damped = (np.maximum(fit, WORST_FIT) - np.log1p((WORST_FIT - fit).clip(0))) * weights
    damped[:, first] += own[:, first]
    return np.ascontiguousarray(damped).sum(axis=1)  # in one order, however many rows there are


def _likeliest_slips(
    model: RowModel, judged: Judged, values: Floats, sources: Ints, slips: Slips, surprise: Floats
) -> Iterator[Repairs]:
    """For the cells that fit at all badly. Their odds against no fault are added to `surprise`."""
    places, rows = np.nonzero(((surprise[:, sources] > -0.7) & ~judged.confirmed[:, sources]).T)
    at = sources[places]
    forecast, written = judged.forecast.take(rows, at), values[rows, model.columns[at]]
    if not len(rows) or not (tried := list(slips(written, forecast.expected()))):
        return
    # A line for each slip, with an entry for each cell.
    kinds, lines, probabilities = zip(*tried, strict=True)
    own, meant = model.marginals.take(at), np.array(lines)
    with np.errstate(all="ignore"):
        powers = np.nan_to_num(np.log10(np.abs(written / meant)), posinf=0, neginf=0)
    # With no step these are densities, which a slip stretches. With one, added zeros are no sign of
    # a slip where large values are round anyway.
    stepless = own.off_step == 1
    factors = np.where(stepless, 10, np.maximum(10 * own.roundness, 1))
    powers = np.maximum(powers, np.where(stepless, -np.inf, 0))
    prior = np.log(probabilities)[:, None] - powers * np.log(factors)
    # Where both signs are common, the mirror image often fits by chance.
    prior -= 3 * (own.least < 0) * (meant == -written)
    odds = forecast.log_density(meant) + prior + own.log_preference(meant)
    odds[(meant == written) | own.is_off_step(meant) | np.isnan(odds)] = -np.inf
    highest = odds.max(axis=0) - judged.fit[rows, at] - judged.own[rows, at]
    surprise[rows, at] = np.logaddexp(surprise[rows, at], highest)
    kept = np.flatnonzero(highest > -1)
    best, rows, at = (odds[:, kept].argmax(axis=0), kept), rows[kept], at[kept]
    kind = np.array(kinds, object)[best[0]]
    yield Repairs.of(rows, model.columns[at], kind, meant[best], prior[best], at)


def _replacements(
    model: RowModel, judged: Judged, surprise: Floats, rows: Ints, suspects: Ints
) -> Repairs:
    surprise, each = surprise[rows], np.arange(len(rows))[:, None]
    suspected = np.zeros(surprise.shape, bool)
    suspected[each, suspects] = surprise[each, suspects] > CLEAR / 2
    suspected[each, suspects[:, :SUSPECTS]] = suspected[:, len(model.predictors) :] = True
    at, places = np.nonzero((suspected & (surprise > 0)).T)
    rows, own = rows[places], model.marginals.take(at)
    expected = own.rounded(judged.forecast.take(rows, at).expected())
    prior = judged.wrong[rows, at] + judged.own[rows, at]
    prior += own.log_novelty(expected) * (at >= len(model.predictors))
    return Repairs.of(rows, model.columns[at], UNEXPECTED, expected, prior, at)


def _swaps(
    model: RowModel, judged: Judged, values: Floats, rows: Ints, sources: Ints
) -> Iterator[Repairs]:
    """Of the first suspect with the cells that are surprising too, or would suit its column."""
    columns, first = np.unique(model.columns, return_index=True)
    own, cells = model.columns[sources], values[rows][:, columns]
    odd, gains = values[rows, own], (judged.wrong[rows] - judged.fit[rows])[:, first].clip(0, 10)
    density = model.marginals.take(first).log_density
    gains += density(np.broadcast_to(odd[:, None], cells.shape)) - density(cells)
    gains += model.marginals.take(sources).log_density(cells.T).T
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
    for at in np.unique(sources[sources < len(model.predictors)]).tolist():
        predictor = model.predictors[at]
        for effects in predictor.effects:
            own = rows[sources == at]
            standard = predictor.scale.apply(values[own, predictor.column])
            misses = standard - judged.forecast.centres[own, at]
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
