"""The checks, one to a file. Each is fitted on a table, and then gives findings for any rows."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from outlier_app.detectors import Detector
from outlier_app.findings import Evidence, Finding
from outlier_app.kernels.threads import meanwhile, one_blas_thread
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Check, expected_by
from .whole_row import WholeRow

LARGE_TABLE = 100_000  # cells, from which the detector is worth a thread of its own

_Found = tuple[Check, list[Evidence]]


@dataclass(frozen=True, eq=False)
class Checked:
    """Fitted checks, and what each found in one table. The detector's comes first."""

    checks: tuple[Check, ...]
    found: list[list[Evidence]]
    remarks: list[Finding]  # on whole columns and the whole table

    @property
    def evidence(self) -> list[Evidence]:
        return [each for own in self.found for each in own]

    def beside_the_detector(self) -> Iterator[tuple[Check, list[Evidence]]]:
        return zip(self.checks[1:], self.found[1:], strict=True)


def fit_checks(rows: Prepared, settings: Settings) -> Checked:
    known = [each for each in Check.registry().values() if each.applies_to(rows)]
    others = [each for each in known if rows.preparation.for_checks or each.with_any_detector]
    chosen: list[type[Check]] = [WholeRow, *(each for each in others if each is not WholeRow)]
    chosen[1:] = sorted(chosen[1:], key=lambda each: each.stage)

    def fitted(each: type[Check], remaining: Prepared) -> _Found:
        check = each.fit(remaining, settings)
        return check, list(check.find_in_training(remaining))

    with one_blas_thread() if rows.preparation.for_checks else nullcontext():
        return _in_turn([partial(fitted, each) for each in chosen], rows)


def apply_checks(checks: tuple[Check, ...], rows: Prepared) -> Checked:
    def applied(check: Check, remaining: Prepared) -> _Found:
        return check, list(check.find(remaining))

    return _in_turn([partial(applied, each) for each in checks], rows)


def _in_turn(steps: list[Callable[[Prepared], _Found]], rows: Prepared) -> Checked:
    """The first step is the detector's. None waits for it, so it runs beside the others."""
    done, remaining = [], rows
    is_large = rows.preparation.for_checks and rows.matrix.size >= LARGE_TABLE
    with meanwhile(partial(steps[0], rows), is_large) as by_detector:
        for step in steps[1:]:
            done.append(step(remaining))
            remaining = _without_wrong_cells(remaining, *done[-1])
        checks, found = zip(by_detector(), *done, strict=True)
    return _completed(checks, list(found), remaining, rows)


def _without_wrong_cells(rows: Prepared, check: Check, found: list[Evidence]) -> Prepared:
    for each in found if check.hides_cells else ():
        rows = (
            rows.without(each.column, each.rows)
            if each.column and each.column in rows.values
            else rows
        )
    return rows


def _completed(
    checks: tuple[Check, ...], found: list[list[Evidence]], rows: Prepared, as_given: Prepared
) -> Checked:
    """Where a check cannot tell what a cell should be, another may."""

    def with_expected(evidence: Evidence) -> Evidence:
        column, expected = evidence.column, evidence.expected
        if (
            not column
            or column not in rows.values
            or expected is None
            or expected.dtype.kind != "f"
        ):
            return evidence
        unknown = np.isnan(expected)
        expected = expected_by(checks, rows, column, evidence.rows, expected)
        expected[unknown & (expected == as_given.values[column][evidence.rows])] = np.nan
        return replace(evidence, expected=expected)

    found = [[with_expected(each) for each in own if len(each.rows)] for own in found]
    return Checked(checks, found, [each for check in checks for each in check.remarks(rows)])


def detector_of(checks: tuple[Check, ...]) -> Detector:
    assert isinstance(checks[0], WholeRow)
    return checks[0].detector
