"""The selected row's whole record, which assets/record.js lays out."""

from typing import Any

from outlier_app.findings import Finding
from outlier_app.jobs.reasons import odd_cells_of
from outlier_app.result import Result


def record_of(result: Result, row: int, findings: list[Finding]) -> dict[str, Any]:
    """A row that repeats another is set beside that twin."""
    table = result.table
    odd = odd_cells_of(result, findings)
    record = {
        "names": list(table.frame.columns),
        "cells": table.written_row(row),
        "odd": {str(table.frame.columns.get_loc(name)): text for _, name, _, text in odd},
    }
    if (twin := next((each.twin for each in findings if each.twin is not None), None)) is None:
        return record
    rows = [f"Row {each + 1:,}" for each in (row, twin)]
    return record | {"twin": table.written_row(twin), "rows": rows}
