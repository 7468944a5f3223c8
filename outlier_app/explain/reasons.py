"""Why a row has its score: each input column's share, and a sentence. See docs/reasons.md."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Floats, Ints
from outlier_app.detectors import Detector
from outlier_app.prepare.fitting import Preparation

from .background import Background
from .clauses import Finding, finding
from .peers import PeerFinder, Peers
from .shares import Trial

__all__ = ["REASON_LIMIT", "Background", "Explanation", "explain_taken"]

REASON_LIMIT = 500
SIMILAR_ROWS = 5
MOST_LEADING = 3
LEADING = 0.35  # a column is named if its share is at least this part of the largest
BATCH_CELLS = 30_000  # of the rows explained together; each has some sixty altered copies


@dataclass(frozen=True, eq=False)
class Explanation:
    row: int
    shares: pd.Series  # by input column, largest first; they sum to 1
    sentence: str
    similar_rows: Ints  # positions in the table; none under a saved model
    columns: tuple[str, ...]  # those that the sentence is about
    oddities: tuple[str, ...]  # the same in a word or two each: "high amount"


def explain_taken(
    detector: Detector,
    preparation: Preparation,
    background: Background,
    frame: pd.DataFrame,
    points: Floats,
    rows: Ints,
) -> list[Explanation]:
    """`frame` and `points` hold just the rows to explain; `rows` are their places in the table."""
    explainer = _Explainer(detector, preparation, background, frame)
    batch = max(1, min(250, BATCH_CELLS // points.shape[1]))
    explanations: list[Explanation] = []
    for start in range(0, len(rows), batch):
        if len(rows) > batch:
            progress.report("Finding reasons", start / len(rows))
        part = slice(start, start + batch)
        explanations += explainer.explain(start, rows[part].tolist(), points[part])
    return explanations


class _Explainer:
    """Rows are addressed by their place in `frame`, which holds just those to explain."""

    def __init__(
        self,
        detector: Detector,
        preparation: Preparation,
        background: Background,
        frame: pd.DataFrame,
    ) -> None:
        self.detector, self.background, self.frame = detector, background, frame
        self.names, self.index = preparation.scored, pd.Index(preparation.scored)
        self.encoders = list(preparation.encoders.values())
        self.finder = PeerFinder(preparation, background)
        read = list(preparation.read(frame).values())
        self.values = np.column_stack(read)
        self.excess = np.column_stack(
            [encoder.excess(values) for encoder, values in zip(self.encoders, read, strict=True)]
        )
        ordered = np.sort(background.matrix, axis=0)
        self.finest_column = (ordered[1:] == ordered[:-1]).sum(axis=0).argmin()

    def explain(self, first: int, rows: list[int], points: Floats) -> Iterator[Explanation]:
        known = ~np.isnan(self.values[first : first + len(rows)])
        peers = list(map(self.finder.find, points, known, rows))
        trials = [
            Trial.of(*each, self.background, self.finder.source)
            for each in zip(points, known, peers, strict=True)
        ]
        for offset, scores in enumerate(self._scores(trials)):
            shares = trials[offset].shares(scores)
            yield self._explanation(first + offset, rows[offset], shares, peers[offset])

    def _scores(self, trials: list[Trial]) -> list[Floats]:
        probes = np.concatenate([trial.probes for trial in trials])
        # A training row is left out of its own score, and its altered copies would not be. The
        # smallest of nudges makes them all new rows, so that they compare fairly.
        nudged = probes[:, self.finest_column]
        nudged -= np.where(nudged == 0, 1e-300, nudged * 1e-15)
        ends = np.cumsum([len(trial.probes) for trial in trials])
        return np.split(self.detector.outlier_score(probes), ends[:-1])

    def _explanation(self, place: int, row: int, shares: Floats, peers: Peers) -> Explanation:
        excess = self.excess[place]
        if excess.any():
            # Such a row is flagged for its range, whatever the detector makes of it.
            shares = 0.1 * shares + 0.9 * excess / excess.sum()
        order = np.argsort(-shares, kind="stable")
        leading = [each for each in order[:MOST_LEADING] if shares[each] >= LEADING * shares.max()]
        # A broken relation is worth naming even where this detector makes little of it.
        leading += max(peers.broken, key=lambda pair: shares[list(pair)].sum(), default=())
        findings = {
            self.names[column]: self._finding(place, column, peers)
            for column in dict.fromkeys(leading)
            if not np.isnan(self.values[place, column])
        }
        telling = {name: each for name, each in findings.items() if each.stands_out} or findings
        sentence = ". ".join(each.clause for each in telling.values())
        rows = self.background.rows
        return Explanation(
            row=row,
            shares=pd.Series(shares[order], self.index.take(order), name="share"),
            sentence=sentence or "every value is missing",
            similar_rows=rows[peers.nearest[:SIMILAR_ROWS]] if len(rows) else rows,
            columns=tuple(telling),
            oddities=tuple(each.oddity for each in telling.values()),
        )

    def _finding(self, place: int, column: int, peers: Peers) -> Finding:
        name, encoder, value = self.names[column], self.encoders[column], self.values[place, column]
        cell = self.frame[name].iloc[place] if encoder.role == "category" else value
        ordinary = self.background.values[:, column]
        similar = ordinary[peers.by_suspect.get(column, peers.nearest)]
        who = "similar rows"
        # A value that is common elsewhere makes sense only beside the column it goes with.
        if column in peers.partners and (ordinary <= value).any() and (ordinary >= value).any():
            who = f"rows with similar {self.names[peers.partners[column]]}"
        return finding(name, encoder, cell, float(value), similar, who)
