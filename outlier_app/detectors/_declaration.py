"""What a detector says about itself. Controls, options, docs and tests all read it from here."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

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
    "PyOD",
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
    sample: str = "stars"  # a bundled dataset for the Learn page
    score_range: tuple[float, float] = (0, math.inf)
    exact_rows: int | None = None  # above this it fits on a sample; None: exact at any size
    sample_rows: int | None = None  # the size of that sample, if smaller than exact_rows
    keeps_rows: bool = False  # whether a saved model contains training rows
    standardised: bool = False  # whether scores of noise are about standard normal, for the cut
    ordinary_up_to: float = -math.inf  # the automatic cut flags no score this low
    # Whether the checks of single cells run beside it; a detector chosen by name runs alone.
    runs_checks: bool = False

    def __post_init__(self) -> None:
        if self.family not in get_args(Family):
            raise ValueError(f"family must be one of {get_args(Family)}; got {self.family!r}.")
