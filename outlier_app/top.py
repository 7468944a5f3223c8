"""How many rows the user asked to flag."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from .errors import InputError


@dataclass(frozen=True)
class Top:
    """What was asked for. With neither a count nor a share, the cut is automatic."""

    count: int | None = None
    share: Decimal | None = None

    @property
    def automatic(self) -> bool:
        return self.count is None and self.share is None

    def __str__(self) -> str:
        if self.share is not None:
            return f"{(self.share * 100).normalize():f}%"
        return "auto" if self.automatic else str(self.count)


def parse_top(top: Top | str | float) -> Top:
    """Read "auto", a share ("5%" or 0.05) or a count (20 or "20")."""
    text = str(top).strip().lower()
    if text == "auto":
        return Top()
    try:
        number = Decimal(text.removesuffix("%"))
    except InvalidOperation:
        number = Decimal("nan")
    if math.isfinite(number) and number >= 0:
        if text.endswith("%"):
            if number <= 100:
                return Top(share=number / 100)
        elif number == int(number):
            return Top(count=int(number))
        elif number < 1:
            return Top(share=number)
    raise InputError(
        f'top must be "auto", a share from 0% to 100% such as 5%, or a number of rows; got {top!r}.'
    )
