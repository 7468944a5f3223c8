"""From an Explore address to its result: with the user's marks, or applied to another file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from outlier_app.arrays import Floats
from outlier_app.errors import InputError
from outlier_app.jobs.runner import Task
from outlier_app.model import Model
from outlier_app.ranking.refining import refined_scores
from outlier_app.read.reading import read_file
from outlier_app.result import Result
from outlier_app.settings import ReadOptions, Settings
from outlier_app.store.marks import Mark

from ..address import NEW_FILE_PREFIX
from ..files import HeldFile
from ..steps import Analysis, Data, analysis_of, data_of, marks_of, ranked, sources_of
from ..update import Update


def load_analysis(update: Update) -> Analysis | Data:
    """Only the data, for a drawing with too few points to score."""
    address = update.shown
    key = address.get("detector", Settings.detector)
    settings = replace(address.shared_settings(), detector=key, params=address.params(key))
    settings.check()
    if (data := data_of(update, address)).too_few_points:
        return data
    analysis = analysis_of(update, data, settings)
    if "new" in address:
        return _applied(update, analysis)
    marks = update.attempt(marks_of, update, data.table)
    return _with_marks(update, analysis, marks) if marks else analysis


def _with_marks(update: Update, analysis: Analysis, marks: Mapping[int, Mark]) -> Analysis:
    """The last ranking stays until the new one is ready, so that rows do not move twice."""
    fitted, scores = analysis.fitted, None
    if update.shown.get("ranking") != "original":
        verdicts = {row: mark.outlier for row, mark in marks.items()}
        key = update.key("refined", analysis.fit_key, verdicts)
        work = partial(refined_scores, fitted.matrix, fitted.scores, verdicts, fitted.settings.seed)
        scores = update.want(Task(key, work, "Learning from your marks", heavy=analysis.large))
        last = update.key("last refined", fitted, update.browser)
        if scores is None:
            update.reply.stale = True  # so that an export waits for the new ranking
            scores = update.register(*update.cached(last) or ("", None))
        else:
            update.services.cache.put(last, (key, scores))
    result = update.compute(_marked, fitted, scores, marks)
    key = analysis.key if scores is None else update.key(fitted, scores)
    return replace(analysis, result=result, key=key)


def _marked(fitted: Result, scores: Floats | None, marks: Mapping[int, Mark]) -> Result:
    marked = replace(fitted, marks=marks) if scores is None else fitted.reranked(scores, marks)
    return ranked(marked)


def _applied(update: Update, analysis: Analysis) -> Analysis:
    if not isinstance(file := sources_of(update).get(update.shown.get("new")), HeldFile):
        raise InputError("That file is not open in this browser. Open it again to score it.")
    inputs = (update.compute(Model.of, analysis.fitted), file)
    options = update.shown.read_options(NEW_FILE_PREFIX)
    key, work = update.key(*inputs, options), partial(_apply, *inputs, options)
    result = update.need(Task(key, work, f"Scoring {file.name}", heavy=True))
    return replace(analysis, result=result, key=key)


def _apply(model: Model, file: HeldFile, options: ReadOptions) -> Result:
    reader = partial(read_file, file.path, name=file.name, kinds=model.preparation.cell_types)
    return ranked(model.apply(model.read(reader, options)))
