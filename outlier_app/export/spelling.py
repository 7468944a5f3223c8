"""A new number or date, written as the other cells of its column are."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from outlier_app.read.values.dates import date_form
from outlier_app.read.values.numbers import number_form
from outlier_app.settings import ReadOptions
from outlier_app.table import written_text

_SAMPLE = 200


def spelt_like(values: Sequence[Any], cells: pd.Series, options: ReadOptions) -> list[str | None]:
    sample = [text.strip() for text in cells.dropna().iloc[:_SAMPLE]]

    def spelt(value: Any) -> str | None:
        if isinstance(value, bool):
            word = str(value).casefold()
            return next((text for text in sample if text.casefold() == word), str(value))
        if isinstance(value, pd.Timestamp):
            return _date(value, sample, options.date_order or "dmy")
        if isinstance(value, int | float):
            return _number(value, sample, options.decimal or ".")
        return value

    known = {value: spelt(value) for value in set(values)}
    return [known[value] for value in values]


def _number(value: float, sample: Sequence[str], mark: str) -> str:
    """With the column's decimal mark, its fixed number of decimals and its sign or unit."""
    forms = [form for text in sample if (form := number_form(text)) and form.constant is None]
    marks = Counter(form.marks for form in forms if len(form.marks) == 1)
    mark = marks.most_common(1)[0][0] if marks else mark
    text = str(abs(value)) if isinstance(value, int) else np.format_float_positional(abs(value))
    whole, _, fraction = text.partition(".")
    decimals = Counter(len(form.digits.partition(mark)[2]) for form in forms)
    fixed = next((places for places, count in decimals.items() if count > 0.97 * len(forms)), 0)
    digits = mark.join(filter(None, [whole, fraction.ljust(fixed, "0")]))
    around = Counter((form.prefix, form.suffix) for form in forms if not form.negative)
    prefix, suffix = around.most_common(1)[0][0] if around else ("", "")
    return "-" * (value < 0) + prefix.lstrip("+" * (value < 0)) + digits + suffix


def _date(value: pd.Timestamp, sample: Sequence[str], order: str) -> str | None:
    """In the place of each part of another cell; year first where those parts cannot hold it."""
    shapes = Counter(re.sub(r"\d", "0", text) for text in sample)
    usual = max(sample, key=lambda text: shapes[re.sub(r"\d", "0", text)], default="")
    if not (form := date_form(usual)):
        return written_text(value)
    first, second = (value.day, value.month) if order == "dmy" else (value.month, value.day)
    parts = {"year": value.year, "month": value.month, "day": value.day, "first": first}
    parts |= {"next": second, "hour": value.hour, "minute": value.minute, "second": value.second}
    given = {name for name, text in form.groupdict().items() if text} - {"by", "dot"}
    lost = [name for name in ("hour", "minute", "second") if parts[name] and name not in given]
    lost += ["day"] * (value.day > 1 and not given & {"day", "first"})
    short_year = len(form["year"]) == 2
    if lost or given - {*parts, "name"} or not usual[0].isdigit() or value.microsecond:
        return written_text(value)
    if short_year and not 1969 <= value.year <= 2068:
        return written_text(value)
    parts["year"] %= 100 if short_year else 10_000
    for name in sorted(given, key=form.start, reverse=True):
        if name == "name":
            new = value.month_name()[: 3 if len(form[name]) == 3 else None]
        else:
            new = str(parts[name]).zfill(len(form[name]))
        usual = usual[: form.start(name)] + new + usual[form.end(name) :]
    return usual
