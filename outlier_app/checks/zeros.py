"""A zero where there never is one: a size of 0, or an end that equals its start."""

from collections.abc import Iterator
from dataclasses import replace

from outlier_app.prepare.preparation import Prepared

from .limits import Limit, Limits, ordered_pairs


class Zeros(Limits):
    """Such a zero stands for "not measured", so the cell is predicted as a gap would be."""

    key = "zeros"
    finds = "a zero where there never is one"
    stage = 3
    hides_cells = True

    @classmethod
    def candidates(cls, rows: Prepared) -> Iterator[Limit]:
        numeric, in_time = rows.preparation.numeric, rows.preparation.shape.measures
        yield from (Limit(name, is_zero=True) for name in numeric if name not in in_time)
        durations = (each for each in ordered_pairs(rows) if each.column not in numeric)
        yield from (replace(each, is_zero=True) for each in durations)
