"""Each column's share in a row's score, from the detector's scores of altered copies of the row.

A column's share is the fall in the score when it alone is replaced by a value of similar rows. That
finds a far value, and both halves of a broken relation. It misses columns that only matter
together, as when either of two far values saturates the score. What is left unexplained goes to the
columns that raise the score of a background row when they are inserted into it.
"""

from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints

from .background import Background
from .peers import Peers

REPAIRS = 3  # for each candidate: a low, a middle and a high value among its peers
BACKGROUND_ROWS = 2


@dataclass(frozen=True)
class Perturbations:
    """The altered copies of one row. Each candidate column is a feature; the rest are one more."""

    copies: Floats  # the row, the background rows, then each feature's repairs and insertions
    features: Bools  # a row for each feature, over the scored columns
    peers: Peers

    @classmethod
    def of(
        cls, point: Floats, known: Bools, peers: Peers, background: Background, source: Ints
    ) -> "Perturbations":
        """`source` is the scored column behind each matrix column."""
        features = np.array(list(peers.by_candidate))[:, None] == np.arange(len(known))
        substitutes = _spread_of(peers.by_candidate, background)
        if (others := known & ~features.any(axis=0)).any():
            features = np.vstack([features, others])
            substitutes = np.vstack([substitutes, np.resize(peers.nearest, REPAIRS)])
        background_rows = background.matrix[np.resize(peers.nearest, BACKGROUND_ROWS)]
        altered = features[:, None, source]
        # A gap was filled to match the row's oddities, and would preserve them in a repair.
        start = np.where(known[source], point, background_rows[0])
        repairs = np.where(altered | ~known[source], background.matrix[substitutes], point)
        insertions = np.where(altered, point, background_rows)
        copies = np.vstack([start, background_rows, *repairs, *insertions])
        return cls(copies, features, peers)

    def shares(self, scores: Floats) -> Floats:
        """One for each scored column, from the scores of `copies`. They sum to 1."""
        scores = scores / (np.abs(scores).max() or 1)
        own, background_rows, rest = (
            scores[0],
            scores[1 : 1 + BACKGROUND_ROWS],
            scores[1 + BACKGROUND_ROWS :],
        )
        repaired, inserted = np.split(rest, [REPAIRS * len(self.features)])
        # The fall that every repair achieves: a single value may lower the score by chance.
        falls = (own - repaired.reshape(-1, REPAIRS).max(axis=1)).clip(0)
        excess = max(own - background_rows.min(), 0)
        rises = (
            (inserted.reshape(-1, BACKGROUND_ROWS) - background_rows).mean(axis=1).clip(0, excess)
        )

        squares = self.features * (self.peers.distances**2 + 1e-9)
        # Inserting even a harmless value can break a tight relation, but such a value is near.
        reach = np.sqrt(squares.max(axis=1)).clip(max=10)
        contributions = falls + max(excess - falls.sum(), 0) * _normalised(rises * reach)
        if not contributions.any():
            contributions = squares.sum(axis=1)
        by_column = contributions @ (squares / squares.sum(axis=1, keepdims=True))
        for pair in map(list, self.peers.broken):
            # Either half mends the relation; which does so better is down to chance.
            if by_column[pair].all():
                by_column[pair] = by_column[pair].max()
        return _normalised(by_column)


def _spread_of(peers: dict[int, Ints], background: Background) -> Ints:
    """For each candidate, its peers with a low, a middle and a high value."""
    rows = np.array(list(peers.values()))
    order = background.values[rows.T, list(peers)].T.argsort(kind="stable")
    edge, middle = rows.shape[1] // 10, rows.shape[1] // 2
    return np.take_along_axis(rows, order[:, [edge, middle, -1 - edge]], axis=1)


def _normalised(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1)
