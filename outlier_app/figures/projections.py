"""2-D projections of a wide table: PCA at once, t-SNE and UMAP on at most a few thousand rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from outlier_app import progress
from outlier_app.arrays import Floats, Ints
from outlier_app.errors import InputError
from outlier_app.kernels.threads import in_blocks

TSNE_ROWS = 5_000
PERPLEXITY = 30
UMAP_NEIGHBOURS = 15

_FITTING_CELLS = 2_000_000  # principal axes come from a sample of about this many values
_FAR = 6  # a far outlier is this many times farther out than nine rows in ten
_EMBEDDING_COLUMNS = 50  # wider tables are reduced to their principal axes first
_FEWEST_TO_EMBED = 5
_PLACING_NEIGHBOURS = 5
_EARLY_STEPS, _LATE_STEPS, _STEPS_PER_PREVIEW = 125, 375, 25


@dataclass(frozen=True)
class _Basis:
    """Principal axes, found without the far outliers."""

    centre: Floats
    reach: float  # a row that differs from the centre by more, in any column, is a far outlier
    directions: Floats
    shares: Floats  # of the variance, along each direction

    def distances(self, matrix: Floats) -> Floats:
        return np.abs(matrix - self.centre).max(axis=1)

    def project(self, matrix: Floats) -> Floats:
        """Gross extremes keep their direction and order, but end up within twice the reach."""

        def block(start: int, stop: int) -> Floats:
            rows = matrix[start:stop]
            nearness = self.reach / np.maximum(self.distances(rows), self.reach)
            shrink = nearness * (2 - nearness)
            return ((rows - self.centre) * shrink[:, None]) @ self.directions.T

        rows_per_block = max(1, _FITTING_CELLS // matrix.shape[1])
        return np.concatenate(in_blocks(block, len(matrix), rows_per_block))


@dataclass(frozen=True, eq=False)
class Projection:
    points: Floats
    rows: Ints | None  # the table's rows that `points` stand for, in order; None for all of them
    axes: tuple[str, ...]
    notes: tuple[str, ...]
    basis: _Basis
    linear: bool

    def place(self, points: Floats, matrix: Floats) -> Floats:
        """Where other points, such as cluster centres, fall in this projection of `matrix`.

        An embedding has no formula for that: there, a point goes to its nearest drawn row.
        """
        projected = self.basis.project(points)
        if self.linear or not len(points):
            return projected[:, : len(self.axes)]
        shown = self.basis.project(matrix if self.rows is None else matrix[self.rows])
        reach = self.basis.reach
        return self.points[pairwise_distances_argmin(projected / reach, shown / reach)]


def pca(matrix: Floats, dimensions: int = 2) -> Projection:
    """Every row on the directions of most variance. Those that the table lacks are all zero."""
    basis = _find_basis(matrix, dimensions)
    axes = tuple(f"PC {n} ({share:.0%} of variance)" for n, share in enumerate(basis.shares, 1))
    notes = []
    if far := int((basis.distances(matrix) > basis.reach).sum()):
        subject = "1 extreme row is" if far == 1 else f"{far:,} extreme rows are"
        notes.append(f"{subject} drawn closer in, to keep the rest visible.")
    return Projection(basis.project(matrix), None, axes, tuple(notes), basis, linear=True)


def tsne(
    matrix: Floats, seed: int = 0, include: Ints | None = None, every_row: bool = False
) -> Projection:
    """All rows, or a sample that holds `include`. Reports previews as it converges.

    With `every_row`, those outside the sample are placed among their neighbours in it.
    """
    return _embed("t-SNE", _run_tsne, matrix, seed, include, every_row)


def umap(
    matrix: Floats, seed: int = 0, include: Ints | None = None, every_row: bool = False
) -> Projection:
    """Of the same rows as `tsne`."""
    if not has_umap():
        raise InputError("UMAP is not installed. It comes with the extra: outlier-app[umap].")
    return _embed("UMAP", _run_umap, matrix, seed, include, every_row)


def has_umap() -> bool:
    return find_spec("umap") is not None


def _find_basis(matrix: Floats, dimensions: int) -> _Basis:
    size = max(1000, _FITTING_CELLS // max(matrix.shape[1], 40))
    chosen = _sample(len(matrix), size, seed=0)
    sample = matrix if chosen is None else matrix[chosen]
    centre = np.median(sample, axis=0)
    distances = np.abs(sample - centre).max(axis=1)
    apart = distances[distances > 0]
    reach = _FAR * float(np.quantile(apart, 0.9, method="lower")) if len(apart) else 1.0

    ordinary = (sample[distances <= reach] - centre) / reach
    ordinary -= ordinary.mean(axis=0)
    found = min(dimensions, *ordinary.shape)
    directions, shares = np.zeros((dimensions, len(centre))), np.zeros(dimensions)
    _, lengths, directions[:found] = randomized_svd(ordinary, found, random_state=0)
    shares[:found] = lengths**2 / (np.square(ordinary).sum() or 1.0)
    return _Basis(centre, reach, directions, shares)


def _sample(total: int, size: int, seed: int, include: Ints | None = None) -> Ints | None:
    if total <= size:
        return None
    wanted = np.empty(0, np.int64) if include is None else np.unique(include[: size // 2])
    drawn = np.random.default_rng(seed).choice(total, size, replace=False)
    return np.union1d(wanted, drawn[~np.isin(drawn, wanted)][: size - len(wanted)])


# Lays out distinct rows from a seed. It may add notes, and turn points into a preview.
_Method = Callable[[Floats, int, list[str], Callable[[Floats], Projection]], Floats]


def _embed(
    name: str, method: _Method, matrix: Floats, seed: int, include: Ints | None, every_row: bool
) -> Projection:
    progress.report(f"Starting {name}")
    rows = _sample(len(matrix), TSNE_ROWS, seed, include)
    shown = matrix if rows is None else matrix[rows]
    basis = _find_basis(shown, int(np.clip(matrix.shape[1], 2, _EMBEDDING_COLUMNS)))
    notes = []
    if rows is not None and every_row:
        rest = "the others are placed among those that they are most like"
        notes.append(f"{name} lays out {len(rows):,} of {len(matrix):,} rows; {rest}.")
    elif rows is not None:
        holding = "" if include is None else ": the top outliers and a random sample"
        notes.append(f"{name} shows {len(rows):,} of {len(matrix):,} rows{holding}.")
    # Copies of a row would fill each other's neighbourhoods, so they share one point.
    distinct, copy_of = np.unique(shown, axis=0, return_inverse=True)
    reduced = basis.project(distinct) / basis.reach
    neighbours = None
    if rows is not None and every_row:
        search = NearestNeighbors(n_neighbors=min(_PLACING_NEIGHBOURS, len(distinct)))
        neighbours = search.fit(reduced).kneighbors(basis.project(matrix) / basis.reach)

    def projection(points: Floats) -> Projection:
        axes = (f"{name} 1", f"{name} 2")
        laid_out = np.array(points, dtype=np.float64)
        placed = _placed_among(laid_out, *neighbours) if neighbours else laid_out[copy_of]
        drawn = None if neighbours else rows
        return Projection(placed, drawn, axes, tuple(notes), basis, linear=False)

    if len(distinct) < _FEWEST_TO_EMBED:
        notes.append(f"{name} needs {_FEWEST_TO_EMBED} different rows, so this is PCA.")
        return projection(reduced[:, :2])
    return projection(method(reduced, seed, notes, projection))


def _placed_among(points: Floats, distances: Floats, neighbours: Ints) -> Floats:
    """Each row at its nearest point, drawn toward the next nearest so that it hides none.

    A neighbour in another cluster pulls no harder than a usual one, or the row would lie between.
    """
    pulls = points[neighbours] - points[neighbours[:, :1]]
    lengths = np.linalg.norm(pulls, axis=2, keepdims=True).clip(1e-12)
    pulls *= np.minimum(1, np.median(lengths[:, -1]) / lengths)
    weights = 1 / distances.clip(1e-9) ** 2
    return points[neighbours[:, 0]] + np.einsum("rn,rnd->rd", weights, pulls) / weights.sum(
        axis=1, keepdims=True
    )


def _run_tsne(
    rows: Floats, seed: int, notes: list[str], projection: Callable[[Floats], Projection]
) -> Floats:
    perplexity = min(PERPLEXITY, (len(rows) - 1) // 3)
    if perplexity < PERPLEXITY:
        notes.append(
            f"t-SNE's perplexity was lowered from {PERPLEXITY} to {perplexity} to fit the table."
        )
    if find_spec("openTSNE") is None:
        return _sklearn_tsne(rows, seed, perplexity)
    from openTSNE import TSNE, initialization  # takes over a second

    steps = 0

    def preview(_step: int, _error: float, points: Floats) -> None:
        nonlocal steps
        steps += _STEPS_PER_PREVIEW
        progress.report("Running t-SNE", steps / (_EARLY_STEPS + _LATE_STEPS), projection(points))

    start = initialization.jitter(initialization.rescale(rows[:, :2]), random_state=seed)
    return TSNE(
        perplexity=perplexity,
        initialization=start,
        early_exaggeration_iter=_EARLY_STEPS,
        n_iter=_LATE_STEPS,
        neighbors="exact",
        callbacks=preview,
        callbacks_every_iters=_STEPS_PER_PREVIEW,
        random_state=seed,
    ).fit(rows)


def _sklearn_tsne(rows: Floats, seed: int, perplexity: int) -> Floats:
    """For ARM Linux, where openTSNE has no wheels. It gives no previews."""
    from sklearn.manifold import TSNE

    progress.report("Running t-SNE")
    # As openTSNE starts: from the principal axes, drawn close together, with a little jitter.
    start = rows[:, :2] / rows[:, 0].std() + np.random.default_rng(seed).normal(
        0, 0.01, (len(rows), 2)
    )
    steps = _EARLY_STEPS + _LATE_STEPS
    with threadpool_limits(1):  # on a busy machine, its threads wait for each other at every step
        return TSNE(perplexity=perplexity, init=start * 1e-4, max_iter=steps).fit_transform(rows)


def _run_umap(
    rows: Floats, seed: int, notes: list[str], _projection: Callable[[Floats], Projection]
) -> Floats:
    from umap import UMAP  # takes many seconds

    neighbours = min(UMAP_NEIGHBOURS, len(rows) - 1)
    if neighbours < UMAP_NEIGHBOURS:
        notes.append(
            f"UMAP's neighbours were lowered from {UMAP_NEIGHBOURS} to {neighbours} "
            "to fit the table."
        )
    progress.report("Running UMAP")
    embedder = UMAP(n_neighbors=neighbours, init="pca", random_state=seed, n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # on its own defaults
        return embedder.fit_transform(rows)
