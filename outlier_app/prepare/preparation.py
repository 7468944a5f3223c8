"""A fitted preparation: turns any rows with the same columns into the detector's matrix."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.columns.category import CategoryEncoder
from outlier_app.columns.cells import Conventions, sample_of
from outlier_app.columns.date import DateEncoder
from outlier_app.columns.number import NumberEncoder
from outlier_app.errors import InputError
from outlier_app.phrases import listing, quoted
from outlier_app.table import Kind, Role

from .gaps import GapFiller, sample_size
from .roles import Column

Encoder = NumberEncoder | CategoryEncoder | DateEncoder

_ENCODERS: dict[str, type[Encoder]] = {
    "number": NumberEncoder,
    "category": CategoryEncoder,
    "date": DateEncoder,
}


@dataclass(eq=False)
class Preparation:
    columns: list[Column]  # every input column
    encoders: dict[str, Encoder]  # the scored ones
    kinds: dict[str, Kind]  # how a file's cells are to be parsed
    conventions: Conventions
    notes: tuple[str, ...] = ()
    # Most tables have no gaps and are never saved, so a sample stands in until a filler is needed.
    _filler: GapFiller | Floats | None = field(default=None, repr=False)

    @cached_property
    def scored(self) -> list[str]:
        return list(self.encoders)

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def names_with(self, role: Role) -> list[str]:
        return [column.name for column in self.columns if column.role == role]

    @cached_property
    def sources(self) -> list[str]:
        """The input column behind each column of the matrix."""
        return [name for name, encoder in self.encoders.items() for _ in range(encoder.width)]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The columns of the matrix that each scored column became."""
        spans, start = {}, 0
        for name, encoder in self.encoders.items():
            spans[name] = slice(start, start := start + encoder.width)
        return spans

    def transform(self, frame: pd.DataFrame) -> Floats:
        """The matrix for new rows. Each row's result depends on that row alone."""
        values = self.read(frame)
        return self._filled(self._encoded(values), values)

    def read(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """Each scored column as numbers, seconds or category positions, with NaN for gaps."""
        if absent := [quoted(name) for name in self.encoders if name not in frame.columns]:
            noun = "column" if len(absent) == 1 else "columns"
            raise InputError(f"The model needs the {noun} {listing(absent)}, which the data lacks.")
        return {
            name: each.read(frame[name], self.conventions) for name, each in self.encoders.items()
        }

    def learn_gaps(self, values: Mapping[str, Floats]) -> Floats:
        """The last step of fitting, on the training rows as `read` gives them: their matrix."""
        matrix = self._encoded(values)
        self._filler = sample_of(matrix, sample_size(matrix.shape[1])).copy()
        return self._filled(matrix, values)

    def to_units(self, points: Floats, name: str) -> Floats:
        """A number column's values, in the user's units, at points of the matrix's space."""
        encoder = self.encoders[name]
        assert isinstance(encoder, NumberEncoder)
        return encoder.decode(points[..., self.spans[name].start])

    def out_of_range(self, frame: pd.DataFrame) -> tuple[Floats, dict[int, str]]:
        """How far outside the training range each row lies (0: not far), and why, by position."""
        values = self.read(frame)
        excess, worst = np.zeros(len(frame)), np.zeros(len(frame), np.int64)
        for place, (name, encoder) in enumerate(self.encoders.items()):
            own = encoder.excess(values[name])
            worst[own > excess] = place
            np.maximum(excess, own, out=excess)
        reasons: dict[int, str] = {}
        for place in np.unique(worst[excess > 0]):
            name = self.scored[place]
            encoder, rows = self.encoders[name], np.flatnonzero((worst == place) & (excess > 0))
            cells = frame[name].iloc[rows] if encoder.role == "category" else values[name][rows]
            words = {cell: f"{name} is {encoder.beyond(cell)}" for cell in set(cells.tolist())}
            reasons.update(zip(rows.tolist(), map(words.__getitem__, cells.tolist()), strict=True))
        return excess, reasons

    def state(self) -> dict[str, Any]:
        """JSON values and arrays, none of them a training row."""
        return {
            "columns": [
                {**vars(column), "missing_codes": list(column.missing_codes)}
                for column in self.columns
            ],
            "encoders": [asdict(encoder) for encoder in self.encoders.values()],
            "kinds": list(self.kinds.values()),
            "conventions": {**asdict(self.conventions), "missing": list(self.conventions.missing)},
            "notes": list(self.notes),
            "filler": asdict(self._gap_filler()),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        columns = [
            Column(**{**column, "missing_codes": tuple(column["missing_codes"])})
            for column in state["columns"]
        ]
        scored = [column for column in columns if column.role in _ENCODERS]
        encoders = {
            column.name: _ENCODERS[column.role].from_state(encoder)
            for column, encoder in zip(scored, state["encoders"], strict=True)
        }
        kinds = dict(zip(encoders, state["kinds"], strict=True))
        filler = GapFiller(**state["filler"])
        stored = state["conventions"]
        conventions = Conventions(**{**stored, "missing": tuple(stored["missing"])})
        return cls(columns, encoders, kinds, conventions, tuple(state["notes"]), filler)

    def _encoded(self, values: Mapping[str, Floats]) -> Floats:
        matrix = np.empty((len(values[self.scored[0]]), len(self.sources)))
        block = max(4096, 2**18 // matrix.shape[1])  # whole columns would leave the cache
        for start in range(0, len(matrix), block):
            rows = slice(start, start + block)
            for name, encoder in self.encoders.items():
                encoder.encode(values[name][rows], matrix[rows, self.spans[name]])
        return matrix

    def _filled(self, matrix: Floats, values: Mapping[str, Floats]) -> Floats:
        if (gaps := np.isnan(matrix)).any():
            self._gap_filler().fill(matrix, np.flatnonzero(gaps.any(axis=1)))
            for name, encoder in self.encoders.items():
                if isinstance(encoder, CategoryEncoder) and encoder.grouped:
                    cells = np.isnan(values[name]), self.spans[name]
                    matrix[cells] = encoder.settle(matrix[cells])
        return matrix

    def _gap_filler(self) -> GapFiller:
        filler = self._filler
        assert filler is not None
        if not isinstance(filler, GapFiller):
            filler = self._filler = GapFiller.fit(filler)
        return filler
