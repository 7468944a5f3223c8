"""The apostrophe that keeps a spreadsheet from running a CSV cell, put on and taken off again."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .values.numbers import number_form
from .values.shapes import Shapes
from .values.texts import begins_with_any

# Text that looks guarded already is guarded once more, so that taking one off gives the original.
_FORMULA = r"'*(?:[\t\r]|\s*[-+=@](?s:.))"
_OPENINGS = b"'\t\n\f\r -+=@"  # of that pattern


def guarded(text: pa.Array) -> pa.Array:
    """A signed number needs no guard."""
    risky = begins_with_any(text, _OPENINGS)
    if not risky.any():
        return text
    shapes = Shapes.of(text.filter(risky))
    formulas = shapes.matching(f"^{_FORMULA}").items()
    unsafe = [at for at, shape in formulas if not number_form(shape.strip(" "))]
    if not unsafe:
        return text
    risky[risky] = np.isin(shapes.index, unsafe)
    return pc.replace_with_mask(text, risky, pc.utf8_replace_slice(text.filter(risky), 0, 0, "'"))


def unguarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    marked = pc.match_substring_regex(text, f"^'{_FORMULA}")
    return pc.if_else(marked, pc.utf8_slice_codeunits(text, 1), text)
