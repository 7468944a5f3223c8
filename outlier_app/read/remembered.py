"""What a DataFrame from `read_table` cannot hold in its cells, such as 7O.5 or a currency sign."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Ints
from outlier_app.table import Table

FEWEST_AGREEING = 5  # filled cells, before a column alone shows that the rows kept their labels


class Remembered(str):
    """Text for a frame's `attrs`, with the table that was read attached to it.

    pandas copies `attrs` at every operation and saves them in Parquet files. The table is neither
    copied nor saved, so a file never holds cells of rows that were filtered out.
    """

    table: Table

    @classmethod
    def of(cls, text: str, table: Table) -> str:
        """Plain text if the typed values are all there is to know."""
        signed = [name for note in table.notes if note.kind == "unit" for name in note.columns]
        names = list(dict.fromkeys([*table.unparsed, *signed]))
        if not names or table.original is None:
            return text
        remembered = cls(text)
        original = table.original.set_axis(table.frame.columns, axis=1)[names]
        frame = table.frame.copy(deep=False)  # copy-on-write: the user's later edits stay out
        remembered.table = replace(table, frame=frame, original=original)
        return remembered

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def restore(self, table: Table) -> Table:
        """`table`, made from a DataFrame, with the file's text in each cell that is unchanged."""
        read, given = self.table, table.original
        assert given is not None
        assert read.original is not None
        rows, known = _rows_in_file(given.index, len(read))
        same = {
            name: known & _same(table.frame[name], read.frame[name].iloc[rows])
            for name in read.frame.columns.intersection(table.frame.columns)
        }
        # After `reset_index` a label may name another row, which its other cells then give away.
        same_row = np.all([*same.values(), known], axis=0) & (len(same) > 1)
        original, unparsed = given.copy(deep=False), dict(table.unparsed)
        for name in filter(same.__contains__, read.original.columns):
            intact = same[name].all() and table.frame[name].count() >= FEWEST_AGREEING
            kept = same[name] & (same_row | intact)
            place = table.frame.columns.get_loc(name)
            if kept.any() and given.dtypes.iloc[place].kind != "O":
                texts = read.original[name].iloc[rows].to_numpy(object)
                cells = np.where(kept, texts, given.iloc[:, place].to_numpy(object))
                original.isetitem(place, pd.Series(cells, given.index, object))
                if len(at := np.flatnonzero(kept & np.isin(rows, read.unparsed.get(name, [])))):
                    unparsed[name] = at
        spelling = {"decimal": read.options.decimal, "date_order": read.options.date_order}
        options = table.options.completed(**spelling)
        return replace(table, original=original, given=given, unparsed=unparsed, options=options)


def _rows_in_file(index: pd.Index, count: int) -> tuple[Ints, Bools]:
    """Where each row may have stood: at its label, or in its place under an index of the user's."""
    numbered = index.name is None and index.dtype == np.int64
    rows = index.to_numpy() if numbered else np.arange(len(index))
    known = (rows >= 0) & (rows < count)
    return np.where(known, rows, 0), known


def _same(cells: pd.Series, read: pd.Series) -> Bools:
    cells, read = cells.reset_index(drop=True), read.reset_index(drop=True)
    if cells.dtype != read.dtype or cells.dtype == object:
        cells, read = cells.astype(object), read.astype(object)
        cells, read = (each.where(each.notna(), None) for each in (cells, read))
    return np.asarray((cells.eq(read) | (cells.isna() & read.isna())).fillna(False), bool)
