"""Pictures and texts that repeat an earlier one, exactly or nearly.

This check is about other rows by nature: it compares the rows that are scored together.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import cpdist

from outlier_app.arrays import Bools, Floats, Ints
from outlier_app.columns.picture import Pictures
from outlier_app.embed.measures import laplacian
from outlier_app.embed.vectors import Vectors, as_vectors, distances_between, nearest_others, unit
from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared

from .check import Cell, Check
from .repeats import repeats_in
from .strangers import quoted_text

EXACT, NEAR = "duplicate", "near duplicate"
STRENGTHS = {EXACT: 1.2, NEAR: 1.05}

SKETCH_LIMITS = (0.16, 0.08, 0.04, 0.02, 0.01)  # cosine distances, tried in turn
SKETCH_LIFT = 4.0
STRONG_EDGE = 4.0  # grey levels; a stronger edge counts no more, so fine detail has its say
SAME_VECTOR, SMALL_PART = 0.05, 1 / 8  # a distance, and its share of a typical nearest one
SAME_SUBJECT = 0.5  # between the vectors of two pictures with the same sketch
FEWEST_FOR_TYPICAL = 10

FEWEST_LETTERS = 20  # shorter texts, such as "thank you", are repeated by nature
MOST_LETTERS = 2_000  # that are compared
MOST_COPIES = 3  # more are a stock phrase
HABIT = 0.1  # the share of repeats from which a column of texts is known to have them
EDITS = (10.0, 5.0, 2.5)  # in percent of the letters: the limits tried for a near duplicate
SAME_MEANING = 0.3

_Pairs = tuple[Ints, Ints]  # later rows, and the earlier ones that they repeat


class NearDuplicates(Check):
    key = "near_duplicates"
    finds = "repeating another picture or text"
    stage = 2

    @classmethod
    def applies_to(cls, rows: Prepared) -> bool:
        return bool(rows.contents)

    def find(self, rows: Prepared) -> Iterator[Evidence]:
        for name, contents in rows.contents.items():
            cells, usable = rows.table.frame[name], ~np.isnan(rows.values[name])
            if isinstance(contents, Pictures):
                # A table may well have several rows for one file.
                found = _of_pictures(contents, usable & ~cells.duplicated().to_numpy())
            else:
                found = _of_texts(cells, contents.vectors, usable)
            for kind, (later, first) in zip((EXACT, NEAR), found, strict=True):
                strengths = np.full(len(later), STRENGTHS[kind])
                yield Evidence(kind, name, later, strengths, details=first, twins=first)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        twin = rows.table.written(cell.column, np.array([cell.detail]))[0]
        if cell.column in rows.pictures:
            relation = "an exact copy of" if cell.kind == EXACT else "nearly the same picture as"
            return f"{cell.written} is {relation} {twin}"
        text, earlier = quoted_text(cell.written), rows.table.row_name(cell.detail)
        if cell.kind == EXACT:
            return f"{text} repeats {earlier}"
        return f"{text} nearly repeats {earlier}, {quoted_text(twin)}"


def _of_pictures(pictures: Pictures, usable: Bools) -> tuple[_Pairs, _Pairs]:
    """Sketches find a copy that was resized or saved again; vectors one that was cropped."""
    rows = np.flatnonzero(usable)
    exact = _repeats(rows, pictures.originals[rows])
    if len(rows := np.setdiff1d(rows, exact[0])) < 2:
        return exact, (rows[:0], rows[:0])
    vectors = pictures.vectors[rows]
    edges = laplacian(pictures.measures["sketch"][rows].astype(np.float32))
    edges = unit(np.tanh(edges.reshape(len(rows), -1) / STRONG_EDGE))
    if len(rows) >= FEWEST_FOR_TYPICAL:  # a layout that all pictures share makes none a copy
        edges -= edges.mean(axis=0)
    by_sketch, apart = nearest_others(as_vectors(edges))
    alike = _beyond_chance(apart, SKETCH_LIMITS, SKETCH_LIFT)
    alike &= distances_between(vectors, vectors[by_sketch]) < SAME_SUBJECT
    by_vector, apart = nearest_others(vectors)
    typical = np.quantile(apart, 0.75, method="higher")  # half of the pictures may be copies
    links = (by_sketch, alike), (by_vector, apart < min(SAME_VECTOR, SMALL_PART * typical))
    return exact, _repeats(rows, _linked(*links))


def _of_texts(cells: pd.Series, vectors: Vectors, usable: Bools) -> tuple[_Pairs, _Pairs]:
    texts = np.array([_bare(str(cell)) for cell in cells.tolist()], object)
    rows = np.flatnonzero(usable & (np.array(list(map(len, texts))) >= FEWEST_LETTERS))
    exact = _repeats(rows, texts[rows])
    near, distinct = (rows[:0], rows[:0]), np.setdiff1d(rows, exact[0])
    if len(distinct) >= 2:
        nearest, apart = nearest_others(vectors[distinct])
        own = np.array([text[:MOST_LETTERS] for text in texts[distinct]], object)
        edits = 100 - cpdist(own, own[nearest], scorer=ratio)
        alike = _beyond_chance(edits, EDITS, lift=1) & (apart < SAME_MEANING)
        for at in np.flatnonzero(alike):  # texts from one template differ in their numbers
            alike[at] = re.findall(r"\d+", own[at]) == re.findall(r"\d+", own[nearest[at]])
        near = _repeats(distinct, _linked((nearest, alike)))
    return _unless_habitual(exact, len(rows)), _unless_habitual(near, len(rows))


def _bare(text: str) -> str:
    """Without case, punctuation or extra spaces."""
    return " ".join(re.sub(r"[^\w\s]", "", text.casefold()).split())


def _beyond_chance(distances: Floats, limits: tuple[float, ...], lift: float) -> Bools:
    """Within the widest limit that holds `lift` times more rows than the next as much distance.

    Rows that agree by chance grow fewer toward identity, and copies grow more.
    """
    for limit in limits:
        within = distances <= limit
        if within.sum() > lift * np.sum(~within & (distances <= 2 * limit)):
            return within
    return np.zeros(len(distances), bool)


def _unless_habitual(pairs: _Pairs, rows: int) -> _Pairs:
    later, first = pairs
    kept = np.bincount(first, minlength=1)[first] < MOST_COPIES
    kept &= kept.sum() <= max(HABIT * rows, MOST_COPIES)
    return later[kept], first[kept]


def _linked(*links: tuple[Ints, Bools]) -> Ints:
    """A number for each set of joined rows. Links are each row's partner, and whether it holds."""
    from scipy.sparse import coo_array, csgraph  # slow to import

    starts = np.concatenate([np.flatnonzero(holds) for _, holds in links])
    ends = np.concatenate([partners[holds] for partners, holds in links])
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=[len(links[0][0])] * 2)
    return csgraph.connected_components(graph, directed=False)[1]


def _repeats(rows: Ints, names: np.ndarray) -> _Pairs:
    later, first, _ = repeats_in(names)
    return rows[later], rows[first]
