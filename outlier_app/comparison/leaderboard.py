"""Detectors over the labelled datasets, and their mean ranks."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from outlier_app import progress
from outlier_app.datasets.catalogue import load_dataset
from outlier_app.errors import InputError
from outlier_app.phrases import listing
from outlier_app.result import run
from outlier_app.settings import Settings

from .contenders import Label
from .evaluation import evaluate


@dataclass(frozen=True, eq=False)
class Leaderboard:
    values: pd.DataFrame  # detectors by the datasets that all of them have finished
    labels: Mapping[str, Label]  # by the names in the index
    measure: str
    unfinished: tuple[str, ...] = ()

    @property
    def caveat(self) -> str:
        if not self.unfinished:
            return ""
        done = len(self.values.columns)
        return (
            f"This leaderboard is partial: it has {done} of {done + len(self.unfinished)} "
            f"datasets, and lacks {listing(self.unfinished)}."
        )


def quality_on(dataset: str, settings: Settings) -> dict[str, float]:
    """One cell of the leaderboard, by every measure."""
    with progress.listening(None):
        result = run(load_dataset(dataset), settings)
    evaluation = evaluate(result.scores, result.labels)
    if evaluation is None:
        raise InputError(f"{dataset!r} has no known outliers to judge a detector by.")
    return evaluation.measures


def standings(board: pd.DataFrame) -> pd.DataFrame:
    """Detectors by datasets, with `mean_rank`, best first. Ties share, and a gap ranks last."""
    # Rounding keeps noise in the last digits from breaking a tie.
    ranks = board.round(9).rank(ascending=False, na_option="bottom")
    return board.assign(mean_rank=ranks.mean(axis=1)).sort_values("mean_rank", kind="stable")
