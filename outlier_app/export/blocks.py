"""A frame's cells as text for a file, a block of rows at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from outlier_app.arrays import Ints
from outlier_app.read.values.texts import TEXT

BLOCK_CELLS = 500_000
_FEWEST_ROWS = 500  # each block costs time for each column, however few its rows


@dataclass(frozen=True)
class Block:
    rows: range
    alike: list[tuple[Any, list[int]]]  # a type, and the places of its columns
    columns: list[Any]  # the whole frame's arrays

    def text(
        self, convert: Callable[[pd.Series], pa.Array], rows_before: int = 0
    ) -> tuple[pa.Array, Ints]:
        """All the columns end to end as `convert` gives them, and where each begins.

        Columns of one plain type are converted in one call, which makes wide tables quick.
        The index that `convert` sees has the cells' row positions, counted on from `rows_before`.
        """
        start, stop, texts = self.rows.start, self.rows.stop, []
        for dtype, places in self.alike:
            parts = [self.columns[at] for at in places]
            parts = parts if stop - start == len(parts[0]) else [x[start:stop] for x in parts]
            # pandas' documented way to join arrays; a Series for each column costs far more.
            cells = parts[0]._concat_same_type(parts)
            index = np.tile(np.arange(start, stop) + rows_before, len(places))
            texts.append(convert(pd.Series(cells, pd.Index(index, copy=False), dtype, copy=False)))
        order = np.concatenate([places for _, places in self.alike])
        return pa.concat_arrays(texts), order.argsort() * len(self.rows)


def blocks_of(frame: pd.DataFrame) -> Iterator[Block]:
    columns, dtypes = [cells.array for _, cells in frame.items()], frame.dtypes.tolist()
    groups = defaultdict(list)
    for at, dtype in enumerate(dtypes):
        groups[dtype if dtype.kind in "biuf" or dtype == "str" else at].append(at)
    alike = [(dtypes[places[0]], places) for places in groups.values()]
    step = max(BLOCK_CELLS // max(frame.shape[1], 1), _FEWEST_ROWS)
    for start in range(0, len(frame), step):
        yield Block(range(len(frame))[start : start + step], alike, columns)


def joined(*parts: pa.Array | str, separator: str = "", null: str | None = None) -> pa.Array:
    """Row by row. A null part stands for `null`, or else makes the whole null."""
    texts = (pa.scalar(x, TEXT) if isinstance(x, str) else x for x in (*parts, separator))
    nulls = "emit_null" if null is None else "replace"
    return pc.binary_join_element_wise(*texts, null_handling=nulls, null_replacement=null or "")
