"""Names for the array types that pass between the layers, and two operations on arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def stable_order(keys: Floats | Ints) -> Ints:
    """A stable argsort of keys without NaN, from two of NumPy's far quicker unstable sorts."""
    order = np.argsort(keys)
    ordered, bits = keys[order], len(keys).bit_length()
    order[1:] |= np.cumsum(ordered[1:] != ordered[:-1]) << bits
    order.sort()
    return order & (1 << bits) - 1


def batches(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
