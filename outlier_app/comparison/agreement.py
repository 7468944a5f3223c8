"""Where several rankings of the same rows agree, and where they part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.result import Result


def overlap(first: Bools, second: Bools) -> float:
    """Rows that both flag, over rows that either flags; NaN if neither flags any."""
    either = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / either if either else np.nan


@dataclass(frozen=True, eq=False)
class Agreement:
    results: Sequence[Result]

    @cached_property
    def rank_correlation(self) -> Floats:
        """Spearman's, for each pair; NaN for a detector that scores all rows alike."""
        with np.errstate(invalid="ignore"):
            return np.atleast_2d(np.corrcoef([_mid_ranks(each) for each in self.results]))

    @cached_property
    def flag_overlap(self) -> Floats:
        return np.array([[overlap(a.flags, b.flags) for b in self.results] for a in self.results])

    @cached_property
    def consensus(self) -> Ints:
        """Each row's rank by the mean of its ranks; 1 is the most outlying."""
        return pd.Series(sum(map(_mid_ranks, self.results))).rank(method="min").to_numpy(np.int64)

    @cached_property
    def votes(self) -> Ints:
        """How many detectors flag each row."""
        return np.sum([each.flags for each in self.results], axis=0)

    @cached_property
    def spread(self) -> Ints:
        """The gap between each row's best and worst rank."""
        return np.ptp([each.ranks for each in self.results], axis=0)

    @cached_property
    def consensus_order(self) -> Ints:
        return np.argsort(self.consensus, kind="stable")

    @cached_property
    def disputed_order(self) -> Ints:
        """Rows that only some detectors flag, then the rest; the widest spread first in each.

        Spread alone would put ordinary rows first, whose order is mostly noise.
        """
        split = (self.votes > 0) & (self.votes < len(self.results))
        return np.argsort(-(self.spread + split * len(split)), kind="stable")


def _mid_ranks(result: Result) -> Floats:
    """Tied rows get the mean of the places they fill, where `Result.ranks` gives the best."""
    return result.ranks + (np.bincount(result.ranks)[result.ranks] - 1) / 2
