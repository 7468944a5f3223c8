"""A comparison in words and tables, as the page and the report both show it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.comparison.contenders import write_contender
from outlier_app.comparison.evaluation import MEASURES
from outlier_app.comparison.runs import Comparison, Run
from outlier_app.result import Result

from .compare_charts import letter

# Each column of the summary: its heading, its format and what it means.
SUMMARY_COLUMNS = {
    "roc_auc": (
        MEASURES["roc_auc"],
        ".3f",
        "How often a known outlier outranks an ordinary row: 0.5 is chance.",
    ),
    "average_precision": (
        MEASURES["average_precision"],
        ".3f",
        "The share of flags that are right, averaged as the cut passes each known outlier.",
    ),
    "precision_at_n": (
        MEASURES["precision_at_n"],
        ".3f",
        "The share of known outliers among the top n rows, n being their number.",
    ),
    "flagged": ("Flagged", ",", "Rows above the cut."),
    "hits": ("Hits", ",", "Known outliers that are flagged."),
    "misses": ("Misses", ",", "Known outliers that are not flagged."),
    "false_alarms": ("False alarms", ",", "Ordinary rows that are flagged."),
    "rank_agreement": ("Rank agreement", ".2f", "Mean rank correlation with the other detectors."),
    "flag_overlap": ("Flag overlap", ".2f", "Mean overlap with the other detectors' flags."),
    "seconds": ("Seconds", ".3f", "Time to fit and to score every row."),
}


def summary_table(comparison: Comparison) -> pd.DataFrame:
    """The summary as text, under its headings. A detector that failed is left out."""
    summary = comparison.summary
    names = [f"{letter(place)}  {label}" for place, label in enumerate(comparison.captions)]
    cells = {
        title: ["–" if pd.isna(value) else format(value, form) for value in summary[column]]
        for column, (title, form, _) in SUMMARY_COLUMNS.items()
        if column in summary
    }
    return pd.DataFrame({"Detector": names, **cells})[summary["flagged"].notna().to_numpy()]


def best_flagging(results: Sequence[Result], rows: Ints) -> Ints:
    """For each row, which of the results that flag it ranks it highest; -1 if none flags it."""
    ranks = np.array([np.where(each.flags[rows], each.ranks[rows], np.inf) for each in results])
    return np.where(np.isinf(ranks.min(axis=0)), -1, ranks.argmin(axis=0))


def verdict(run: Run) -> str:
    """A panel's result in a few words."""
    if run.result is None:
        return run.error
    flagged = f"{run.result.flags.sum():,} flagged"
    return f"{flagged} · AUC {run.evaluation.roc_auc:.2f}" if run.evaluation else flagged


def entries(comparison: Comparison) -> list[str]:
    """What to give `compare` to run the detectors that finished again."""
    return [write_contender(run.settings) for run in comparison.runs if run.result is not None]
