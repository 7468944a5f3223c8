"""Detectors over the labelled datasets, and their mean ranks."""

from collections.abc import Sequence

import pandas as pd

from outlier_app import progress
from outlier_app.errors import InputError
from outlier_app.tables.datasets import DATASETS, load_dataset

from .comparison import run_comparison
from .evaluation import MEASURES
from .settings import Settings


def leaderboard(contenders: Sequence[Settings], datasets: Sequence[str]) -> pd.DataFrame:
    """A row for each dataset and detector, with the measures and any `error`.

    After each dataset, the rows so far are reported as a preview.
    """
    if not contenders or not datasets:
        raise InputError("Choose at least one detector and one dataset.")
    labelled = [key for key, dataset in DATASETS.items() if dataset.labelled]
    for key in datasets:
        if key not in labelled:
            raise InputError(f"{key!r} is no labelled dataset. Choose from: {', '.join(labelled)}.")
    board, parts = None, []
    for done, key in enumerate(datasets):
        progress.report(f"Scoring {DATASETS[key].name}", done / len(datasets), board)
        with progress.listening(None):
            summary = run_comparison(load_dataset(key), contenders).summary
        parts.append(summary.reindex(columns=["detector", *MEASURES, "error"]).assign(dataset=key))
        board = pd.concat(parts, ignore_index=True)
    return board


def standings(board: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Detectors by datasets, with `mean_rank`, best first. A failure ranks last; ties share."""
    table = board.pivot(index="detector", columns="dataset", values=measure)
    table = table.loc[board["detector"].unique(), board["dataset"].unique()]
    # Rounding keeps noise in the last digits from breaking a tie.
    ranks = table.round(9).rank(ascending=False, na_option="bottom")
    return table.assign(mean_rank=ranks.mean(axis=1)).sort_values("mean_rank", kind="stable")
