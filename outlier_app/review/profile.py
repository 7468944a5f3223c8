"""What a table's columns hold, in few enough numbers to keep until the next run.

The classes are stored as JSON, by their fields' names: see docs/review-format.md.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import as_moments, kind_of, present, sample_of
from outlier_app.phrases import DAY
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.percentages import is_in_hundredths
from outlier_app.read.values.numbers import number_form

from .hashes import RowHashes

SAMPLE_ROWS = 4_000
QUANTILES = 200
PERIODS = 8  # that a table is cut into, to see how much a column moves by itself
MEMORY = 0.8  # the part of that movement which is still allowed for a run later
FEWEST_ROWS = 20
MOST_CATEGORIES = 100
MOST_COLUMNS = 300

CellType = Literal["numbers", "dates", "text", "codes", "empty"]


class Distribution(BaseModel):
    """Of one column in a sample of some rows. It has values or shares, or neither."""

    rows: int
    gaps: float  # their share
    values: list[float] = []  # evenly spaced in rank
    shares: dict[int, float] = {}  # of the categories, by their hashes
    sign: str = ""  # the usual currency or unit

    @property
    def filled(self) -> float:
        return self.rows * (1 - self.gaps)

    def noise_beside(self, other: "Distribution") -> float:
        return math.sqrt(1 / max(self.filled, 1) + 1 / max(other.filled, 1))

    def distance(self, other: "Distribution", factor: float = 1.0) -> float:
        """The share of the cells that would have to move, less what chance gives on average."""
        if self.values and other.values:
            own, others = np.array(self.values) * factor, np.array(other.values)
            points = np.concatenate([own, others])
            points += 1e-9 * np.abs(points)  # equal values stay equal under a factor
            below = [np.searchsorted(each, points, "right") / len(each) for each in (own, others)]
            return float(np.abs(below[0] - below[1]).max()) - 0.87 * self.noise_beside(other)
        if self.shares and other.shares:
            kept = sum(min(share, other.shares.get(at, 0)) for at, share in self.shares.items())
            spread = sum(math.sqrt(share * (1 - share)) for share in self.shares.values())
            return 1 - kept - 0.4 * spread * self.noise_beside(other)
        return 0.0

    def more_gaps_in(self, other: "Distribution", deviations: float) -> float:
        """The rise in their share, less so many standard deviations of chance."""
        pooled = (self.gaps * self.rows + other.gaps * other.rows) / (self.rows + other.rows)
        variance = pooled * (1 - pooled) * (1 / self.rows + 1 / other.rows)
        return other.gaps - self.gaps - deviations * math.sqrt(variance)


class ColumnProfile(BaseModel):
    type: CellType
    whole: Distribution | None = None  # None for a column that is left out
    recent: Distribution | None = None  # of the rows that were added last
    drift: float = 0.0  # how far a period of the table lies from the whole, beyond chance
    gap_drift: float = 0.0
    categories: dict[int, str] = {}  # of this and earlier runs
    singles: float = 0.0  # the share of the rows that are alone in their category


class Flagging(BaseModel):
    method: str  # a digest of the settings and the columns
    rows: list[int]  # the content of those that it flagged, before any verdict


class Profile(BaseModel):
    rows: int
    days: float  # that the rows span, if they have dates
    columns: dict[str, ColumnProfile]
    remarks: list[str] = []  # the findings on whole columns so far
    flagging: Flagging | None = None


class Profiler:
    """Describes any rows of a prepared table."""

    def __init__(self, prepared: Prepared, hashes: RowHashes) -> None:
        self._prepared, self._table, self._hashes = prepared, prepared.table, hashes
        preparation, frame = prepared.preparation, prepared.table.frame
        self._sample = sample_of(np.arange(len(frame)), SAMPLE_ROWS)
        dated = [name for name in hashes.cells if frame[name].dtype.kind == "M"]
        self._days = 0.0
        if dated:
            name = preparation.shape.time if preparation.shape.time in dated else dated[0]
            times = as_moments(frame[name].iloc[self._sample])
            self._sample = self._sample[np.argsort(times, kind="stable")]
            if len(known := present(times)):
                self._days = 1 + float(np.ptp(np.quantile(known, [0.01, 0.99]))) / DAY
        unwanted = {
            column.name
            for column in preparation.columns
            if column.role == "label" or (column.role == "ignored" and column.why != "empty")
        }
        wanted = [
            name for name in hashes.cells if name not in unwanted | self._table.hidden_columns
        ]
        self._described = set(wanted[:MOST_COLUMNS])
        self._in_hundredths = {x for x in self._described if is_in_hundredths(self._table, x)}

    def profile(self, added: Ints, earlier: Mapping[str, ColumnProfile]) -> Profile:
        columns = {
            name: self._column(name, added, earlier.get(name)) for name in self._hashes.cells
        }
        return Profile(rows=len(self._table), days=self._days, columns=columns)

    def distribution(self, name: str, rows: Ints, with_sign: bool = True) -> Distribution:
        rows = sample_of(rows, SAMPLE_ROWS)
        cells = self._hashes.cells[name][rows]
        found = Distribution(rows=len(rows), gaps=float(np.mean(cells == 0)))
        kind = self._prepared.preparation.kinds.get(name)
        if kind and kind.numeric:
            values = _evenly_spaced(present(self._prepared.values[name][rows]))
            found.values = (values / 100 if name in self._in_hundredths else values).tolist()
            found.sign = self._sign(name, rows[cells != 0]) if with_sign else ""
        elif kind and kind.discrete:
            categories, counts = np.unique(cells[cells != 0], return_counts=True)
            if len(categories) <= MOST_CATEGORIES:
                shares = (counts / counts.sum()).tolist()
                found.shares = dict(zip(categories.tolist(), shares, strict=True))
        return found

    def _column(self, name: str, added: Ints, earlier: ColumnProfile | None) -> ColumnProfile:
        column = ColumnProfile(type=self._type(name))
        if name not in self._described:
            return column
        column.whole = whole = self.distribution(name, self._sample)
        count = min(PERIODS, len(self._sample) // FEWEST_ROWS)
        periods = [
            self.distribution(name, rows, with_sign=False)
            for rows in (np.array_split(self._sample, count) if count > 1 else ())
        ]
        drifts = (whole.distance(each) - 0.6 * whole.noise_beside(each) for each in periods)
        column.drift = max([0.0, *drifts])
        column.gap_drift = max([0.0, *(whole.more_gaps_in(each, 2) for each in periods)])
        if earlier is None:
            column.recent = periods[-1] if periods else None
        else:
            # Without dates, another sort order hides how a column moves.
            column.drift = max(column.drift, MEMORY * earlier.drift)
            column.gap_drift = max(column.gap_drift, MEMORY * earlier.gap_drift)
            enough = len(added) >= FEWEST_ROWS
            column.recent = self.distribution(name, added) if enough else earlier.recent
        if whole.shares:
            self._add_categories(name, column, earlier.categories if earlier else {})
        return column

    def _add_categories(self, name: str, column: ColumnProfile, known: dict[int, str]) -> None:
        cells = pd.Series(self._hashes.cells[name])
        firsts = cells.drop_duplicates()
        if len(firsts := firsts[firsts != 0]) <= MOST_CATEGORIES:
            names = self._table.written(name, firsts.index.to_numpy())
            own = {at: (text or "").strip() for at, text in zip(firsts, names, strict=True)}
            column.categories = (known if len(known) < 10 * MOST_CATEGORIES else {}) | own
            column.singles = float((cells.value_counts() == 1).sum() / len(cells))

    def _type(self, name: str) -> CellType:
        cells = self._table.frame[name]
        if not self._hashes.cells[name].any() or cells.isna().all():
            return "empty"
        if cells.dtype.kind == "b" or kind_of(cells) != "text":
            return "dates" if cells.dtype.kind == "M" else "numbers"
        digits = cells.iloc[self._sample].dropna().astype("str").str.fullmatch(r"\+?\d+")
        return "codes" if digits.mean() > 0.8 else "text"

    def _sign(self, name: str, rows: Ints) -> str:
        if not any(note.kind == "unit" and name in note.columns for note in self._table.notes):
            return ""
        forms = (number_form((x or "").strip()) for x in self._table.written(name, rows[:200]))
        signs = Counter(form.symbol or form.unit for form in forms if form)
        return next((sign for sign, count in signs.items() if count > 0.9 * signs.total()), "")


def _evenly_spaced(values: Floats) -> Floats:
    count = min(len(values), QUANTILES)
    return np.sort(values)[((np.arange(count) + 0.5) * len(values) / max(count, 1)).astype(int)]
