"""Values and lists of names as people write them."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta

DAY = 86_400.0
LONGEST_NAME = 40
_UNITS = {"year": 365.25 * DAY, "month": 30.44 * DAY, "week": 7 * DAY, "day": DAY}
_UNITS |= {"hour": 3600.0, "minute": 60.0, "second": 1.0}


def number(value: float, digits: int = 6) -> str:
    """`value` to that many significant digits, though never rounded before the decimal point."""
    if not 1e-5 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def digits_to_tell(first: float, second: float) -> int:
    """How many significant digits show the difference between two numbers."""
    size, difference = max(abs(first), abs(second)), abs(first / 2 - second / 2)
    if not difference:
        return 6
    return min(15, max(3, 2 + math.floor(math.log10(size) - math.log10(difference))))


def number_range(low: float, high: float) -> str:
    digits = digits_to_tell(low, high)
    return span(number(low, digits), number(high, digits))


def within_calendar(seconds: float) -> float:
    """Seconds since 1970, held to the years 1 to 9999."""
    return min(max(seconds, -719_162 * DAY), 2_932_897 * DAY - 1)


def moment(seconds: float) -> str:
    when = datetime(1970, 1, 1) + timedelta(seconds=within_calendar(seconds))
    return when.isoformat(" ", "minutes") if seconds % DAY else when.date().isoformat()


def duration(seconds: float) -> str:
    """In the largest unit that suits, such as "3 days" or "90 minutes"."""
    for unit, length in _UNITS.items():
        count, slack = seconds / length, 0.1 if length > 7 * DAY else 0.001
        if round(count) and ((count >= 3 and length <= DAY) or abs(count - round(count)) < slack):
            return counted(round(count), unit)
    return f"{number(seconds, 3)} seconds"


def span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"


def quoted(name: str) -> str:
    return f'"{name}"' if len(name) <= LONGEST_NAME else f'"{name[:LONGEST_NAME]}…"'


def listing(names: Sequence[str], most: int = 5, joiner: str = "and") -> str:
    """ "a, b and c", with the names past `most` counted instead."""
    shown = (
        list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"]
    )
    return f"{', '.join(shown[:-1])} {joiner} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
