"""A table, with what is known about where it came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd

from outlier_app.settings import ReadOptions

from .arrays import Bools, Ints
from .errors import InputError

Role = str  # the key of a column kind, or one of the roles that are not scored
Kind = Literal["number", "date", "text"]

RESULT_PREFIX = "outlier_"  # begins the name of every column that an export adds


class AmbiguousFile(InputError):
    """The file can be read in several ways. `option` is the ReadOptions field that settles it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message, option, choices)
        self.option = option
        self.choices = choices  # the option's values, where they depend on the file

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # typed values under unique text names, rows numbered from 0
    name: str = "table"
    notes: tuple[str, ...] = ()
    original: pd.DataFrame | None = None  # the same cells as they came, where `frame` differs
    retyped: frozenset[str] = frozenset()  # a file's text columns that lose nothing as typed values
    unproven: frozenset[str] = frozenset()  # columns whose decimal comma only the user vouches for
    path: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)  # as given or detected
    sheets: tuple[str, ...] = ()
    # What a bundled dataset, or an array, knows about itself.
    roles: Mapping[str, Role] = field(default_factory=dict)
    log: tuple[str, ...] = ()
    known_outliers: Bools | None = None
    image_shape: tuple[int, int] | None = None  # each row's numbers are the pixels of a picture

    def __len__(self) -> int:
        return len(self.frame)

    def written(self, column: str, rows: Ints) -> list[str | None]:
        cells = self.frame if self.original is None else self.original
        chosen = cells.iloc[rows, self.frame.columns.get_loc(column)]
        return [None if pd.isna(cell) else str(cell) for cell in chosen]

    @cached_property
    def fingerprint(self) -> str:
        """Names the content: equal values under equal names give the same fingerprint."""
        digest = hashlib.sha256(repr(list(self.frame.columns)).encode())
        digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:32]
