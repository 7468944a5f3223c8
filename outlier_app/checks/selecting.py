"""Which of the checks' evidence on a row is worth putting into words."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from outlier_app.arrays import Bools
from outlier_app.findings import ODD_FOR_CATEGORY, WHOLE_ROW, Finding
from outlier_app.prepare.preparation import Prepared

from . import Checked
from .check import Check

LEAST_STRENGTH = 0.6  # a weaker hint is not put into words


def findings_by_row(checked: Checked, rows: Prepared, wanted: Bools) -> dict[int, list[Finding]]:
    """What the checks can name in the wanted rows: one finding a cell, the strongest first."""
    found: list[tuple[Finding, Check]] = []
    for check, evidence in checked.beside_the_detector():
        for each in (each for each in evidence if each.kind != WHOLE_ROW):
            chosen = np.flatnonzero(wanted[each.rows] & (each.strengths >= LEAST_STRENGTH))
            if len(chosen):
                found += ((finding, check) for finding in check.findings(each, chosen, rows))
    by_row: dict[Any, dict[str | None, Finding]] = defaultdict(dict)
    leaders: dict[Any, Check] = {}
    found.sort(key=lambda each: (_names_no_fault(each[0]), -each[0].strength))
    for finding, check in found:
        own, leader = by_row[finding.row], leaders.setdefault(finding.row, check)
        # A wrong cell also breaks the rules that it shares with others.
        separate = own.keys().isdisjoint(finding.columns) and finding.kind != ODD_FOR_CATEGORY
        separate |= check is leader and finding.expected is not None
        if not own or (finding.strength >= 1 and separate):
            own.setdefault(finding.column, finding)
    return {row: list(own.values()) for row, own in by_row.items()}


def _names_no_fault(finding: Finding) -> bool:
    return finding.column is None and finding.expected is None


def flags_by_check(checked: Checked, flags: Bools) -> dict[str, int]:
    """By what each check finds. A flagged row counts for the one with its strongest finding."""
    checks = list(checked.beside_the_detector())
    strongest, by = np.zeros(len(flags)), np.full(len(flags), -1)
    for place, (_, evidence) in enumerate(checks):
        for each in evidence:
            stronger = (each.strengths >= 1) & (each.strengths > strongest[each.rows])
            strongest[each.rows[stronger]] = each.strengths[stronger]
            by[each.rows[stronger]] = place
    counts = Counter(by[flags & (by >= 0)].tolist())
    return {checks[place][0].finds: count for place, count in counts.most_common()}
