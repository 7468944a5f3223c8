"""Times of day and durations, such as 09:12:34, 2:10 PM or 36:00."""

import math
import re

TIME = re.compile(r"(-?)(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])\.?m\.?)?", re.I)


def time_seconds(text: str) -> float:
    if not (found := TIME.fullmatch(text)):
        return math.nan
    sign, hours, minutes, seconds, half = found.groups()
    hours = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    return (-1 if sign else 1) * (3600 * hours + 60 * int(minutes) + float(seconds or 0))
