"""Each column's share in a row's score, from the detector's scores of altered copies of the row.

A column earns what the score falls when it alone takes a value of similar rows. That finds a far
value, and both halves of a broken relation. It misses columns that only matter together, as when
either of two far values saturates the score. What is left unexplained goes to the columns that
raise the score of an ordinary row when they are planted in it.
"""

from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints

from .background import Background
from .peers import Peers

REPAIRS = 3  # for each suspect: a low, a middle and a high value among its peers
HOSTS = 2


@dataclass(frozen=True)
class Trial:
    """The altered copies of one row. Its players are each suspect, and all other columns as one."""

    probes: Floats  # the row, the hosts, then the repairs and then the plantings, player by player
    players: Bools  # a row for each player, over the scored columns
    peers: Peers

    @classmethod
    def of(
        cls, point: Floats, known: Bools, peers: Peers, background: Background, source: Ints
    ) -> "Trial":
        """`source` is the scored column behind each matrix column."""
        players = np.array(list(peers.by_suspect))[:, None] == np.arange(len(known))
        donors = _spread_of(peers.by_suspect, background)
        if (others := known & ~players.any(axis=0)).any():
            players = np.vstack([players, others])
            donors = np.vstack([donors, np.resize(peers.nearest, REPAIRS)])
        hosts = background.matrix[np.resize(peers.nearest, HOSTS)]
        altered = players[:, None, source]
        # A gap was filled to match the row's oddities, and would keep them alive in a repair.
        start = np.where(known[source], point, hosts[0])
        repairs = np.where(altered | ~known[source], background.matrix[donors], point)
        plantings = np.where(altered, point, hosts)
        probes = np.vstack([start, hosts, *repairs, *plantings])
        return cls(probes, players, peers)

    def shares(self, scores: Floats) -> Floats:
        """One for each scored column, from the scores of `probes`. They sum to 1."""
        scores = scores / (np.abs(scores).max() or 1)
        own, hosts, rest = scores[0], scores[1 : 1 + HOSTS], scores[1 + HOSTS :]
        repaired, planted = np.split(rest, [REPAIRS * len(self.players)])
        # The fall that every repair achieves: one lucky value does not make a column the cause.
        falls = (own - repaired.reshape(-1, REPAIRS).max(axis=1)).clip(0)
        excess = max(own - hosts.min(), 0)
        rises = (planted.reshape(-1, HOSTS) - hosts).mean(axis=1).clip(0, excess)

        squares = self.players * (self.peers.distances**2 + 1e-9)
        # Planting even a harmless value can break a tight relation, but such a value is near.
        reach = np.sqrt(squares.max(axis=1)).clip(max=10)
        earned = falls + max(excess - falls.sum(), 0) * _normalised(rises * reach)
        if not earned.any():
            earned = squares.sum(axis=1)
        by_column = earned @ (squares / squares.sum(axis=1, keepdims=True))
        for pair in map(list, self.peers.broken):
            # Either half mends the relation; which does so better is an accident of the peers.
            if by_column[pair].all():
                by_column[pair] = by_column[pair].max()
        return _normalised(by_column)


def _spread_of(peers: dict[int, Ints], background: Background) -> Ints:
    """For each suspect, its peers with a low, a middle and a high value."""
    rows = np.array(list(peers.values()))
    order = background.values[rows.T, list(peers)].T.argsort(kind="stable")
    edge, middle = rows.shape[1] // 10, rows.shape[1] // 2
    return np.take_along_axis(rows, order[:, [edge, middle, -1 - edge]], axis=1)


def _normalised(weights: Floats) -> Floats:
    return weights / (weights.sum() or 1)
