"""Manhattan distances from any number of rows to a fixed, small set of reference rows."""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import in_blocks, kernel

_DIFFERENCES_PER_BLOCK = 1 << 24
_ROWS_PER_TILE = 4  # these rows share each column of the references while it is in the cache


class Distances(NamedTuple):
    to_samples: Floats  # the distance to a sample's nearest member, averaged over the samples
    distances: Floats  # to the nearest references, ascending
    nearest: Ints


def measure(X: Floats, references: Floats, samples: Ints, neighbours: int) -> Distances:
    """Each column of `samples` lists the references in one sample.

    A row that equals a reference is taken to be that reference and is not measured against it, so
    a sample needs two members, and `neighbours` must be less than the number of references.
    """
    X, columns = (np.require(each, np.float64, ["C", "W"]) for each in (X, references.T))
    members = np.array(samples, np.uint32, order="C")  # unsigned: no test for negative indices
    found = Distances(
        np.empty(len(X)),
        np.full((len(X), neighbours), np.inf),
        np.zeros((len(X), neighbours), np.int64),
    )
    tables = X, *found
    block = max(_ROWS_PER_TILE, _DIFFERENCES_PER_BLOCK // (columns.size + 4 * members.size))
    in_blocks(lambda a, b: _measure(columns, members, *(t[a:b] for t in tables)), len(X), block)
    return found


def nearest_references(references: Floats, neighbours: int) -> Floats:
    """Each reference's distances to its nearest others, ascending."""
    return measure(references, references, np.zeros((0, 1), np.int64), neighbours).distances


@kernel()
def _measure(
    columns: Floats, samples: Ints, X: Floats, to_samples: Floats, distances: Floats, nearest: Ints
) -> None:
    tile = np.empty((_ROWS_PER_TILE, columns.shape[1]))
    least = np.empty(samples.shape[1])
    for start in range(0, len(X), _ROWS_PER_TILE):
        stop = min(start + _ROWS_PER_TILE, len(X))
        tile.fill(0.0)
        for column in range(len(columns)):
            for row in range(start, stop):
                value, sums = X[row, column], tile[row - start]
                for reference in range(len(sums)):
                    sums[reference] += abs(value - columns[column, reference])
        for row in range(start, stop):
            sums = tile[row - start]
            _keep_nearest(sums, distances[row], nearest[row])
            least.fill(np.inf)
            for member in range(len(samples)):
                for sample in range(len(least)):
                    least[sample] = min(least[sample], sums[samples[member, sample]])
            to_samples[row] = least.mean()


@kernel(inline="always")
def _keep_nearest(sums: Floats, distances: Floats, nearest: Ints) -> None:
    """Insertion sort into `distances`. The row's own entry in `sums` becomes infinite."""
    last, bound, found_self = len(distances) - 1, np.inf, False
    for reference in range(len(sums)):
        distance = sums[reference]
        if distance >= bound:
            continue
        if distance == 0 and not found_self:
            sums[reference], found_self = np.inf, True
            continue
        place = last
        while place > 0 and distances[place - 1] > distance:
            distances[place], nearest[place] = distances[place - 1], nearest[place - 1]
            place -= 1
        distances[place], nearest[place] = distance, reference
        bound = distances[last]
