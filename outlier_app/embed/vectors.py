"""Unit vectors as whole numbers, and their nearest neighbours by cosine distance.

Products of these numbers are exact in single precision. So a distance is the same in any batch,
with any number of threads.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.threads import map_rows, one_blas_thread

Vectors = NDArray[np.int16]

LENGTH = 2048
BLOCK_ROWS = 256
LEAF_ROWS = 2_500  # among these, all pairs are compared
TREES = 4


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-12)


def as_vectors(rows: np.ndarray) -> Vectors:
    return np.rint(np.nan_to_num(unit(rows)) * LENGTH).astype(np.int16)


def distances_between(first: Vectors, second: Vectors) -> Floats:
    """Row by row."""
    return _distances(np.einsum("...d,...d->...", first, second, dtype=np.int64))


def mean_distances(
    vectors: Vectors, references: Vectors, count: int, ends: Ints | None = None
) -> Floats:
    """To the `count` nearest references, of which one that equals the vector is left out.

    The references may be in classes, which stop at `ends`. There is a column for each class.
    """
    ends = np.array([len(references)]) if ends is None else ends
    theirs = references.astype(np.float32)

    def in_block(block: Vectors) -> Floats:
        own = block.astype(np.float32)
        itself, means = (own * own).sum(axis=1, keepdims=True), []
        for products in np.split(own @ theirs.T, ends[:-1], axis=1):
            first = max(products.shape[1] - count - 1, 0)
            products.partition(first)
            best = products[:, first:].astype(np.float64)
            spare = np.where((best == itself).any(axis=1), itself[:, 0], best.min(axis=1))
            means.append((best.sum(axis=1) - spare) / (best.shape[1] - 1))
        return _distances(np.column_stack(means))

    with one_blas_thread():
        return map_rows(in_block, BLOCK_ROWS, vectors, stage="Finding neighbours")


def nearest_others(vectors: Vectors) -> tuple[Ints, Floats]:
    """Each vector's nearest other one, and the distance.

    Among many it is searched for in random projection trees, which seldom miss a very near one.
    """
    nearest, best = np.arange(len(vectors)), np.full(len(vectors), -np.inf)
    generator = np.random.default_rng(0)
    for _ in range(TREES if len(vectors) > LEAF_ROWS else 1):
        for rows in _leaves(vectors, np.arange(len(vectors)), generator):
            own = vectors[rows].astype(np.float32)
            products = own @ own.T
            np.fill_diagonal(products, -np.inf)
            found = products.argmax(axis=1)
            closest = products[np.arange(len(rows)), found]
            better = closest > best[rows]
            nearest[rows[better]], best[rows[better]] = rows[found[better]], closest[better]
    return nearest, _distances(best)


def _leaves(vectors: Vectors, rows: Ints, generator: np.random.Generator) -> Iterator[Ints]:
    if len(rows) <= LEAF_ROWS:
        yield rows
        return
    # Along the line between two rows the others spread widely, so a close pair is seldom parted.
    first, second = vectors[generator.choice(rows, 2, replace=False)].astype(np.float32)
    order = np.argsort(vectors[rows] @ (first - second), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _leaves(vectors, half, generator)


def _distances(products: np.ndarray) -> Floats:
    return (1 - products / LENGTH**2).clip(0, 2)
