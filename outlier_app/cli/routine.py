"""The weekly routine in the terminal: the review's options, the summary and the exit status."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import click

from outlier_app.export.cleaned import cleaned_format, log_path
from outlier_app.export.writing import atomic_path
from outlier_app.phrases import counted, listing
from outlier_app.result import Result
from outlier_app.settings import AUTOMATIC

from .console import FOUND, drop_unwritten_output, say

MOST_LINES = 10  # of findings, for people
MOST_RECORDS = 1000  # for programs


@dataclass(frozen=True)
class Routine:
    review: Path | None = None
    key: Any = AUTOMATIC
    new_only: bool = False
    cleaned: Path | None = None
    fail_on: str | None = None
    summary: Path | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        needing = {"--fail-on new": given["fail_on"] == "new"} | {
            f"--{name.replace('_', '-')}": given[name]
            for name in ("key", "no_key", "new_only", "cleaned", "summary")
        }
        if not given["review"] and (option := next(filter(needing.get, needing), None)):
            raise click.UsageError(f"{option} needs --review FILE")
        if given["cleaned"]:
            cleaned_format(given["cleaned"])
        key = None if given["no_key"] else given["key"] or AUTOMATIC
        names = ("new_only", "cleaned", "fail_on", "summary")
        return cls(given["review"], key, *(given[name] for name in names))

    @property
    def prints_summary(self) -> bool:
        return str(self.summary) == "-"

    @property
    def files(self) -> list[Path]:
        """Those that it writes."""
        log = self.cleaned and log_path(self.cleaned)
        summary = None if self.prints_summary else self.summary
        return [path for path in (self.review, self.cleaned, log, summary) if path]

    @contextmanager
    def telling(self, result: Result) -> Iterator[None]:
        """Around the writing of the result. The run is recorded last, once all of it is out."""
        lines = self._write_cleaned(result) if self.cleaned else []
        told = True
        try:
            yield
            self._write_summary(result)
            sys.stdout.flush()
        except BrokenPipeError:
            if not (self.review or self.fail_on):
                raise
            drop_unwritten_output()
            told = False
        if review := result.review:
            say(*lines, *_news(result), f"{review.summary}.")
            if told:
                review.record()
            else:
                say("The output was cut short, so this run is not recorded.")
            if self.fail_on == "new" and review.summary.has_news:
                raise click.exceptions.Exit(FOUND)
            self.fail_on_any(bool(review.summary.changes or review.summary.new_remarks))
        self.fail_on_any(bool(result.flags.any()))

    def fail_on_any(self, found: bool) -> None:
        if self.fail_on == "any" and found:
            raise click.exceptions.Exit(FOUND)

    def _write_cleaned(self, result: Result) -> list[str]:
        from outlier_app.review.corrections import APPLIED  # slow to import

        assert self.cleaned and result.review
        result.cleaned(self.cleaned)
        outcomes = result.review.log()["outcome"]
        done, skipped = (outcomes == APPLIED).sum(), outcomes.str.startswith("skipped").sum()
        text = f"{self.cleaned} has {counted(int(done), 'correction')}"
        text += f", and lacks {skipped:,} that the source has overtaken" * bool(skipped)
        return [f"{text}: see {log_path(self.cleaned)}."]

    def _write_summary(self, result: Result) -> None:
        if not (self.summary and result.review):
            return
        summary = result.review.summary
        record = {"headline": str(summary), "has_news": summary.has_news}
        record |= summary.model_dump(mode="json") | {
            "findings": _new_findings(result, MOST_RECORDS)
        }
        text = json.dumps(record, indent=2) + "\n"
        if self.prints_summary:
            sys.stdout.write(text)
        else:
            with atomic_path(self.summary) as temporary:
                temporary.write_text(text, "utf-8")


def new_rows(result: Result) -> list[int]:
    return [row for row, status in result.statuses.items() if status == "new"]


def _new_findings(result: Result, most: int) -> list[dict[str, Any]]:
    """The reason for each new row, the strongest first."""
    assert result.review
    rows = sorted(new_rows(result), key=result.ranks.item)
    return [
        {"row": row + 1, "key": key}
        | {name: getattr(result.reasons[row], name) for name in ("column", "kind", "sentence")}
        for row, key in zip(rows[:most], result.review.match.key_texts(rows[:most]), strict=True)
    ]


def _news(result: Result) -> Iterator[str]:
    assert result.review
    summary = result.review.summary
    if summary.new_columns:
        yield f"Also in the table now: {listing(summary.new_columns)}."
    yield from (f"Changed: {text.rstrip('.')}." for text in summary.news)
    for each in _new_findings(result, MOST_LINES):
        key = f" ({each['key']})" if each["key"] else ""
        yield f"New: row {each['row']:,}{key}: {each['sentence']}."
    if summary.new > MOST_LINES:
        yield f"New: {summary.new - MOST_LINES:,} more rows."
