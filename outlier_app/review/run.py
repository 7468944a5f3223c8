"""One run against the last: what it has to tell, and what it leaves for the next."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from outlier_app.findings import Finding
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing
from outlier_app.store.reviews import Basis, Records, Run

from .changes import Change, find_changes
from .importing import is_extract
from .kept_settings import spelling_of
from .matching import Match
from .profile import Profile, Profiler
from .steadiness import steady_rows
from .summary import Summary

if TYPE_CHECKING:
    from outlier_app.result import Result

PAGE_RUN = "page_run"  # the setting that names the run which a page may amend
_OF_THE_TABLE = ("new_rows", "changed_rows", "removed_rows", "new_columns")


@dataclass(frozen=True, eq=False, repr=False)
class PendingRun:
    """Nothing of it is stored before `record`, so a run that fails is told again by the next."""

    match: Match
    profile: Profile | None  # None for an extract, which is not recorded
    changes: list[Change]
    new_remarks: list[Finding]
    settings: Mapping[str, Any]  # to store
    notes: list[Note]
    steady: Collection[int] = ()  # rows that stay unflagged

    @classmethod
    def of(
        cls, match: Match, result: "Result", settings: Mapping[str, Any], notes: Sequence[Note]
    ) -> Self:
        known_by = listing(match.key.columns) or "content"
        notes = [Note("review", f"The review follows rows by their {known_by}."), *notes]
        if is_extract(match):
            text = "These rows are part of an export: their marks were read, and no run recorded."
            return cls(match, None, [], [], {}, [*notes, Note("review", text)])
        before = Profile.model_validate(match.profile) if match.profile else None
        changes: list[Change] = []
        if before and match.is_rerun:
            profile = before.model_copy()
            changes = [Change(**x | {"is_new": False}) for x in match.runs[0].summary["changes"]]
        else:
            earlier = {
                match.names([x])[0]: own for x, own in (before.columns if before else {}).items()
            }
            profiler = Profiler(result.prepared, match.hashes)
            profile = profiler.profile(match.pairing.added, earlier)
            if before and not match.opening:
                changes = list(find_changes(match, before, profile, profiler, result.flags))
        remarks = {
            f"{x.kind}: {x.column}: {x.value}": x for x in result.checked.remarks if x.column
        }
        known = before.remarks if before else list(remarks)
        profile.remarks = list(dict.fromkeys([*known, *remarks]))
        fresh = [each for name, each in remarks.items() if name not in known]
        last = before.flagging if before else None
        if opening := match.opening:
            changes = [Change(**x) for x in opening.summary["changes"]]
            fresh = [x for x in remarks.values() if x.sentence in opening.summary["new_remarks"]]
            last = last if match.is_rerun else None
        steady, profile.flagging = steady_rows(match, result, last)
        if len(steady):
            text = (
                f"Left unflagged, as in the last run: {counted(len(steady), 'unchanged row')} "
                "that a run without the review would now flag."
            )
            notes.append(Note("review", text, rows=tuple(steady.tolist())))
        return cls(match, profile, changes, fresh, settings, notes, steady.tolist())

    @cached_property
    def findings(self) -> list[Finding]:
        """The changes, as findings that flag no row."""
        fields = {"column", "kind", "value", "sentence"}
        return [Finding(row=None, strength=0, **x.model_dump(include=fields)) for x in self.changes]

    def status_of(self, finding: Finding) -> str:
        """Of a change, or another finding on a whole column."""
        if finding in self.findings:
            return "new" if self.changes[self.findings.index(finding)].is_new else "seen"
        return "new" if finding in self.new_remarks or not self.match.since else "seen"

    def summary(self, statuses: Mapping[int, str], reopened: Collection[int]) -> Summary:
        match, counts = self.match, Counter(statuses.values())
        earlier = match.earlier.cells if match.earlier else match.hashes.cells
        summary = Summary(
            table=match.table.name,
            key=list(match.key.columns),
            since=match.since,
            rows=len(match.table),
            new_rows=len(match.pairing.added),
            changed_rows=len(match.pairing.changed),
            removed_rows=match.pairing.removed if self.profile else 0,
            new_columns=[name for name in match.hashes.cells if name not in earlier],
            new=counts["new"],
            reopened=sum(statuses.get(row) == "new" for row in reopened),
            seen=counts["seen"],
            confirmed=counts["confirmed"],
            dismissed=counts["dismissed"],
            changes=self.changes,
            new_remarks=[each.sentence for each in self.new_remarks],
        )
        if opening := match.opening:
            return summary.model_copy(update={x: opening.summary[x] for x in _OF_THE_TABLE})
        return summary

    def record(self, seen: Mapping[int, Basis] | None, summary: Summary) -> None:
        """One transaction. It adds to what other runs have stored in the meantime.

        Without `seen` it records the table alone, and nothing of what was flagged.
        """
        if self.profile is None:
            return
        match, hashes = self.match, self.match.hashes
        kept = {
            "key": asdict(match.key),
            "renamed": match.renamed,
            "spelling": spelling_of(match.table, match.settings.get("spelling", {})),
        }
        profile = self.profile.model_dump(mode="json") | (
            {"flagging": None} if seen is None else {}
        )
        with match.file.writing() as records:
            last = next(iter(records.runs(1)), None)
            if last and self._is_outdated_by(last):
                return
            records.keep_settings({**self.settings, **kept})
            if not last or (last.digest, last.layout) != (match.digest, hashes.layout):
                keys = {} if hashes.keys is None else {None: hashes.keys}
                records.keep_last_hashes({**hashes.cells, **keys})  # type: ignore[dict-item]
            elif seen is None:
                return
            records.keep_last_profile(profile)
            run = self._run_in(records, last, summary.model_dump(mode="json"))
            numbers = match.store_rows(records, seen or {}, all=True)
            stored = {numbers[row]: basis for row, basis in (seen or {}).items()}
            if not match.visited:
                records.keep_seen(run, stored)
            elif seen is not None:  # a rule that was tried and removed leaves nothing seen
                records.replace_seen(run, stored, match.seen_until)

    def _run_in(self, records: Records, last: Run | None, summary: Mapping[str, Any]) -> int:
        """However long a page stays on these rows, that is one run."""
        match = self.match
        is_own = last and match.visited and last.number == records.settings().get(PAGE_RUN)
        if last and is_own and last.digest == match.digest:
            records.amend_run(last.number, match.hashes.layout, summary)
            return last.number
        run = records.add_run(match.hashes.layout, match.digest, summary)
        records.keep_settings({PAGE_RUN: run} if match.visited else {})
        return run

    def _is_outdated_by(self, last: Run) -> bool:
        """Whether a page looks back at an earlier file, which the next is not to be set against."""
        match = self.match
        if not match.visited or last.digest == match.digest:
            return False
        is_earlier = bool(match.opening) or last.number != match.seen_until
        return is_earlier and last.summary["table"] != match.table.name
