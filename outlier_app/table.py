"""A table, with what is known about where it came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import pandas as pd

from .arrays import Bools
from .errors import InputError

Role = Literal["number", "category", "date", "identifier", "text", "label", "ignored"]
Kind = Literal["number", "date", "text"]

RESULT_PREFIX = "outlier_"  # begins the name of every column that an export adds
MAX_HEADER_ROW = 10_000
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class AmbiguousFile(InputError):
    """The file can be read in several ways. `option` is the ReadOptions field that settles it."""

    def __init__(self, message: str, option: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message, option, choices)
        self.option = option
        self.choices = choices  # the option's values, where they depend on the file

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is None is detected."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "." or ","
    header_row: int | None = None  # counted from 1; 0 if there is no header
    sheet: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            object.__setattr__(self, "separator", separator)
            if len(separator) != 1 or separator in '"\r\n':
                raise InputError(f"The separator must be one character, not {separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"The date order must be dmy or mdy, not {self.date_order!r}.")
        row = self.header_row
        if row is not None and not (isinstance(row, int) and 0 <= row <= MAX_HEADER_ROW):
            raise InputError(f"The header row must be from 1 to {MAX_HEADER_ROW:,}, or 0 for none.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"There is no encoding named {self.encoding!r}.") from None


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

    @cached_property
    def fingerprint(self) -> str:
        """Names the content: equal values under equal names give the same fingerprint."""
        digest = hashlib.sha256(repr(list(self.frame.columns)).encode())
        digest.update(pd.util.hash_pandas_object(self.frame, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:32]
