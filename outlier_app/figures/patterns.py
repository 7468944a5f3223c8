"""The groups of flagged rows that the page and the report list."""

from collections import defaultdict

import numpy as np

from outlier_app.explain.patterns import Pattern, group_patterns
from outlier_app.findings import Finding
from outlier_app.result import Result

MOST_PATTERNS = 10
COMMON_ROWS = 10  # where patterns are too many, smaller ones of one kind are merged
OTHERS = "odd in other ways"


def patterns_of(result: Result) -> list[Pattern]:
    """The largest first, and last one for the rest. A row with two faults is in two patterns."""
    by_kind: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    contents = result.prepared.contents
    for row, findings in result.cell_findings.items():
        for finding in findings:
            # Of the only column of pictures or texts, "blurred" says it all.
            bare = len(contents) == 1 and finding.column in contents
            by_kind[finding.kind][finding.kind if bare else _title(finding)].append(row)
    whole_rows = [each for row, each in result.reasons.items() if row not in result.cell_findings]
    groups = {each.title: each.rows.tolist() for each in group_patterns(whole_rows)}
    groups.pop(OTHERS, None)

    count = len(groups) + sum(map(len, by_kind.values()))
    for kind, own in sorted(by_kind.items(), key=lambda pair: -len(pair[1])):
        small = [title for title, rows in own.items() if len(rows) < COMMON_ROWS]
        if count > MOST_PATTERNS and len(small) > 1:
            count -= len(small) - 1
            merged = [row for title in small for row in own.pop(title)]
            own[_elsewhere(kind) if own else kind] = merged
        groups |= own
    patterns = [Pattern(title, np.unique(rows)) for title, rows in groups.items()]
    patterns.sort(key=lambda each: (-len(each.rows), result.ranks[each.rows].min()))
    del patterns[MOST_PATTERNS:]

    rest = result.flags.copy()
    for each in patterns:
        rest[each.rows] = False
    return [*patterns, Pattern(OTHERS, np.flatnonzero(rest))] if rest.any() else patterns


def in_pattern(finding: Finding, title: str) -> bool:
    """Whether the pattern with that title, or one merged from small ones, is of such findings."""
    return title in (_title(finding), finding.kind, _elsewhere(finding.kind))


def _elsewhere(kind: str) -> str:
    return f"{kind} in other columns"


def _title(finding: Finding) -> str:
    if finding.column is None:
        return finding.kind
    if set(finding.columns).isdisjoint(finding.kind.split()):
        return f"{finding.kind} in {finding.column}"
    return f"{finding.column}: {finding.kind}"  # such as "end: out of order with start"
