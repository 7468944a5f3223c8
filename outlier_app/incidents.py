"""Findings that belong together in time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Bools, Ints
from .findings import Evidence

INCIDENT_COLUMNS = (
    *("group", "column", "start", "end", "kind"),
    *("value", "expected", "strength", "sentence"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Incident:
    """Evidence names it in `details`, once for each of its rows."""

    group: Any  # None if the table has no groups, or if it hit many of them
    column: str
    start: Any  # a timestamp, or a number if that is what the time column holds
    end: Any
    kind: str
    value: float  # the mean over its rows
    expected: float
    strength: float = 1.0  # beside other incidents in its rows
    sentence: str
    rows: Ints  # positions in the table


def incidents_in(evidence: Iterable[Evidence], scores: np.ndarray, flags: Bools) -> list[Incident]:
    """Those with a flagged row, the strongest first. One that several columns show is told once."""
    details = (each.details for each in evidence if isinstance(each.details, np.ndarray))
    found = dict.fromkeys(
        each for own in details if own.dtype == object for each in own if isinstance(each, Incident)
    )
    flagged = (each for each in found if flags[each.rows].any())
    told, kept = np.zeros(len(flags), bool), []
    for each in sorted(flagged, key=lambda each: (-len(each.rows), -each.strength)):
        if told[each.rows].mean() <= 0.5 or np.isnan(each.value):
            told[each.rows] |= not np.isnan(each.value)
            kept.append(each)
    return sorted(kept, key=lambda each: -scores[each.rows].max())


def incidents_frame(incidents: list[Incident], scores: np.ndarray) -> pd.DataFrame:
    records = [vars(each) | {"strength": scores[each.rows].max()} for each in incidents]
    frame = pd.DataFrame(records, columns=INCIDENT_COLUMNS)
    frame["group"] = pd.Series([each.group for each in incidents], dtype=object)
    return frame.astype(dict.fromkeys(("value", "expected", "strength"), float))
