"""A result's findings as a table for a file."""

from datetime import datetime, time

import pandas as pd


def findings_frame(findings: pd.DataFrame, rows_before: int = 0) -> pd.DataFrame:
    """With rows counted from 1, as they are in the sentences."""
    rows = findings["row"].astype("Int64") + rows_before + 1
    expected = pd.Series(map(_without_midnight, findings["expected"]), findings.index, object)
    return findings.astype({"column": "str", "value": "str"}).assign(row=rows, expected=expected)


def _without_midnight(cell: object) -> object:
    return cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell
