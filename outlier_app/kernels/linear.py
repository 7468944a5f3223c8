"""Products whose result for a row does not depend on its batch.

BLAS picks its order of summation by the shape of the batch, which changes the last bits.
"""

import numpy as np

from outlier_app.arrays import Floats

from .threads import in_blocks, kernel

_PRODUCTS_PER_BLOCK = 1 << 22
_ROWS_PER_TILE = 16  # these rows share each row of a large W while it is in the cache


def project(X: Floats, centre: Floats, W: Floats) -> Floats:
    """`(X - centre) @ W`, row by row."""
    X, centre, W = (np.require(each, np.float64, ["C", "W"]) for each in (X, centre, W))
    result = np.zeros((len(X), W.shape[1]))
    block = max(_ROWS_PER_TILE, _PRODUCTS_PER_BLOCK // max(W.size, 1))
    in_blocks(lambda a, b: _project(X[a:b], centre, W, result[a:b]), len(X), block)
    return result


@kernel()
def _project(X: Floats, centre: Floats, W: Floats, result: Floats) -> None:
    for start in range(0, len(X), _ROWS_PER_TILE):
        stop = start + _ROWS_PER_TILE if start + _ROWS_PER_TILE < len(X) else len(X)
        for column in range(len(W)):
            for row in range(start, stop):
                value = X[row, column] - centre[column]
                for direction in range(W.shape[1]):
                    result[row, direction] += value * W[column, direction]
