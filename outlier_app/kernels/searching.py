"""Look many values up in short sorted lists."""

from collections.abc import Sequence

import numpy as np

from outlier_app.arrays import Floats, Ints

from .threads import kernel

_VALUES_PER_TILE = 256


def padded(lists: Sequence[Floats], filler: float = np.inf) -> Floats:
    """A row for each list, as `count_below` takes them: longer than any, and a power of two."""
    table = np.full((len(lists), 1 << max(map(len, lists), default=0).bit_length()), filler)
    for row, each in zip(table, lists, strict=True):
        row[: len(each)] = each
    return table


def count_below(lists: Floats, which: Ints | int, values: Floats) -> Ints:
    """As `np.searchsorted`, whose branches are mispredicted, but 0 for NaN.

    `which` names the list for each place along the last axis of `values`.
    """
    starts, own = which * lists.shape[1], np.require(values.T, np.float64, ["C", "W"])
    places = np.empty(own.shape, np.int64)
    places.T[...] = starts
    _search(lists.ravel(), lists.shape[1], own.ravel(), places.ravel().view(np.uint64))
    places &= lists.shape[1] - 1
    return places.T


@kernel()
def _search(ordered: Floats, length: int, values: Floats, places: Ints) -> None:
    """A step for all values of a tile in turn, so that none waits for another's comparison."""
    for start in range(0, len(values), _VALUES_PER_TILE):
        own, found = values[start : start + _VALUES_PER_TILE], places[start:]
        step = np.uint64(length // 2)
        while step:
            before = step - np.uint64(1)
            for at in range(len(own)):
                found[at] += step * np.uint64(ordered[found[at] + before] < own[at])
            step >>= np.uint64(1)
