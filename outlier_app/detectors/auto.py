"""The default detector. docs/auto.md has the method."""

import math

import numpy as np

from outlier_app.array_specs import require
from outlier_app.arrays import batches
from outlier_app.kernels.hashing import hash_rows
from outlier_app.kernels.linear import project
from outlier_app.kernels.references import Distances, measure, nearest_references
from outlier_app.kernels.spread import LARGEST_VALUE, ColumnSpread, skewness
from outlier_app.kernels.threads import map_rows

from ._base import Bools, Detector, Floats, Info, Ints, Mechanism, Paper

PAIRED_ROWS = 2048  # rows are measured against the midpoints of these, which makes the time linear
LONGEST_PAIR = 2.0  # in distances between the rows around either end
FEW_ROWS = 200  # a smaller table needs more midpoints than a matching gives, to show its shape
SPACING_ROWS = 6
CORE_ROWS = 600
PILE_ROWS = 5  # a row with this many copies is no one's own
MIN_SHARE = 0.1  # a group with this share of the rows is a cluster, not outliers
MIN_ROWS = 20  # in a small table, a cluster also needs this many rows
SAMPLES = 64
SAMPLE_SIZE = 32  # large enough to follow the core's shape, small enough to smooth its noise
SKEW_STRETCH = 1 / 3  # a column's long side counts up to twice as much as its short side
NEIGHBOURS = 4
NEIGHBOUR_WEIGHT = 1.0  # of the neighbours' distance from the core, added to the row's own
ONE_COLUMN_PENALTY = 1.0  # the largest of many columns is high by chance
USUAL_RATIO = 1.4  # local distance ratios up to this are common in noise
LOCAL_WEIGHT = 5.0  # a ratio of 2.5 counts like 3 standard deviations
# The local score's factor by Mahalanobis score: sparse rows are expected at the edge of a table.
EDGE_SCORES, LOCAL_FACTORS = (-1, 0, 4), (2, 1, 0.5)
# Evenly spread rows are all about equally far from the core. Without a floor on that distance's
# unit, the ends of a line or the corners of a plane would stand out.
UNIT_FLOOR = 2.0
FEWEST_LEVELS = 5  # a column with fewer values holds categories, not rounded measurements
NORMAL_90 = 1.2816  # the 90th percentile of normal data, in standard deviations
CORE_SHARE = 0.75  # as is usual for MCD: a quarter of the rows may be outliers
REFITS = 3
GROUP_COLUMNS = 256  # wider tables are whitened in groups, which keeps the time linear
LEAST_VARIANCE = 0.01  # of a column in the core, as a share of its variance in the table
BLOCK_CELLS = 1 << 16  # scored together: few enough to stay in the cache
RIDGE = 1e-3  # even an exact relation between columns is allowed this much variance


class Auto(Detector):
    """Checks each cell against its row and its column, and each row against the rest."""

    info = Info(
        key="auto",
        name="Automatic",
        family="Automatic",
        paper=Paper(
            "Sugiyama and Borgwardt, 2013", "Rapid distance-based outlier detection via sampling"
        ),
        thinks="It sets the oddest quarter of the rows aside, to find the core of the table, and "
        "asks three questions of every row. Is it far from the core? Does it break a relation "
        "between columns? Is it much lonelier than its own neighbours? The answers are put on one "
        "scale, where a typical row has about 0, and the highest is the score. Only the first "
        "question comes from the paper.",
        fails="Size alone tells a group of outliers from a legitimate one: a far group with under "
        "a tenth of the rows ranks high, and a larger one passes for ordinary. A curved relation "
        "among many unrelated columns goes unseen.",
        sample="two_densities",
        score_range=(-math.inf, math.inf),
        exact_rows=10_000,
        standardised=True,
        runs_checks=True,
    )
    _stored = """
        median_:float[column] deviation_:float[column] stretch_:float[column]
        references_:float[reference,column] samples_:index[member,sample]<reference
        core_distances_:float[reference] centre_:float[column] whitening_:float[column,axis?]
        scales_:float[3,2] spacings_:float[reference] slack_:float neighbours_:count
        neighbour_weight_:float
    """

    def _fit(self, X: Floats) -> None:
        generator = self._generator()
        self.neighbours_, self.neighbour_weight_ = NEIGHBOURS, NEIGHBOUR_WEIGHT
        self.median_, self.deviation_ = ColumnSpread.of(X)
        # A column that is mostly one value has no short side: its rare values are far out already.
        off_median = (self.median_ != X).mean(axis=0)
        self.stretch_ = SKEW_STRETCH * np.tanh(skewness(X - self.median_)) * off_median
        rows = X[generator.permutation(len(X))[:PAIRED_ROWS]]
        self.references_, spacings = _references(rows, _spacings(self._stretched(rows)))
        self._rebuild()

        core_rows, exponent = _core(self._stretched(rows[:CORE_ROWS]))
        core, _ = _core(self._stretched_references)
        self.samples_ = _draw_samples(core, generator)
        self.core_distances_ = self._measure(self.references_).to_samples
        self.centre_, self.whitening_ = _fit_ellipsoid(
            self._standardised(X), self._standardised(rows[core_rows])
        )
        far, *whitened = self._raw_scores(X, found := self._measure(X))
        self.scales_ = np.array([_scale(far, UNIT_FLOOR * exponent**2), *map(_scale, whitened)])
        self.spacings_ = spacings
        # Rows do not lie quite as far from the midpoints as from one another.
        own, usual = self._spacings(found)
        self.spacings_ *= np.clip(np.median(own / usual), 0.3, 2)
        self.slack_ = float(np.median(self.spacings_) + _rounding(X[:PAIRED_ROWS])) / 2
        self.notes_.append(
            "The automatic detector measured each whole row's distance from the core of the table, "
            "how far it breaks the relations between columns and how much lonelier it is than its "
            "neighbours, and kept the strongest evidence."
        )

    def _check_state(self) -> None:
        require(len(self.references_) > 1, "references_")

    def _rebuild(self) -> None:
        self._stretched_references = self._stretched(self.references_)
        self._standardised = ColumnSpread(self.median_, self.deviation_).standardised

    def _to_internal(self, X: Floats) -> Floats:
        """It neither keeps nor changes the rows, so most tables need no copy."""
        is_ready = self.varying_.all() and self.unit_ == 1 and X.flags.c_contiguous
        is_ready = is_ready and max(-X.min(initial=0), X.max(initial=0)) <= LARGEST_VALUE
        return X if is_ready else super()._to_internal(X)

    def _score(self, X: Floats) -> Floats:
        return map_rows(self._score_block, max(64, BLOCK_CELLS // X.shape[1]), X)

    def _score_block(self, X: Floats) -> Floats:
        found = self._measure(X)
        typical, unit = self.scales_.T[:, :, None]
        far, relations, one_column = (self._raw_scores(X, found) - typical) / unit
        local = self._local_score(found) * np.interp(relations, EDGE_SCORES, LOCAL_FACTORS)
        return np.max([far, relations, one_column - ONE_COLUMN_PENALTY, local], axis=0)

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism(neighbours=self.references_[self._measure(row[None]).nearest[0]])

    def _raw_scores(self, X: Floats, found: Distances) -> Floats:
        of_neighbours = _row_means(self.core_distances_.take(found.nearest))
        whitened = _whitened_sizes(self._standardised(X), self.centre_, self.whitening_)
        # Whitening gives long tails to ordinary skewed data; the root keeps them in proportion.
        return np.vstack(
            [found.to_samples + self.neighbour_weight_ * of_neighbours, np.sqrt(whitened)]
        )

    def _local_score(self, found: Distances) -> Floats:
        own, usual = self._spacings(found)
        ratio = (own + self.slack_) / (usual + self.slack_)
        # Where one column decides the distances, the gaps between rows vary far more by chance.
        columns = (self.deviation_ / self.deviation_.max()).sum()
        return LOCAL_WEIGHT * min(1, columns / 2) * np.log(ratio / USUAL_RATIO)

    def _spacings(self, found: Distances) -> tuple[Floats, Floats]:
        """Each row's distance to its nearest references, and what is usual around them."""
        return _row_means(found.distances[:, :2]), _row_means(self.spacings_.take(found.nearest))

    def _measure(self, X: Floats) -> Distances:
        neighbours = min(self.neighbours_, len(self.references_) - 1)
        return measure(self._stretched(X), self._stretched_references, self.samples_, neighbours)

    def _stretched(self, X: Floats) -> Floats:
        """Outliers tend to lie on a column's long side: often they are what made it long."""
        offsets = X - self.median_
        return offsets + self.stretch_ * np.abs(offsets)


def _row_means(few_columns: Floats) -> Floats:
    """NumPy's reductions are slow along short rows."""
    return sum(few_columns.T) / few_columns.shape[1]


def _references(rows: Floats, spacings: Floats) -> tuple[Floats, Floats]:
    """Points that lie where the rows do, and the rows' spacing around each.

    None of them is a row, so that a saved model holds no row.
    """
    found = _neighbours(rows, rows)
    pairs = _forest(found) if len(rows) <= FEW_ROWS else _matching(rows, found)
    # Halfway to a lonely row there are no rows, and a point there would keep it company.
    lengths = np.abs(rows[pairs[:, 0]] - rows[pairs[:, 1]]).sum(axis=1)
    close = lengths <= LONGEST_PAIR * found.distances[:, :3].mean(axis=1)[pairs].min(axis=1)
    pairs = pairs[close] if close.mean() > 0.5 else pairs
    hashes, copies = np.unique(hash_rows(rows), return_counts=True)
    pairs = pairs[~np.isin(hash_rows(rows[pairs].mean(axis=1)), hashes[copies < PILE_ROWS])]
    if len(pairs) < 4:
        line = rows.mean(axis=0) + np.linspace(-1.1, 1.1, 4)[:, None] * rows.std(axis=0)
        return line, np.full(4, spacings.mean())
    midpoints = rows[pairs].mean(axis=1)
    return midpoints, spacings[_neighbours(midpoints, rows).nearest[:, :3]].mean(axis=1)


def _neighbours(points: Floats, rows: Floats) -> Distances:
    return measure(points, rows, np.zeros((0, 1), np.int64), min(len(rows) - 1, 8))


def _forest(found: Distances) -> Ints:
    """Each row with its nearest. Without cycles, the midpoints do not determine the rows."""
    own = np.arange(len(found.nearest))
    nearest = np.where(found.nearest[:, 0] == own, found.nearest[:, -1], found.nearest[:, 0])
    return np.column_stack([own, nearest])[(nearest[nearest] != own) | (nearest > own)]


def _matching(rows: Floats, found: Distances) -> Ints:
    """Pairs of neighbours, the closest first. No row is in two, and a few are in none."""
    neighbours, free, pairs = found.nearest.tolist(), [True] * len(rows), []
    for row in np.argsort(found.distances[:, 0], kind="stable").tolist():
        other = next((each for each in neighbours[row] if free[each] and each != row), None)
        if free[row] and other is not None:
            pairs.append((row, other))
            free[row] = free[other] = False
    rest = np.flatnonzero(free)
    if len(rest) > 0.6 * len(rows):  # equal rows all list the same few neighbours
        ordered = rest[np.lexsort(rows[rest].T)]
        return np.vstack([pairs, ordered[: len(rest) // 2 * 2].reshape(-1, 2)])
    if len(rest) < max(8, len(rows) / 8):
        return np.array(pairs)
    return np.vstack([pairs, rest[_matching(rows[rest], _neighbours(rows[rest], rows[rest]))]])


def _core(references: Floats) -> tuple[Ints, float]:
    """The references with the nearest k-th neighbours, and 1 / the intrinsic dimension."""
    size = max(math.ceil(MIN_SHARE * len(references)), min(MIN_ROWS, len(references) // 3))
    distances = nearest_references(references, size)
    near, far = np.median(distances[:, [(size - 1) // 2, -1]], axis=0)
    exponent = min(1.0, math.log2(far / near)) if near else 0.0
    return np.flatnonzero(_in_core(distances[:, -1])), exponent


def _draw_samples(rows: Ints, generator: np.random.Generator) -> Ints:
    """A sample in each column. Cut from permutations, they use every row about as often."""
    size = max(2, min(SAMPLE_SIZE, len(rows) // 2))
    per_shuffle = len(rows) // size
    shuffles = generator.permuted(np.tile(rows, (math.ceil(SAMPLES / per_shuffle), 1)), axis=1)
    return shuffles[:, : per_shuffle * size].reshape(-1, size)[:SAMPLES].T


def _spacings(rows: Floats) -> Floats:
    """The mean distance to the nearest distinct rows: duplicates add no density."""
    distinct, copy_of = np.unique(rows, axis=0, return_inverse=True)
    if len(distinct) < 3:
        return np.full(len(rows), np.abs(distinct).sum() or 1.0)
    return nearest_references(distinct, min(SPACING_ROWS, len(distinct) - 1)).mean(axis=1)[copy_of]


def _rounding(rows: Floats) -> float:
    """The distance of one step in every column: counts and ratings are no finer than that."""
    steps = np.diff(np.sort(rows, axis=0), axis=0)
    measured = (steps > 0).sum(axis=0) + 1 >= FEWEST_LEVELS
    return np.where(steps > 0, steps, np.inf).min(axis=0)[measured].sum()


def _scale(values: Floats, floor: float = 0.0) -> tuple[float, float]:
    """The median, and the standard deviation of a normal with the same 90th percentile."""
    typical, high = np.quantile(values, [0.5, 0.9], method="lower")
    unit = (high - typical) / NORMAL_90 or (values - typical).clip(0).mean()
    # A few rows can agree closely by chance, and those of a perfect ring differ only by rounding.
    return typical, max(unit, typical * max(floor, 2 / len(values), 1e-3), 1e-100)


def _in_core(scores: Floats) -> Bools:
    return scores <= np.quantile(scores, CORE_SHARE)


def _fit_ellipsoid(Z: Floats, core: Floats) -> tuple[Floats, Floats]:
    """A centre and whitening by regularised C-steps, as in MCD. Z is standardised."""
    # A column that is mostly one value is constant in the core, which must not magnify the rest.
    least_variances = np.maximum(LEAST_VARIANCE, (Z == 0).mean(axis=0))
    for _ in range(REFITS - 1):
        core = Z[_in_core(_whitened_sizes(Z, *_whitening(core, least_variances))[0])]
    return _whitening(core, least_variances)


def _whitened_sizes(Z: Floats, centre: Floats, whitening: Floats) -> tuple[Floats, Floats]:
    """Each whitened row's length, which is its Mahalanobis distance, and its largest entry."""
    total, largest = np.zeros(len(Z)), np.zeros(len(Z))
    for group in batches(Z.shape[1], GROUP_COLUMNS):
        block = whitening[group]
        squares = project(Z[:, group], centre[group], block[:, : len(block)]) ** 2
        total += squares.sum(axis=1)
        largest = np.maximum(largest, np.asfortranarray(squares).max(axis=1))
    return np.sqrt(total), np.sqrt(largest)


def _whitening(core: Floats, least_variances: Floats) -> tuple[Floats, Floats]:
    """The groups' square matrices are stacked, a row for each column of the table."""
    centre = core.mean(axis=0)
    deviations = np.sqrt(np.maximum(core.var(axis=0), least_variances))
    whitening = np.zeros((len(centre), min(len(centre), GROUP_COLUMNS)))
    for group in batches(len(centre), GROUP_COLUMNS):
        scaled = (core[:, group] - centre[group]) / deviations[group]
        correlations = scaled.T @ scaled / len(core)
        np.fill_diagonal(correlations, 1)
        variances, directions = np.linalg.eigh(correlations)
        # With few rows for each column, the smallest variances are small by chance.
        variances += RIDGE + (len(variances) / len(core)) ** 2
        # ZCA whitening keeps each entry as close as possible to its own column.
        inverse_root = directions / np.sqrt(variances) @ directions.T
        whitening[group, : len(variances)] = inverse_root / deviations[group, None]
    return centre, whitening
