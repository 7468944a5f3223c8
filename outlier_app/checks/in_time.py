"""Each value of a series against its group and its moment. docs/time.md has the method."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.findings import Evidence, Finding
from outlier_app.phrases import listing
from outlier_app.prepare.preparation import Prepared
from outlier_app.series import episodes as kinds
from outlier_app.series.episodes import join_across_groups, join_neighbours
from outlier_app.series.forecast import Forecast
from outlier_app.series.panel import local_times, series_of
from outlier_app.series.sizes import FLAGGED, Sizes
from outlier_app.series.verdicts import Band, Verdicts, caution_in, judge, learn
from outlier_app.series.wording import evidence_of, incident_of, moments_of, summary
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

HINT = 0.95  # the most strength that a row outside every episode has
INSIDE = 0.6  # and the share of it that is left inside the band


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
        learnt = learn(rows) if rows.preparation.shape.measures else []
        return cls([each for each, _ in learnt], {each.column: own for each, own in learnt})

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for each in self.forecasts:
            verdicts = judge(each, rows, np.arange(len(rows.matrix)))
            yield from _evidence(each.column, verdicts, rows, None)

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        for column, verdicts in (self.in_training or {}).items():
            sizes = Sizes.of(rows.values[column], series_of(rows)[0], local_times(rows))
            yield from _evidence(column, verdicts, rows, sizes)

    def band(self, rows: Prepared, column: str, in_training: bool) -> Band | None:
        if in_training and self.in_training and column in self.in_training:
            return self.in_training[column].band
        return self._forecast_band(rows, column, np.arange(len(rows.matrix)))

    def expect(self, rows: Prepared, column: str, positions: Ints) -> Floats:
        """Unless other columns may know better."""
        alone = len(rows.values) <= len(rows.preparation.shape.columns) + 1
        band = self._forecast_band(rows, column, positions) if alone else None
        return band.expected[positions] if band else super().expect(rows, column, positions)

    def _forecast_band(self, rows: Prepared, column: str, positions: Ints) -> Band | None:
        forecast = next((each for each in self.forecasts if each.column == column), None)
        return judge(forecast, rows, positions, runs=False).band if forecast else None

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        cycles = (rhythm.cycle for each in self.forecasts for rhythm in each.rhythms)
        if names := list(dict.fromkeys(each.name for each in cycles if not each.column)):
            text = f"Allowed for a rhythm: {listing(names)}."
            yield Finding(row=None, kind="rhythm", strength=0, sentence=text)

    def sentences(self, cells: list[Cell], rows: Prepared) -> list[str]:
        moments = moments_of(np.array([each.row for each in cells], np.int64), rows)
        return [self._sentence(*each, rows) for each in zip(cells, moments, strict=True)]

    def _sentence(self, cell: Cell, moment: str, rows: Prepared) -> str:
        incident = cell.detail
        if incident and incident.kind in (kinds.SHIFT, kinds.VARIABILITY, kinds.STUCK):
            return incident.sentence
        text = f"{cell.stated}; {moment}, expect about "
        if incident and cell.kind != incident.kind:
            meant = rows.preparation.kinds[cell.column].format(cell.expected)
            return f"{text}{meant}: a {cell.kind}, perhaps"
        text += roughly(cell, rows)
        return f"{text}: {summary(incident, rows)}" if incident and len(incident.rows) > 1 else text


def _evidence(
    column: str, verdicts: Verdicts, rows: Prepared, sizes: Sizes | None
) -> Iterator[Evidence]:
    """`sizes` orders the training rows' episodes. A new row's strength is its own."""
    (band, ratios, episodes), step = verdicts, rows.preparation.shape.step
    episodes = join_across_groups(join_neighbours(episodes, step), step, series_of(rows)[1])
    found, hints = [], ratios.clip(max=1) * HINT * (sizes.weights(band.expected) if sizes else 1)
    for each in episodes:
        own = ratios[each.rows]
        own = (
            sizes.strengths(each, caution_in(rows))
            if sizes
            else (own >= 1) * (FLAGGED + np.log(own.clip(1)) / 2)
        )
        found.append((incident_of(each, column, rows), own, each.expected))
        hints[each.rows[own > 0]] = 0
    for evidence in evidence_of(found):
        yield from _with_slips(evidence, band, rows)
    # A hint is not put into words for a value inside its band.
    values = rows.values[column]
    inside = (values >= band.low) & (values <= band.high)
    hints[inside] *= INSIDE
    hinted = np.flatnonzero(hints)
    yield Evidence("unexpected", column, hinted, hints[hinted], band.expected[hinted])


def _with_slips(evidence: Evidence, band: Band, rows: Prepared) -> Iterator[Evidence]:
    """A lone value that a slip of the hand would put inside its band is named after the slip."""
    assert evidence.column and evidence.expected is not None
    lone = np.array([len(each.rows) == 1 for each in evidence.details])
    lone &= evidence.kind in (kinds.SPIKE, kinds.DIP)
    values, low, high = (each[evidence.rows] for each in (rows.values[evidence.column], *band[1:]))
    lone &= high - low < np.abs(evidence.expected)  # or any large value would pass for a slip
    rest = np.ones(len(values), bool)

    def part(kind: str, chosen: Bools, expected: Floats) -> Evidence:
        own = evidence.rows[chosen], evidence.strengths[chosen], expected[chosen]
        return Evidence(kind, evidence.column, *own, details=evidence.details[chosen])

    for slip in rows.preparation.kinds[evidence.column].slips(values, evidence.expected):
        if (chosen := lone & rest & (slip.meant > low) & (slip.meant < high)).any():
            yield part(slip.kind, chosen, slip.meant)
            rest &= ~chosen
    yield part(evidence.kind, rest, evidence.expected)
