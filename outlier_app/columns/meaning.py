"""Free text, scored by what it says."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.embed.network import Network
from outlier_app.embed.texts import embed_texts
from outlier_app.table import Table

from .cells import Conventions, category_key, spelling
from .embedded import Contents, Embedded


@dataclass(frozen=True, kw_only=True)
class Meaning(Embedded):
    key = "meaning"
    medium = "texts"
    plain_distance = 0.4

    @classmethod
    def fit_contents(
        cls, series: pd.Series, conventions: Conventions, table: Table, network: Network
    ) -> tuple[Self, Floats, Contents]:
        contents = _contents(series, conventions, network, 0)
        cls.require_enough(int(contents.known.sum()), series.name)
        return *cls.fitted_to(contents, network), contents

    def read_contents(
        self, series: pd.Series, conventions: Conventions, table: Table
    ) -> tuple[Floats, Contents]:
        width = self.neighbourhood.references.shape[1]
        contents = _contents(series, conventions, self.network(), width)
        return self.excess_as_a_whole(contents), contents


def _contents(
    series: pd.Series, conventions: Conventions, network: Network, width: int
) -> Contents:
    """`width` is that of the vectors, for a column without any text."""
    codes, cells = pd.factorize(series)
    gaps = {"", *map(category_key, conventions.missing)}
    texts = [spelling(cell) for cell in cells.tolist()]
    filled = np.array([category_key(text) not in gaps for text in texts] + [False])
    found = np.zeros((0, width), np.int16)
    if filled.any():
        found = embed_texts([texts[at] for at in np.flatnonzero(filled)], network)
    vectors = np.zeros((len(filled), found.shape[1]), np.int16)
    vectors[filled] = found
    return Contents(vectors=vectors[codes], known=filled[codes])
