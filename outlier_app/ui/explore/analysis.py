"""From an Explore address to its result: fitted or scored with a model, and with the marks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from outlier_app.arrays import Floats
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Interrupted, Task
from outlier_app.jobs.work import applied, ranked, ranked_like
from outlier_app.model import Model
from outlier_app.ranking.refining import refined_scores
from outlier_app.result import Result
from outlier_app.review.reviewed import Review
from outlier_app.settings import Settings
from outlier_app.store.marks import Mark, verdicts_of
from outlier_app.table import Table

from ..address import KEY, NEW_FILE_PREFIX
from ..files import HeldFile
from ..reviews import learns_from_marks, review_of
from ..steps import (
    Analysis,
    Data,
    analysis_of,
    data_of,
    dataset_key,
    is_large,
    model_of,
    reading_task,
    sources_of,
    table_of,
)
from ..update import Update, key_of
from .time_view import timed_rows

# Each verdict replaces this job, and would otherwise cost a new worker.
LEARNING_GRACE_SECONDS = 3.0


def load_analysis(update: Update) -> Analysis | Data:
    """Only the data, for a drawing with too few points to score."""
    if isinstance(analysis := load_unmarked(update), Data):
        return analysis
    timed_rows(update, analysis)  # here, where it can be waited for
    try:
        review = review_of(update, analysis, wait=update.view.export is not None)
    except InputError as error:
        if isinstance(error, Interrupted) or KEY in update.shown:
            raise
        # The result can do without a review. On a bundled dataset, only a mark would miss it.
        if dataset_key(update, update.shown) in sources_of(update):
            update.report(error)
        return analysis
    return _with_marks(update, analysis, review) if review else analysis


def load_unmarked(update: Update) -> Analysis | Data:
    address = update.shown
    if model := model_of(update, address):
        table = table_of(update, address)
        result = _scored(update, model, table)
        scored = update.key(result)
        analysis = Analysis(Data(table), result.prepared, scored, 0.0, result, result, scored)
    else:
        key = address.get("detector", Settings.detector)
        settings = replace(address.shared_settings(), detector=key, params=address.params(key))
        settings.check()
        if (data := data_of(update, address)).too_few_points:
            return data
        analysis = analysis_of(update, data, settings)
    return _with_new_file(update, analysis) if "new" in address else analysis


def _with_marks(update: Update, analysis: Analysis, review: Review) -> Analysis:
    """The last ranking stays until the new one is ready, so that rows do not move twice."""
    first, scores, key = analysis.result, None, analysis.key
    if not review.marks and not review.unflagged:
        return replace(analysis, review=review)
    of_verdicts, of_marks = update.compute(_keys, review)
    ranks_anew = update.shown.get("ranking") != "original"
    if ranks_anew and not learns_from_marks(review):
        result = update.remember(update.key("pinned", first, of_marks), partial(_pinned, review))
        key = key if result.unrefined is None else update.key("pinned", first, of_verdicts)
        return replace(analysis, result=result, key=key, review=review)
    if ranks_anew and (verdicts := verdicts_of(review.marks)):
        task = update.key("refined", key if analysis.applied else analysis.fit_key, of_verdicts)
        work = partial(refined_scores, first.matrix, first.scores, verdicts, first.settings.seed)
        if update.changed("verdicts", task) and analysis.large:  # the verdict is shown first
            scores, update.reply.again = update.cached(task), True
        else:
            stage = "Learning from your marks"
            scores = update.want(Task(task, work, stage, analysis.large, LEARNING_GRACE_SECONDS))
        last = update.key("last refined", first, update.browser)
        if scores is None:
            update.reply.learning = not update.reply.stale
            update.reply.stale = True  # so that an export waits for the new ranking
            scores = update.register(*update.cached(last) or ("", None))
        else:
            update.services.cache.put(last, (task, scores))
    ranking = first if scores is None else update.compute(_reranked, first, scores)
    marked = partial(_marked, ranking, review.marks)
    result = update.remember(update.key("marked", ranking, of_marks), marked)
    key = key if scores is None else update.key(first, scores)
    return replace(analysis, result=result, key=key, review=review)


def _keys(review: Review) -> tuple[str, str]:
    """Of what moves rows, and of that with the notes."""
    of_verdicts = key_of(sorted(verdicts_of(review.marks).items()), review.unflagged)
    return of_verdicts, key_of(of_verdicts, [(row, x.note) for row, x in review.marks.items()])


def _pinned(review: Review) -> Result:
    result, before = replace(review.result, review=None), review.first.order
    # Few rows have moved, and the stable sort is quick on what is nearly in order.
    vars(result)["order"] = before[np.argsort(-result.scores[before], kind="stable")]
    return ranked(result)


def _reranked(first: Result, scores: Floats) -> Result:
    return ranked(first.reranked(scores, {}))


def _marked(ranking: Result, marks: Mapping[int, Mark]) -> Result:
    return ranked_like(replace(ranking, marks=marks), ranking)


def _with_new_file(update: Update, analysis: Analysis) -> Analysis:
    if not isinstance(file := sources_of(update).get(update.shown.get("new")), HeldFile):
        raise InputError("That file is not open in this browser. Open it again to score it.")
    model = analysis.fitted.applied_model or update.compute(Model.of, analysis.fitted)
    options = update.shown.read_options(NEW_FILE_PREFIX)
    result = _scored(update, model, update.need(reading_task(file, options, model)))
    return replace(analysis, result=result, key=update.key(result))


def _scored(update: Update, model: Model, table: Table) -> Result:
    key, work = update.key("scored", model, table), partial(applied, model, table)
    heavy = is_large(table) or model.preparation.plain != model.preparation.scored
    result = update.need(Task(key, work, f"Scoring {table.name}", heavy=heavy))
    for name in ("table", "prepared", "matrix"):  # the worker's copies have no keys of their own
        update.register(f"{key} {name}", getattr(result, name))
    return result
