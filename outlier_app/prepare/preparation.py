"""A fitted preparation, which turns any table with the same columns into values and a matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.category import Category
from outlier_app.columns.cells import Conventions, sample_of
from outlier_app.columns.embedded import Contents, Embedded
from outlier_app.columns.kind import ColumnKind
from outlier_app.columns.picture import Pictures
from outlier_app.errors import InputError
from outlier_app.kernels.threads import in_blocks
from outlier_app.notes import Note
from outlier_app.phrases import listing, quoted
from outlier_app.table import Kind, Role, Table

from .gaps import GapFiller, sample_size
from .pooling import group_codes
from .shape import Shape
from .subtotals import subtotal_rows, without_rows
from .within_groups import WithinGroups


@dataclass(frozen=True)
class Column:
    """An input column's role, and the reason for it."""

    stored = ("name", "role", "why", "gaps")

    name: str
    role: Role
    why: str
    gaps: int = 0


@dataclass(eq=False)
class Preparation:
    stored = (
        *("columns", "kinds", "cell_types", "conventions", "filler", "for_checks", "shape"),
        "within",
    )

    columns: list[Column]  # every input column
    kinds: dict[str, ColumnKind]  # the scored ones
    cell_types: dict[str, Kind]  # how a file's cells are to be parsed
    conventions: Conventions
    for_checks: bool = False  # whether it is that of `auto`, which leaves more out of the fit
    shape: Shape = field(default_factory=Shape)
    within: WithinGroups | None = None  # if the matrix has each row on its group's terms
    notes: tuple[Note, ...] = ()
    # Most tables have no gaps and are never saved, so a sample stands in until a filler is needed.
    filler: GapFiller | Floats | None = field(default=None, repr=False)

    @cached_property
    def scored(self) -> list[str]:
        return list(self.kinds)

    @cached_property
    def plain(self) -> list[str]:
        """The scored columns whose values stand for their cells: all but pictures and meanings."""
        return [name for name, kind in self.kinds.items() if not kind.embedded]

    @cached_property
    def numeric(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind.numeric]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The columns of the matrix that each scored column became."""
        spans, start = {}, 0
        for name, kind in self.kinds.items():
            spans[name] = slice(start, start := start + kind.width)
        return spans

    @property
    def groups(self) -> list[str]:
        """The names of the groups, the largest first."""
        kind = self.kinds.get(self.shape.group or "")
        return kind.names if isinstance(kind, Category) else []

    def group_codes(self, values: Mapping[str, Floats]) -> Ints:
        """Each row's place in `groups`; one past the end for a new or rare group, or for none."""
        if not self.groups:
            return np.zeros(len(values[self.scored[0]]), np.int64)
        return group_codes(values[self.shape.group or ""], len(self.groups))

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def names_with(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    def apply(self, table: Table, embedded: "Prepared | None" = None) -> "Prepared":
        """For new rows. Each row's result depends on that row alone.

        `embedded` has the same rows, whose pictures and texts then need not be read again.
        """
        if absent := [quoted(name) for name in self.kinds if name not in table.frame.columns]:
            noun = "column" if len(absent) == 1 else "columns"
            raise InputError(f"The model needs the {noun} {listing(absent)}, which the data lacks.")
        subtotals = subtotal_rows(table.frame) if self.for_checks else np.zeros(0, np.int64)
        cells = without_rows(table.frame, subtotals)
        values, contents = {}, {}
        for name, kind in self.kinds.items():
            conventions = self.conventions.of(name)
            if embedded and name in embedded.contents:
                values[name], contents[name] = embedded.values[name], embedded.contents[name]
            elif isinstance(kind, Embedded):
                values[name], contents[name] = kind.read_contents(cells[name], conventions, table)
            else:
                values[name] = kind.read(cells[name], conventions)
        matrix = self._filled(self._in_groups(self.encoded(values, contents), values), values)
        return Prepared(table, self, values, matrix, subtotals=subtotals, contents=contents)

    def transform(self, frame: pd.DataFrame) -> Floats:
        return replace(self, for_checks=False).apply(Table(frame)).matrix

    def learn_matrix(
        self, values: Mapping[str, Floats], contents: Mapping[str, Contents]
    ) -> Floats:
        """The last step of fitting, for groups and gaps: the matrix of the training rows."""
        matrix = self.encoded(values, contents)
        if self.groups and not self.shape.measures:
            origin = self.encoded(dict.fromkeys(self.kinds, np.zeros(1)))[0]
            places = {self.spans[name].start: self.kinds[name].log for name in self.numeric}
            zeros = {at: np.nan if logged else origin[at] for at, logged in places.items()}
            codes = self.group_codes(values)
            self.within = WithinGroups.fit(matrix, zeros, codes, len(self.groups))
        matrix = self._in_groups(matrix, values)
        self.filler = sample_of(matrix, sample_size(matrix.shape[1])).copy()
        return self._filled(matrix, values)

    def anonymous(self) -> Self:
        """Without the sample of training rows."""
        return replace(self, filler=self._gap_filler())

    def to_units(self, points: Floats, name: str) -> Floats:
        """A numeric column's values, in the user's units, at points of the matrix's space."""
        return self.kinds[name].decode(points[..., self.spans[name].start])

    def encoded(
        self, values: Mapping[str, Floats], contents: Mapping[str, Contents] | None = None
    ) -> Floats:
        """With gaps, and on the same terms for all groups."""
        matrix = np.empty((len(values[self.scored[0]]), self.spans[self.scored[-1]].stop))
        block = max(4096, 2**18 // matrix.shape[1])  # small enough to stay in the CPU's cache

        def encode(start: int, stop: int) -> None:
            for name, kind in self.kinds.items():
                kind.encode(values[name][start:stop], matrix[start:stop, self.spans[name]])

        if len(matrix):
            in_blocks(encode, len(matrix), block)
        for name, own in (contents or {}).items():
            kind = self.kinds[name]
            assert isinstance(kind, Embedded)
            kind.encode_contents(own, matrix[:, self.spans[name]])
        return matrix

    def _in_groups(self, matrix: Floats, values: Mapping[str, Floats]) -> Floats:
        return self.within.apply(matrix, self.group_codes(values)) if self.within else matrix

    def _filled(self, matrix: Floats, values: Mapping[str, Floats]) -> Floats:
        if (gaps := np.isnan(matrix)).any():
            self._gap_filler().fill(matrix, np.flatnonzero(gaps.any(axis=1)))
            for name, kind in self.kinds.items():
                kind.settle(values[name], matrix[:, self.spans[name]])
        return matrix

    def _gap_filler(self) -> GapFiller:
        filler = self.filler
        assert filler is not None
        if not isinstance(filler, GapFiller):
            filler = self.filler = GapFiller.fit(filler)
        return filler


@dataclass(frozen=True, eq=False)
class Prepared:
    """A table as the checks see it."""

    table: Table
    preparation: Preparation
    values: Mapping[str, Floats]  # of each scored column, with NaN for gaps
    matrix: Floats  # encoded, scaled and without gaps, for the detector
    labels: Bools | None = None  # the known outliers
    subtotals: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # their values are gaps
    is_grid: bool = False  # its rows are points of a plot, whose scores should vary smoothly
    contents: Mapping[str, Contents] = field(default_factory=dict)  # of the embedded columns

    @property
    def pictures(self) -> dict[str, Pictures]:
        return {name: own for name, own in self.contents.items() if isinstance(own, Pictures)}

    @property
    def group_codes(self) -> Ints:
        return self.preparation.group_codes(self.values)

    @property
    def ungrouped(self) -> Floats:
        """The matrix on the same terms for all groups, from which `to_units` gives the values."""
        if (within := self.preparation.within) is None:
            return self.matrix
        return within.filled(self.preparation.encoded(self.values), self.matrix, self.group_codes)

    def cells(self, name: str) -> pd.Series:
        return without_rows(self.table.frame[[name]], self.subtotals)[name]

    def stacked(self, names: Sequence[str], rows: Ints | slice = slice(None)) -> Floats:
        """These columns' values side by side, as far as the training rows can speak for them."""
        kinds = self.preparation.kinds
        return np.array([kinds[name].comparable(self.values[name][rows]) for name in names]).T

    def sample(self, most: int) -> Ints:
        """Positions of rows that are data."""
        return sample_of(np.delete(np.arange(len(self.matrix)), self.subtotals), most)

    def without(self, column: str, rows: Ints) -> Self:
        """With gaps for these values. The matrix stays as it is."""
        values = self.values[column].copy()
        values[rows] = np.nan
        return replace(self, values={**self.values, column: values})

    def take(self, rows: Ints) -> "Prepared":
        values = {name: each[rows] for name, each in self.values.items()}
        frame = self.table.frame.iloc[rows]
        written = frame.copy(deep=False)
        if self.table.original is not None:  # only a date loses something that a reason quotes
            for at in np.flatnonzero([dtype.kind == "M" for dtype in frame.dtypes]).tolist():
                written.isetitem(at, self.table.original.iloc[rows, at].array)
        table = Table(frame, original=written)
        return Prepared(table, self.preparation, values, self.matrix[rows])
