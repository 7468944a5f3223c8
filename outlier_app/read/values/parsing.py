"""Parse every column of a table, with notes on what was assumed or failed."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.kernels.threads import map_items
from outlier_app.notes import Note, Suggestion

from ..names import unique_names
from .column import ColumnParser
from .spelling import CellCounts, Spelling

_NOTED_ROWS = 100  # a note lists this many rows; Table.unparsed has them all
_T = TypeVar("_T")


class Columns:
    """The columns of `cells`, by position, under `names` (default: its labels, made unique)."""

    def __init__(self, cells: pd.DataFrame, names: Sequence[str] = ()) -> None:
        self._rows = len(cells)
        parsers = (ColumnParser(column) for _, column in cells.reset_index(drop=True).items())
        self._parsers = dict(zip(names or unique_names(cells.columns), parsers, strict=True))

    def tally(self) -> dict[str, CellCounts]:
        return self._map(lambda name: self._parsers[name].tally(), self._parsers)

    def parse(
        self, spellings: Mapping[str, Spelling]
    ) -> tuple[pd.DataFrame, list[Note], dict[str, Ints]]:
        """The typed columns named in `spellings`, notes, and the rows of the unparsed cells."""

        def parse(name: str) -> tuple[object, list[Note], Ints]:
            parser = self._parsers.pop(name)  # frees its intermediate arrays when done
            values = parser.parse(spellings[name])
            return values, list(_notes(name, spellings[name], parser)), parser.unparsed

        parsed = self._map(parse, spellings).items()
        columns = {name: values for name, (values, _, _) in parsed}
        return (
            pd.DataFrame(columns, index=pd.RangeIndex(self._rows), copy=False),
            [note for _, (_, notes, _) in parsed for note in notes],
            {name: rows for name, (_, _, rows) in parsed if len(rows)},
        )

    def _map(self, work: Callable[[str], _T], names: Collection[str]) -> dict[str, _T]:
        return dict(zip(names, map_items(work, list(names), self._rows), strict=True))


def _notes(name: str, spelling: Spelling, parser: ColumnParser) -> Iterable[Note]:
    if signs := " and ".join(filter(None, [*spelling.symbols, spelling.unit])):
        yield Note("unit", f"Read {name} as numbers, leaving aside {signs}.", (name,))
    if spelling.assumed:
        text = f"In {name}, took the comma in {spelling.assumed} for a thousands separator."
        remedy = Suggestion("read it as a decimal mark", "Use a decimal comma", "decimal", (",",))
        yield Note("thousands separator", text, (name,), suggestion=remedy)
    if count := len(parser.unparsed):
        examples = ", ".join(repr(text[:30]) for text, _ in parser.unparsed_texts.most_common(3))
        cells = "1 cell is" if count == 1 else f"{count:,} cells are"
        wanted = "value" if spelling.kind in ("text", "boolean") else spelling.kind
        text = f"In {name}, {cells} not a {wanted} ({examples}): treated as missing."
        yield Note("unparsed", text, (name,), tuple(parser.unparsed[:_NOTED_ROWS].tolist()))
