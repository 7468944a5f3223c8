"""Which column holds a row's amount of money, and its sums in each currency."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import present
from outlier_app.phrases import listing
from outlier_app.prepare.roles import words_of
from outlier_app.read.values.numbers import number_form
from outlier_app.result import Result

from .hidden import shown_columns

SAMPLE_ROWS = 200
MOST_CURRENCIES = 4
# By the last word of a name, as "credit_score" and "total_cases" are no money.
_WHOLE = re.compile(r"amount|amt|betrag|bedrag|montant|importe")
_PART = re.compile(
    r"(payment|cost|sale|revenue|fare|fee|bill|expense|wage|premium|debit)s?"
    r"|credit|charges|paid|spen[dt]|salary|income|turnover|price"
)
_SUM = re.compile(r"(sub)?total|gross|net|sum")  # which may be of anything
_OF_A_SUM = ("", "grand", "line", "order", "invoice", "claim", "due", "value")
_NOT_TO_ADD = re.compile(
    r"units?|per|rate|avg|average|mean|median|min|max|balance|limit|cumulative|ytd|pct|percent"
    r"|num|number|count|qty|rain(fall)?|precipitation|snow|dose"
)
_QUANTITY = re.compile(r"quantity|qty|units")
_CURRENCY_COLUMN = re.compile(
    r"(^|[\W_])(curr?|ccy|devise|moneda|valuta)([\W_](code|id))?$|(currency|w(ä|ae)hrung).?(code|id)?$",
    re.IGNORECASE,
)
_PLAIN_CODES = ("USD", "EUR", "GBP")  # INR and CHF also name a blood test and an illness


class _Claim(NamedTuple):
    """Of a column to be the amount. The first field that differs decides."""

    is_whole: bool  # a total or an amount, and not a fee
    is_converted: bool  # to one currency, from several
    size: float
    is_sure: bool  # a bare "total" in whole numbers may count anything


@dataclass(frozen=True, eq=False)
class Money:
    result: Result
    column: str
    currency: str  # that the column's name gives
    currency_column: str | None

    @classmethod
    def of(cls, result: Result) -> Self | None:
        """Of several, a total or an amount goes before a part of it, and then the larger."""
        table, sample = result.table, result.prepared.sample(SAMPLE_ROWS)
        shown, numbers = shown_columns(table), set(result.preparation.names_with("number"))
        by = next(filter(_CURRENCY_COLUMN.search, table.frame.columns), None)
        candidates = [
            cls(result, name, _currency_in(name), by)
            for name in shown
            if name in numbers and name != by and name in result.prepared.values
        ]
        claims = {each: claim for each in candidates if (claim := each._claim(sample))}
        if not (by or any(claim.is_sure for claim in claims.values())):
            return None
        best = max(claims, key=claims.__getitem__, default=None)
        # Without the hidden currencies, no sum can be told.
        return None if best and by and by not in shown and not best.currency else best

    @cached_property
    def values(self) -> Floats:
        """With gaps for what the workbook hides."""
        values = self.result.prepared.values[self.column]
        return np.where(self.result.table.hidden_rows | np.isinf(values), np.nan, values)

    def currencies(self, rows: Ints) -> list[str]:
        """Each row's, as it is written; empty if it has none."""
        others = [self.currency] * len(rows)
        if self.currency_column and not self.currency:
            written = self.result.table.written(self.currency_column, rows)
            others = [(text or "").strip().upper() for text in written]
        # A dollar sign does not say whose dollar, so a column of currencies is asked too.
        pairs = zip(self._signs(rows), others, strict=True)
        return [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]

    def total(self, rows: Ints, values: Floats | None = None) -> str:
        """Of these rows' amounts or of `values` in their place. A refund cancels no payment."""
        sizes = pd.Series(np.abs(self.values[rows] if values is None else values))
        by_currency = sizes.groupby(np.array(self.currencies(rows), object)).agg(["sum", "count"])
        sums = by_currency[by_currency["count"] > 0].sort_values("count", ascending=False)["sum"]
        texts = [self._worded(total, sign, len(sums) > 1) for sign, total in sums.items()]
        if len(texts) > MOST_CURRENCIES + 1:
            texts[MOST_CURRENCIES:] = [f"sums in {len(texts) - MOST_CURRENCIES:,} more currencies"]
        return listing(texts)

    def _worded(self, total: float, sign: str, among_others: bool) -> str:
        digits = f"{total:,.{self._decimals}f}" if total < 1e15 else f"{total:.3g}"
        if not sign:
            return digits + " without a currency" * among_others
        return sign + digits if len(sign) == 1 else f"{digits} {sign}"

    @cached_property
    def _decimals(self) -> int:
        return 2 if (present(self.values) % 1).any() else 0

    @property
    def _has_unit_prices(self) -> bool:
        """As a series of quotes has, or a table with quantities."""
        words = (word for name in self.result.table.frame.columns for word in words_of(name))
        return bool(self.result.preparation.shape.measures) or any(map(_QUANTITY.fullmatch, words))

    def _signs(self, rows: Ints) -> list[str]:
        table = self.result.table
        if table.original is None or self.column in table.retyped:
            return [""] * len(rows)
        forms = (number_form((text or "").strip()) for text in table.written(self.column, rows))
        return [(form.symbol or form.unit) if form else "" for form in forms]

    def _claim(self, sample: Ints) -> _Claim | None:
        words = [word for word in words_of(self.column) if not _currency_in(word)]
        last = next((x for x in reversed(words) if not _SUM.fullmatch(x)), "")
        is_sum = any(map(_SUM.fullmatch, words))
        values = present(self.result.prepared.values[self.column][sample])
        if not len(values) or any(map(_NOT_TO_ADD.fullmatch, words)):
            return None
        if last == "price" and not is_sum and self._has_unit_prices:
            return None
        sign = Counter(self._signs(sample)).most_common(1)[0][0]
        if sign and not _is_currency(sign):
            return None
        is_named = bool(_WHOLE.fullmatch(last) or _PART.fullmatch(last) or sign)
        is_named |= len(self.currency) == 1 or self.currency in _PLAIN_CODES
        if not (is_named or (is_sum and last in _OF_A_SUM)):
            return None
        in_cents = np.allclose(values, values.round(2), 1e-12) and (values != values.round(1)).any()
        is_whole = is_sum or bool(_WHOLE.fullmatch(last))
        size = float(np.median(np.abs(values)))
        is_converted = bool(self.currency and self.currency_column)
        return _Claim(is_whole, is_converted, size, is_named or bool(in_cents))


def _is_currency(sign: str) -> bool:
    """The reader takes a code that it does not know, such as AED, for a unit."""
    form = number_form(f"1 {sign}")
    return bool(form and form.symbol not in "%‰") or bool(re.fullmatch("[A-Z]{3}", sign))


def _currency_in(name: str) -> str:
    """As in "amount_usd" or "Cost (€)"."""
    parts = [word.upper() for word in words_of(name) if len(word) == 3 and word != "try"]
    forms = (number_form(f"1 {part}") for part in (*parts, *re.findall(r"[^\w\s%‰]", name)))
    return next((form.symbol for form in forms if form and form.symbol), "")
