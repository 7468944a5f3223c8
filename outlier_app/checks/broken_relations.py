"""Stretches of a series in which a column stops following the others.

This check is about other rows by nature, and is for the training rows. `cells` judges single rows.
"""

from collections.abc import Iterator

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.findings import Evidence
from outlier_app.incidents import RELATION
from outlier_app.predict.features import folds_of
from outlier_app.predict.rows import RowModel
from outlier_app.prepare.preparation import Prepared
from outlier_app.series.episodes import Episode, join_neighbours
from outlier_app.series.panel import Panel
from outlier_app.series.scan import lasting_means, over_limits, stretches
from outlier_app.series.sizes import FLAGGED
from outlier_app.series.verdicts import caution_in
from outlier_app.series.wording import evidence_of, incident_of, summary

from .check import Cell, Check, roughly

FEWEST_ROWS, SAMPLE_ROWS = 100, 6_000
MOST_COLUMNS = 12
CLOSE = 0.5  # the most that a related column may miss by, as a share of its own spread
WIDTHS = (5, 15, 45, 135)
LIMITS = np.array([np.inf, 6.0])  # in standard deviations: only large misses count
LEAST_MISS = 2.5  # the median over a stretch, in the misses' usual spread


class BrokenRelations(Check):
    key = "broken_relations"
    finds = "a column that stops following the others"
    stage = 4

    def find_in_training(self, rows: Prepared) -> Iterator[Evidence]:
        shape = rows.preparation.shape
        names = [name for name in shape.measures if name in rows.preparation.numeric][:MOST_COLUMNS]
        if len(names) < 2 or len(panel := Panel.of(rows)) < FEWEST_ROWS:
            return
        columns = [*names, *filter(None, [shape.group])]
        numeric = np.arange(len(columns)) < len(names)
        model = RowModel.fit(rows.stacked(columns, rows.sample(SAMPLE_ROWS)), ~numeric, numeric)
        values = rows.stacked(columns, panel.rows)
        features, found = model.layout.features(values, folds_of(values)), {}
        for each in model.predictors:
            if each.spread < CLOSE and numeric[model.peers(each, each.column)].any():
                forecast, own = each.forecast(features, model.layout), values[:, each.column]
                misses = (forecast.scale.apply(own) - forecast.centres) / forecast.spreads
                found[names[each.column]] = list(
                    _episodes(panel, own, misses, forecast.expected(), caution_in(rows))
                )
        # Both ends of a relation miss. The column that jumps where it breaks is listed first.
        yield from evidence_of(
            (incident_of(at, name, rows), np.full(len(at.rows), at.strength), at.expected)
            for name, episodes in found.items()
            for at in join_neighbours(episodes, panel.step)
        )

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        text = f"{cell.stated}; from the other columns, expect about {roughly(cell, rows)}"
        return f"{text}: {summary(cell.detail, rows)}"


def _episodes(
    panel: Panel, values: Floats, misses: Floats, expected: Floats, caution: float
) -> Iterator[Episode]:
    sizes = np.nan_to_num(np.abs(misses) / (panel.each(panel.spreads(misses)) + 1e-9), nan=0.8)
    standard = (sizes.clip(max=3.5) - 0.8) / 0.6  # the mean and spread of normal sizes
    by_width = (
        (width, over_limits(lasting_means(panel, standard, width), LIMITS * caution))
        for width in WIDTHS
        if 8 * width <= panel.usual_length
    )
    steps = np.abs(panel.differences(values))
    steps = np.r_[np.nan_to_num(steps / (panel.each(panel.spreads(steps)) + 1e-300)), 0]
    for start, stop, ratio in stretches(panel, standard, by_width):
        if stop - start >= WIDTHS[0] and np.median(sizes[start:stop]) >= LEAST_MISS:
            jump = min(
                steps[max(start - 1, 0) : start + 2].max() + steps[stop - 1 : stop + 2].max(), 50
            )
            strength = FLAGGED + (np.log(ratio) + np.log1p(jump) / 2) / caution**2
            own, series = slice(start, stop), int(panel.series[start])
            span = float(panel.times[start]), float(panel.times[stop - 1])
            yield Episode(RELATION, series, panel.rows[own], expected[own], strength, *span)
