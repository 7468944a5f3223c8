"""How many rows to flag: a count, a share, or as many as stand out."""

import math
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.detectors import Detector
from outlier_app.errors import InputError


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


@dataclass(frozen=True)
class Cut:
    """The rows with `scores > threshold` are flagged."""

    threshold: float
    notes: tuple[str, ...] = ()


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


def choose_cut(
    scores: Floats,
    top: Top | str | float,
    detector: Detector | None = None,
    matrix: Floats | None = None,
) -> Cut:
    top = parse_top(top)
    ranked = np.sort(scores)[::-1]
    if top.automatic:
        low, middle, high = np.quantile(ranked, [0.25, 0.5, 0.75])
        count = int((ranked > middle + 3 * (high - low)).sum())
        notes = () if count else ("Nothing stands out: no row is flagged.",)
        return Cut(_threshold(ranked, count), notes)
    asked = _rows_asked(top, len(ranked))
    count = _whole_ties(ranked, min(asked, len(ranked)))
    notes = () if count == asked else (f"{asked:,} rows were asked for and {count:,} flagged.",)
    return Cut(_threshold(ranked, count), notes)


def _rows_asked(top: Top, rows: int) -> int:
    if not top.share:
        return top.count or 0
    return max(1, int((top.share * rows).to_integral_value(ROUND_HALF_UP)))


def _whole_ties(ranked: Floats, asked: int) -> int:
    if asked in (0, len(ranked)):
        return asked
    without, within = (
        int((ranked > ranked[asked - 1]).sum()),
        int((ranked >= ranked[asked - 1]).sum()),
    )
    if within == len(ranked) or (without and within - asked > asked - without):
        return without
    return within


def _threshold(ranked: Floats, count: int) -> float:
    if count == 0:
        return float(ranked[0] + 0.05 * (ranked[0] - ranked[-1] or 1))
    if count == len(ranked):
        return float(ranked[-1] - 0.05 * (ranked[0] - ranked[-1] or 1))
    return float(ranked[count] + (ranked[count - 1] - ranked[count]) / 2)
