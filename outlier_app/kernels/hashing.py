"""Recognise equal rows by a 64-bit hash."""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats

from .threads import kernel, map_rows

_ROWS_TOGETHER = 8
_CELLS_PER_BLOCK = 1 << 18


def hash_rows(X: Floats) -> NDArray[np.uint64]:
    """Saved models store these hashes, so the function must never change."""

    def hashes(rows: Floats) -> NDArray[np.uint64]:
        return hash_bits(np.ascontiguousarray(rows + 0.0).view(np.uint64))  # -0.0 + 0.0 is 0.0

    return map_rows(hashes, _CELLS_PER_BLOCK // max(X.shape[1], 1) + 1, X)


@kernel()
def hash_texts(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.uint64]:
    """FNV-1a of each text in an Arrow array. Reviews store these, so it must never change."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        state = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[row], offsets[row + 1]):
            state = (state ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        hashes[row] = state
    return hashes


def hash_bits(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    _fill_hashes(bits, np.uint64(0), hashes := np.zeros(len(bits), np.uint64))
    return hashes


def hash_column(bits: NDArray[np.uint64], place: int, hashes: NDArray[np.uint64]) -> None:
    """Fill `hashes` with one for each cell. Equal cells in another place get unrelated ones."""
    seed = hash_bits(np.array([[place]], np.uint64))[0]
    _fill_hashes(np.require(bits, None, ["C", "W"])[:, None], seed, hashes)


@kernel()
def _fill_hashes(bits: NDArray[np.uint64], seed: np.uint64, hashes: NDArray[np.uint64]) -> None:
    # Each step waits for the one before it in its row, so several rows take turns.
    for first in range(0, len(bits), _ROWS_TOGETHER):
        for column in range(bits.shape[1]):
            for row in range(np.uint64(first), np.uint64(min(first + _ROWS_TOGETHER, len(bits)))):
                # The SplitMix64 finaliser: every input bit reaches every output bit.
                state = hashes[row] if column else seed
                state = (state ^ bits[row, column]) + np.uint64(0x9E3779B97F4A7C15)
                state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                hashes[row] = state ^ state >> np.uint64(31)
