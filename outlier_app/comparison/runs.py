"""Several detectors on one table, and the summary of how each did."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from outlier_app import detectors as registry
from outlier_app import progress
from outlier_app.arrays import Bools
from outlier_app.checks import fit_checks
from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.options import as_tuple
from outlier_app.prepare.fitting import prepare
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.sources import load_table
from outlier_app.result import Result
from outlier_app.settings import Settings
from outlier_app.table import Table

from .agreement import Agreement
from .contenders import Label, label_contenders, name_contenders, read_contender
from .evaluation import MEASURES, Evaluation, can_evaluate, evaluate, outcomes

DEFAULT_DETECTORS = ("auto", "iforest", "lof", "knn", "kmeans_euclidean", "mcd")

_OUTCOMES = ("hits", "misses", "false_alarms")


@dataclass(frozen=True, eq=False)
class Run:
    """One contender's result, or why it has none."""

    name: str
    settings: Settings
    result: Result | None = None
    seconds: float = np.nan
    error: str = ""

    @cached_property
    def evaluation(self) -> Evaluation | None:
        return None if self.result is None else evaluate(self.result.scores, self.result.labels)


@dataclass(frozen=True, eq=False)
class Comparison:
    runs: Sequence[Run]

    @cached_property
    def results(self) -> dict[str, Result]:
        return {run.name: run.result for run in self.runs if run.result is not None}

    @cached_property
    def labels(self) -> Bools | None:
        labels = next((result.labels for result in self.results.values()), None)
        return labels if can_evaluate(labels) else None

    @cached_property
    def captions(self) -> list[Label]:
        """What charts and tables call each run."""
        return label_contenders([run.settings for run in self.runs])

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement(list(self.results.values()))

    @property
    def notes(self) -> list[str]:
        """What was done to the data. A note that not all detectors share names those that do."""
        return self.worded_notes(str)

    def worded_notes(self, wording: Callable[[Note], str]) -> list[str]:
        """The notes, each put into words by `wording`, or left out where it gives none."""
        noted_by: dict[str, list[str]] = {}
        for name, result in self.results.items():
            for text in filter(None, map(wording, (*result.fitting_notes, *result.cut_notes))):
                noted_by.setdefault(text, []).append(name)
        return [
            note if len(names) == len(self.results) else f"{', '.join(names)}: {note}"
            for note, names in noted_by.items()
        ]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each contender, in the order given."""
        judged = [*MEASURES, *_OUTCOMES] if self.labels is not None else []
        columns = ["detector", *judged, "flagged", "rank_agreement", "flag_overlap", "seconds"]
        frame = pd.DataFrame(
            [self._row(run) for run in self.runs],
            index=[run.name for run in self.runs],
            columns=[*columns, "error"],
        )
        counts = [name for name in columns if name in (*_OUTCOMES, "flagged")]
        frame = frame.astype(dict.fromkeys(counts, "Int64"))
        frame.attrs["notes"] = self.notes
        return frame

    def _row(self, run: Run) -> dict[str, Any]:
        row: dict[str, Any] = {"detector": run.name, "seconds": run.seconds, "error": run.error}
        if run.result is None:
            return row
        row["flagged"] = run.result.flags.sum()
        place = list(self.results).index(run.name)
        for column, pairs in (
            ("rank_agreement", self.agreement.rank_correlation),
            ("flag_overlap", self.agreement.flag_overlap),
        ):
            row[column] = pd.Series(pairs[place]).drop(place).mean()
        if run.evaluation and self.labels is not None:
            row |= run.evaluation.measures
            row |= {name: at.sum() for name, at in outcomes(run.result.flags, self.labels).items()}
        return row


@Settings.as_keywords
def compare(data: Any, detectors: Any = None, **settings: Any) -> pd.DataFrame:
    """Run several detectors on one table.

    Parameters
    ----------
    data
        As for `analyze`.
    detectors
        Keys, which may carry settings of their own ("lof:n_neighbors=5:scale=none"), or detector
        instances: ours, PyOD's or scikit-learn's.
    {settings}

    Returns
    -------
    A row for each detector. One that fails has its reason in the column `error`.

    Examples
    --------
    >>> oa.compare("stars", ["lof", "mcd"], top=4)["hits"].tolist()
    [4, 4]
    """
    contenders = checked_contenders(detectors, Settings.of(**settings))
    return run_comparison(load_table(data), contenders).summary


def checked_contenders(detectors: Any, shared: Settings) -> list[Settings]:
    entries = DEFAULT_DETECTORS if detectors is None else detectors
    # A scikit-learn ensemble or pipeline can be iterated over, yet it is one detector.
    entries = [entries] if hasattr(entries, "fit") else as_tuple(entries)
    if not entries:
        raise InputError("Give at least one detector to compare.")
    contenders = [read_contender(entry, shared) for entry in entries]
    for contender in contenders:
        contender.check()
    return contenders


def run_comparison(table: Table, contenders: Sequence[Settings]) -> Comparison:
    """The contenders differ only in detector, parameters and scaling."""
    prepared: dict[object, Prepared] = {}
    runs: list[Run] = []
    for name, settings in zip(name_contenders(contenders), contenders, strict=True):
        if (key := settings.cache_key("columns")) not in prepared:
            prepared[key] = prepare(table, settings)
        progress.report("Comparing detectors", len(runs) / len(contenders))
        with progress.listening(None):
            runs.append(_attempt(name, settings, prepared[key]))
    return Comparison(runs)


def _attempt(name: str, settings: Settings, prepared: Prepared) -> Run:
    try:
        if registry.built_in(settings.detector):
            _warm_up(settings.new_detector().info.key)
        start = time.perf_counter()
        checked = fit_checks(prepared, settings)
        seconds = time.perf_counter() - start
        return Run(name, settings, Result.of(prepared, settings, checked), seconds)
    except InputError as error:
        return Run(name, settings, error=str(error))
    except Exception as error:  # a plug-in may raise anything, and must not stop the others
        return Run(name, settings, error=f"{name} failed: {error!r}")


@cache
def _warm_up(key: str) -> None:
    """So that a detector's time leaves out loading or compiling its kernels."""
    registry.create(key).fit(np.random.default_rng(0).normal(size=(40, 3)))
