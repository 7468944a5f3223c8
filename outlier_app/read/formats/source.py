"""What every format's reader hands on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from outlier_app.settings import ReadOptions

from ..values.spelling import Custom

Part = tuple[pd.DataFrame, list[str]]  # cells under the file's own labels, and notes on them


@dataclass(frozen=True)
class Source:
    # Reads from the start, in parts of about that many rows; a format that cannot stream gives one.
    parts: Callable[[int], Iterator[Part]]
    options: ReadOptions
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    custom: Custom = "point"
    typed: bool = False  # whether the format itself gives each column a type
    rows: int = 0  # where the format tells without being read
    memory: float = 0  # a low estimate of the bytes needed to hold it whole
