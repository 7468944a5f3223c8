"""What was done to the data, as records that each interface words in its own way."""

import shlex
from dataclasses import dataclass

MOST_SUGGESTED_VALUES = 5


@dataclass(frozen=True)
class Suggestion:
    """Values to add to a setting: the page offers a button, and the terminal names the option."""

    purpose: str  # "treat it as missing"
    label: str  # for the button: "Treat -999 as missing"
    setting: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class Note:
    """`text` names no option of any interface; `rows` are positions in the table."""

    kind: str
    text: str
    columns: tuple[str, ...] = ()
    rows: tuple[int, ...] = ()
    suggestion: Suggestion | None = None

    def __str__(self) -> str:
        if (offer := self.suggestion) is None:
            return self.text
        flag = f"--{offer.setting.replace('_', '-')}"
        words = [word for value in offer.values[:MOST_SUGGESTED_VALUES] for word in (flag, value)]
        return f"{self.text} To {offer.purpose}: {shlex.join(words)}"
