"""How a table holds its percentages: 12% is 12 in text, and 0.12 in a workbook."""

from collections.abc import Iterable, Mapping

import numpy as np

from outlier_app.errors import InputError
from outlier_app.phrases import quoted
from outlier_app.table import Table

TEXT, WORKBOOK = "text, where 12% is 12", "a workbook, where 12% is 0.12"
SAMPLE = 20


def percentage_forms(table: Table, names: Iterable[str]) -> dict[str, str]:
    """For each of these columns that holds percentages, `TEXT` or `WORKBOOK`."""
    if table.original is None:
        return {}
    forms = {}
    for name in (name for name in names if name in table.frame):
        cells = table.original.iloc[:, table.frame.columns.get_loc(name)]
        if cells.dtype.kind == "O" and table.frame[name].dtype.kind in "iuf":
            filled = np.flatnonzero(table.frame[name].notna())[:SAMPLE]
            found = {_form(cells.array[row]) for row in filled}
            if len(found) == 1 and (form := found.pop()):
                forms[name] = form
    return forms


def is_in_hundredths(table: Table, name: str) -> bool:
    """Whether the column's values are 100 times the shares that they stand for."""
    return percentage_forms(table, [name]).get(name) == TEXT


def require_same_forms(table: Table, learnt: Mapping[str, str]) -> None:
    for name, form in percentage_forms(table, learnt).items():
        if form != learnt[name]:
            raise InputError(
                f"The model learnt the percentages in {quoted(name)} from {learnt[name]}, but "
                f"these come from {form}. Save the data as the training file was, or fit again."
            )


def _form(cell: object) -> str | None:
    if isinstance(cell, str):
        return TEXT if "%" in cell else None
    return WORKBOOK if getattr(cell, "number_format", "").endswith("%") else None
