"""A table's values in the forms that the predictors use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from outlier_app.arrays import Bools, Floats, Ints, with_gaps_as
from outlier_app.columns.cells import present
from outlier_app.kernels.boosting import FOLDS, GAP_BIN, Bins
from outlier_app.kernels.hashing import hash_rows
from outlier_app.kernels.searching import count_below, padded

from .profile import Profile
from .scale import Scale


class Features(NamedTuple):
    """Of some rows, in column order. A category's value is its position, the commonest first."""

    values: Floats
    standard: Floats  # each quantity on each of its scales
    bins: Bins
    folds: Ints

    def take(self, rows: Ints) -> "Features":
        """`rows` ascend."""
        if len(rows) == len(self.folds):
            return self
        return Features._make([each.T.take(rows, axis=-1).T for each in self])


@dataclass(frozen=True)
class Layout:
    stored = ("profiles",)

    profiles: Annotated[list[Profile | None], "[column]"]  # None for a column of categories

    @classmethod
    def of(cls, values: Floats, discrete: Bools) -> Self:
        known = map(present, values.T)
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

    def profile(self, column: int) -> Profile:
        profile = self.profiles[column]
        assert profile is not None
        return profile

    def features(self, values: Floats, folds: Ints) -> Features:
        values, named = np.asfortranarray(values), self.discrete
        bins, quantities = np.empty_like(values, np.uint8), np.flatnonzero(~named)
        bins[:, named] = np.fmin(values[:, named].clip(0, GAP_BIN - 1), GAP_BIN)
        bins[:, quantities] = self.bins(values[:, quantities], quantities)
        return Features(values, self._scales.apply(values[:, self.sources]), bins, folds)

    def bins(self, values: Floats, columns: Ints | int) -> Bins:
        """For trees. `columns` names the column for each place along the last axis."""
        bins = count_below(self._edges, columns, values).astype(np.uint8)
        bins += np.isnan(values) * np.uint8(GAP_BIN)
        return bins

    @cached_property
    def _scales(self) -> Scale:
        return Scale.stacked([scale for each in self.profiles if each for scale in each.scales])

    @cached_property
    def _edges(self) -> Floats:
        return padded([each.edges if each else np.zeros(0) for each in self.profiles])


def folds_of(values: Floats) -> Ints:
    """By content, so that a row meets the same trees in training and in any later table."""
    return (hash_rows(with_gaps_as(values, -1.5)) % np.uint64(FOLDS)).astype(np.int64)
