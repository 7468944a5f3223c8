"""Numbers with a spreadsheet's number format, such as "$"#,##0.00, 0.0% or 00000."""

import re
from decimal import Decimal
from functools import lru_cache

from .numbers import NumberForm, number_form

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].|.', re.DOTALL)


class FormattedInt(int):
    number_format: str


class FormattedFloat(float):
    __slots__ = ("number_format",)
    number_format: str


class Amount(FormattedFloat):
    """Money in a column of several currencies. Its text has the sign, as in a CSV file."""

    __slots__ = ()

    def __str__(self) -> str:
        return self.spelt()

    def spelt(self, exponent: str = "") -> str:
        return f"{currency_of(self.number_format)} {Decimal(repr(self)).normalize():f}{exponent}"


def with_format(value: float, number_format: str, keep_currency: bool = False) -> float | str:
    """Where the format pads a code with zeros, the result is the text that it shows."""
    template = _template(number_format)
    if template and isinstance(value, int) and value >= 0:
        return _padded(value, template)
    kind: type[FormattedInt | FormattedFloat]
    if keep_currency and currency_of(number_format):
        kind = Amount
    else:
        kind = FormattedInt if isinstance(value, int) else FormattedFloat
    cell = kind(value)
    cell.number_format = number_format
    return cell


@lru_cache(maxsize=1024)
def is_for_numbers(number_format: str) -> bool:
    """False for General, and for the formats of dates, times and text."""
    tokens = {token.lower() for token in _TOKEN.findall(number_format)}
    return bool(tokens & {"0", "#", "?"}) and not tokens & set("dmyhs")


@lru_cache(maxsize=1024)
def currency_of(number_format: str) -> str:
    """Empty if it shows none. Excel writes a currency as "kr" or as [$kr-414]."""
    tokens = _TOKEN.findall(number_format.partition(";")[0])
    literals = (re.sub(r'^\[\$|-\w*\]$|[]"\\]', "", token).strip() for token in tokens)
    forms = (number_form(f"{literal} 1") for literal in literals if literal != "%")
    return next((form.symbol for form in forms if form and form.symbol), "")


def format_like(form: NumberForm, value: float) -> str:
    """The format that shows `value` as it was spelt, in the separators of the reader's locale."""
    if form.constant == 0:
        return f'"{form.symbol}"0'
    mark = form.marks if len(form.marks) == 1 else ".," if value % 1 else " "
    whole, *fraction = re.split(f"[{mark}](?=[0-9]*$)", form.digits)
    digits = "0" if whole.isdigit() or not whole else "#,##0"
    digits += "".join("." + "0" * len(each) for each in fraction if each) + "E+00" * form.exponent
    if (sign := form.symbol or form.unit) == "%":
        return digits + "%"
    if not sign:
        return digits
    gap = " " * any(map(str.isspace, form.prefix + form.suffix))
    return f'"{sign}{gap}"{digits}' if sign in form.prefix else f'{digits}"{gap}{sign}"'


@lru_cache(maxsize=1024)
def _template(number_format: str) -> tuple[str | None, ...]:
    """For a code, its literals with None for each digit; otherwise empty."""
    tokens = _TOKEN.findall(number_format)
    if ";" in tokens:
        conditional = any(token[:2] in ("[<", "[>") for token in tokens)
        tokens = tokens[: tokens.index(";")] + ["#"] * conditional
    if tokens.count("0") < 2 or {"#", "?", ".", ",", "%", "E", "e", "/"} & set(tokens):
        return ()
    shown = (token for token in tokens if token[0] not in "[_*")
    return tuple(None if x == "0" else x.strip('"').removeprefix("\\") for x in shown)


def _padded(value: int, template: tuple[str | None, ...]) -> str:
    places = template.count(None)
    text = str(value).zfill(places)
    digits = iter([text[: 1 - places], *text[1 - places :]])  # the first takes any surplus
    return "".join(next(digits) if part is None else part for part in template)
