"""Each run fits its checks anew, which would tip a few old rows over the cut in any week."""

from typing import TYPE_CHECKING

import numpy as np

from outlier_app.arrays import Bools, Ints
from outlier_app.top import parse_top

from .hashes import digest_of
from .matching import Match
from .profile import Flagging

if TYPE_CHECKING:
    from outlier_app.result import Result

CLEAR = 2.0  # under `auto`, the score from which new rows have shown an old one to be wrong


def steady_rows(match: Match, result: "Result", last: Flagging | None) -> tuple[Ints, Flagging]:
    """The flagged rows that are to stay unflagged, as they were; and what the next run needs."""
    names = [name for name in match.hashes.cells if name not in match.key.columns]
    rows = np.flatnonzero(result.flags)
    hashes, method = match.hashes.content(names, rows), _method(result, names)
    steady = np.zeros(len(rows), bool)
    if last and method and last.method == method:
        pairing = match.pairing
        fresh = np.concatenate([pairing.added, pairing.changed])
        steady = ~np.isin(rows, fresh) & ~np.isin(hashes, np.array(last.rows, np.uint64))
        if len(fresh):
            steady &= result.preparation.for_checks & (result.scores[rows] < CLEAR)
        if steady.any() and (len(fresh) or pairing.removed):
            steady &= ~_about_other_rows(result, rows)
        by_row = result.findings_in(np.isin(np.arange(len(result)), rows[steady]))
        found = (each for own in by_row.values() for each in own)
        steady &= ~np.isin(rows, [each.row or 0 for each in found if each.twin is not None])
    return rows[steady], Flagging(method=method, rows=hashes[~steady].tolist())


def _method(result: "Result", names: list[str]) -> str:
    """Empty where every flag is wanted: a saved model's are steady, and a count was asked for."""
    settings = result.settings
    if result.applied_model or not parse_top(settings.top).automatic:
        return ""
    return digest_of([sorted(settings.cache_key("checks")), sorted(names)])


def _about_other_rows(result: "Result", rows: Ints) -> Bools:
    """An old row can become part of a burst, or stand beside a gap."""
    return np.isin(rows, [row for each in result.incident_records for row in each.rows])
