"""The work of `compare`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from outlier_app.batch.parts import find_parts
from outlier_app.comparison.contenders import read_contender
from outlier_app.comparison.runs import DEFAULT_DETECTORS, run_comparison
from outlier_app.errors import InputError
from outlier_app.read.sources import load_table
from outlier_app.settings import ReadOptions, Settings

from . import display
from .console import say
from .outputs import Outputs


def compare_detectors(
    data: str, reading: ReadOptions, shared: Settings, entries: Sequence[str], report: Path | None
) -> None:
    contenders = [read_contender(entry, shared) for entry in entries or DEFAULT_DETECTORS]
    for contender in contenders:
        contender.check()
    parts = find_parts([data], reading)
    if len(parts) > 1:
        raise InputError(f"compare takes one table, and {data!r} is {len(parts):,} files.")
    Outputs(report=report).check(parts)
    comparison = run_comparison(load_table(parts[0].name, reading), contenders)
    if not comparison.results:
        raise InputError(comparison.runs[0].error)
    say(*comparison.notes, *(f"{run.name}: {run.error}" for run in comparison.runs if run.error))
    if report:
        from outlier_app.figures.compare_report import compare_report_html  # slow to import
        from outlier_app.figures.report import write_report

        write_report(partial(compare_report_html, comparison), report)
    if display.is_terminal():
        display.show_frame(comparison.summary.drop(columns="error"))
    else:
        display.send_csv([comparison.summary])
