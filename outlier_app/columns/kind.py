"""What every kind of column provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.notes import Note, Suggestion
from outlier_app.registry import Registered
from outlier_app.settings import Scale
from outlier_app.table import Kind

from .cells import Conventions, kind_of


class Clause(NamedTuple):
    """What there is to say of one cell, in the user's own names and units."""

    text: str
    oddity: str  # what rows that are odd in the same way have in common: "high amount"
    stands_out: bool = True


class Slip(NamedTuple):
    """A way to mistype cells: its name, the values that were then meant, and its probability."""

    kind: str
    meant: Floats
    probability: float


class Histogram(NamedTuple):
    counts: Ints
    bar_of: Callable[[pd.Series], int | None]  # from a series of one cell


@dataclass(frozen=True, kw_only=True)
class ColumnKind(Registered):
    """An instance is fitted to one column. Its `key` is the role that users give such a column.

    A kind reads cells as *values*, one float each with NaN for a gap, and encodes the values as
    columns of the detector's matrix. `stored` names the fields that a model saves.
    """

    stored: ClassVar[tuple[str, ...]]
    # The type of cell that it takes when no kind recognises the column, and the reason to give.
    default_for: ClassVar[tuple[Kind, str] | None] = None
    discrete: ClassVar[bool] = False  # its values are names, with no order or distance
    numeric: ClassVar[bool] = False  # its values are the cells, so it can be logged and drawn on
    embedded: ClassVar[bool] = False  # its values only say how odd a picture or text is

    unit: float = 1.0  # what a standard deviation should measure in the matrix

    @classmethod
    def recognise(cls, series: pd.Series, conventions: Conventions) -> str:
        """Why the column is plainly of this kind, in a few words; empty if it is not."""
        return ""

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        """How the reader is to parse this column in new files."""
        return kind_of(series)

    @classmethod
    def fit(
        cls, series: pd.Series, conventions: Conventions, scale: Scale, log: bool
    ) -> tuple[Self, Floats] | None:
        """The fitted kind and the column's values, or None if it has no value."""
        raise NotImplementedError

    @classmethod
    def relate(
        cls, own: Mapping[str, Self], values: Mapping[str, Floats], unit: float
    ) -> dict[str, Self]:
        """This kind's columns, adjusted to the others. `unit` is a typical number's `spread`."""
        return {name: replace(kind, unit=unit) for name, kind in own.items()}

    @classmethod
    def notes(cls, own: Mapping[str, Self], scale: Scale) -> Iterable[Note]:
        """What was done to this kind's columns: a note for each step, not for each column."""
        return ()

    @classmethod
    def histogram(cls, series: pd.Series, log: bool = False) -> Histogram:
        raise NotImplementedError

    @property
    def width(self) -> int:
        """Its number of columns in the matrix."""
        return 1

    @property
    def spread(self) -> float:
        """One standard deviation in the matrix, if the user's scaling decides it; otherwise 0."""
        return 0.0

    @property
    def log(self) -> bool:
        return False

    def for_checks(self, series: pd.Series, values: Floats) -> tuple["ColumnKind", Floats]:
        """The column as `auto` takes it, if that differs from how a named detector does."""
        return self, values

    def missing_codes(self, values: Floats) -> dict[str, float]:
        """The values that seem to stand for a gap, by the text that `missing` would take."""
        return {}

    def comparable(self, values: Floats) -> Floats:
        """With gaps for the values that the training rows cannot speak for."""
        return values

    @classmethod
    def slips(cls, values: Floats, expected: Floats) -> Iterable[Slip]:
        return ()

    def like(self, written: str | None) -> Self:
        """The same kind, wording values as that cell is written: a time in the cell's zone."""
        return self

    def cell(self, value: float) -> Any:
        """A value as the user would give it in Python."""
        raise NotImplementedError

    def format(self, value: float) -> str:
        raise NotImplementedError

    def roughly(self, name: str, value: float, other: float) -> str:
        """No more precisely than it takes to tell the value from the other."""
        return self.format(value)

    def suggestions(self, name: str) -> list[Suggestion]:
        return []

    def read(self, series: pd.Series, conventions: Conventions) -> Floats:
        raise NotImplementedError

    def encode(self, values: Floats, out: Floats) -> None:
        """Write to `out`, which has `width` columns. NaNs there are filled from similar rows."""
        raise NotImplementedError

    def decode(self, encoded: Floats) -> Floats:
        """The reverse of `encode`, for a `numeric` kind."""
        raise NotImplementedError

    def settle(self, values: Floats, filled: Floats) -> None:
        """Correct in place what filling made of the gaps."""

    def excess(self, values: Floats) -> Floats:
        """0, or 1 and more for values far outside the training range."""
        return np.zeros(len(values))

    def beyond(self, value: float, cell: Any) -> str:
        """Completes "amount is ..." for a value with an excess."""
        raise NotImplementedError

    def clause(self, name: str, value: float, cell: Any, peers: Floats, who: str) -> Clause:
        """`peers` are the values of similar rows, sorted; `who` is what to call those rows."""
        raise NotImplementedError

    def tick_labels(self, values: Floats) -> list[str]:
        """For the axis of a kind that is neither discrete nor numeric."""
        raise NotImplementedError
