"""The user's verdict and note on a row. A review stores them."""

from collections.abc import Mapping
from dataclasses import dataclass

from outlier_app.errors import InputError


@dataclass(frozen=True)
class Mark:
    outlier: bool | None  # True: a real outlier; False: fine; None: a note alone
    note: str = ""

    @classmethod
    def of(cls, verdict: object, note: str = "") -> "Mark":
        """A bare verdict gets the `note`."""
        if not isinstance(verdict, Mark) and verdict not in (True, False):
            raise InputError(f"A mark is True (a real outlier) or False (fine); got {verdict!r}.")
        return verdict if isinstance(verdict, Mark) else cls(bool(verdict), note)

    @property
    def verdict(self) -> str:
        """The word for it in tables and exports."""
        return "" if self.outlier is None else "outlier" if self.outlier else "fine"


NO_MARK = Mark(None)


def verdicts_of(marks: Mapping[int, Mark]) -> dict[int, bool]:
    return {int(row): mark.outlier for row, mark in marks.items() if mark.outlier is not None}
