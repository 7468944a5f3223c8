"""The checks, one to a file. Each is fitted on a table, and then gives findings for any rows."""

from collections.abc import Iterator
from dataclasses import dataclass

from outlier_app.detectors import Detector
from outlier_app.findings import Evidence
from outlier_app.prepare.preparation import Prepared
from outlier_app.settings import Settings

from .check import Check
from .whole_row import WholeRow


@dataclass(frozen=True, eq=False)
class Checked:
    """Fitted checks, and what each found in one table. The detector's comes first."""

    checks: tuple[Check, ...]
    found: list[list[Evidence]]

    @property
    def evidence(self) -> list[Evidence]:
        return [each for own in self.found for each in own]

    def beside_the_detector(self) -> Iterator[tuple[Check, list[Evidence]]]:
        return zip(self.checks[1:], self.found[1:], strict=True)


def fit_checks(rows: Prepared, settings: Settings) -> Checked:
    everything = settings.new_detector().info.runs_checks
    others = [each for each in Check.registry().values() if everything or each.with_any_detector]
    chosen: list[type[Check]] = [WholeRow, *(each for each in others if each is not WholeRow)]
    checks = tuple(each.fit(rows, settings) for each in chosen)
    return Checked(checks, [list(check.find_in_training(rows)) for check in checks])


def apply_checks(checks: tuple[Check, ...], rows: Prepared) -> Checked:
    return Checked(checks, [list(check.find(rows)) for check in checks])


def detector_of(checks: tuple[Check, ...]) -> Detector:
    assert isinstance(checks[0], WholeRow)
    return checks[0].detector
