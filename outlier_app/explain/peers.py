"""For one row: the columns worth examining, and for each the ordinary rows that resemble it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.threads import one_blas_thread
from outlier_app.prepare.preparation import Preparation

from .background import Background

MOST_CANDIDATES = 10
PEERS = 12
# The cap on a squared difference in one column, in standard deviations.
# Without it, the column that makes a row odd would choose its peers.
LARGEST_SQUARE = 6.0
BASE_WEIGHT = 0.1
RELATED = 0.5


@dataclass(frozen=True)
class Peers:
    """Columns are positions in `Preparation.scored`, and rows are positions in the background."""

    nearest: Ints  # over all columns, nearest first
    by_candidate: dict[int, Ints]  # alike in everything but that column, nearest first
    partners: dict[int, int]  # the column that a candidate goes with most, if it does strongly
    broken: list[tuple[int, int]]  # related columns with values that are common, but not together
    distances: Floats  # of each column from the nearest rows, in standard deviations


class PeerFinder:
    @one_blas_thread()
    def __init__(self, preparation: Preparation, background: Background) -> None:
        self.background = background
        widths = [kind.width for kind in preparation.kinds.values()]
        self.starts = np.cumsum([0, *widths[:-1]])
        self.source = np.repeat(np.arange(len(widths)), widths)
        clipped = background.standard.clip(-4, 4)
        self.centre, self.lows, self.highs = (
            clipped.mean(axis=0),
            clipped.min(axis=0),
            clipped.max(axis=0),
        )
        self.linear = _unit_columns(clipped)
        # Distance from the middle shows the relations that a correlation misses: arcs and rings.
        self.absolute = _unit_columns(np.abs(clipped - self.centre))
        self.weights: dict[int, np.ndarray] = {}
        if len(widths) > MOST_CANDIDATES:
            _, sizes, self.directions = np.linalg.svd(self.linear, full_matrices=False)
            # More columns than rows leave directions unseen; the ridge keeps them in proportion.
            ridge = 0.01 + (clipped.shape[1] / len(clipped)) ** 2
            self.explained = sizes**2 / (sizes**2 + ridge)
            self.leverage = np.sqrt((1 - self.explained @ self.directions**2).clip(1e-6) * ridge)

    def find(self, point: Floats, known: Bools, position: int) -> Peers:
        """`known` says which columns hold a value; `position` is the row's own in the table."""
        own = self.background.standardised(point)
        squares = self.background.standard - own
        np.minimum(np.square(squares, out=squares), LARGEST_SQUARE, out=squares)
        squares[:, ~known[self.source]] = 0
        itself = np.flatnonzero(self.background.rows == position)
        count = int(np.clip(len(squares) // 6, 3, PEERS))
        count = min(count, len(squares) - len(itself))

        def closest(weights: np.ndarray) -> Ints:
            apart = weights @ squares.T
            apart[:, itself] = np.inf
            chosen = np.argpartition(apart, count - 1)[:, :count]
            order = np.take_along_axis(apart, chosen, axis=1).argsort(kind="stable")
            return np.take_along_axis(chosen, order, axis=1)

        nearest = closest(np.ones((1, len(own)), np.float32))[0]
        offsets = np.abs(own - np.sort(self.background.standard[nearest], axis=0)[count // 2])
        distances = np.maximum.reduceat(offsets, self.starts).astype(np.float64) * known
        candidates = self._candidates(own, distances, known)
        weights = np.array([self._weights(candidate) for candidate in candidates])
        by_candidate = dict(zip(candidates, closest(weights), strict=True))
        weights *= known[self.source]
        related = np.flatnonzero(weights.max(axis=1) > _weight(RELATED))
        partners = {candidates[at]: int(self.source[weights[at].argmax()]) for at in related}
        atypical = {each for each in partners if self._is_atypical(own, each, by_candidate[each])}
        broken = [(each, other) for each, other in partners.items() if {each, other} <= atypical]
        return Peers(nearest, by_candidate, partners, broken, distances)

    def _is_atypical(self, own: np.ndarray, candidate: int, peers: Ints) -> bool:
        """Whether a value is within the ordinary range, yet far from its peers' values."""
        column = self.starts[candidate]
        theirs = self.background.standard[peers, column].tolist()
        low, high, value = min(theirs), max(theirs), own[column]
        common = self.lows[column] <= value <= self.highs[column]
        return bool(common and max(low - value, value - high) > max(high - low, 0.5))

    def _candidates(self, own: np.ndarray, distances: Floats, known: Bools) -> list[int]:
        """On a wide table: the columns farthest from similar rows, or from their regression."""
        columns = np.flatnonzero(known) if known.any() else np.arange(len(known))
        if len(columns) <= MOST_CANDIDATES:
            return list(columns.tolist())
        offsets = own - self.centre
        residuals = offsets - (self.explained * (self.directions @ offsets)) @ self.directions
        deviations = np.maximum.reduceat(np.abs(residuals) / self.leverage, self.starts)
        # The two rankings take turns, since one far column distorts every regression it is in.
        turns = np.argsort([-distances[columns], -deviations[columns]], kind="stable").T.ravel()
        return list(dict.fromkeys(columns[turns[: 2 * MOST_CANDIDATES]].tolist()))[:MOST_CANDIDATES]

    def _weights(self, candidate: int) -> np.ndarray:
        """How much each matrix column counts in finding peers: the more related, the more."""
        if candidate not in self.weights:
            own = self.source == candidate
            probes = np.hstack([self.linear[:, own], self.absolute[:, own]]).T
            shared = np.maximum((probes @ self.linear) ** 2, (probes @ self.absolute) ** 2)
            chance = 3 * math.log(1 + len(own)) / len(self.linear)
            self.weights[candidate] = _weight((shared.max(axis=0) - chance).clip(0, 1)) * ~own
        return self.weights[candidate]


def _weight(shared_variance: Any) -> Any:
    return BASE_WEIGHT + shared_variance / (1.05 - shared_variance)


def _unit_columns(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.linalg.norm(centred, axis=0).clip(1e-3)
