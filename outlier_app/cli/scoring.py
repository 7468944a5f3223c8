"""The work of `score`, `apply` and `compare`."""

import sys
from collections import deque
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from outlier_app.batch.executors import Executor, open_executor
from outlier_app.batch.folder import plan_outputs, score_into_folder, without_outputs
from outlier_app.batch.parts import Part, find_parts, require_files
from outlier_app.batch.sampling import fit_on_sample
from outlier_app.batch.stream import Stream, check_fits_excel
from outlier_app.comparison.evaluation import evaluate
from outlier_app.errors import InputError
from outlier_app.export.excel import check_excel_size
from outlier_app.export.findings import findings_frame
from outlier_app.export.writing import export_frame, format_of, write_pipe, write_table
from outlier_app.model import Model
from outlier_app.phrases import counted
from outlier_app.read.formats.databases import Database, as_database
from outlier_app.read.formats.partitions import is_parquet_folder
from outlier_app.read.pictures.folders import holds_pictures
from outlier_app.read.sources import load_table
from outlier_app.result import Result, run, unreviewed
from outlier_app.review.kept_settings import Given
from outlier_app.settings import ReadOptions, Selection, Settings
from outlier_app.table import Table

from . import display
from .console import drop_unwritten_output, say
from .outputs import Outputs
from .routine import Routine, new_rows

if TYPE_CHECKING:  # reviews are slow to import, and are imported where they are used
    from outlier_app.review.matching import Match

Source = str | Database


def sources_of(data: Sequence[str], selection: Selection) -> list[Source]:
    return [as_database(each, selection) for each in data]


def score_whole(
    data: Sequence[Source],
    reading: ReadOptions,
    settings: Settings,
    outputs: Outputs,
    named: Collection[str] = (),
) -> None:
    """The `named` settings go before those that a review keeps."""
    source = _one_table(data, reading, outputs)
    if not outputs.routine.review:
        table = load_table(source, reading)
        _check_size(table, outputs)
        result = unreviewed(run(table, settings))
    elif match := _match(source, reading, outputs):
        from outlier_app.review.routine import analyse

        result = analyse(match, Given(settings, named))
    else:
        return
    _tell(result, outputs)


def score_from_sample(
    data: Sequence[Source],
    reading: ReadOptions,
    settings: Settings,
    fit_rows: int,
    outputs: Outputs,
    scheduler: str | None,
) -> None:
    if outputs.routine.review:
        raise InputError("A review takes the whole table at once: leave out --fit-rows.")
    parts = _checked_parts(data, reading, outputs)
    require_files([part for part in parts if not part.database], "--fit-rows")
    if scheduler is not None:
        require_files(parts, "--scheduler")
    if any(holds_pictures(part.path) for part in parts if part.path):
        raise InputError("Pictures need no --fit-rows: give their folder, which may be large.")
    with open_executor(scheduler) as executor:
        result = fit_on_sample(parts, fit_rows, settings, executor)
        _report_fit(result, outputs)
        _score_parts(Model.of(result), parts, outputs, executor)


def apply_model(
    path: Path,
    data: Sequence[Source],
    reading: ReadOptions,
    outputs: Outputs,
    scheduler: str | None,
) -> None:
    model = Model.load(path)
    if outputs.routine.review:
        if scheduler is not None:
            raise InputError("A review takes the whole table at once: leave out --scheduler.")
        if match := _match(_one_table(data, reading, outputs, path), reading, outputs, model):
            from outlier_app.review.routine import reviewed

            _tell(reviewed(model.apply(match.table), match), outputs)
        return
    parts = _checked_parts(data, reading, outputs, path)
    if scheduler is not None:
        require_files(parts, "--scheduler")
    with open_executor(scheduler) as executor:
        _score_parts(model, parts, outputs, executor)


def compare_detectors(
    data: str, reading: ReadOptions, shared: Settings, entries: Sequence[str], report: Path | None
) -> None:
    from outlier_app.comparison.runs import checked_contenders, run_comparison

    contenders = checked_contenders(entries or None, shared)
    parts = find_parts([data], reading)
    one_table = is_parquet_folder(Path(data).expanduser())
    if len(parts) > 1 and not one_table:
        raise InputError(f"compare takes one table, and {data!r} is {len(parts):,} files.")
    Outputs(report=report).check(parts)
    table = load_table(data if one_table else parts[0].database or parts[0].name, reading)
    comparison = run_comparison(table, contenders)
    if not comparison.results:
        raise InputError(comparison.runs[0].error)
    say(*comparison.notes, *(f"{run.name}: {run.error}" for run in comparison.runs if run.error))
    if report:
        from outlier_app.figures.compare_report import compare_report_html  # slow to import
        from outlier_app.figures.report import write_report

        write_report(partial(compare_report_html, comparison), report)
    if sys.stdout.isatty():
        display.show_frame(comparison.summary.drop(columns="error"))
    else:
        write_pipe([comparison.summary], sys.stdout)


def _one_table(
    data: Sequence[Source], reading: ReadOptions, outputs: Outputs, model: Path | None = None
) -> Source:
    parts = find_parts(data, reading)
    is_folder = isinstance(data[0], str) and is_parquet_folder(Path(data[0]).expanduser())
    one_table = len(data) == 1 and is_folder
    if len(parts) > 1 and not one_table:
        if outputs.routine.review:
            raise InputError(f"A review is of one table, and these are {len(parts):,} files.")
        raise InputError(f"To score {len(parts):,} files as one table, add --fit-rows N.")
    if outputs.folder:
        raise InputError(f"{outputs.rows} names a folder: give -o a .csv, .xlsx or .parquet file.")
    outputs.check(parts, model=model)
    return data[0] if one_table else parts[0].database or parts[0].name


def _check_size(table: Table, outputs: Outputs) -> None:
    if outputs.all_in_excel:
        check_excel_size(len(table))


def _match(
    source: Source, reading: ReadOptions, outputs: Outputs, model: Model | None = None
) -> "Match | None":
    """None if the table is an export's flagged rows, and all that is asked is to read its marks."""
    from outlier_app.review.importing import is_extract
    from outlier_app.review.routine import open_match, take_marks

    routine = outputs.routine
    assert routine.review
    match = open_match(source, routine.review, routine.key, reading, model)
    if outputs == Outputs(routine=Routine(routine.review, routine.key)) and is_extract(match):
        say(f"Read {counted(take_marks(match), 'new mark')} into {routine.review}.")
        return None
    _check_size(match.table, outputs)
    return match


def _tell(result: Result, outputs: Outputs) -> None:
    with outputs.routine.telling(result):
        _report_fit(result, outputs)
        if outputs.findings:
            findings = result.findings
            if outputs.routine.new_only:
                findings = findings[findings["status"] == "new"]
            write_table(findings_frame(findings), outputs.findings)
        _write_rows(result, outputs)
        incidents = result.incident_records
        if result.review:  # the others were told before
            incidents = [x for x in incidents if "new" in map(result.statuses.get, x.rows.tolist())]
        say(*display.incident_lines([each.sentence for each in incidents]), f"{result.headline}.")


def _checked_parts(
    data: Sequence[Source], reading: ReadOptions, outputs: Outputs, model: Path | None = None
) -> list[Part]:
    parts, planned = find_parts(data, reading), []
    if outputs.folder:
        require_files(parts, "Writing to a folder")
        parts = without_outputs(parts, outputs.folder)
        planned = [output.path for output in plan_outputs(parts, outputs.folder)]
    outputs.check(parts, planned, model)
    if outputs.all_in_excel:
        check_fits_excel(parts)
    return parts


def _report_fit(result: Result, outputs: Outputs) -> None:
    """Notes, model and report come before the rows, whose reader may close the pipe."""
    say(*result.notes)
    if found := evaluate(result.scores, result.labels):
        say(
            f"Against the known outliers: ROC AUC {found.roc_auc:.3f}, average precision "
            f"{found.average_precision:.3f}."
        )
    if outputs.model:
        Model.of(result).save(outputs.model)
        if result.detector.info.keeps_rows or result.prepared.contents:
            say(f"{outputs.model} contains training rows: share it as you would the data.")
    if outputs.report:
        from outlier_app.figures.report import report_html, write_report  # slow to import

        write_report(partial(report_html, result), outputs.report)


def _write_rows(result: Result, outputs: Outputs) -> None:
    table, added = result.table, result.added_columns()
    rows = np.flatnonzero(result.flags) if outputs.flagged_only else None
    if outputs.routine.new_only:
        rows = np.array(sorted(new_rows(result)), int)
    if result.applied_model:  # as when it scores in chunks
        added = added.drop(columns="outlier_rank")
    if outputs.file:
        write_table(export_frame(table, added, format_of(outputs.file), rows), outputs.file)
    elif outputs.routine.prints_summary:
        return
    elif sys.stdout.isatty():
        order = result.order if rows is None else rows[np.argsort(result.ranks[rows])]
        top = order[: display.MOST_ROWS]
        display.show_top([export_frame(table, added, "csv", top).set_axis(top)])
    else:
        write_pipe([export_frame(table, added, "csv", rows)], sys.stdout)


def _score_parts(model: Model, parts: Sequence[Part], outputs: Outputs, executor: Executor) -> None:
    if outputs.folder:
        planned = plan_outputs(parts, outputs.folder)
        outcome, skipped = score_into_folder(model, planned, executor, outputs.flagged_only)
        if skipped:
            say(f"Skipped {skipped:,} of {len(parts):,} parts, which were finished already.")
    else:
        stream = Stream(model, parts, executor, outputs.flagged_only, bool(outputs.findings))
        if outputs.file:
            stream.write(outputs.file)
        elif sys.stdout.isatty():
            display.show_top(stream.frames("csv"))
        else:
            _write_stream(stream, outputs)
        if outputs.findings:
            write_table(stream.findings(), outputs.findings)
        outcome = stream.outcome
        say(*display.incident_lines(stream.incidents()))
    say(
        *outcome.notes(model),
        f"{outcome.counts.flagged:,} of {outcome.counts.rows:,} rows flagged.",
    )
    outputs.routine.fail_on_any(outcome.counts.flagged > 0)


def _write_stream(stream: Stream, outputs: Outputs) -> None:
    frames = stream.frames("csv")
    try:
        write_pipe(frames, sys.stdout)
    except BrokenPipeError:
        if not outputs.routine.fail_on:
            raise
        drop_unwritten_output()
        deque(frames, maxlen=0)  # the exit status is about all rows
