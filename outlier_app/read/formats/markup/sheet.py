"""A sheet's markup. Rows and columns count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xlrd.formatting import std_format_strings

from ...values.formatted import is_for_numbers

Place = tuple[int, int]

# Some programs write these, though XML forbids them; calamine lets them pass.
CONTROL_BYTES = bytes({*range(32)} - {*b"\0\t\n\r"})


@dataclass
class Markup:
    hidden_columns: list[range] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)  # not those that a filter leaves out
    number_formats: list[tuple[int, int, str]] = field(default_factory=list)  # by row and column
    merged: list[tuple[Place, Place]] = field(default_factory=list)  # first and last cell
    texts: dict[Place, str] = field(default_factory=dict)  # of cells that calamine cannot read
    formulas: dict[Place, str] = field(default_factory=dict)  # those that may lack a result
    stale: bool = False  # the file asks to be calculated when it is opened


def formats_by_style(format_ids: Sequence[int], custom: dict[int, str]) -> dict[int, str]:
    """Excel's styles name a number format, which is built in or else defined in the file."""
    known = std_format_strings | custom
    formats = (known.get(each) or "" for each in format_ids)
    return {style: each for style, each in enumerate(formats) if is_for_numbers(each)}
