"""The user's verdicts and notes on rows, kept so that they outlive the process.

Marks belong to an owner (one browser on a shared server) and to a table's fingerprint. Every
change is one transaction that also records what it replaced, which is what `undo` puts back.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from outlier_app.errors import InputError

from .database import OF_TABLE, Database, Execute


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


class MarkStore(Database):
    def marks(self, owner: str, fingerprint: str) -> dict[int, Mark]:
        """The marks by row."""
        if not self.path.exists():
            return {}
        with self._transaction(owner, fingerprint) as (execute,):
            return _marks(execute)

    def set(self, owner: str, fingerprint: str, row: int, mark: Mark | None) -> None:
        """Mark a row, or with None take its mark away."""
        with self._transaction(owner, fingerprint) as (execute,):
            _change(execute, _marks(execute), {int(row): mark or NO_MARK})

    def judge(
        self, owner: str, fingerprint: str, rows: Iterable[int], outlier: bool | None
    ) -> None:
        """Give the rows one verdict, or take theirs away, in one step. Their notes stay."""
        with self._transaction(owner, fingerprint) as (execute,):
            before = _marks(execute)
            judged = {row: replace(before.get(row, NO_MARK), outlier=outlier) for row in rows}
            _change(execute, before, judged)

    def clear(self, owner: str, fingerprint: str, among: Container[int] | None = None) -> None:
        """Take every mark away, or those `among` some rows, in one step that can be undone."""
        with self._transaction(owner, fingerprint) as (execute,):
            before = _marks(execute)
            cleared = {row: NO_MARK for row in before if among is None or row in among}
            _change(execute, before, cleared)

    def undo(self, owner: str, fingerprint: str, among: Container[int] | None = None) -> list[int]:
        """Take back the latest change, or the latest `among` some rows. Returns its rows."""
        with self._transaction(owner, fingerprint) as (execute,):
            past = execute(f"SELECT step, row FROM history WHERE {OF_TABLE} ORDER BY step DESC")
            step = next((step for step, row in past if among is None or row in among), None)
            past.close()
            history = f"history WHERE {OF_TABLE} AND step = ?"
            replaced = execute(f"SELECT row, outlier, note FROM {history}", step).fetchall()
            for row, outlier, note in replaced:
                _write(execute, row, stored_mark(outlier, note))
            execute(f"DELETE FROM {history}", step)
            return [row for row, *_ in replaced]

    def copy_format_1(self, owner: str, drawn: str, start: str, points: Sequence[int]) -> None:
        """Format 1 kept a drawing's marks under the drawn table. They are copied over, once."""
        if not self.path.exists():
            return
        with self._transaction(owner, drawn, start) as (earlier, execute):
            if earlier(f"DELETE FROM uncopied WHERE {OF_TABLE}").rowcount:
                before, found = _marks(execute), _marks(earlier).items()
                copied = {points[row]: mark for row, mark in found if row < len(points)}
                _change(execute, before, copied | before)


def stored_mark(outlier: int | None, note: str | None) -> Mark:
    return Mark(None if outlier is None else bool(outlier), note or "")


def _marks(execute: Execute) -> dict[int, Mark]:
    found = execute(f"SELECT row, outlier, note FROM marks WHERE {OF_TABLE} ORDER BY row")
    return {row: stored_mark(outlier, note) for row, outlier, note in found}


def _change(execute: Execute, before: Mapping[int, Mark], marks: Mapping[int, Mark]) -> None:
    step = (execute(f"SELECT max(step) FROM history WHERE {OF_TABLE}").fetchone()[0] or 0) + 1
    for row, mark in marks.items():
        if mark != (old := before.get(row, NO_MARK)):
            replaced = (None, None) if old == NO_MARK else (old.outlier, old.note)
            execute("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", step, row, *replaced)
            _write(execute, row, mark)


def _write(execute: Execute, row: int, mark: Mark) -> None:
    if mark == NO_MARK:
        execute(f"DELETE FROM marks WHERE {OF_TABLE} AND row = ?", row)
    else:
        execute("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", row, mark.outlier, mark.note)
