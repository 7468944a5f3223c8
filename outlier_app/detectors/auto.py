"""The default detector. docs/auto.md has the method, and what each part of it is worth."""

import math

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.kernels.references import Survey, nearest_references, survey
from outlier_app.kernels.spread import ColumnSpread, skewness

from ._base import Detector, Mechanism
from ._core_ellipsoid import fit_ellipsoid, in_core, strains
from ._declaration import Info, Paper

REFERENCES = 1024  # every row is measured against these, which makes the time linear
POPULATION = 0.1  # a group with this share of the rows is a part of the table, not an exception
HANDFUL = 20  # unless it has no more rows than this
SAMPLES = 64
SAMPLE_SIZE = 32  # large enough to follow the core's shape, too small to follow its accidents
SKEW_STRETCH = 1 / 3  # a column's long side counts up to twice as much as its short side
NEIGHBOURS = 10
NEIGHBOURS_SAY = 0.5  # a row is more suspect when its neighbours are far from the core too
SPIKE_HANDICAP = 1.0  # one column's word is worth less than that of the whole row
ORDINARY_RATIO = 1.4  # rows this much lonelier than their neighbours are common by chance
LONELINESS_WEIGHT = 5.0  # a row 2.5 times as lonely counts like one 3 standard deviations out
# Loneliness is a surprise in the middle of a table, and to be expected at its edge.
STRAINS, LONELINESS_FACTORS = (-1, 0, 4), (2, 1, 0.5)
# Evenly spread rows are all about equally far from the core, which would magnify the ends of a
# line or the corners of a plane. So in few dimensions that distance's unit has a floor.
RIM = 2.0
FEWEST_LEVELS = 5  # a column with fewer values holds kinds, not rounded measurements
NORMAL_90 = 1.2816  # the 90th percentile of normal data, in standard deviations


class Auto(Detector):
    """Judges each row in several ways and keeps the strongest evidence; nothing to tune."""

    info = Info(
        key="auto",
        name="Automatic",
        family="Automatic",
        paper=Paper(
            "Sugiyama and Borgwardt, 2013", "Rapid distance-based outlier detection via sampling"
        ),
        thinks="It sets the oddest quarter of the rows aside, to find the core of the table, and "
        "asks three questions of every row. Is it far from the core? Does it break a relation "
        "between columns? Is it much lonelier than its own neighbours? The answers are put on one "
        "scale, where a typical row has about 0, and the highest is the score. Only the first "
        "question comes from the paper.",
        fails="Size alone tells a group of outliers from a legitimate one: a far group with under "
        "a tenth of the rows ranks high, and a larger one passes for ordinary. A curved relation "
        "among many unrelated columns goes unseen.",
        sample="two_densities",
        score_range=(-math.inf, math.inf),
        exact_rows=10_000,
        keeps_rows=True,
        runs_checks=True,
    )

    def _fit(self, X: Floats) -> None:
        generator = self._generator()
        self.median_, self.deviation_ = ColumnSpread.of(X)
        # A column that is mostly one value has no short side: its rare values are far out already.
        off_median = (self.median_ != X).mean(axis=0)
        self.stretch_ = SKEW_STRETCH * np.tanh(skewness(X - self.median_)) * off_median
        self.references_ = X[generator.permutation(len(X))[:REFERENCES]]
        self._rebuild()

        core, growth = _core(self._stretched_references)
        self.samples_ = _draw_samples(core, generator)
        self.core_distances_ = self._survey(self.references_).to_samples
        self.centre_, self.whitening_ = fit_ellipsoid(
            self._standardised(X), self._standardised(self.references_[core])
        )
        far, *strain = self._views(X, self._survey(X))
        self.scales_ = np.array([_scale(far, RIM * growth**2), *map(_scale, strain)])
        self.spacings_ = _spacings(self._stretched_references)
        self.slack_ = float(np.median(self.spacings_) + _rounding(self.references_)) / 2
        self.notes_.append(
            "The automatic detector measured each row's distance from the core of the table, how "
            "far it breaks the relations between columns and how much lonelier it is than its "
            "neighbours, and kept the strongest evidence."
        )

    def _rebuild(self) -> None:
        self._stretched_references = self._stretched(self.references_)

    def _score(self, X: Floats) -> Floats:
        found = self._survey(X)
        typical, unit = self.scales_.T[:, :, None]
        far, strained, spiked = (self._views(X, found) - typical) / unit
        lonely = self._loneliness(found) * np.interp(strained, STRAINS, LONELINESS_FACTORS)
        return np.max([far, strained, spiked - SPIKE_HANDICAP, lonely], axis=0)

    def _mechanism(self, row: Floats) -> Mechanism:
        return Mechanism(neighbours=self.references_[self._survey(row[None]).nearest[0]])

    def _views(self, X: Floats, found: Survey) -> Floats:
        company = self.core_distances_[found.nearest].mean(axis=1)
        strain = strains(self._standardised(X), self.centre_, self.whitening_)
        # Whitening gives long tails to ordinary skewed data; the root keeps them in proportion.
        return np.vstack([found.to_samples + NEIGHBOURS_SAY * company, np.sqrt(strain)])

    def _loneliness(self, found: Survey) -> Floats:
        own, usual = found.distances[:, :2].mean(axis=1), self.spacings_[found.nearest].mean(axis=1)
        ratio = (own + self.slack_) / (usual + self.slack_)
        # Where one column decides the distances, the gaps between rows vary far more by chance.
        columns = (self.deviation_ / self.deviation_.max()).sum()
        return LONELINESS_WEIGHT * min(1, columns / 2) * np.log(ratio / ORDINARY_RATIO)

    def _survey(self, X: Floats) -> Survey:
        neighbours = min(NEIGHBOURS, len(self.references_) - 1)
        return survey(self._stretched(X), self._stretched_references, self.samples_, neighbours)

    def _stretched(self, X: Floats) -> Floats:
        """Outliers tend to lie on a column's long side: often they are what made it long."""
        offsets = X - self.median_
        return offsets + self.stretch_ * np.abs(offsets)

    def _standardised(self, X: Floats) -> Floats:
        return ColumnSpread(self.median_, self.deviation_).standardised(X)


def _core(references: Floats) -> tuple[Ints, float]:
    """The references that have a whole population closest about them, and the growth of distance.

    That is the power of the number of neighbours by which their distance grows: 1 along a line,
    1/2 in a plane, and so on.
    """
    population = max(math.ceil(POPULATION * len(references)), min(HANDFUL, len(references) // 3))
    distances = nearest_references(references, population)
    near, far = np.median(distances[:, [(population - 1) // 2, -1]], axis=0)
    growth = min(1.0, math.log2(far / near)) if near else 0.0
    return np.flatnonzero(in_core(distances[:, -1])), growth


def _draw_samples(rows: Ints, generator: np.random.Generator) -> Ints:
    """A sample in each column. Dealt from shuffled packs, they use every row about as often."""
    size = max(2, min(SAMPLE_SIZE, len(rows) // 2))
    per_pack = len(rows) // size
    packs = generator.permuted(np.tile(rows, (math.ceil(SAMPLES / per_pack), 1)), axis=1)
    return packs[:, : per_pack * size].reshape(-1, size)[:SAMPLES].T


def _spacings(references: Floats) -> Floats:
    """The mean distance to the two nearest references that differ, so that a pile is not dense."""
    distinct, copy_of = np.unique(references, axis=0, return_inverse=True)
    if len(distinct) < 3:
        return np.full(len(references), np.abs(distinct).sum() or 1.0)
    return nearest_references(distinct, 2).mean(axis=1)[copy_of]


def _rounding(rows: Floats) -> float:
    """The distance of one step in every column: counts and ratings are no finer than that."""
    steps = np.diff(np.sort(rows, axis=0), axis=0)
    measured = (steps > 0).sum(axis=0) + 1 >= FEWEST_LEVELS
    return np.where(steps > 0, steps, np.inf).min(axis=0)[measured].sum()


def _scale(view: Floats, floor: float = 0.0) -> tuple[float, float]:
    """A view's typical value, and what would be its standard deviation if it were normal."""
    typical, high = np.quantile(view, [0.5, 0.9], method="lower")
    unit = (high - typical) / NORMAL_90 or (view - typical).clip(0).mean()
    # A few rows can agree closely by chance, and those of a perfect ring differ by mere rounding.
    return typical, max(unit, typical * max(floor, 2 / len(view), 1e-3), 1e-100)
