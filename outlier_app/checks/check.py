"""What every check provides."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, Self

from outlier_app.arrays import Ints
from outlier_app.findings import Evidence, Finding
from outlier_app.prepare.preparation import Prepared
from outlier_app.registry import Registered
from outlier_app.settings import Settings


class Check(Registered):
    """A dataclass of what was learnt from the training rows. `stored` names what a model saves."""

    stored: ClassVar[tuple[str, ...]] = ()
    finds: ClassVar[str]  # completes "Flagged for ..."
    with_any_detector: ClassVar[bool] = False  # otherwise it runs under `auto` only

    @classmethod
    def fit(cls, rows: Prepared, settings: Settings) -> Self:
        return cls()

    def find(self, rows: Prepared) -> Iterable[Evidence]:
        """What is found in a row must not depend on the rows beside it."""
        raise NotImplementedError

    def find_in_training(self, rows: Prepared) -> Iterable[Evidence]:
        """For checks that know the answer from fitting."""
        return self.find(rows)

    def sentence(self, finding: Finding, rows: Prepared) -> str:
        raise NotImplementedError

    def findings(self, evidence: Evidence, chosen: Ints, rows: Prepared) -> Iterator[Finding]:
        """The records of the `chosen` entries of the evidence."""
        column, positions, blank = evidence.column, evidence.rows[chosen], [None] * len(chosen)
        for row, value, expected, strength in zip(
            positions.tolist(),
            blank if column is None else rows.table.written(column, positions),
            blank if evidence.expected is None else evidence.expected[chosen].tolist(),
            evidence.strengths[chosen].tolist(),
            strict=True,
        ):
            finding = Finding(
                row=row,
                column=column,
                kind=evidence.kind,
                value=value,
                expected=expected,
                strength=strength,
                oddities=(f"{column or 'row'} {evidence.kind}",),
                columns=() if column is None else (column,),
            )
            yield replace(finding, sentence=self.sentence(finding, rows))
