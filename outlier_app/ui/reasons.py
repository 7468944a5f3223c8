"""Every flagged row's reason. Wording many takes time, so a worker does it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from outlier_app.explain.patterns import Pattern
from outlier_app.explain.reasons import Explanation
from outlier_app.figures.patterns import patterns_of
from outlier_app.jobs.runner import Task
from outlier_app.result import Result

from .steps import Analysis
from .update import Update


@dataclass(frozen=True, eq=False)
class Reasons:
    sentences: pd.Series  # for each of the table's rows; missing where it is not flagged
    explanations: Mapping[int, Explanation]  # of the top rows whose reason is the detector's
    patterns: list[Pattern]


def reasons_of(update: Update, analysis: Analysis, name: str = "result") -> Reasons | None:
    """None until they are ready. `name` tells the results on one page apart."""
    result, key = analysis.result, update.key("reasons", analysis.key)
    new = update.changed(name, analysis.key)
    if not result.flags.any():
        return update.remember(key, partial(_reasons, result))
    if (found := update.cached(key)) is not None or update.reply.stale:
        return found
    if new:  # send the ranking first, so that the reasons never delay it
        update.reply.again = True
        return None
    # A copy, as a result gains cached properties while another thread pickles it.
    work = partial(_reasons, replace(result, unrefined=None))
    return update.want(Task(key, work, "Finding reasons", heavy=analysis.large))


def _reasons(result: Result) -> Reasons:
    reasons = result.reasons if result.flags.any() else {}
    sentences = pd.Series({row: each.sentence for row, each in reasons.items()}, dtype="str")
    return Reasons(
        sentences.reindex(range(len(result))),
        {row: each for row, each in reasons.items() if isinstance(each, Explanation)},
        patterns_of(result) if len(reasons) > 1 else [],
    )
