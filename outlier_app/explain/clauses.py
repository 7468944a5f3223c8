"""What is odd about one cell, in the user's own names and units."""

from dataclasses import dataclass

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.columns.category import CategoryEncoder
from outlier_app.columns.cells import DAY, present, spelling
from outlier_app.columns.date import DateEncoder, hours, weekdays
from outlier_app.phrases import (
    counted,
    digits_to_tell,
    listing,
    moment,
    number,
    quoted,
    span,
)
from outlier_app.prepare.preparation import Encoder

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Finding:
    clause: str
    oddity: str  # what rows that are odd in the same way have in common: "high amount"
    stands_out: bool = True


def finding(
    name: str, encoder: Encoder, cell: object, value: float, peers: Floats, who: str
) -> Finding:
    """`value` and `peers` are as the encoder reads them; `who` is what to call the peers."""
    peers = np.sort(present(peers))
    if isinstance(encoder, CategoryEncoder):
        return _of_category(name, encoder, cell, int(value), peers, who)
    if isinstance(encoder, DateEncoder):
        return _of_cycle(name, encoder, value) or _of_quantity(name, value, peers, who, dated=True)
    return _of_quantity(name, value, peers, who, dated=False)


def _of_category(
    name: str, encoder: CategoryEncoder, cell: object, place: int, peers: Floats, who: str
) -> Finding:
    stated = f"{name} is {quoted(spelling(cell))}"
    if place == len(encoder.names):
        return Finding(f"{name} is {encoder.beyond(cell)}", f"new {name}")
    if encoder.rarity[place] or not len(peers):
        share = f"{encoder.counts[place]:,} of {counted(sum(encoder.counts), 'row')}"
        rare = bool(encoder.rarity[place])
        return Finding(f"{stated}, as in {'only ' * rare}{share}", f"rare {name}", rare)
    places, counts = np.unique(peers.astype(np.int64), return_counts=True)
    usual = places[np.argsort(-counts, kind="stable")][: np.count_nonzero(counts >= len(peers) / 5)]
    names = (
        listing([quoted(encoder.names[each]) for each in usual], joiner="or") or "various others"
    )
    return Finding(f"{stated}; {who} have {names}", f"unusual {name}", place not in usual)


def _of_cycle(name: str, encoder: DateEncoder, value: float) -> Finding | None:
    values = np.array([value])
    if encoder.excess(values)[0] or not encoder.summary.bulk_low <= value < encoder.expiry:
        return None
    stated, weekday = f"{name} is {moment(value)}", weekdays(values)[0]
    if encoder.hour_rarity and encoder.hour_rarity[hours(values)[0]]:
        return Finding(f"{stated}, an hour that few rows have", f"{name} at a rare hour")
    if encoder.weekday_rarity and encoder.weekday_rarity[weekday]:
        clause = f"{stated}, a {WEEKDAYS[weekday]}, which few rows are"
        return Finding(clause, f"{name} on a rare weekday")
    return None


def _of_quantity(name: str, value: float, peers: Floats, who: str, dated: bool) -> Finding:
    if not len(peers):
        stated = moment(value) if dated else _stated(name, value, 6)
        return Finding(f"{name} is {stated}; {who} have none", f"unusual {name}")
    trim = len(peers) // 10
    peers = peers[trim : len(peers) - trim]
    low, high = float(peers[0]), float(peers[-1])
    ranges, stands_out = [(low, high)], not low <= value <= high
    below, above = peers[peers < value], peers[peers > value]
    if len(below) and len(above) and len(below) + len(above) == len(peers):
        hole = float(above[0]) / 2 - float(below[-1]) / 2
        if hole > (high / 2 - low / 2) / 3:
            ranges, stands_out = [(low, float(below[-1])), (float(above[0]), high)], True

    if dated:
        stated = moment(value)
        whole_days = not value % DAY or high - low > 3 * DAY
        spans = [span(*(moment(end - end % DAY * whole_days) for end in ends)) for ends in ranges]
    else:
        nearer = min((end for ends in ranges for end in ends), key=lambda end: abs(end - value))
        digits = max(digits_to_tell(low, high) if low < high else 3, digits_to_tell(value, nearer))
        stated = _stated(name, value, digits)
        spans = [span(*(_stated(name, end, digits, rough=True) for end in ends)) for ends in ranges]
    lower, higher = ("early", "late") if dated else ("low", "high")
    direction = lower if value < low else higher if value > high else "unusual"
    clause = f"{name} is {stated}; {who} have {' or '.join(spans)}"
    return Finding(clause, f"{direction} {name}", stands_out)


def _stated(name: str, value: float, digits: int, rough: bool = False) -> str:
    """A value that was typed with few digits is given in full."""
    typed = not rough and float(f"{value:.9g}") == value
    text = number(value, max(digits, 9) if typed else digits)
    return text.replace(",", "") if "year" in name.casefold() and 1000 <= value < 3000 else text
