"""A picture or text that is much nearer to those of another folder or category than to its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.category import Category
from outlier_app.columns.cells import sample_of
from outlier_app.columns.embedded import MOST_REFERENCES
from outlier_app.embed.usual_range import UsualRange, strengths_of
from outlier_app.embed.vectors import Vectors, mean_distances
from outlier_app.findings import Evidence
from outlier_app.phrases import quoted
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.pictures.files import folder_of
from outlier_app.read.pictures.folders import FOLDER
from outlier_app.settings import Settings

from .check import Cell, Check
from .strangers import quoted_text

NEIGHBOURS = 3
FEWEST_ROWS = 4  # in a class
MOST_ROWS = 200  # of a class, so that a large one is not nearer to everything
MOST_CLASSES = 1_000
MOST_COLUMNS = 10
SAMPLE_ROWS = 2_000
RELATED = 0.3  # how far from chance to perfection the nearest class must predict the own one
LEAST_MARGIN = 0.25  # as a share of the distance by which a typical row is nearer to its own
BLOCK_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Filing:
    """One column's pictures or texts in their classes.

    A row's margin is its distance to its own class less that to the nearest other one.
    """

    stored = ("column", "by", "names", "references", "ends", "medians", "reach")

    column: str
    by: str | None  # the column of the classes; None for the folders in the paths
    names: list[str]
    references: Vectors  # class by class
    ends: Ints
    medians: Floats  # each class's usual margin
    reach: float = 1.0

    @classmethod
    def fit(cls, rows: Prepared, column: str, by: str | None) -> Self | None:
        """None unless the classes go by what the cells show or say."""
        classes = classes_of(rows, column, by)
        counts = classes.value_counts().sort_index()
        names = counts[counts >= FEWEST_ROWS].nlargest(MOST_CLASSES).index.tolist()
        if len(names) < 2:
            return None
        codes, vectors = pd.Index(names).get_indexer(classes), rows.contents[column].vectors
        most = min(MOST_ROWS, MOST_REFERENCES // len(names))
        members = [sample_of(np.flatnonzero(codes == at), most) for at in range(len(names))]
        ends, chosen = np.cumsum(list(map(len, members))), np.concatenate(members)
        filing = cls(column, by, names, vectors[chosen], ends, np.zeros(len(names)))

        sample = sample_of(chosen, max(SAMPLE_ROWS, 10 * len(names)))
        margins = pd.Series(filing.margins(vectors[sample], codes[sample])[0])
        right, chance = (margins < 0).groupby(codes[sample]).mean().mean(), 1 / len(names)
        if right < chance + RELATED * (1 - chance):
            return None
        median = float(margins.median())
        # However alike the margins are, a row must be nearer to the other class, and clearly so.
        least = abs(median) * (1 + LEAST_MARGIN) + 0.01
        usual = UsualRange.fit(margins.to_numpy(), least, least)
        # In a class such as "other", or one with a twin, it is usual to be nearer to another.
        own = margins.groupby(codes[sample]).median().reindex(range(len(names))).to_numpy()
        medians = np.fmax(usual.median, own - usual.reach / 2)
        return cls(column, by, names, filing.references, ends, medians, usual.reach)

    def margins(self, vectors: Vectors, codes: Ints) -> tuple[Floats, Ints]:
        """With the nearest other class."""
        distances = mean_distances(vectors, self.references, NEIGHBOURS, self.ends)
        own = distances[places := (np.arange(len(codes)), codes)]
        distances[places] = np.inf
        return own - distances.min(axis=1), distances.argmin(axis=1)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        codes = pd.Index(self.names).get_indexer(classes_of(rows, self.column, self.by))
        filed, vectors = np.flatnonzero(codes >= 0), rows.contents[self.column].vectors
        shown = self.by or (FOLDER if _has_folder_column(rows) else None)
        for block in np.array_split(filed, len(filed) // BLOCK_ROWS + 1):
            margins, likely = self.margins(vectors[block], codes[block])
            strengths = strengths_of((margins - self.medians[codes[block]]) / self.reach)
            found, names = margins > 0, np.array(self.names, object)
            yield Evidence(
                "misfiled",
                shown,
                block[found],
                strengths[found],
                expected=names[likely[found]],
                beside=(self.column,),
                details=names[codes[block][found]],
            )


@dataclass(frozen=True, eq=False)
class Misfiled(Check):
    key = "misfiled"
    stored = ("filings",)
    finds = "being filed in the wrong folder or category"
    stage = 2

    filings: list[Filing]

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        return bool(rows.contents)

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        kinds = rows.preparation.kinds
        categories = [name for name in kinds if isinstance(kinds[name], Category)][:MOST_COLUMNS]
        filings = []
        for column in rows.contents:
            own = [Filing.fit(rows, column, by) for by in categories]
            if column in rows.pictures and not any(own) and FOLDER not in settings.ignore:
                own.append(Filing.fit(rows, column, None))
            filings += [each for each in own if each]
        return cls(filings)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for filing in self.filings:
            yield from filing.find(rows)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        own, likely = quoted(cell.detail), quoted(cell.expected)
        column = next(iter(cell.beside))
        written = rows.table.written(column, np.array([cell.row]))[0]
        if column not in rows.pictures:
            return f"{cell.column} is {own}, but {quoted_text(written)} reads like {likely}"
        return f"{written} is in {own}, but looks like the pictures in {likely}"


def classes_of(rows: Prepared, column: str, by: str | None) -> pd.Series:
    """Each row's class by name. A row has none if its picture or text is a gap."""
    if by is None:
        classes = rows.table.frame[column].astype("str").map(folder_of, na_action="ignore")
    else:
        kind = rows.preparation.kinds[by]
        assert isinstance(kind, Category)
        classes = pd.Series(rows.values[by]).map(dict(enumerate(kind.names)))
    return classes.astype(object).where(~np.isnan(rows.values[column]))


def _has_folder_column(rows: Prepared) -> bool:
    """As a table has that was made from a folder."""
    return FOLDER in rows.table.roles
