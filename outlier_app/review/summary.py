"""What a run found, against the run before it: a line for people, and a record for programs."""

from pydantic import BaseModel

from outlier_app.phrases import counted

from .changes import Change


class Summary(BaseModel):
    """Findings are counted by row."""

    table: str
    key: list[str]
    since: str | None  # when the last run was; None on the first
    rows: int
    new_rows: int
    changed_rows: int
    removed_rows: int
    new_columns: list[str]
    new: int
    reopened: int  # of the new, those that had a verdict before their cells changed
    seen: int
    confirmed: int
    dismissed: int
    changes: list[Change]
    new_remarks: list[str]  # findings on whole columns

    @property
    def news(self) -> list[str]:
        """What is new about the table itself."""
        return [each.sentence for each in self.changes if each.is_new] + self.new_remarks

    @property
    def has_news(self) -> bool:
        return bool(self.new or self.news)

    def __str__(self) -> str:
        rows = [counted(self.new_rows, "new row") if self.new_rows else "No new rows"]
        rows += _counts(changed=self.changed_rows, removed=self.removed_rows)
        if self.since is None:
            rows = [f"First run, {counted(self.rows, 'row')}"]
        findings = [counted(self.new, "new finding") if self.new else "no new findings"]
        findings[0] += f" ({self.reopened:,} reopened)" * bool(self.reopened)
        findings += _counts(still_open=self.seen, already_reviewed=self.confirmed + self.dismissed)
        parts = [", ".join(rows), ", ".join(findings)]
        parts += [f"{counted(len(self.news), 'change')} to the table"] * bool(self.news)
        return "; ".join(parts)


def _counts(**counts: int) -> list[str]:
    return [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
