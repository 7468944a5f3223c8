"""Numbers as people write them: 1.234,5 and (1,200), 12 % and CHF 1'200 and 5-."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from outlier_app.arrays import Floats
from outlier_app.kernels.texts import Bytes, divided_digits

from .shapes import Shapes
from .texts import from_bytes, text_bytes

EXACT_DIGITS = 15  # what a float, and so a spreadsheet or a browser, holds without rounding

_MINUS = "-−–‐‑"
_GROUPING = " \u00a0\u202f\u2009'’"
_CURRENCY = (
    r"[A-Z]{0,3}[$¢-¥\u20a0-\u20c0฿￥]|(?:[Kk]r|Rs|Rp|Fr|zł|Kč|Ft|lei|руб)\.?|円|元"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|TRY|KRW"
)
_NUMBER = re.compile(
    rf"(?P<prefix>[{_MINUS}(+]?\s*(?:(?P<currency>{_CURRENCY}|%)\s*[{_MINUS}(+]?\s*)?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GROUPING}]*[0-9])?(?:\.(?!-))?)(?P<exponent>[eE][-+−]?[0-9]+)?"
    # A capital directly after the digits makes a code (12A, 5G), not a unit.
    rf"(?P<suffix>(?:[.,]-|[)-])?(?:\s*(?P<symbol>{_CURRENCY}|[%‰])"
    r"|(?:\s+|(?![A-Z]))(?P<unit>(?:°|[^\W\d_])(?:[/°]|[^\W\d_]){0,7}))?[)-]?)"
)
_INFINITY = re.compile(rf"([{_MINUS}+]?)(?:inf|infinity|∞)", re.IGNORECASE)
# A spreadsheet's accounting format shows zero as a dash beside the currency.
_DASH = re.compile(rf"({_CURRENCY})\s*-|-\s+({_CURRENCY})")
_CANDIDATE = (
    r"^(?:[^09]{0,10}[09][09.,'’\pZ]*([eE][-+−]?[09]+)?[^09]{0,14}"
    r"|.{1,12}-|-.{1,12}|(?i:.?(inf|infinity|∞)))$"
)


def _digits_pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{group}{_GROUPING}])\d{{3}}(?:\1\d{{3}})*"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if group == "," else ""
    return re.compile(rf"(?:\d*|{grouped}{indian})(?:[{mark}]\d*)?")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}


@dataclass(frozen=True)
class NumberForm:
    """The parts of a number as it is spelt."""

    marks: str = ".,"  # the decimal marks under which it can be read
    digits: str = ""
    exponent: bool = False
    negative: bool = False
    prefix: str = ""
    suffix: str = ""
    symbol: str = ""  # of a currency, or a percent sign
    unit: str = ""
    constant: float | None = None  # the magnitude of a number spelt without digits

    @property
    def whole(self) -> bool:
        return self.digits.isdigit() and not self.exponent

    @property
    def ambiguous(self) -> bool:
        """1.234 and 1,234 mean another number under each mark."""
        return len(self.marks) == 2 and not self.exponent and bool(set(self.digits) & set(".,"))

    @property
    def padded(self) -> bool:
        return self.whole and len(self.digits) > 1 and self.digits[0] == "0"

    @property
    def long(self) -> bool:
        return self.whole and len(self.digits) > EXACT_DIGITS


@lru_cache(maxsize=4096)
def number_form(text: str) -> NumberForm | None:
    """The form of a cell or of its shape, if it is a number."""
    if infinity := _INFINITY.fullmatch(text):
        return NumberForm(negative=infinity[1] not in "+", constant=np.inf)
    if dash := _DASH.fullmatch(text):
        return NumberForm(symbol=dash[1] or dash[2], constant=0)
    if not (match := _NUMBER.fullmatch(text)):
        return None
    prefix, digits, suffix = match["prefix"], match["digits"], match["suffix"]
    marks = "".join(mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(digits))
    if not marks or ("(" in prefix) != (")" in suffix):
        return None
    signs = prefix + re.sub("^[.,]-", "", suffix)  # 12,- is a round amount
    return NumberForm(
        marks=".," if match["exponent"] else marks,
        digits=digits,
        exponent=bool(match["exponent"]),
        negative=any(sign in signs for sign in _MINUS + "("),
        prefix=prefix,
        suffix=suffix,
        symbol=match["currency"] or match["symbol"] or "",
        unit=match["unit"] or "",
    )


def number_forms(shapes: Shapes) -> dict[int, NumberForm]:
    candidates = shapes.matching(_CANDIDATE).items()
    return {at: form for at, shape in candidates if (form := number_form(shape))}


def read_numbers(shapes: Shapes, forms: Mapping[int, NumberForm], decimal: str) -> Floats:
    """Values of the cells with these forms, NaN elsewhere. `decimal` settles ambiguous forms."""
    divisors, others = np.full(len(shapes.distinct), np.nan), {}
    for at, form in forms.items():
        if form.exponent or not 0 < sum(map(str.isdigit, form.digits)) <= EXACT_DIGITS:
            others[at] = form
        else:  # both sides of the division are exact, so it rounds correctly
            places = len(form.digits.partition(_mark(form, decimal))[2])
            divisors[at] = (-1 if form.negative else 1) * 10**places
    values = np.empty(len(shapes.index))
    divided_digits(*text_bytes(shapes.cells), shapes.index, divisors, values)
    for form, rows, cells in shapes.batches(others):
        size = _magnitudes(cells, form, decimal) if form.constant is None else form.constant
        values[rows] = -size if form.negative else size
    return values


def _mark(form: NumberForm, decimal: str) -> str:
    if form.exponent:
        return "." if _DIGITS["."].fullmatch(form.digits) else ","
    return decimal if decimal in form.marks else form.marks


def _magnitudes(cells: Bytes, form: NumberForm, decimal: str) -> Floats:
    """Rewrite the cells as plain numbers, so that Arrow's correctly rounded parser reads them."""
    mark = _mark(form, decimal)
    spelt, replaced = cells[0].tobytes().decode(), {mark: ".", "−": "-"}
    inner = range(len(form.prefix), len(spelt) - len(form.suffix))
    kept = [at for at in inner if spelt[at] in f"0123456789eE+-−{mark}"]
    plain = cells.take([len(spelt[:at].encode()) for at in kept], axis=1)
    for column, at in enumerate(kept):
        if spelt[at] in replaced:
            plain[:, column] = ord(replaced[spelt[at]])
    offsets = np.arange(len(plain) + 1, dtype=np.int64) * len(kept)
    return from_bytes(plain.ravel(), offsets).cast(pa.float64()).to_numpy()
