"""Columns whose cells a pretrained network turns into vectors: pictures, and texts by meaning.

A cell's value is how odd it is among the training cells: 0 is typical, and from 1 it stands out.
The matrix gets that value and the vectors' principal components. The components alone would hide a
stranger, which differs from the other cells in none of the ways in which they differ.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats
from outlier_app.embed.network import Medium, Network, open_network
from outlier_app.embed.usual_range import UsualRange
from outlier_app.embed.vectors import LENGTH, Vectors, as_vectors, mean_distances
from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing, quoted
from outlier_app.settings import Scale
from outlier_app.table import Kind, Table

from .category import Category
from .cells import Conventions, sample_of, spelling
from .kind import Clause, ColumnKind, Histogram

FEWEST_CELLS = 3
NEIGHBOURS = 10
MOST_REFERENCES = 8_000
MOST_COMPONENTS = 24
ROWS_PER_COMPONENT = 10
AXES_ROWS = 2_000
COMPONENTS_SPREAD = 2.0  # the standard deviation of all components together
CUT_DEVIATIONS = 5.0  # where a value of 1 lies in the matrix


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """What the network made of each cell of a column."""

    vectors: Vectors  # zeros for a gap
    known: Bools


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The training cells, as far as new ones are measured against them."""

    stored = ("references", "neighbours", "usual", "axes", "centre", "spread")

    references: Vectors
    neighbours: int
    usual: UsualRange  # of the mean distance to them
    axes: Vectors
    centre: Floats
    spread: float

    @classmethod
    def fit(cls, vectors: Vectors, plain: float, dropped: float) -> tuple[Self, Floats]:
        """With each vector's excess."""
        references = sample_of(vectors, MOST_REFERENCES)
        neighbours = int(np.clip(len(references) // 5, 2, NEIGHBOURS))
        if count := int(dropped * len(references)):
            own = mean_distances(references, references, neighbours)[:, 0]
            references = np.delete(references, np.argsort(-own, kind="stable")[:count], axis=0)
        distances = mean_distances(vectors, references, neighbours)[:, 0]
        # Copies lie at no distance from one another, which says nothing about the other cells.
        distinct = ~pd.Series(map(bytes, vectors)).duplicated().to_numpy()
        usual = UsualRange.of_distances(distances[distinct], plain)
        sample = sample_of(references, AXES_ROWS).astype(np.float64)
        count = int(np.clip(len(sample) // ROWS_PER_COMPONENT, 2, MOST_COMPONENTS))
        axes = as_vectors(np.linalg.eigh(np.cov(sample.T))[1].T[::-1][:count])
        along = sample @ axes.T
        spread = max(float(np.sqrt(along.var(axis=0).sum())), 0.01 * LENGTH**2)
        fitted = cls(references, neighbours, usual, axes, along.mean(axis=0), spread)
        return fitted, usual.excess(distances)

    def excess(self, vectors: Vectors) -> Floats:
        return self.usual.excess(mean_distances(vectors, self.references, self.neighbours)[:, 0])

    def components(self, vectors: Vectors) -> Floats:
        along = vectors.astype(np.float32) @ self.axes.T.astype(np.float32)
        return (along - self.centre) / self.spread


@dataclass(frozen=True, kw_only=True)
class Embedded(ColumnKind):
    """Fitted by `fit_contents` and read by `read_contents`, which keep the vectors."""

    stored: ClassVar[tuple[str, ...]] = ("unit", "embedder", "fingerprint", "neighbourhood")
    embedded = True
    medium: ClassVar[Medium]
    dropped: ClassVar[float] = 0.0  # of the references, the oddest, or strangers hide one another
    plain_distance: ClassVar[float]  # this much beyond the usual one, a cell is something else

    embedder: str
    fingerprint: str  # of the network's files
    neighbourhood: Neighbourhood

    @classmethod
    def fit_contents(
        cls, series: pd.Series, conventions: Conventions, table: Table, network: Network
    ) -> tuple[Self, Floats, Contents]:
        raise NotImplementedError

    def read_contents(
        self, series: pd.Series, conventions: Conventions, table: Table
    ) -> tuple[Floats, Contents]:
        raise NotImplementedError

    @classmethod
    def require_enough(cls, known: int, name: object) -> None:
        if known < FEWEST_CELLS:
            held = counted(known, f"readable {cls.medium[:-1]}")
            raise InputError(f"{quoted(str(name))} has {held}; it takes at least {FEWEST_CELLS}.")

    @classmethod
    def fitted_to(cls, contents: Contents, network: Network, **own: Any) -> tuple[Self, Floats]:
        """With each cell's excess as a whole."""
        vectors = contents.vectors[contents.known]
        around, excess = Neighbourhood.fit(vectors, cls.plain_distance, cls.dropped)
        kind = cls(
            embedder=network.name, fingerprint=network.fingerprint, neighbourhood=around, **own
        )
        return kind, with_gaps(excess, contents.known)

    def excess_as_a_whole(self, contents: Contents) -> Floats:
        excess = self.neighbourhood.excess(contents.vectors[contents.known])
        return with_gaps(excess, contents.known)

    def network(self) -> Network:
        if (network := open_network(self.embedder)).fingerprint != self.fingerprint:
            raise InputError(
                f"{self.embedder} has changed since this model was fitted with it. Fit it again."
            )
        return network

    @classmethod
    def cell_type(cls, series: pd.Series) -> Kind:
        return "text"

    @classmethod
    def notes(cls, own: Mapping[str, Self], scale: Scale) -> Iterator[Note]:
        kind = next(iter(own.values()))
        text = f"Compared the {cls.medium} in {listing(list(own))} as {kind.embedder} sees them"
        if (count := len(kind.neighbourhood.references)) >= (1 - cls.dropped) * MOST_REFERENCES:
            text += f", each with a sample of {count:,}"
        yield Note("embedded", f"{text}.", tuple(own))

    @classmethod
    def histogram(cls, series: pd.Series, log: bool = False) -> Histogram:
        return Category.histogram(series)

    @property
    def width(self) -> int:
        return 1 + len(self.neighbourhood.axes)

    def encode(self, values: Floats, out: Floats) -> None:
        """The components are left to `encode_contents`."""
        out[:, 0], out[:, 1:] = self.unit * CUT_DEVIATIONS * np.nan_to_num(values), np.nan

    def encode_contents(self, contents: Contents, out: Floats) -> None:
        components = self.neighbourhood.components(contents.vectors) * contents.known[:, None]
        out[:, 1:] = self.unit * COMPONENTS_SPREAD * components

    def cell(self, value: float) -> float:
        return value

    def format(self, value: float) -> str:
        return f"oddness {value:.2f}"

    def tick_labels(self, values: Floats) -> list[str]:
        return [f"{value:.2g}" for value in values]

    def clause(self, name: str, value: float, cell: Any, peers: Floats, who: str) -> Clause:
        degree = "unlike" if value >= 1 else "somewhat unlike"
        text = f"{name} is {quoted(spelling(cell))}, which is {degree} the other {self.medium}"
        return Clause(text, f"unusual {name}", value >= 0.5)


def with_gaps(values: Floats, known: Bools) -> Floats:
    """From the values of the known cells."""
    spread = np.full(len(known), np.nan)
    spread[known] = values
    return spread
