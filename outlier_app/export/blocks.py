"""A frame's cells as text for a file, a block of rows at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.read.values.texts import TEXT

BLOCK_CELLS = 1_000_000
_FEWEST_ROWS = 500  # each block costs time for each column, however few its rows


def text_blocks(
    frame: pd.DataFrame, convert: Callable[[pd.Series], pa.Array], rows_before: int = 0
) -> Iterator[tuple[slice, list[pa.Array]]]:
    """Each block's rows, and its columns as `convert` gives them.

    Columns of one plain type are converted end to end in one call, which makes wide tables quick.
    The index that `convert` sees has the cells' row positions, counted on from `rows_before`.
    """
    alike, dtypes = defaultdict(list), frame.dtypes.tolist()
    for at, dtype in enumerate(dtypes):
        alike[dtype if dtype.kind in "biuf" or dtype == "str" else at].append(at)
    step = max(BLOCK_CELLS // max(frame.shape[1], 1), _FEWEST_ROWS)
    for start in range(0, len(frame), step):
        rows = slice(start, min(start + step, len(frame)))
        size = rows.stop - start
        texts: dict[int, pa.Array] = {}
        columns = [cells.array for _, cells in frame.iloc[rows].items()]
        for places in alike.values():
            # pandas' documented way to join arrays; a Series for each column costs far more.
            cells = columns[places[0]]._concat_same_type([columns[at] for at in places])
            index = np.tile(np.arange(start, rows.stop) + rows_before, len(places))
            text = convert(pd.Series(cells, index, dtypes[places[0]], copy=False))
            texts |= {at: text.slice(number * size, size) for number, at in enumerate(places)}
        yield rows, [texts[at] for at in range(len(columns))]


def joined(*parts: pa.Array | str, separator: str = "", null: str | None = None) -> pa.Array:
    """Row by row. A null part stands for `null`, or else makes the whole null."""
    texts = (pa.scalar(x, TEXT) if isinstance(x, str) else x for x in (*parts, separator))
    nulls = "emit_null" if null is None else "replace"
    return pc.binary_join_element_wise(*texts, null_handling=nulls, null_replacement=null or "")
