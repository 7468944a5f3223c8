"""Findings that belong together in time."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Bools, Ints
from .findings import Evidence

RELATION = "broken relation"
INCIDENT_COLUMNS = (
    *("group", "column", "start", "end", "kind"),
    *("value", "expected", "strength", "sentence"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Incident:
    """Evidence names it in `details`, once for each of its rows."""

    group: Any  # None if the table has no groups, or if it hit many of them
    column: str
    start: Any  # a timestamp, in UTC if it had a zone; or a number, as the time column holds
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
    kept: list[Incident] = []
    told_by = np.full(len(flags), -1)
    for each in sorted(flagged, key=lambda each: (-_extent(each), -each.strength)):
        if np.isnan(each.value):  # about the times, and not about its rows' values
            kept.append(each)
        elif not _is_told(each, told_by[each.rows], kept):
            told_by[each.rows] = len(kept)
            kept.append(each)
    return sorted(kept, key=lambda each: -scores[each.rows].max())


def _extent(incident: Incident) -> float:
    """A dip that also breaks a relation is told as the dip."""
    return len(incident.rows) * (0.7 if incident.kind == RELATION else 1)


def _is_told(incident: Incident, told_by: Ints, kept: list[Incident]) -> bool:
    """A long incident in one column does not account for a brief one in another."""
    if np.mean(told_by >= 0) <= 0.5:
        return False
    other = kept[told_by.max()]
    related = other.column == incident.column or RELATION in (other.kind, incident.kind)
    return related or len(other.rows) <= 3 * len(incident.rows)


def incidents_frame(
    incidents: list[Incident], scores: np.ndarray, zone: tzinfo | None
) -> pd.DataFrame:
    """`zone` is that of the table's times, if they have one."""
    records = [vars(each) | {"strength": scores[each.rows].max()} for each in incidents]
    frame = pd.DataFrame(records, columns=INCIDENT_COLUMNS)
    frame["group"] = pd.Series([each.group for each in incidents], dtype=object)
    for name in ("start", "end") if zone else ():
        frame[name] = pd.to_datetime(frame[name], utc=True).dt.tz_convert(zone)
    return frame.astype(dict.fromkeys(("value", "expected", "strength"), float))
