"""Paths of pictures. Each is scored as a whole and by its oddest patches."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.embed.measures import MEASURES
from outlier_app.embed.network import Network
from outlier_app.embed.patches import PatchBank, flaw_scores
from outlier_app.embed.pictures import PictureReader, Seen, reading_pictures
from outlier_app.embed.usual_range import UsualRange
from outlier_app.read.pictures.decoding import BadPicture
from outlier_app.read.pictures.folders import PICTURE, places_of
from outlier_app.table import Table

from .cells import Conventions
from .embedded import Contents, Embedded, with_gaps

PLAIN_FLAW = 0.2  # beyond the usual distance of a picture's oddest patches


@dataclass(frozen=True, eq=False, kw_only=True)
class Pictures(Contents):
    measures: np.ndarray  # records of `MEASURES`
    heat: np.ndarray  # each patch's distance from its matches, row by row of the picture
    originals: Ints  # the same number for files with the same bytes
    faults: dict[int, BadPicture]  # by row
    as_a_whole: Floats  # the excess of the whole picture
    in_a_part: Floats  # and that of its oddest patches


@dataclass(frozen=True, kw_only=True)
class Picture(Embedded):
    key = PICTURE
    stored = (*Embedded.stored, "bank", "usual_flaw")
    medium = "pictures"
    dropped = 0.05
    plain_distance = 0.25

    bank: PatchBank
    usual_flaw: UsualRange

    @classmethod
    def fit_contents(
        cls, series: pd.Series, conventions: Conventions, table: Table, network: Network
    ) -> tuple[Self, Floats, Contents]:
        with reading_pictures(places_of(table, str(series.name)), network) as reader:
            files = _Files.of(series, conventions, reader)
            if (bank := reader.fit_bank(files.names)) is None:
                cls.require_enough(0, series.name)
            assert bank is not None
            pictures = files.pictures(reader, bank)
        cls.require_enough(int(pictures.known.sum()), series.name)
        known = np.flatnonzero(pictures.known)
        distinct = known[np.unique(pictures.originals[known], return_index=True)[1]]
        usual = UsualRange.of_distances(flaw_scores(pictures.heat[distinct]), PLAIN_FLAW)
        kind, excess = cls.fitted_to(pictures, network, bank=bank, usual_flaw=usual)
        return kind, *kind._scored(pictures, excess)

    def read_contents(
        self, series: pd.Series, conventions: Conventions, table: Table
    ) -> tuple[Floats, Contents]:
        with reading_pictures(places_of(table, str(series.name)), self.network()) as reader:
            pictures = _Files.of(series, conventions, reader).pictures(reader, self.bank)
        return self._scored(pictures, self.excess_as_a_whole(pictures))

    def _scored(self, pictures: Pictures, as_a_whole: Floats) -> tuple[Floats, Pictures]:
        flaws = self.usual_flaw.excess(flaw_scores(pictures.heat[pictures.known]))
        in_a_part = with_gaps(flaws, pictures.known)
        scored = replace(pictures, as_a_whole=as_a_whole, in_a_part=in_a_part)
        # Either measure flags a picture. Below that, their mean is the less noisy order.
        higher = np.maximum(as_a_whole, in_a_part)
        return np.where(higher >= 1, higher, (as_a_whole + in_a_part) / 2), scored


@dataclass(frozen=True)
class _Files:
    """A column's files, of which each content is looked at once."""

    digests: list[bytes | BadPicture | None]  # by row; None for an empty cell
    names: dict[bytes, str]

    @classmethod
    def of(cls, series: pd.Series, conventions: Conventions, reader: PictureReader) -> Self:
        codes, cells = pd.factorize(series)
        names = [str(cell) for cell in cells.tolist()]
        filled = [name for name in names if name.strip() not in ("", *conventions.missing)]
        found = dict(zip(filled, reader.digests(filled), strict=True))
        by_code = [*map(found.get, names), None]
        named = {digest: name for name, digest in found.items() if isinstance(digest, bytes)}
        return cls([by_code[code] for code in codes.tolist()], named)

    def pictures(self, reader: PictureReader, bank: PatchBank) -> Pictures:
        seen, size = reader.look_at(self.names, bank, "Looking at the pictures"), len(self.digests)
        numbers = {digest: number for number, digest in enumerate(seen)}
        pictures = Pictures(
            vectors=np.zeros((size, bank.vectors.shape[1]), np.int16),
            known=np.zeros(size, bool),
            measures=np.zeros(size, MEASURES),
            heat=np.zeros((size, bank.patches.shape[1]), np.float16),
            originals=np.full(size, -1),
            faults={},
            as_a_whole=np.zeros(size),
            in_a_part=np.zeros(size),
        )
        for row, digest in enumerate(self.digests):
            found = seen[digest] if isinstance(digest, bytes) else digest
            if isinstance(found, BadPicture):
                pictures.faults[row] = found
            elif isinstance(found, Seen) and isinstance(digest, bytes):
                pictures.known[row], pictures.originals[row] = True, numbers[digest]
                pictures.vectors[row], pictures.heat[row] = found.vector, found.heat
                pictures.measures[row] = found.measures[0]
        return pictures
