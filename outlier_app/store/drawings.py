"""A drawing: edits to a two-column table, short enough to travel in the address.

Format 1 is "v1" and then any of `aX_Y` (add a point), `mROW_X_Y` (move a row) and `rROW` (remove
one). Rows count from 0 in the table as it was before any edit. assets/drawing.js writes it.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from outlier_app.errors import InputError
from outlier_app.table import Role, Table

BLANK_KEY = "blank"
BLANK = Table(
    pd.DataFrame({"x": np.empty(0), "y": np.empty(0)}),
    name="drawing",
    roles={"x": "number", "y": "number"},
)
MOST_EDITS = 5000
MOST_ROWS_TO_DRAW_ON = 20_000

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_EDIT = re.compile(rf"a({_NUMBER})_({_NUMBER})|m(\d{{1,9}})_({_NUMBER})_({_NUMBER})|r(\d{{1,9}})")


def apply_drawing(
    table: Table, columns: Sequence[str], roles: Mapping[str, Role], drawing: str
) -> Table:
    """`roles` pins each column's role, so that no edit can change what is scored."""
    added, moved, removed = _edits(drawing, len(table))
    frame = table.frame.astype(dict.fromkeys(columns, np.float64))
    if moved:
        frame.loc[list(moved), list(columns)] = list(moved.values())
    kept = np.delete(np.arange(len(table)), removed)
    # Nullable types keep whole numbers whole beside the empty cells of added rows.
    others = frame.drop(columns=list(columns)).convert_dtypes().dtypes.to_dict()
    frame = frame.astype(others).iloc[kept]
    new = pd.DataFrame(np.reshape(added, (-1, 2)), columns=list(columns))
    known = table.known_outliers
    return Table(
        pd.concat([frame, new], ignore_index=True),
        name=table.name if table is BLANK else f"{table.name}-drawn",
        roles=roles,
        log=table.log,
        # A new or moved point has no label.
        known_outliers=None if known is None or added or moved else known[kept],
    )


def _edits(drawing: str, rows: int) -> tuple[list[list[float]], dict[int, list[float]], list[int]]:
    """The places of added points, those of moved rows, and the removed rows."""
    edits = drawing.removeprefix("v1")
    if (drawing and edits == drawing) or _EDIT.sub("", edits):
        raise InputError("The drawing in this address is incomplete, or from a newer release.")
    if len(found := _EDIT.findall(edits)) > MOST_EDITS:
        raise InputError(f"A drawing holds at most {MOST_EDITS:,} edits.")
    added = [[float(x), float(y)] for x, y, *_ in found if x]
    moved = {int(row): [float(x), float(y)] for _, _, row, x, y, _ in found if row}
    removed = [int(row) for *_, row in found if row]
    if any(row >= rows for row in (*moved, *removed)):
        raise InputError("This drawing was made on another table.")
    return added, moved, removed
