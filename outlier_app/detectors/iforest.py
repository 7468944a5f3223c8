"""Isolation forest."""

from typing import Annotated

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.kernels.isolation import expected_lengths, grow_trees, mean_path_lengths

from ._base import Detector
from ._conditioning import LARGEST_VALUE
from ._declaration import Info, Paper, Param

USUAL_SAMPLE = 256
# Trees times the rows in each; the forest takes up to 40 bytes for every one.
LARGEST_FOREST = 1 << 24
# The default forest draws about this many rows in all, so in a larger table most are in no tree.
LARGE_TABLE = 50_000
RANGE_SAMPLE = 10_000
RANGE_TRIM = 10  # values left off each end of that sample


class IsolationForest(Detector):
    """A row is outlying when a few random cuts are enough to separate it from the rest.

    Trees that never saw a far row score it like one at the edge of their sample. So on a large
    table, unlike in the paper, a row far outside a column's usual range gets a shorter path.
    """

    info = Info(
        key="iforest",
        name="Isolation forest",
        family="Trees",
        paper=Paper("Liu, Ting and Zhou, 2008", "Isolation forest", "10.1109/ICDM.2008.17"),
        thinks=(
            "Each tree picks a column at random, cuts it at a random value, and repeats on both "
            "sides. A row in a crowd survives many cuts before it is alone; a row out on its own "
            "is cut off early. The fewer cuts the trees need on average, the higher the score."
        ),
        fails=(
            "Its cuts run along the axes, so it sees boxes: it overlooks a row in a hole or just "
            "off a slanted band. To its trees, far beyond the edge of the data is the same as at "
            "the edge."
        ),
        sample="doughnut",
        score_range=(0, 1),
    )
    n_trees: Annotated[
        int, Param("More trees give steadier scores.", ge=1, le=20_000, slider=(10, 500))
    ] = 200
    max_samples: Annotated[
        int, Param("Most rows that one tree is grown on.", ge=2, slider=(8, 2048), log=True)
    ] = USUAL_SAMPLE

    def _fit(self, X: Floats) -> None:
        most = min(len(X), LARGEST_FOREST // self.n_trees)
        # The default is meant as "up to", so a small table is no cause for a note.
        untouched = self.max_samples == USUAL_SAMPLE
        sample_size = min(USUAL_SAMPLE, most) if untouched else self._cap("max_samples", most)
        random = self._generator()
        seed = int(random.integers(1 << 32))
        self.columns_, self.cuts_, self.lengths_ = grow_trees(
            X, self.n_trees, int(sample_size), seed
        )
        self.expected_length_ = float(expected_lengths(sample_size)[-1])
        self.middles_, self.widths_ = _usual_ranges(X, random)

    def _score(self, X: Floats) -> Floats:
        lengths = mean_path_lengths(
            X, self.columns_, self.cuts_, self.lengths_, self.middles_, self.widths_
        )
        return 2.0 ** (-lengths / self.expected_length_)


def _usual_ranges(X: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The middle and width of each column: boundless if it is nearly constant, or X is small."""
    boundless = np.full(X.shape[1], 2 * LARGEST_VALUE)
    if len(X) <= LARGE_TABLE:
        return np.zeros(X.shape[1]), boundless
    sample = X[random.integers(len(X), size=RANGE_SAMPLE)]
    low, high = np.sort(sample, axis=0)[[RANGE_TRIM, -1 - RANGE_TRIM]]
    return (low + high) / 2, np.where(low < high, high - low, boundless)
