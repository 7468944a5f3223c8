"""What a detector says about itself. Controls, options, docs and tests all read it from here."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from outlier_app.parameters import Param

__all__ = ["Family", "Info", "Paper", "Param"]

Family = Literal[
    "Automatic",
    "Neighbours",
    "Trees",
    "Clusters",
    "Fuzzy clusters",
    "Statistical",
    "Density",
    "Boundary and reconstruction",
    "Your own",
]


@dataclass(frozen=True)
class Paper:
    citation: str
    title: str = ""
    doi: str | None = None


@dataclass(frozen=True, kw_only=True)
class Info:
    """A detector's facts. Its one-line summary is the first line of its docstring."""

    key: str
    name: str
    family: Family
    paper: Paper | None = None
    thinks: str = ""  # a few plain sentences for the Learn page
    fails: str = ""
    sample: str = "stars"  # a bundled dataset that shows its character
    score_range: tuple[float, float] = (0, math.inf)
    exact_rows: int | None = None  # above this it fits on a sample; None: exact at any size
    sample_rows: int | None = None  # the size of that sample, if smaller than exact_rows
    runs_checks: bool = False
    keeps_rows: bool = False  # whether a saved model contains training rows

    def __post_init__(self) -> None:
        if self.family not in get_args(Family):
            raise ValueError(f"family must be one of {get_args(Family)}; got {self.family!r}.")
