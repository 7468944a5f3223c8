"""Loops over text. Cells lie end to end, with their offsets beside them, as in an Arrow array."""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints

from .byte_lanes import between, differing, hashed, holding, load, replaced, store
from .threads import kernel
from .vector_code import LANES

Bytes = NDArray[np.uint8]

SPARE_BYTES = LANES  # that an array needs past the text that is written to it

_COMMA, _QUOTE, _FEED, _RETURN, _ZERO, _NINE = b',"\n\r09'
_FACTOR = 0x5851F42D4C957F2D


@kernel()
def copy_and_hash(data: Bytes, offsets: Ints, as_shapes: bool, copy: Bytes, hashes: Ints) -> None:
    """`as_shapes` makes every digit a 9, except a cell's first digit if it is 0."""
    for cell in range(len(hashes)):
        at, stop, state, undecided = offsets[cell], offsets[cell + 1], 0, -1
        while at < stop:
            text = load(data, at, stop)
            if as_shapes:
                digits = between(text, _ZERO, _NINE)
                kept = digits & -digits & undecided & between(text, _ZERO, _ZERO)
                text, undecided = replaced(text, digits ^ kept, _NINE), undecided * (digits == 0)
            store(copy, at, text)
            at, state = at + LANES, state * _FACTOR + hashed(text)
        hashes[cell] = state >> 32


@kernel()
def encode(
    data: Bytes,
    offsets: Ints,
    index: Ints,
    slots: NDArray[np.int32],
    texts: Bytes,
    starts: Ints,
    found: int,
) -> int:
    """Turn each cell's hash in `index` into the number of its text; return how many there are.

    The `found` earlier ones are in `texts` and `starts`, and in the hash table `slots`, counted
    from 1.
    """
    for cell in range(len(index)):
        start, stop = offsets[cell], offsets[cell + 1]
        slot, differences, number = index[cell], 1, 0
        while differences:
            place, slot = np.uint64(slot & len(slots) - 1), slot + 1
            if not slots[place]:
                for step in range(0, stop - start, LANES):
                    store(texts, starts[found] + step, load(data, start + step, stop))
                starts[found + 1] = starts[found] + stop - start
                slots[place] = found = found + 1
            number = slots[place] - 1
            own, end = starts[np.uint64(number)], starts[np.uint64(number + 1)]
            at, differences = 0, end - own - (stop - start)
            while start + at < stop and not differences:
                differences = differing(load(texts, own + at, end), load(data, start + at, stop))
                at += LANES
        index[cell] = number
    return found


@kernel()
def divided_digits(
    data: Bytes, offsets: Ints, index: Ints, divisors: Floats, values: Floats
) -> None:
    """All the digits of each cell as one integer, over `divisors[index[cell]]`."""
    for cell in range(len(values)):
        whole = 0
        for at in range(np.uint64(offsets[cell]), np.uint64(offsets[cell + 1])):
            digit = int(data[at]) - _ZERO
            whole = 10 * whole + digit if np.uint64(digit) < np.uint64(10) else whole
        values[cell] = whole / divisors[np.uint64(index[cell])]


@kernel()
def follow_quotes(data: Bytes, quote: int, separator: int) -> tuple[int, bool]:
    """Just past the last line end outside quotes, or 0; and whether the quotes are regular.

    They are if they stand only around whole cells, or doubled within them.
    """
    opened, quote_before, plain_before, irregular, last, last_ends = 0, 0, 0, 0, 0, 0
    for step in range((len(data) + LANES - 1) // LANES):
        text = load(data, step * LANES, len(data))
        quotes, ends = holding(text, (quote,)), holding(text, (_FEED, _RETURN))
        inside = quotes
        for power in range(5):  # each bit becomes the parity of those up to it
            inside ^= inside << (1 << power)
        inside ^= opened
        plain = ~(inside | ends | holding(text, (quote, separator)))
        plain &= (1 << min(len(data) - step * LANES, LANES)) - 1
        irregular |= plain & (quotes << 1 | quote_before) | quotes & (plain << 1 | plain_before)
        opened, quote_before = -(inside >> LANES - 1 & 1), quotes >> LANES - 1
        plain_before = plain >> LANES - 1
        if ends & ~inside:
            last, last_ends = step * LANES, ends & ~inside
    while last_ends:
        last, last_ends = last + 1, last_ends >> 1
    return last, not irregular


@kernel()
def fill_csv(data: Bytes, offsets: Ints, firsts: Ints, rows: int, lines: Bytes) -> int:
    """Write the cells as lines of CSV, and return their length. Columns begin at `firsts`."""
    end = 0
    for row in range(rows):
        for column in range(len(firsts)):
            cell = np.uint64(firsts[column] + row)
            start, stop = offsets[cell], offsets[cell + np.uint64(1)]
            at, special = start, 0
            while at < stop and not special:
                text = load(data, at, stop)
                store(lines, end + at - start, text)
                at, special = at + LANES, holding(text, (_COMMA, _QUOTE, _FEED, _RETURN))
            if special:
                lines[end] = _QUOTE
                for place in range(np.uint64(start), np.uint64(stop)):
                    lines[np.uint64(end + 1)], lines[np.uint64(end + 2)] = data[place], _QUOTE
                    end += 1 + (data[place] == _QUOTE)
                lines[end + 1] = _QUOTE
                end += 2
            else:
                end += stop - start
            lines[np.uint64(end)] = _COMMA
            end += 1
        lines[end - 1] = _FEED
    return end
