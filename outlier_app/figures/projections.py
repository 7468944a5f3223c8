"""2-D projections of a wide table: PCA at once, t-SNE and UMAP in a job. Each has every row."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from outlier_app import progress
from outlier_app.arrays import Floats, Ints, batches
from outlier_app.errors import InputError
from outlier_app.kernels.hashing import hash_rows
from outlier_app.kernels.neighbours import build_index, nearest
from outlier_app.kernels.threads import in_blocks, one_blas_thread

# The most distinct rows that are laid out. Any others are placed among them.
TSNE_ROWS = 1_000_000
UMAP_ROWS = 5_000
UMAP_NEIGHBOURS = 15

_FITTING_CELLS = 2_000_000  # principal axes come from a sample of about this many values
_PROJECTED_CELLS = 100_000  # at a time, to stay in the cache
_FAR = 6  # a far outlier is this many times farther out than nine rows in ten
# An embedding starts from as many principal axes as give it so many values, within these bounds.
_EMBEDDING_CELLS, _FEWEST_AXES, _MOST_AXES = 20_000_000, 50, 256
_FEWEST_TO_EMBED = 5
_PLACING_ROWS, _PLACING_NEIGHBOURS, _PLACED_AT_ONCE = 20_000, 5, 100_000


@dataclass(frozen=True)
class _Basis:
    """Principal axes, found without the far outliers."""

    centre: Floats
    reach: float  # a row that differs from the centre by more, in any column, is a far outlier
    directions: Floats
    shares: Floats  # of the variance, along each direction

    def project(self, matrix: Floats) -> tuple[Floats, int]:
        """The rows on these axes, and how many of them are far outliers.

        Those keep their direction and order, but end up within twice the reach.
        """
        projected, distances = np.empty((len(matrix), len(self.directions))), np.empty(len(matrix))

        def block(start: int, stop: int) -> None:
            centred = matrix[start:stop] - self.centre
            distances[start:stop] = np.abs(centred, order="F").max(axis=1)  # quicker by column
            nearness = self.reach / np.maximum(distances[start:stop], self.reach)
            centred *= (nearness * (2 - nearness))[:, None]
            np.matmul(centred, self.directions.T, out=projected[start:stop])

        with one_blas_thread():
            in_blocks(block, len(matrix), max(256, _PROJECTED_CELLS // matrix.shape[1]))
        return projected, int(np.count_nonzero(distances > self.reach))

    def in_reaches(self, matrix: Floats) -> Floats:
        """The projection in units of the reach, whose squares cannot overflow."""
        projected, _ = self.project(matrix)
        projected /= self.reach
        return projected


@dataclass(frozen=True, eq=False)
class Projection:
    points: Floats
    axes: tuple[str, ...]
    notes: tuple[str, ...]
    basis: _Basis
    linear: bool

    def place(self, points: Floats, matrix: Floats) -> Floats:
        """Where other points, such as cluster centres, fall in this projection of `matrix`.

        An embedding has no formula for that: there, a point goes to its nearest row, which is
        sought among a sample and the rows that equal a point.
        """
        basis = self.basis
        if self.linear or not len(points):
            return basis.project(points)[0][:, : len(self.axes)]
        rows = _sample(len(matrix), _PLACING_ROWS)
        if len(rows) < len(matrix):
            rows = np.union1d(rows, np.flatnonzero(np.isin(hash_rows(matrix), hash_rows(points))))
        index = build_index(basis.in_reaches(matrix[rows]))
        return self.points[rows[nearest(index, 1, basis.in_reaches(points))[1][:, 0]]]


def pca(matrix: Floats, dimensions: int = 2) -> Projection:
    """Every row on the directions of most variance. Those that the table lacks are all zero."""
    basis = _find_basis(matrix, dimensions)
    axes = tuple(f"PC {n} ({share:.0%} of variance)" for n, share in enumerate(basis.shares, 1))
    (points, far), notes = basis.project(matrix), []
    if far:
        subject = "1 extreme row is" if far == 1 else f"{far:,} extreme rows are"
        notes.append(f"{subject} drawn closer in, to keep the rest visible.")
    return Projection(points, axes, tuple(notes), basis, linear=True)


def tsne(matrix: Floats, seed: int = 0) -> Projection:
    """Reports previews as it converges."""
    return _embed("t-SNE", _run_tsne, TSNE_ROWS, matrix, seed)


def umap(matrix: Floats, seed: int = 0) -> Projection:
    if not has_umap():
        raise InputError("UMAP is not installed. It comes with the extra: outlier-app[umap].")
    return _embed("UMAP", _run_umap, UMAP_ROWS, matrix, seed)


def has_umap() -> bool:
    return find_spec("umap") is not None


def _find_basis(matrix: Floats, dimensions: int) -> _Basis:
    sample = matrix[_sample(len(matrix), max(1000, _FITTING_CELLS // max(matrix.shape[1], 40)))]
    centre = np.median(sample, axis=0)
    distances = np.abs(sample - centre).max(axis=1)
    apart = distances[distances > 0]
    reach = _FAR * float(np.quantile(apart, 0.9, method="lower")) if len(apart) else 1.0

    ordinary = (sample[distances <= reach] - centre) / reach
    ordinary -= ordinary.mean(axis=0)
    found = min(dimensions, *ordinary.shape)
    directions, shares = np.zeros((dimensions, len(centre))), np.zeros(dimensions)
    shares[:found], directions[:found] = _principal_axes(ordinary, found)
    return _Basis(centre, reach, directions, shares)


def _principal_axes(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Their shares of the variance, and their directions, each with its largest entry positive."""
    wide = centred.shape[1] > len(centred)
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    squares, axes = squares[::-1].clip(0), vectors[:, ::-1][:, :count]
    axes = np.linalg.qr(centred.T @ axes).Q if wide else axes
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return squares[:count] / (squares.sum() or 1.0), (axes * signs).T


def _sample(total: int, size: int, seed: int = 0) -> Ints:
    if total <= size:
        return np.arange(total)
    return np.sort(np.random.default_rng(seed).choice(total, size, replace=False))


# Lays out distinct rows from a seed, and may add notes. Gives the share done with each layout.
_Method = Callable[[Floats, int, list[str]], Iterator[tuple[float, Floats]]]


def _embed(name: str, method: _Method, most_rows: int, matrix: Floats, seed: int) -> Projection:
    progress.report(f"Starting {name}")
    # Copies of a row would fill each other's neighbourhoods, so they share one point.
    index = build_index(matrix)
    distinct, notes = index.points, []
    chosen = _sample(len(distinct), most_rows, seed)
    width = np.clip(_EMBEDDING_CELLS // len(chosen), _FEWEST_AXES, _MOST_AXES)
    basis = _find_basis(distinct, int(np.clip(matrix.shape[1], 2, width)))
    others = np.delete(np.arange(len(distinct)), chosen)
    reduced = basis.in_reaches(distinct[chosen] if len(others) else distinct)
    if len(others):
        notes.append(
            f"{name} lays out {len(chosen):,} of {len(matrix):,} rows; "
            "the others are placed among those that they are most like."
        )
        neighbours = _placing_neighbours(reduced, distinct, others, basis)

    layouts = method(reduced, seed, notes)
    if len(chosen) < _FEWEST_TO_EMBED:
        notes.append(f"{name} needs {_FEWEST_TO_EMBED} different rows, so this is PCA.")
        layouts = iter([(1.0, reduced[:, :2])])
    for done, layout in layouts:
        points = layout
        if len(others):
            points = np.empty((len(distinct), 2))
            points[chosen], points[others] = layout, _placed_among(layout, *neighbours)
        points = points.take(index.point_of_row, axis=0)
        projection = Projection(points, (f"{name} 1", f"{name} 2"), tuple(notes), basis, False)
        progress.report(f"Running {name}", done, projection)
    return projection


def _placing_neighbours(
    reduced: Floats, distinct: Floats, others: Ints, basis: _Basis
) -> tuple[Floats, Ints]:
    """For the `others`, the distances and numbers of their nearest in a sample of `reduced`."""
    rows = _sample(len(reduced), _PLACING_ROWS)
    index, k = build_index(reduced[rows]), min(_PLACING_NEIGHBOURS, len(rows))
    found = [
        nearest(index, k, basis.in_reaches(distinct[others[part]]))
        for part in batches(len(others), _PLACED_AT_ONCE)
    ]
    distances, neighbours = map(np.concatenate, zip(*found, strict=True))
    return distances, rows[neighbours]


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


def _run_tsne(rows: Floats, seed: int, notes: list[str]) -> Iterator[tuple[float, Floats]]:
    from .tsne import PERPLEXITY, layouts, perplexity_for  # loads scipy.sparse

    if (perplexity := perplexity_for(len(rows))) < PERPLEXITY:
        notes.append(
            f"t-SNE's perplexity was lowered from {PERPLEXITY} to {perplexity} to fit the table."
        )
    yield from layouts(rows, seed)


def _run_umap(rows: Floats, seed: int, notes: list[str]) -> Iterator[tuple[float, Floats]]:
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
        layout = embedder.fit_transform(rows)
    yield 1.0, layout.astype(np.float64)
