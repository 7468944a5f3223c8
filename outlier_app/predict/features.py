"""A table's values in the forms that the predictors use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.kernels.boosting import FOLDS, GAP_BIN, Bins
from outlier_app.kernels.hashing import hash_rows

from .profile import Profile


class Features(NamedTuple):
    """Of some rows. A category's value is its position, the commonest first."""

    values: Floats
    standard: Floats  # each quantity on each of its scales
    bins: Bins
    folds: Ints

    def take(self, rows: Ints | Bools) -> "Features":
        return Features._make([each[rows] for each in self])


@dataclass(frozen=True)
class Layout:
    stored = ("profiles",)

    profiles: Annotated[list[Profile | None], "[column]"]  # None for a column of categories

    @classmethod
    def of(cls, values: Floats, discrete: Bools) -> Self:
        known = (column[~np.isnan(column)] for column in values.T)
        pairs = zip(known, discrete, strict=True)
        return cls([None if named or not len(each) else Profile.of(each) for each, named in pairs])

    @cached_property
    def discrete(self) -> Bools:
        return np.array([profile is None for profile in self.profiles])

    @cached_property
    def sources(self) -> Ints:
        """The column behind each column of `Features.standard`."""
        counts = [len(profile.scales) if profile else 0 for profile in self.profiles]
        return np.repeat(np.arange(len(counts)), counts)

    def features(self, values: Floats, folds: Ints) -> Features:
        standard = np.empty((len(values), len(self.sources)), order="F")
        bins, place = np.empty(values.shape, np.uint8), 0
        for column, (profile, own) in enumerate(zip(self.profiles, values.T, strict=True)):
            if profile is None:
                bins[:, column] = np.nan_to_num(np.minimum(own, GAP_BIN - 1), nan=GAP_BIN)
                continue
            bins[:, column] = profile.bins(own)
            for scale in profile.scales:
                standard[:, place] = scale.apply(own)
                place += 1
        return Features(values, standard, bins, folds)


def folds_of(values: Floats) -> Ints:
    """By content, so that a row meets the same trees in training and in any later table."""
    return (hash_rows(np.nan_to_num(values, nan=-1.5)) % np.uint64(FOLDS)).astype(np.int64)
