"""Tables with one thing wrong, and ways to read what was found."""

import numpy as np
import pandas as pd

from benchmarks.clean_tables import clean_table

ROW = 123  # where a test plants its fault


def with_cell(table, column, value, rows=ROW):
    """A copy in which the column takes any type of value, as in a file."""
    cells = table[column].astype(object)
    cells.loc[rows] = value
    return table.assign(**{column: cells.infer_objects()})


def ledger(rows=600):
    return clean_table("ledger", rows)


def people(rows=600, seed=0):
    random = np.random.default_rng(seed)
    heights = random.normal(172, 9, rows)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "height": heights.round(1),
            "weight": (0.9 * heights - 82 + random.normal(0, 4, rows)).round(1),
        }
    )


def boxes(rows=600, seed=0):
    """Boxes of many sizes and about one shape."""
    random = np.random.default_rng(seed)
    sizes = random.lognormal(0, 0.35, rows)
    sides = {"length": 60, "width": 25, "height": 9}
    table = {name: side * sizes * random.lognormal(0, 0.02, rows) for name, side in sides.items()}
    return pd.DataFrame(table | {"mass": 40 * sizes**3 * random.lognormal(0, 0.04, rows)}).round(2)


def flagged(result):
    return np.flatnonzero(result.flags).tolist()


def first_finding(result, row=ROW):
    findings = result.findings
    own = findings[findings["row"] == row]
    assert len(own), f"row {row} ranks {result.ranks[row]} and has no finding"
    return own.iloc[0]


def sole_fault(result, row=ROW):
    """The finding on a row that ranks first, in a table that is otherwise about clean."""
    finding = first_finding(result, row)
    assert result.ranks[row] == 1, result.findings["sentence"].tolist()
    assert result.flags.sum() <= 3, result.findings["sentence"].tolist()
    return finding
