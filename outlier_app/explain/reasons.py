"""Why a row has its score: each input column's share, and a sentence. See docs/reasons.md."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import present
from outlier_app.columns.kind import Clause
from outlier_app.detectors import Detector
from outlier_app.findings import WHOLE_ROW, Finding
from outlier_app.kernels.threads import one_blas_thread
from outlier_app.phrases import listing
from outlier_app.prepare.preparation import Prepared

from .background import Background
from .in_group import Standpoint, standpoints
from .peers import PeerFinder, Peers
from .shares import Perturbations

REASON_LIMIT = 500
SIMILAR_ROWS = 5
MOST_LEADING = 3
LEADING = 0.35  # a column is named if its share is at least this part of the largest
BATCH_CELLS = 30_000  # of the rows explained together; each has some sixty altered copies


@dataclass(frozen=True, eq=False, kw_only=True)
class Explanation(Finding):
    """The detector's finding on a whole row."""

    row: int
    shares: pd.Series  # by input column, largest first; they sum to 1
    similar_rows: Ints  # positions in the table; none under a saved model


def explain(
    detector: Detector,
    background: Background,
    taken: Prepared,
    rows: Ints,
    scores: Floats,
    leading: Mapping[int, Finding],
) -> list[Explanation]:
    """`taken` holds just the rows to explain; `rows` are their positions in the table.

    `leading` has the findings of other checks, which then give the sentence.
    """
    batch = max(1, min(250, BATCH_CELLS // taken.matrix.shape[1]))
    found: dict[int, Explanation] = {}
    for own in standpoints(background, taken):
        explainer = _Explainer(detector, own, rows[own.places].tolist(), scores[own.places])
        for start in range(0, len(own.places), batch):
            if len(rows) > batch:
                progress.report("Finding reasons", len(found) / len(rows))
            places = range(start, min(start + batch, len(own.places)))
            found |= {each.row: each for each in explainer.explain(places)}
    return [
        _led_by(leading[row], found[row]) if row in leading else found[row] for row in rows.tolist()
    ]


def brief_reasons(
    background: Background, taken: Prepared, rows: Ints, scores: Floats
) -> dict[int, Finding]:
    """Each row's farthest column against all ordinary rows, where there are too many to score."""
    found: dict[int, Finding] = {}
    for own in standpoints(background, taken) if len(rows) else ():
        found |= _brief_reasons(own, rows[own.places], scores[own.places])
    return found


def _brief_reasons(standpoint: Standpoint, rows: Ints, scores: Floats) -> dict[int, Finding]:
    background, taken, who = standpoint.background, standpoint.taken, f"most rows{standpoint.whose}"
    preparation, found = taken.preparation, {}
    starts = [span.start for span in preparation.spans.values()]
    distances = np.maximum.reduceat(np.abs(background.standardised(taken.matrix)), starts, axis=1)
    distances[np.isnan(np.column_stack(list(taken.values.values())))] = -1
    order = np.argsort(-distances, axis=1, kind="stable")[:, :2]
    for place, (name, kind) in enumerate(preparation.kinds.items()):
        usual = np.sort(present(background.values[:, place]))
        usual = usual[np.linspace(0, len(usual) - 1, min(len(usual), 41)).astype(np.int64)]
        own = np.flatnonzero(order[:, 0] == place)
        for at, cell in zip(own, _cells(taken, name, own), strict=True):
            named = {}
            if distances[at, place] >= 0:
                named[name] = kind.clause(name, float(taken.values[name][at]), cell, usual, who)
            names = [preparation.scored[each] for each in order[at]]
            found[int(rows[at])] = Finding(
                row=int(rows[at]),
                kind=WHOLE_ROW,
                strength=float(scores[at]),
                **_worded(named, names),
            )
    return found


def _cells(taken: Prepared, name: str, rows: Ints) -> list[Any]:
    """Dates come as written, since their values have lost the zone."""
    cells = taken.table.frame[name]
    return taken.table.written(name, rows) if cells.dtype.kind == "M" else cells.iloc[rows].tolist()


def _worded(clauses: dict[str, Clause], leading: list[str]) -> dict[str, Any]:
    """A clause whose value is like its peers' is no reason, and is never given as one."""
    named = {name: each for name, each in clauses.items() if each.stands_out}
    if not named:
        which = (
            f"the combination of {listing(leading)}" if len(leading) > 1 else f"its {leading[0]}"
        )
        text = f"no value stands out by itself; its score is mostly due to {which}"
        return {
            "sentence": text if clauses else "every value is missing",
            "columns": tuple(leading),
            "oddities": ("unusual combination",),
        }
    return {
        "sentence": ". ".join(each.text for each in named.values()),
        "columns": tuple(named),
        "oddities": tuple(each.oddity for each in named.values()),
    }


def _led_by(finding: Finding, explanation: Explanation) -> Explanation:
    """The row has its score for that finding, whatever the detector makes of it."""
    shares = explanation.shares
    blamed = shares.index.isin(finding.columns[:1] if finding.column else finding.columns)
    if blamed.any():
        shares = (0.1 * shares + 0.9 * blamed / blamed.sum()).sort_values(
            ascending=False, kind="stable"
        )
    return replace(explanation, **vars(finding), shares=shares)


class _Explainer:
    """Rows are addressed by their place in `taken`."""

    def __init__(
        self, detector: Detector, standpoint: Standpoint, rows: list[int], scores: Floats
    ) -> None:
        background, taken = standpoint.background, standpoint.taken
        self.detector, self.background, self.taken = detector, background, taken
        self.standpoint = standpoint
        self.rows, self.scores = rows, scores
        kinds = taken.preparation.kinds
        self.names, self.index = list(kinds), pd.Index(list(kinds))
        self.finder = PeerFinder(taken.preparation, background)
        self.values = np.column_stack(list(taken.values.values()))
        ordered = np.sort(background.matrix, axis=0)
        self.finest_column = (ordered[1:] == ordered[:-1]).sum(axis=0).argmin()

    def explain(self, places: range) -> Iterator[Explanation]:
        points, known = self.taken.matrix[places], ~np.isnan(self.values[places])
        with one_blas_thread():
            peers = list(
                map(self.finder.find, points, known, self.rows[places.start : places.stop])
            )
        altered = [
            Perturbations.of(*each, self.background, self.finder.source)
            for each in zip(points, known, peers, strict=True)
        ]
        for place, each, scores in zip(places, altered, self._scores(altered), strict=True):
            yield self._explanation(place, each.shares(scores), each.peers)

    def _scores(self, altered: list[Perturbations]) -> list[Floats]:
        if self.detector.scores_by_batch:  # equal scores leave the shares to the distances
            return [np.zeros(len(each.copies)) for each in altered]
        copies = self.standpoint.as_scored(np.concatenate([each.copies for each in altered]))
        # A training row is left out of its own score, and its altered copies would not be. The
        # smallest of nudges makes them all new rows, so that they compare fairly.
        nudged = copies[:, self.finest_column]
        nudged -= np.where(nudged == 0, 1e-300, nudged * 1e-15)
        ends = np.cumsum([len(each.copies) for each in altered])
        return np.split(self.detector.outlier_score(copies), ends[:-1])

    def _explanation(self, place: int, shares: Floats, peers: Peers) -> Explanation:
        order = np.argsort(-shares, kind="stable")
        leading = [each for each in order[:MOST_LEADING] if shares[each] >= LEADING * shares.max()]
        # A broken relation is worth naming even where this detector makes little of it.
        leading += max(peers.broken, key=lambda pair: shares[list(pair)].sum(), default=())
        group = self.taken.preparation.shape.group
        clauses = {
            self.names[column]: self._clause(place, column, peers)
            for column in dict.fromkeys(leading)
            if not np.isnan(self.values[place, column]) and self.names[column] != group
        }
        return Explanation(
            row=self.rows[place],
            kind=WHOLE_ROW,
            strength=float(self.scores[place]),
            shares=pd.Series(shares[order], self.index.take(order), name="share"),
            similar_rows=self.standpoint.rows_among(peers.nearest)[:SIMILAR_ROWS],
            **_worded(clauses, [self.names[each] for each in dict.fromkeys(leading)]),
        )

    def _clause(self, place: int, column: int, peers: Peers) -> Clause:
        name, value = self.names[column], float(self.values[place, column])
        kind = self.taken.preparation.kinds[name]
        cell = _cells(self.taken, name, np.array([place]))[0]
        ordinary = self.background.values[:, column]
        similar = ordinary[peers.by_candidate.get(column, peers.nearest)]
        who = f"similar rows{self.standpoint.whose}"
        # A value that is common elsewhere makes sense only beside the column it goes with.
        if column in peers.partners and (ordinary <= value).any() and (ordinary >= value).any():
            who = f"rows{self.standpoint.whose} with similar {self.names[peers.partners[column]]}"
        return kind.clause(name, value, cell, np.sort(present(similar)), who)
