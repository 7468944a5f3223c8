"""A result's findings as a table for a file."""

import pandas as pd


def findings_frame(findings: pd.DataFrame, rows_before: int = 0) -> pd.DataFrame:
    """With rows counted from 1, as in the sentences, and a type for each column that has one."""
    rows = findings["row"].astype("Int64") + rows_before + 1
    return findings.astype({"column": "str", "value": "str"}).assign(row=rows)
