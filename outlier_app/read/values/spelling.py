"""Decide each column's kind and spelling from counts over the whole file.

Counts add up, so a file that is read in chunks gets the same decisions as one read at once.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from outlier_app.settings import ReadOptions
from outlier_app.table import RESULT_PREFIX, AmbiguousFile, Kind

from ..earlier import earlier_results
from .numbers import NumberForm

FEW_WORDS = 3  # up to this many distinct words among numbers are remarks, not categories

# The format's usual decimal mark, for when no value settles 1.234 or 1,234. Commas between columns
# imply a point; semicolons are usual where the mark is a comma, so there the user is asked.
Convention = Literal["point", "unknown", "comma"]


@dataclass
class CellCounts:
    rows: int = 0
    filled: int = 0
    numbers: Counter[NumberForm] = field(default_factory=Counter)
    dates: int = 0
    booleans: int = 0
    faults: int = 0  # failed formulas, which do not count as filled
    orders: Counter[str] = field(default_factory=Counter)  # dates that only this order can read
    words: dict[str, None] = field(default_factory=dict)  # the first few of all other cells
    ambiguous_number: str = ""  # the first such cell
    ambiguous_date: str = ""
    dotted: bool = False
    zoned: bool = False
    textual: bool = False  # holds text even if no cell counts as filled

    def __add__(self, later: "CellCounts") -> "CellCounts":
        merged = {}
        for name, own in vars(self).items():
            other = getattr(later, name)
            merged[name] = own + other if type(own) in (int, Counter) else own or other
        merged["words"] = dict.fromkeys([*(self.words | later.words)][: FEW_WORDS + 1])
        return CellCounts(**merged)

    def mostly(self, count: int) -> bool:
        return count > self.filled * (0.5 if len(self.words) <= FEW_WORDS else 0.8)


def added_counts(
    earlier: Mapping[str, CellCounts], later: Mapping[str, CellCounts]
) -> dict[str, CellCounts]:
    return {**earlier} | {name: earlier.get(name, CellCounts()) + x for name, x in later.items()}


@dataclass(frozen=True)
class Spelling:
    kind: Kind | Literal["boolean"]
    decimal: str = "."
    date_order: str = "dmy"
    only_mark: str | None = None  # the user's decimal mark: other spellings are no numbers
    assumed: str = ""  # a cell whose comma is assumed to separate thousands
    unproven: bool = False  # only an option tells its decimal comma or its date order
    unit: str = ""
    symbols: tuple[str, ...] = ()
    complete: bool = False  # no cell becomes a gap
    integers: bool = False
    from_booleans: bool = False
    codes: bool = False  # digits that are kept as text
    serial_days: bool = False
    lossless: bool = False  # the typed values keep all the information in the text

    def accepts(self, form: NumberForm) -> bool:
        return form.unit in ("", self.unit) and (self.only_mark or "") in form.marks


def decide(
    columns: Mapping[str, CellCounts],
    options: ReadOptions,
    kinds: Mapping[str, Kind],
    convention: Convention,
) -> tuple[dict[str, Spelling], ReadOptions]:
    """Each column's spelling, and the options with what the whole file agrees on filled in."""
    spellings = {
        name: _spelling(counts, kinds.get(name), options) for name, counts in columns.items()
    }
    # An earlier export's own columns have decimal points, whatever the user's columns have.
    added = earlier_results(columns, {name for name in columns if spellings[name].kind != "number"})
    own = {name: counts for name, counts in columns.items() if name not in added}
    numbers = {name: counts for name, counts in own.items() if spellings[name].kind == "number"}
    dates = {name: counts for name, counts in own.items() if spellings[name].kind == "date"}

    witnesses = (counts for name, counts in numbers.items() if not name.startswith(RESULT_PREFIX))
    file_marks = set().union(*map(_marks, witnesses))
    for name, counts in numbers.items():
        marks = _marks(counts)
        shown = _only(marks) or _only(file_marks)
        mark = options.decimal or shown
        if counts.ambiguous_number and not options.decimal and (not mark or len(marks) > 1):
            mark = _default_mark(name, counts, convention)
            if "," in counts.ambiguous_number:
                spellings[name] = replace(spellings[name], assumed=counts.ambiguous_number)
        unproven = bool(counts.ambiguous_number) and mark == "," and shown != ","
        spellings[name] = replace(spellings[name], decimal=mark or ".", unproven=unproven)

    file_orders = set().union(*map(_orders, dates.values()))
    for name, counts in dates.items():
        orders = _orders(counts)
        shown = _only(orders or file_orders)
        order = options.date_order or shown
        if not order and (len(orders) > 1 or (counts.ambiguous_date and not counts.dotted)):
            raise _ambiguous_order(name, counts)
        order = order or "dmy"
        exceptions = counts.orders.total() - counts.orders[order]
        lossless = spellings[name].lossless and not exceptions
        unproven = bool(counts.ambiguous_date) and order != (shown or ("dmy" * counts.dotted))
        spellings[name] = replace(
            spellings[name], date_order=order, lossless=lossless, unproven=unproven
        )

    return spellings, options.completed(decimal=_only(file_marks), date_order=_only(file_orders))


def _spelling(counts: CellCounts, pinned: Kind | None, options: ReadOptions) -> Spelling:
    counts = _without_infinity(counts) if counts.dates else counts
    whole = not counts.faults
    units = {form.unit for form in counts.numbers} - {""}
    with_unit = sum(count for form, count in counts.numbers.items() if form.unit)
    # Among bare numbers, or beside another unit, "5 k" is not simply 5.
    unit = _only(units) if with_unit > counts.filled / 2 else None
    number = Spelling("number", only_mark=options.decimal, unit=unit or "")
    forms = Counter({form: count for form, count in counts.numbers.items() if number.accepts(form)})
    booleans = 0 < counts.booleans == counts.filled
    mostly_dates = counts.mostly(counts.dates) and counts.dates > forms.total()
    codes = counts.mostly(forms.total()) and _are_codes(forms)

    kind: Kind | Literal["boolean"]
    if pinned:
        kind = pinned
    elif booleans:
        kind = "boolean"
    elif not counts.filled:
        kind = "text" if counts.textual else "number"
    elif counts.dates == counts.filled or mostly_dates:
        kind = "date"
    else:
        kind = "number" if counts.mostly(forms.total()) and not codes else "text"

    match kind:
        case "number":
            symbols = tuple(sorted({form.symbol for form in forms} - {""}))
            exact = whole and not any(form.long or form.padded for form in forms)
            integers = all(form.whole and not form.long for form in forms)
            return replace(
                number,
                symbols=symbols,
                integers=integers and forms.total() == counts.rows,
                from_booleans=booleans,
                lossless=exact and not symbols and not unit and forms.total() == counts.filled,
            )
        case "date":
            lossless = whole and counts.dates == counts.filled and not counts.zoned
            return Spelling(kind, serial_days=counts.dates < forms.total(), lossless=lossless)
        case "boolean":
            return Spelling(kind, complete=counts.filled == counts.rows, lossless=whole)
    return Spelling(kind, from_booleans=booleans, codes=codes)


def _without_infinity(counts: CellCounts) -> CellCounts:
    """Among dates it is a database's open end, and no sign of a column of numbers."""
    finite = Counter({form: n for form, n in counts.numbers.items() if not form.constant})
    endless = counts.numbers.total() - finite.total()
    filled, faults = counts.filled - endless, counts.faults + endless
    return replace(counts, numbers=finite, filled=filled, faults=faults)


def _are_codes(forms: Counter[NumberForm]) -> bool:
    """Postcodes and account numbers: as numbers they would lose leading zeros or last digits."""
    if not all(form.whole and not (form.symbol or form.unit or form.negative) for form in forms):
        return False
    if all(form.prefix == "+" and len(form.digits) > 7 for form in forms):  # telephone numbers
        return True
    if sum(count for form, count in forms.items() if form.long) > forms.total() / 2:
        return True
    widths = {len(form.digits) for form in forms}
    padded = sum(count for form, count in forms.items() if form.padded)
    # Hours and months are padded to two digits, and a single 050 among amounts is a typo.
    return padded > 0 and max(widths) > 2 and (len(widths) == 1 or padded > forms.total() / 50)


def _only(choices: set[str]) -> str | None:
    return next(iter(choices)) if len(choices) == 1 else None


def _marks(counts: CellCounts) -> set[str]:
    return {form.marks for form in counts.numbers if len(form.marks) == 1}


def _orders(counts: CellCounts) -> set[str]:
    """The orders that the column's dates prove, leaving aside a rare mistyped one."""
    return {order for order, count in counts.orders.items() if count > counts.orders.total() / 10}


def _default_mark(name: str, counts: CellCounts, convention: Convention) -> str:
    forms = counts.numbers
    commas = any("," in form.digits for form in forms if form.ambiguous)
    bare = any(form.whole for form in forms)  # 950 beside 1.234 suggests thousands
    usual = convention == "point" or (convention == "unknown" and not commas and not bare)
    if usual or any(form.symbol in ("$", "£") for form in forms):
        return "."
    raise AmbiguousFile(
        f"In column {name!r}, {counts.ambiguous_number} may hold a decimal mark or a thousands "
        "separator: give the decimal mark with --decimal ',' or --decimal '.'.",
        "decimal",
    )


def _ambiguous_order(name: str, counts: CellCounts) -> AmbiguousFile:
    cause = (
        "some dates have the day first and some the month"
        if len(_orders(counts)) > 1
        else f"the date {counts.ambiguous_date} may have the day or the month first"
    )
    return AmbiguousFile(
        f"In column {name!r}, {cause}: choose with --date-order dmy or --date-order mdy.",
        "date_order",
    )
