"""Copied to checks/: flags a number that is many times its column's median."""

from dataclasses import dataclass

import numpy as np

from outlier_app.checks.check import Check
from outlier_app.findings import Evidence


@dataclass(frozen=True)
class Multiple(Check):
    key = "multiple"
    stored = ("medians", "times")
    finds = "a multiple of the median"

    medians: dict[str, float]
    times: int

    @classmethod
    def fit(cls, rows, settings):
        numeric = rows.preparation.numeric
        return cls({name: float(np.median(rows.values[name])) for name in numeric}, settings.times)

    def find(self, rows):
        for name, median in self.medians.items():
            found = np.flatnonzero(rows.values[name] == self.times * median)
            yield Evidence(
                "multiple", name, found, np.full(len(found), 20.0), np.full(len(found), median)
            )

    def sentence(self, cell, rows):
        return f"{cell.stated}, {self.times} times {cell.expected:g}"
