"""What is expected of each of a table's rows in one column, and the episodes among them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import sample_of
from outlier_app.kernels.running import SLACK, follow
from outlier_app.kernels.threads import map_items
from outlier_app.predict.profile import precision
from outlier_app.prepare.preparation import Prepared

from .analysis import analyse
from .episodes import DIP, SPIKE, STUCK, Episode, join_neighbours
from .forecast import Forecast, Judged
from .habits import without_habits
from .panel import Panel, local_times, series_of
from .rhythm import Cycle, calendar_cycles
from .scan import over_limits
from .stuck import Runs

BAND = 3.0  # in standard deviations
FEWEST_POINTS = 8
MOST_CATEGORIES, MOST_LEVELS = 5, 60
CAUTION = 0.2
STUCK_STRENGTH = 3.0  # beside the spikes and dips within the run


class Band(NamedTuple):
    """For each of the table's rows, in the column's units; NaN where nothing is expected."""

    expected: Floats
    low: Floats
    high: Floats

    def fill(self, positions: Ints, forecast: Forecast, centres: Floats, spreads: Floats) -> None:
        for own, by in zip(self, (0, -BAND, BAND), strict=True):
            own[positions] = forecast.power.invert(centres + by * spreads)


class Verdicts(NamedTuple):
    band: Band
    ratios: Floats  # for each row, to the limit
    episodes: list[Episode]


def learn(rows: Prepared) -> list[tuple[Forecast, Verdicts]]:
    """For each measure of the training rows, which are judged by later rows as well."""
    shape, whole = rows.preparation.shape, Panel.of(rows)
    small = np.flatnonzero(series_of(rows)[0] == whole.count)
    by_category = _category_cycles(rows)
    caution = caution_in(rows)

    def learnt(column: str) -> tuple[Forecast, Verdicts] | None:
        panel = whole.take(~np.isnan(rows.values[column][whole.rows]))
        if len(panel) < FEWEST_POINTS:
            return None
        cycles = [*(calendar_cycles(panel) if shape.dated else ()), *by_category]
        values = rows.values[column][panel.rows]
        categories = _categories(by_category, rows, panel.rows)
        step = precision(np.sort(sample_of(values, 20_000)))[0]
        found = analyse(panel, values, step, cycles, categories)
        forecast = Forecast.fit(column, found, values, categories, shape.dated)
        limits = forecast.limits * caution, forecast.run_limit * caution
        forecast = replace(forecast, limits=limits[0], run_limit=limits[1])
        # Groups that are too small for a series of their own are judged as new ones.
        band, ratios, episodes = judge(forecast, rows, small)
        band.fill(panel.rows, forecast, found.centres, found.spreads)
        ratios[panel.rows] = found.ratios / caution
        clear = (at for at in found.episodes if at.strength >= caution or at.kind == STUCK)
        joined = join_neighbours(clear, shape.step)
        episodes += without_habits(joined, rows.values[column], panel)
        return forecast, Verdicts(band, ratios, episodes)

    columns = [name for name in shape.measures if name in rows.preparation.numeric]
    return list(filter(None, map_items(learnt, columns, len(whole) // 5, "Following the series")))


def judge(forecast: Forecast, rows: Prepared, positions: Ints, runs: bool = True) -> Verdicts:
    """Each row by the forecast alone; and, for `runs`, by the rows before it in its series too."""
    size = len(rows.matrix)
    verdicts = Verdicts(Band(*np.full((3, size), np.nan)), np.zeros(size), [])
    if not len(positions):
        return verdicts
    panel, series = _in_order(rows, positions)
    values = rows.values[forecast.column][panel.rows]
    categories = _categories([each.cycle for each in forecast.rhythms], rows, panel.rows)
    judged = forecast.judge(series, panel.times, values, categories)
    verdicts.band.fill(panel.rows, forecast, judged.centres, judged.spreads)
    # A gap, or a shop that is shut as usual, says nothing of a run.
    resting = forecast.power.apply(values) == forecast.floors[series]
    if runs and (known := ~np.isnan(values) & ~(resting & (judged.misses == 0))).any():
        panel, judged = panel.take(known), Judged(*(each[known] for each in judged))
        ratios, episodes = _departures(forecast, panel, judged, series[known])
        episodes += _stuck(forecast, panel, series[known], values[known], judged, ratios)
        verdicts.ratios[panel.rows] = ratios
        verdicts.episodes.extend(episodes)
    return verdicts


def caution_in(rows: Prepared) -> float:
    """The factor on the limits: each further measure is a further chance of a false alarm."""
    return float(1 + CAUTION * np.log(len(rows.preparation.shape.measures)))


def _category_cycles(rows: Prepared) -> list[Cycle]:
    kinds, group = rows.preparation.kinds, rows.preparation.shape.group
    names = [name for name, kind in kinds.items() if kind.discrete and name != group]
    levels = {name: int(np.nanmax(rows.values[name], initial=0)) + 2 for name in names}
    cycles = [Cycle(0.0, n, column=name) for name, n in levels.items() if n <= MOST_LEVELS]
    return cycles[:MOST_CATEGORIES]


def _categories(cycles: list[Cycle], rows: Prepared, positions: Ints) -> dict[str, Floats]:
    return {each.column: rows.values[each.column][positions] for each in cycles if each.column}


def _in_order(rows: Prepared, positions: Ints) -> tuple[Panel, Ints]:
    """A panel in which each new group is a series of its own, and each point's in the forecast."""
    shape, (series, count) = rows.preparation.shape, series_of(rows)
    moments = rows.values[shape.time or ""]
    positions = positions[~np.isnan(moments[positions])]
    own = series[positions]
    if shape.group and (new := own == count).any():
        names = rows.table.frame[shape.group].iloc[positions[new]]
        own[new] += pd.factorize(names, use_na_sentinel=False)[0]
    order = np.lexsort((moments[positions], own))
    positions, total = positions[order], int(own.max(initial=0)) + 1
    panel = Panel(positions, own[order], local_times(rows)[positions], total, shape.step)
    return panel, series[positions]


def _departures(
    forecast: Forecast, panel: Panel, judged: Judged, series: Ints
) -> tuple[Floats, list[Episode]]:
    """Each point's ratio to the limit, which is 1 if only its run is odd, and the episodes."""
    alone = over_limits(judged.misses / judged.spreads, forecast.limits)
    errors, standard, totals = follow(judged.misses, judged.noise, judged.doubts, panel.starts)
    outside = np.abs(standard) > 1.5 * SLACK
    in_run = outside & (np.abs(totals) >= forecast.run_limit)
    in_run |= np.abs(over_limits(standard, forecast.limits)) >= 1
    # A return to the forecast is no departure, though a new series has none to return to.
    in_run &= (judged.misses * np.sign(standard) > judged.noise) | (
        series == len(forecast.levels) - 1
    )
    ratios = np.maximum(np.abs(alone), in_run)

    # An episode begins with its run, though the first points of that are not flagged.
    sides = np.sign(np.where(np.abs(alone) >= 1, alone, totals))
    runs = np.cumsum(panel.differences(sides) != 0)
    expected = forecast.power.invert(judged.centres + errors * (np.abs(alone) < 1))
    episodes = []
    for run in np.unique(runs[ratios >= 1]).tolist():
        start, stop = np.searchsorted(runs, [run, run + 1])
        clear = start + np.flatnonzero(outside[start:stop] | (ratios[start:stop] >= 1))
        kind, points = SPIKE if sides[start] > 0 else DIP, slice(clear[0], clear[-1] + 1)
        episodes.append(_episode(kind, panel, points, expected[points], ratios[points].max()))
    return ratios, episodes


def _stuck(
    forecast: Forecast, panel: Panel, series: Ints, values: Floats, judged: Judged, ratios: Floats
) -> Iterator[Episode]:
    """Raises `ratios` to 1 from the repeat that makes a run too long."""
    starts, lengths, _ = Runs.of(panel, values)
    needed = np.ceil(forecast.stuck_lengths[series[starts]])
    resting = forecast.power.apply(values[starts]) == forecast.floors[series[starts]]
    for at in np.flatnonzero((lengths >= needed) & ~resting).tolist():
        points = slice(starts[at], starts[at] + lengths[at])
        flagged = ratios[points][int(needed[at]) - 1 :]
        flagged[:] = flagged.clip(1)
        expected = forecast.power.invert(judged.centres[points])
        yield _episode(STUCK, panel, points, expected, STUCK_STRENGTH * ratios[points].max())


def _episode(kind: str, panel: Panel, points: slice, expected: Floats, strength: float) -> Episode:
    series, times = int(panel.series[points.start]), panel.times[points]
    return Episode(kind, series, panel.rows[points], expected, strength, times.min(), times.max())
