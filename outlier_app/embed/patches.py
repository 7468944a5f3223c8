"""Each patch of a picture against the patches of the most similar reference pictures.

The references are a sample of fixed size, so time is linear in the pictures and memory constant.
The idea is that of SPADE (Cohen and Hoshen, 2020).
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats

from .vectors import Vectors, distances_between, unit

Patches = NDArray[np.int8]

DIMENSIONS = 192
LENGTH = 400  # after the projection, an entry beyond 127 is over four standard deviations out
COMPARED = 16  # reference pictures for each picture
MATCHES = 3  # a patch is ordinary if this many of them have one like it
FLAW_SHARE = 1 / 32  # of the patches: the oddest ones make up the picture's score
DROPPED = 0.1  # of the references, the oddest, or flaws would hide one another


def as_patches(states: Sequence[np.ndarray]) -> Patches:
    """From the same patches in several layers, by a fixed random projection."""
    joined = np.hstack([unit(each) for each in states])
    projected = np.nan_to_num(unit(joined @ _projection(joined.shape[1])))
    return np.rint(projected * LENGTH).clip(-127, 127).astype(np.int8)


def flaw_scores(heat: np.ndarray) -> Floats:
    """`heat` has a row of patch distances for each picture."""
    count = max(1, round(FLAW_SHARE * heat.shape[1]))
    return np.sort(heat, axis=1)[:, -count:].mean(axis=1, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class PatchBank:
    stored = ("vectors", "patches")

    vectors: Vectors  # of the whole pictures
    patches: Patches  # by picture, patch and dimension

    @cached_property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(self.vectors.tobytes() + self.patches.tobytes()).digest()

    def without_oddest(self, scores: Floats) -> Self:
        kept = np.sort(np.argsort(scores, kind="stable")[: round((1 - DROPPED) * len(scores))])
        return type(self)(self.vectors[kept], self.patches[kept])

    def heat(self, vector: Vectors, patches: Patches) -> np.ndarray:
        """Each patch's cosine distance from its matches. The picture is no match for itself."""
        others = np.flatnonzero((self.vectors != vector).any(axis=1))
        order = np.argsort(distances_between(self.vectors, vector)[others], kind="stable")
        if not len(order):
            return np.zeros(len(patches), np.float16)
        own = patches.T.astype(np.float32)
        chosen = self.patches[others[order[:COMPARED]]]
        best = [(theirs.astype(np.float32) @ own).max(axis=0) for theirs in chosen]
        products = np.sort(best, axis=0)[-MATCHES:].mean(axis=0)
        return (1 - products / LENGTH**2).clip(0).astype(np.float16)


@cache
def _projection(width: int) -> np.ndarray:
    # The legacy generator, as its numbers never change and saved models rest on them.
    gaussian = np.random.RandomState(0).standard_normal((max(width, DIMENSIONS), DIMENSIONS))
    return np.linalg.qr(gaussian)[0][:width].astype(np.float32)
