"""Whole rows that lie apart from the rest, alone or as a group."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from outlier_app import detectors
from outlier_app.arrays import Bools, Floats
from outlier_app.columns.cells import sample_of
from outlier_app.findings import ODD_FOR_CATEGORY, WHOLE_ROW, Evidence, Finding
from outlier_app.kernels.threads import in_blocks
from outlier_app.phrases import listing
from outlier_app.predict.normalised import Normaliser
from outlier_app.predict.tails import Tails
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Cell, Check

SAMPLE_ROWS, DETECTOR_ROWS = 5_000, 1_200
MOST_COLUMNS = 1_000
BLOCK_CELLS = 250_000
LEAST_REACH, CLEAR_OF_NOISE = 3.2, 4.0
GAP = 1.5  # the ratio between two neighbouring scores
TAIL_ROWS = 30  # below a gap, which show how wide gaps usually are
FEWEST_GROUP_ROWS = 10
GROUP_SHARES = (0.02, 0.2)
GROUP_GAP = 3.0  # the empty stretch before a group, in standard deviations of the other rows
GROUP = "far group"
FAR_FOR_CATEGORY = 4.0  # in spreads


@dataclass(frozen=True)
class Group:
    """The rows that lie beyond `edge` along a direction."""

    stored = ("direction", "edge", "share", "columns")

    direction: Floats
    edge: float
    share: float
    columns: tuple[str, ...]  # those in which it differs most


@dataclass(frozen=True, eq=False)
class Isolated(Check):
    key = "isolated"
    stored = ("names", "normaliser", "detector", "centre", "reach", "group")
    finds = "lying apart from the other rows"
    stage = 4

    names: list[str]
    normaliser: Normaliser | None = None
    detector: detectors.Detector | None = None
    centre: float = 0.0
    reach: float = 0.0  # above the `centre` of the detector's scores, where rows lie apart
    group: Group | None = None
    in_training: list[Evidence] | None = None  # if the sample was the whole table

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        shape = rows.preparation.shape
        in_time = shape.columns - {shape.group}
        names = [name for name in rows.preparation.plain if name not in in_time][:MOST_COLUMNS]
        if set(names) <= shape.columns:
            return cls(names)
        values = rows.stacked(names, rows.sample(SAMPLE_ROWS))
        kinds = [rows.preparation.kinds[name] for name in names]
        discrete, numeric = np.array([(kind.discrete, kind.numeric) for kind in kinds]).T
        group = names.index(name) if (name := rows.preparation.shape.group) in names else None
        if (normaliser := Normaliser.fit(values, discrete, numeric, group)) is None:
            return cls(names)
        matrix, unsure = normaliser.apply(values)
        detector = detectors.create("auto", random_state=settings.seed)
        scores = detector.fit(sample_of(matrix, DETECTOR_ROWS)).outlier_score(matrix)
        centre = float(np.median(scores))
        reach = _reach(np.sort(scores - centre)[::-1], len(rows.matrix))
        measured = [names[each.column] for each in normaliser.measurements]
        continuous = matrix * [each.is_continuous for each in normaliser.measurements]
        check = cls(names, normaliser, detector, centre, reach, _far_group(continuous, measured))
        if len(matrix) < len(rows.matrix):
            return check
        return replace(check, in_training=list(check._evidence(matrix, unsure, scores)))

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        if self.normaliser is None or self.detector is None:
            return ()
        normalise = self.normaliser.apply
        parts = in_blocks(
            lambda start, stop: normalise(rows.stacked(self.names, slice(start, stop))),
            len(rows.matrix),
            max(BLOCK_CELLS // len(self.names), SAMPLE_ROWS),
        )
        matrix, unsure = map(np.concatenate, zip(*parts, strict=True))
        return self._evidence(matrix, unsure, self.detector.outlier_score(matrix))

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        return self.in_training or self.find(rows)

    def _evidence(self, matrix: Floats, unsure: Bools, scores: Floats) -> Iterator[Evidence]:
        ratios = (scores - self.centre) / self.reach * ~unsure
        # That a row is unusual is weaker evidence of a fault than a cell that can be named.
        strengths = np.where(ratios > 1, 1 + np.log(ratios.clip(1)) / 2, ratios * np.abs(ratios))
        if self.group:
            along = (matrix * self.group.direction).sum(axis=1)
            members = np.flatnonzero((along > self.group.edge) & ~unsure)
            own = np.maximum(strengths[members], 1.01)
            yield Evidence(GROUP, None, members, own, beside=self.group.columns)
        found = np.flatnonzero(strengths > 0)
        yield Evidence(WHOLE_ROW, None, found, strengths[found])
        yield from self._by_category(matrix, strengths)

    def _by_category(self, matrix: Floats, strengths: Floats) -> Iterator[Evidence]:
        """The detector that gives other rows their reasons knows nothing of categories' effects."""
        assert self.normaliser is not None
        flagged = np.flatnonzero(strengths >= 1)
        farthest = np.abs(matrix[flagged]).argmax(axis=1)
        for at, each in enumerate(self.normaliser.measurements):
            own = flagged[(farthest == at) & (np.abs(matrix[flagged, at]) > FAR_FOR_CATEGORY)]
            if each.effects and len(own):
                places = each.column, *(effect.column for effect in each.effects[:2])
                columns = tuple(self.names[place] for place in places)
                sides = np.where(matrix[own, at] > 0, "high", "low")
                yield Evidence(ODD_FOR_CATEGORY, None, own, strengths[own], None, columns, sides)

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        if self.group:
            share, columns = self.group.share, listing(self.group.columns)
            text = f"A group of {share:.0%} of the rows lies far from the rest, in {columns}."
            yield Finding(row=None, kind=GROUP, strength=0, sentence=text)

    def sentence(self, cell: Cell, rows: Prepared) -> str:
        if cell.kind == ODD_FOR_CATEGORY:
            (column, value), *others = cell.beside.items()
            categories = listing([f"{name} {text}" for name, text in others]) or "its category"
            return f"{column} is {value}, which is very {cell.detail} for {categories}"
        assert self.group is not None
        cells = listing([f"{name} is {text}" for name, text in cell.beside.items()])
        return f"{cells}, as in a group of {self.group.share:.0%} of the rows, far from the rest"


def _reach(excesses: Floats, rows: int) -> float:
    """Where the scores' own tail gives out, or lower if a gap parts the top rows from the rest."""
    tails = Tails.fit(excesses[excesses >= 0], 0.8)
    ladder = np.geomspace(LEAST_REACH, 1e6, 600)
    odds = np.log(0.1) - 2 * np.log1p(ladder / 5) - tails.log_density(ladder)
    reach = float(ladder[np.argmax(np.append(odds[:-1] > 1 + 0.6 * np.log(rows), True))])
    top = excesses[: max(len(excesses) // 8, 2) + 1]
    wide = (top[:-1] > GAP * top[1:]) | _precede_a_fall(excesses, len(top) - 1)
    # Chance leaves gaps among the first few ranks, so there the rows must be higher.
    least = np.where(np.arange(1, len(top)) < FEWEST_GROUP_ROWS, CLEAR_OF_NOISE, LEAST_REACH)
    if not len(gaps := np.flatnonzero(wide & (top[:-1] > least))):
        return reach
    last, following = top[gaps[-1] : gaps[-1] + 2]
    return min(reach, max(np.sqrt(last * max(following, last / GAP)), LEAST_REACH))


def _precede_a_fall(descending: Floats, count: int) -> Bools:
    """Whether the scores fall too far for chance over the three ranks after each.

    In a power-law tail, k times the k-th log spacing is exponential, with one mean for all k.
    """
    ranks = np.arange(1, count + TAIL_ROWS + 3)
    if len(descending) < 2 * len(ranks):
        return np.zeros(count, bool)
    logs = np.log(descending[: len(ranks) + 1].clip(1e-9))
    spacings = -ranks * np.diff(logs)
    falls = sliding_window_view(spacings, 3).sum(axis=1)[:count]
    usual = sliding_window_view(spacings[3:], TAIL_ROWS).mean(axis=1)
    unlikely = falls > usual * (8 + 1.5 * np.log(ranks[:count] + 1))
    few = (ranks[:count] >= 3) & (ranks[:count] <= GROUP_SHARES[0] * len(descending))
    return unlikely & few & (logs[:count] - logs[3 : count + 3] > np.log(GAP))


def _far_group(matrix: Floats, names: list[str]) -> Group | None:
    """Beyond the widest gap along a column, or along the direction of most variance."""
    fewest, most = (int(share * len(matrix)) for share in GROUP_SHARES)
    if (fewest := max(fewest, FEWEST_GROUP_ROWS)) > most:
        return None
    ordered, share = np.sort(np.asfortranarray(matrix), axis=0), fewest / len(matrix) / 2
    clipped = matrix.clip(*np.quantile(ordered, [share, 1 - share], axis=0))
    centred = clipped - clipped.mean(axis=0)
    main = centred[np.abs(centred).sum(axis=1).argmax()]
    for _ in range(8):  # power iteration
        main = centred.T @ (centred @ main)
        main /= np.linalg.norm(main) or 1
    best, widest = None, GROUP_GAP
    ordered = np.vstack([np.sort(matrix @ main), ordered.T]).T
    for sign, along in (1, ordered[::-1]), (-1, -ordered):
        # The gap is taken over a few rows, so that a stray one in between does not close it.
        strays = len(matrix) // 500
        gaps = along[fewest - 1 : most] - along[fewest + strays : most + strays + 1]
        for place, size in enumerate((gaps.argmax(axis=0) + fewest).tolist()):
            rest, gap = along[size + strays :, place], gaps[size - fewest, place]
            spread = (rest[len(rest) // 20] - rest[-1 - len(rest) // 20]) / 3.3
            compact = gap > along[size // 2, place] - along[size - 1, place]
            if gap > widest * spread and compact and len(np.unique(rest)) >= 20:
                direction = sign * (np.eye(1, len(main), place - 1)[0] if place else main)
                leading = np.argsort(-np.abs(direction))[:3]
                columns = tuple(
                    names[at] for at in leading if abs(direction[at]) > np.abs(direction).max() / 2
                )
                best, widest = (
                    Group(direction, float(rest[0] + gap / 2), size / len(matrix), columns),
                    gap / max(spread, 1e-12),
                )
    return best
