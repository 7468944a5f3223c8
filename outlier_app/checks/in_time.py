"""Each value of a series against its group and its moment. docs/time.md has the method."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import sample_of
from outlier_app.findings import Evidence, Finding
from outlier_app.phrases import listing
from outlier_app.predict.profile import precision
from outlier_app.prepare.preparation import Prepared
from outlier_app.series import episodes as kinds
from outlier_app.series.analysis import analyse
from outlier_app.series.episodes import Episode, join_across_groups, join_neighbours
from outlier_app.series.forecast import Forecast
from outlier_app.series.habits import without_habits
from outlier_app.series.panel import Panel, is_stray, local_times, series_of
from outlier_app.series.rhythm import Cycle, calendar_cycles
from outlier_app.series.sizes import FLAGGED, Sizes
from outlier_app.series.wording import (
    evidence_of,
    group_name,
    incident_of,
    period,
    summary,
    zone_offsets,
)
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

BAND = 3.0  # in standard deviations
FEWEST_POINTS = 8
MOST_CATEGORIES, MOST_LEVELS = 5, 60
HINT = 0.95


class Band(NamedTuple):
    """For each of the table's rows, in the column's units; NaN where nothing is expected."""

    expected: Floats
    low: Floats
    high: Floats


class Verdicts(NamedTuple):
    band: Band
    ratios: Floats  # for each row, to the limit
    episodes: list[Episode]


@dataclass(frozen=True, eq=False)
class InTime(Check):
    key = "in_time"
    stored = ("forecasts",)
    finds = "a value that does not fit its moment"
    stage = 2

    forecasts: list[Forecast]
    in_training: dict[str, Verdicts] | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        if not (shape := rows.preparation.shape).measures:
            return cls([])
        whole, fitted, forecasts, verdicts = Panel.of(rows), rows.preparation.kinds, [], {}
        small = np.flatnonzero(
            (series_of(rows)[0] == whole.count) & ~is_stray(rows.values[shape.time or ""])
        )
        names = [n for n, kind in fitted.items() if kind.discrete and n != shape.group]
        levels = {name: int(np.nanmax(rows.values[name], initial=0)) + 2 for name in names}
        by_category = [Cycle(0.0, n, column=name) for name, n in levels.items() if n <= MOST_LEVELS]
        for column in (name for name in shape.measures if name in rows.preparation.numeric):
            panel = whole.take(~np.isnan(rows.values[column][whole.rows]))
            if len(panel) < FEWEST_POINTS:
                continue
            cycles = [
                *(calendar_cycles(panel) if shape.dated else ()),
                *by_category[:MOST_CATEGORIES],
            ]
            categories = {name: rows.values[name][panel.rows] for name in names}
            values = rows.values[column][panel.rows]
            step = precision(np.sort(sample_of(values, 20_000)))[0]
            found = analyse(panel, values, step, cycles, categories)
            forecasts.append(
                forecast := Forecast.fit(column, found, values, categories, shape.dated)
            )
            # Groups that are too small for a series of their own are judged as new ones.
            band, ratios, episodes = _forecast(forecast, rows, small)
            for own, each in zip(band, _band(forecast, found.centres, found.spreads), strict=True):
                own[panel.rows] = each
            ratios[panel.rows] = found.ratios
            joined = join_neighbours(found.episodes, shape.step)
            own_episodes = without_habits(joined, rows.values[column], panel)
            verdicts[column] = Verdicts(band, ratios, [*own_episodes, *episodes])
        return cls(forecasts, verdicts)

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        everywhere = np.arange(len(rows.matrix))
        return _evidence(
            {each.column: _forecast(each, rows, everywhere) for each in self.forecasts}, rows, False
        )

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        return _evidence(self.in_training or {}, rows, True)

    def band(self, rows: Prepared, column: str, in_training: bool) -> Band | None:
        if in_training and self.in_training and column in self.in_training:
            return self.in_training[column].band
        forecast = next((each for each in self.forecasts if each.column == column), None)
        return forecast and _forecast(forecast, rows, np.arange(len(rows.matrix))).band

    def expect(self, rows: Prepared, column: str, positions: Ints) -> Floats:
        forecast = next((each for each in self.forecasts if each.column == column), None)
        if forecast is None or len(rows.values) > len(rows.preparation.shape.columns) + 1:
            return super().expect(rows, column, positions)
        return _forecast(forecast, rows, positions).band.expected[positions]

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        cycles = (rhythm.cycle for each in self.forecasts for rhythm in each.rhythms)
        if names := list(dict.fromkeys(each.name for each in cycles if not each.column)):
            text = f"Allowed for a rhythm: {listing(names)}."
            yield Finding(row=None, kind="rhythm", strength=0, sentence=text)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        shape, incident = rows.preparation.shape, cell.detail
        if incident and incident.kind in (kinds.SHIFT, kinds.VARIABILITY):
            return incident.sentence
        whose = f"for {shape.group} {group_name(cell.row, rows)} " if shape.group else ""
        time = rows.values[shape.time or ""][cell.row] + zone_offsets(np.array([cell.row]), rows)[0]
        text = f"{cell.stated}; {whose}{period(time, time, rows)}, expect about "
        if incident and cell.kind != incident.kind:
            return f"{text}{rows.preparation.kinds[cell.column].format(cell.expected)}: a {cell.kind}, perhaps"
        text += roughly(cell, rows)
        return f"{text}: {summary(incident, rows)}" if incident and len(incident.rows) > 1 else text


def _band(forecast: Forecast, centres: Floats, spreads: Floats) -> Band:
    return Band(*(forecast.power.invert(centres + by * spreads) for by in (0, -BAND, BAND)))


def _forecast(forecast: Forecast, rows: Prepared, positions: Ints) -> Verdicts:
    """Of these rows, each by what the model holds alone."""
    size = len(rows.matrix)
    verdicts = Verdicts(Band(*np.full((3, size), np.nan)), np.zeros(size), [])
    if not len(positions):
        return verdicts
    times = local_times(rows)
    positions = positions[~np.isnan(times[positions])]
    series, times = series_of(rows)[0][positions], times[positions]
    columns = filter(None, (each.cycle.column for each in forecast.rhythms))
    categories = {name: rows.values[name][positions] for name in columns}
    judged = forecast.judge(series, times, rows.values[forecast.column][positions], categories)
    for own, each in zip(verdicts.band, _band(forecast, *judged[:2]), strict=True):
        own[positions] = each
    verdicts.ratios[positions] = np.abs(np.nan_to_num(judged.ratios))
    for at in np.flatnonzero(np.abs(judged.ratios) >= 1).tolist():
        row, ratio = positions[at : at + 1], judged.ratios[at]
        kind, expected = kinds.SPIKE if ratio > 0 else kinds.DIP, verdicts.band.expected[row]
        verdicts.episodes.append(
            Episode(kind, int(series[at]), row, expected, abs(ratio), times[at], times[at])
        )
    return verdicts


def _evidence(
    verdicts: dict[str, Verdicts], rows: Prepared, in_training: bool
) -> Iterator[Evidence]:
    step = rows.preparation.shape.step
    for column, (band, ratios, episodes) in verdicts.items():
        series, count = series_of(rows)
        episodes = join_across_groups(join_neighbours(episodes, step), step, count)
        values, found, hints = rows.values[column], [], ratios.clip(max=1) * HINT
        sizes = Sizes.of(values, series, local_times(rows)) if in_training else None
        if sizes:
            hints *= sizes.weights(band.expected)
        for each in episodes:
            own = sizes.strengths(each) if sizes else FLAGGED + np.log(ratios[each.rows]) / 2
            found.append((incident_of(each, column, rows), own, each.expected))
            hints[each.rows] = 0
        for evidence in evidence_of(found):
            yield from _with_slips(evidence, band, rows)
        hinted = np.flatnonzero(hints)
        yield Evidence("unexpected", column, hinted, hints[hinted], band.expected[hinted])


def _with_slips(evidence: Evidence, band: Band, rows: Prepared) -> Iterator[Evidence]:
    """A lone value that a slip of the hand would put inside its band is named after the slip."""
    assert evidence.column and evidence.expected is not None
    lone = np.array([len(each.rows) == 1 for each in evidence.details])
    lone &= evidence.kind in (kinds.SPIKE, kinds.DIP)
    values, (_, low, high) = (
        rows.values[evidence.column][evidence.rows],
        (each[evidence.rows] for each in band),
    )
    lone &= high - low < np.abs(evidence.expected)  # or any large value would pass for a slip
    rest = np.ones(len(values), bool)

    def part(kind: str, chosen: np.ndarray, expected: Floats) -> Evidence:
        own = evidence.rows[chosen], evidence.strengths[chosen], expected[chosen]
        return Evidence(kind, evidence.column, *own, details=evidence.details[chosen])

    for slip in rows.preparation.kinds[evidence.column].slips(values, evidence.expected):
        if (chosen := lone & rest & (slip.meant > low) & (slip.meant < high)).any():
            yield part(slip.kind, chosen, slip.meant)
            rest &= ~chosen
    yield part(evidence.kind, rest, evidence.expected)
