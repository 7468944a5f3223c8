"""Look many values up in a short sorted list."""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel

_VALUES_PER_TILE = 256


def count_below(ordered: Floats, values: Floats) -> Ints:
    """As `np.searchsorted`, whose branches are mispredicted, but 0 for NaN."""
    padded = np.full(1 << len(ordered).bit_length(), np.inf)
    padded[: len(ordered)] = ordered
    counts = np.zeros(len(values), np.uint64)
    _search(padded, np.require(values, np.float64, ["C", "W"]), counts)
    return counts.view(np.int64)


@kernel()
def _search(ordered: Floats, values: Floats, counts: Ints) -> None:
    """A step for all values of a tile in turn, so that none waits for another's comparison."""
    for start in range(0, len(values), _VALUES_PER_TILE):
        own, places = values[start : start + _VALUES_PER_TILE], counts[start:]
        step = np.uint64(len(ordered) // 2)
        while step:
            before = step - np.uint64(1)
            for at in range(len(own)):
                places[at] += step * np.uint64(ordered[places[at] + before] < own[at])
            step >>= np.uint64(1)
