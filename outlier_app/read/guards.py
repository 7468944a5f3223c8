"""The apostrophe that keeps a spreadsheet from running a CSV cell, put on and taken off again."""

import pyarrow as pa
import pyarrow.compute as pc

from .values.numbers import number_forms
from .values.shapes import Shapes

# Text that looks guarded already is guarded once more, so that taking one off gives the original.
_FORMULA = r"'*(?:[\t\r]|\s*[-+=@](?s:.))"


def guarded(text: pa.Array) -> pa.Array:
    """A signed number needs no guard."""
    risky = pc.match_substring_regex(text, f"^{_FORMULA}")
    if not risky.true_count:
        return text
    suspects = text.filter(risky)
    shapes = Shapes.of(pc.utf8_trim(suspects, " "))
    numbers = pc.is_in(shapes.index, pa.array(list(number_forms(shapes)), pa.int32()))
    marked = pc.utf8_replace_slice(suspects, 0, 0, "'")
    return pc.replace_with_mask(text, risky, pc.if_else(numbers, suspects, marked))


def unguarded(text: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    marked = pc.match_substring_regex(text, f"^'{_FORMULA}")
    return pc.if_else(marked, pc.utf8_slice_codeunits(text, 1), text)
