"""Times of day that are stored as whole numbers, such as 517 for 05:17, as timetables have them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats

from .cells import Conventions, as_numbers, present
from .time import Time

FEWEST_VALUES = 30


@dataclass(frozen=True, kw_only=True)
class Clock(Time):
    key = "clock"

    @classmethod
    def recognise(cls, series: pd.Series, conventions: Conventions) -> str:
        """Never by default: only the checks, which need midnight to follow 2359, read it so."""
        return ""

    @classmethod
    def suits(cls, name: str, values: Floats) -> bool:
        """In any other column of so many values, the last two digits would often pass 59."""
        if not re.search(r"(?i)time|hhmm", name):
            return False
        levels = np.unique(present(values))
        valid = (levels % 1 == 0) & (levels % 100 < 60) & (levels >= 0) & (levels <= 2400)
        return len(levels) >= FEWEST_VALUES and valid.mean() > 0.97 and levels[valid][-1] > 1200

    @classmethod
    def parse(cls, series: pd.Series, conventions: Conventions) -> Floats:
        hours, minutes = np.divmod(as_numbers(series, conventions).clip(-1e9, 1e9), 100)
        return 3600 * hours + 60 * minutes

    def cell(self, value: float) -> float:
        return float(self.format(value).replace(":", ""))
