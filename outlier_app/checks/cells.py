"""Each cell against the rest of its row, and against the sums and products that rows obey."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.findings import Evidence, Finding
from outlier_app.kernels.threads import in_blocks
from outlier_app.phrases import quoted, span
from outlier_app.predict.blame import SWAPPED, UNEXPECTED, WRONG_CATEGORY, Repairs, blame
from outlier_app.predict.equations import Equation
from outlier_app.predict.features import folds_of
from outlier_app.predict.rows import RowModel
from outlier_app.prepare.pooling import sample_by_group
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check, roughly

FEWEST_ROWS = 12
MOST_COLUMNS = 300
SAMPLE_ROWS, MOST_SAMPLE_ROWS = 12_000, 60_000
ROWS_PER_CATEGORY = 10  # a table of many categories needs a larger sample
GROUPED_CELLS = 2_000_000  # of the sample that gives each group its level and spread
BLOCK_CELLS = (120_000, 250_000)  # the least that is worth a thread, and the most
FEWEST_ODDS = 3.0
TIMES_CHANCE = 2.0  # of a bound on chance that right cells stay far below
BROKEN_RULE = "broken rule"
_CAUSES = {
    "slipped decimal": "the decimal point may have slipped",
    "wrong sign": "the sign may be wrong",
    "wrong year": "the year may be mistyped",
    "day and month swapped": "day and month may be swapped",
    "am and pm confused": "am and pm may be confused",
}


@dataclass(frozen=True, eq=False)
class Cells(Check):
    key = "cells"
    stored = ("names", "model", "least_odds")
    finds = "a cell that does not fit its row"
    stage = 4

    names: list[str]
    model: RowModel | None = None
    least_odds: Floats | None = None  # by column: the log odds from which a repair is reported
    in_training: tuple[Repairs, Floats] | None = None

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        names = rows.preparation.plain[:MOST_COLUMNS]
        if not names:
            return cls(names)
        if (shape := rows.preparation.shape).columns.issuperset(names) and len(shape.measures) == 1:
            return cls(names)
        kinds = [rows.preparation.kinds[name] for name in names]
        levels = [
            np.nanmax(rows.values[n], initial=0)
            for n in names
            if rows.preparation.kinds[n].discrete
        ]
        size = np.clip(ROWS_PER_CATEGORY * max(levels, default=0), SAMPLE_ROWS, MOST_SAMPLE_ROWS)
        values = rows.stacked(names, rows.sample(int(size)))
        if len(values) < FEWEST_ROWS:
            return cls(names)
        discrete, numeric = np.array([(kind.discrete, kind.numeric) for kind in kinds]).T
        model = RowModel.fit(values, discrete, numeric)
        if not model.sources:
            return cls(names)
        if shape.group in names and not shape.measures:
            sample = rows.stacked(
                names, sample_by_group(rows.group_codes, GROUPED_CELLS // len(names))
            )
            model = model.within(names.index(shape.group), sample, numeric, len(rows.matrix))
        # The more cells there are, the more evidence it takes for one not to be chance.
        usual = 3 + 0.38 * np.log(len(rows.matrix) * len(model.sources))
        repairs, odds = found = cls(names, model)._repairs(rows)
        by_column = (odds[repairs.columns == at] for at in range(len(names)))
        least_odds = [_least_odds(each, usual, len(rows.matrix)) for each in by_column]
        return cls(names, model, np.array(least_odds), found)

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        return self._grouped(*self._repairs(rows), rows) if self.model else ()

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        return self._grouped(*self.in_training, rows) if self.in_training else ()

    def _repairs(self, rows: Prepared) -> tuple[Repairs, Floats]:
        slips = [rows.preparation.kinds[name].slips for name in self.names]

        def in_block(start: int, stop: int) -> tuple[Repairs, Floats]:
            assert self.model is not None
            values = rows.stacked(self.names, slice(start, stop))
            if rows.is_grid:  # or its many decimals would count against each point
                for at, profile in enumerate(self.model.layout.profiles):
                    values[:, at] = profile.rounded(values[:, at]) if profile else values[:, at]
            repairs, odds = blame(self.model, values, folds_of(values) * (not rows.is_grid), slips)
            return repairs._replace(rows=repairs.rows + start), odds

        cells = np.clip(len(rows.matrix) * len(self.names) // 2, *BLOCK_CELLS)
        block = max(int(cells) // len(self.names) + 1, 64)
        parts = in_blocks(in_block, len(rows.matrix), block, "Checking cells")
        return Repairs.joined(each for each, _ in parts), np.concatenate(
            [each for _, each in parts]
        )

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        texts = [
            f"Nearly every row obeys {each.text(self.names)}."
            for each in (self.model.equations if self.model else ())
        ]
        if len(rows.values) > MOST_COLUMNS:
            texts.append(f"Single cells were checked in the first {MOST_COLUMNS} columns only.")
        for text in texts:
            yield Finding(row=None, kind="rule", strength=0, sentence=text)

    def expect(self, rows: Prepared, column: str, positions: Ints) -> Floats:
        expected = super().expect(rows, column, positions)
        if (model := self.model) is None:
            return expected
        values = rows.stacked(self.names, positions)
        forecasts = model.forecast(model.layout.features(values, folds_of(values)))
        for place, (at, source) in enumerate(model.sources):  # the equations overrule
            if self.names[at] == column and self._peers(source, at):
                forecast = forecasts.take(slice(None), place)
                own = model.profile(at).rounded(forecast.expected().clip(model.profile(at).least))
                sure = forecast.spreads < 0.5
                expected = np.where(sure & ~np.isnan(forecast.centres), own, expected)
        return expected

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        kind = rows.preparation.kinds[cell.column].like(cell.written)
        cause = f": {_CAUSES.get(cell.kind, cell.kind)}" * (
            cell.kind not in (UNEXPECTED, BROKEN_RULE)
        )
        if cell.kind == SWAPPED:
            ((partner, text),) = cell.beside.items()
            return f"{cell.stated} and {partner} is {text}: each would suit the other's column"
        if cell.kind == WRONG_CATEGORY:
            meant = kind.format(cell.expected)
            return f"{cell.stated}, but {cell.context} and other cells suit {meant}"
        if cell.detail:
            exact = kind.format(cell.expected)
            cause = cause or _typing_error(kind.format(rows.values[cell.column][cell.row]), exact)
            return f"{cell.stated}; {cell.detail}, so with {cell.context}, expect {exact}{cause}"
        expected = kind.format(cell.expected) if cause else roughly(cell, rows)
        if peers := self._against_its_group(cell, rows):
            return f"{cell.stated}; {peers}, so expect about {expected}{cause}"
        if cell.beside:
            return f"{cell.stated}; with {cell.context}, expect about {expected}{cause}"
        return (
            f"{cell.stated}{self._against_its_column(cell, rows)}"
            + f", so expect {expected}{cause}" * bool(cause)
        )

    def _against_its_group(self, cell: Cell, rows: Prepared) -> str:
        """Empty unless the row is in a known group, and no other column has a say."""
        assert self.model is not None
        group, groups = rows.preparation.shape.group or "", rows.preparation.groups
        if group not in self.names or cell.beside.keys() - {group}:
            return ""
        values = rows.stacked(self.names, np.array([cell.row]))
        if not (usual := self.model.usual_in_group(values, self.names.index(cell.column))):
            return ""
        name = quoted(groups[int(rows.values[group][cell.row])])
        return f"most rows of {group} {name} have {_range(usual, cell.column, rows)}"

    def _against_its_column(self, cell: Cell, rows: Prepared) -> str:
        assert self.model is not None
        profile, kind = (
            self.model.profile(self.names.index(cell.column)),
            rows.preparation.kinds[cell.column].like(cell.written),
        )
        low, high = profile.usual
        value = rows.values[cell.column][cell.row : cell.row + 1]
        if low <= value[0] <= high:
            fine = profile.is_off_step(value)[0]
            return ", with more decimals than other rows" if fine else ", which few rows are near"
        ends = _range(profile.usual, cell.column, rows)
        spike = "" if np.isnan(profile.spike) else f"{kind.format(profile.spike)} or "
        return f"; most rows have {spike}{ends}"

    def _grouped(self, repairs: Repairs, odds: Floats, rows: Prepared) -> Iterator[Evidence]:
        assert self.model is not None and self.least_odds is not None
        if any(each.fences for each in self.model.predictors):
            values = rows.stacked(self.names, repairs.rows)
            excess = self.model.beyond_fences(values, repairs.columns)
            odds = np.where(excess > 1, np.maximum(odds, excess * self.least_odds.max()), odds)
        ratios = odds / self.least_odds[repairs.columns]
        strengths = np.where(ratios > 1, 1 + np.log((odds / self.least_odds.max()).clip(1)), ratios)
        groups, shape = defaultdict(list), rows.preparation.shape
        keys = (repairs.columns, repairs.kinds, repairs.sources, repairs.partners)
        for at, key in enumerate(zip(*(each.tolist() for each in keys), strict=True)):
            groups[key].append(at)
        for (column, kind, at, partner), entries in groups.items():
            forecast_column, source = self.model.sources[at]
            beside = self._peers(source, column)
            if kind in (SWAPPED, WRONG_CATEGORY):
                beside = (self.names[partner if kind == SWAPPED else forecast_column],)
            # Where time and group are all there is to go by, the series know better.
            if self.names[column] in shape.columns and {shape.time, shape.group}.issuperset(beside):
                continue
            # Another year's date would only repeat that year's row.
            if self.names[column] == shape.time and shape.regular and shape.measures:
                continue
            rule = source.text(self.names) if isinstance(source, Equation) else None
            kind = BROKEN_RULE if rule and kind == UNEXPECTED else kind
            own = repairs.take(np.array(entries))
            if kind == UNEXPECTED:
                own = own._replace(values=own.values.clip(self.model.profile(column).least))
            yield Evidence(
                kind,
                self.names[column],
                own.rows,
                strengths[entries],
                own.values,
                beside,
                rule,
                rule=rule or "",
            )

    def _peers(self, source: object, column: int) -> tuple[str, ...]:
        assert self.model is not None
        return tuple(self.names[at] for at in self.model.peers(source, column))


def _range(ends: tuple[float, float], column: str, rows: Prepared) -> str:
    kind = rows.preparation.kinds[column]
    return span(kind.roughly(column, *ends), kind.roughly(column, *ends[::-1]))


def _least_odds(odds: Floats, usual: float, rows: int) -> float:
    """Lower than usual in a column with many times more such cells than chance would give."""
    ordered = np.sort(odds[odds > FEWEST_ODDS])[::-1]
    counts = np.arange(1, len(ordered) + 1)
    clear = (counts >= 3) & (counts >= TIMES_CHANCE * rows * np.exp(-ordered))
    return min(usual, 0.999 * ordered[clear].min(initial=np.inf))


def _typing_error(written: str, meant: str) -> str:
    if len(written) != len(meant) or len(meant) < 3:
        return ""
    differing = [
        at for at, pair in enumerate(zip(written, meant, strict=True)) if len(set(pair)) > 1
    ]
    if len(differing) == 2 and sorted(written) == sorted(meant):
        return ": two digits may be transposed"
    return ": one digit may be mistyped" * (len(differing) == 1)
