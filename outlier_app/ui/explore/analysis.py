"""From an Explore address to its result: fitted or scored with a model, and with the marks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from outlier_app.arrays import Floats
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Task
from outlier_app.model import Model
from outlier_app.ranking.refining import refined_scores
from outlier_app.result import Result
from outlier_app.settings import Settings
from outlier_app.store.marks import Mark, verdicts_of
from outlier_app.table import Table

from ..address import NEW_FILE_PREFIX
from ..files import HeldFile
from ..marks import marks_of
from ..steps import (
    Analysis,
    Data,
    analysis_of,
    data_of,
    is_large,
    model_of,
    ranked,
    reading_task,
    sources_of,
    table_of,
)
from ..update import Update
from .time_view import timed_rows


def load_analysis(update: Update) -> Analysis | Data:
    """Only the data, for a drawing with too few points to score."""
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
    if "new" in address:
        analysis = _with_new_file(update, analysis)
    timed_rows(update, analysis)  # here, where it can be waited for
    marks = update.attempt(marks_of, update, analysis.listed)
    return _with_marks(update, analysis, marks) if marks else analysis


def _with_marks(update: Update, analysis: Analysis, marks: Mapping[int, Mark]) -> Analysis:
    """The last ranking stays until the new one is ready, so that rows do not move twice."""
    first, scores = analysis.result, None
    if update.shown.get("ranking") != "original" and (verdicts := verdicts_of(marks)):
        key = update.key(
            "refined", analysis.key if analysis.applied else analysis.fit_key, verdicts
        )
        work = partial(refined_scores, first.matrix, first.scores, verdicts, first.settings.seed)
        scores = update.want(Task(key, work, "Learning from your marks", heavy=analysis.large))
        last = update.key("last refined", first, update.browser)
        if scores is None:
            update.reply.stale = True  # so that an export waits for the new ranking
            scores = update.register(*update.cached(last) or ("", None))
        else:
            update.services.cache.put(last, (key, scores))
    result = update.compute(_marked, first, scores, marks)
    key = analysis.key if scores is None else update.key(first, scores)
    return replace(analysis, result=result, key=key)


def _marked(first: Result, scores: Floats | None, marks: Mapping[int, Mark]) -> Result:
    return ranked(replace(first, marks=marks) if scores is None else first.reranked(scores, marks))


def _with_new_file(update: Update, analysis: Analysis) -> Analysis:
    if not isinstance(file := sources_of(update).get(update.shown.get("new")), HeldFile):
        raise InputError("That file is not open in this browser. Open it again to score it.")
    model = analysis.fitted.applied_model or update.compute(Model.of, analysis.fitted)
    options = update.shown.read_options(NEW_FILE_PREFIX)
    result = _scored(update, model, update.need(reading_task(file, options, model)))
    return replace(analysis, result=result, key=update.key(result))


def _scored(update: Update, model: Model, table: Table) -> Result:
    key, work = update.key("scored", model, table), partial(_apply, model, table)
    heavy = is_large(table) or model.preparation.plain != model.preparation.scored
    result = update.need(Task(key, work, f"Scoring {table.name}", heavy=heavy))
    for name in ("table", "prepared", "matrix"):  # the worker's copies have no keys of their own
        update.register(f"{key} {name}", getattr(result, name))
    return result


def _apply(model: Model, table: Table) -> Result:
    return ranked(model.apply(table))
