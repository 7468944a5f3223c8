from functools import partial
from typing import Annotated

from outlier_app.far_rows import LARGE_TABLE, fit_ranges, range_ratios
from outlier_app.kernels.isolation import Forest, expected_lengths, grow_trees, total_path_lengths
from outlier_app.kernels.threads import map_rows, meanwhile

from ._base import Detector, Floats, Info, Paper, Param

USUAL_SAMPLE = 256
# Trees times the rows in each; the forest takes up to 64 bytes for every one.
LARGEST_FOREST = 1 << 24
_ROWS_PER_BLOCK, _CELLS_PER_BLOCK = 4096, 1 << 17  # the second pass finds them in the cache


class IsolationForest(Detector):
    """A row is outlying when a few random cuts are enough to separate it from the rest."""

    info = Info(
        key="iforest",
        name="Isolation forest",
        family="Trees",
        paper=Paper("Liu, Ting and Zhou, 2008", "Isolation forest", "10.1109/ICDM.2008.17"),
        thinks="Each tree picks a column at random, cuts it at a random value, and repeats on both "
        "sides. A row in a crowd survives many cuts before it is alone; a row out on its own is "
        "cut off early. The fewer cuts the trees need on average, the higher the score.",
        fails="Its cuts run along the axes, so it sees boxes: it overlooks a row in a hole or just "
        "off a slanted band. To its trees, far beyond the edge of the data is the same as at the "
        "edge.",
        sample="doughnut",
        score_range=(0, 1),
    )
    _stored = """
        columns_:index[tree,2^depth]<column cuts_:float[tree,2^depth] lengths_:float[tree,2^depth]
        expected_length_:positive middles_:float[column] widths_:float[column]
    """
    n_trees: Annotated[
        int, Param("More trees give steadier scores.", ge=1, le=20_000, slider=(10, 500))
    ] = 200
    max_samples: Annotated[
        int, Param("Most rows that one tree is grown on.", ge=2, slider=(8, 2048), log=True)
    ] = USUAL_SAMPLE

    def _fit(self, X: Floats) -> None:
        most = min(len(X), LARGEST_FOREST // int(self.n_trees))
        # The default is meant as "up to", so a small table is no cause for a note.
        is_default = self.max_samples == USUAL_SAMPLE
        size = min(USUAL_SAMPLE, most) if is_default else self._cap("max_samples", most)
        random = self._generator()
        seed = int(random.integers(1 << 32))
        grow = partial(grow_trees, X, self.n_trees, size, seed)
        with meanwhile(grow, worthwhile=len(X) > LARGE_TABLE) as trees:
            self.middles_, self.widths_ = fit_ranges(X, random)
            self.columns_, self.cuts_, self.lengths_ = trees()
        self.expected_length_ = float(expected_lengths(size)[-1])

    def _to_internal(self, X: Floats) -> Floats:
        """It does not keep the rows and bounds the values itself, so most tables need no copy."""
        is_ready = self.varying_.all() and self.unit_ == 1 and X.flags.carray
        return X if is_ready else super()._to_internal(X)

    def _score(self, X: Floats) -> Floats:
        forest = Forest.of(self.columns_, self.cuts_, self.lengths_)

        def scores(rows: Floats) -> Floats:
            ratios = range_ratios(rows, self.middles_, self.widths_)
            lengths = total_path_lengths(rows, forest) / ratios / len(self.cuts_)
            return 2.0 ** (-lengths / self.expected_length_)

        return map_rows(scores, min(_ROWS_PER_BLOCK, _CELLS_PER_BLOCK // X.shape[1] + 100), X)
