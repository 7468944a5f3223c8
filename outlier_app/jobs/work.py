"""The work behind most pages. It is kept out of `ui`, so that a worker need not import Dash."""

import time
from collections.abc import Callable
from pathlib import Path

from outlier_app.checks import Checked, fit_checks
from outlier_app.export.writing import export_frame, format_of, write_table
from outlier_app.model import Model
from outlier_app.prepare.preparation import Prepared
from outlier_app.result import Result
from outlier_app.settings import Settings
from outlier_app.table import Table


def timed_fit(prepared: Prepared, settings: Settings) -> tuple[Checked, float]:
    start = time.perf_counter()
    return fit_checks(prepared, settings), time.perf_counter() - start


def applied(model: Model, table: Table) -> Result:
    return ranked(model.apply(table))


def written(write: Callable[[Path], None], path: Path) -> bool:
    write(path)
    return True


def write_rows(result: Result, flagged: bool, path: Path) -> None:
    rows = result.flags.nonzero()[0] if flagged else None
    write_table(export_frame(result.table, result.added_columns(), format_of(path), rows), path)


def ranked_like(result: Result, other: Result) -> Result:
    """For a result with the other's scores, which need not be sorted again."""
    vars(result).update(order=other.order, ranks=other.ranks)
    return ranked(result)


def ranked(result: Result) -> Result:
    """With its ranks computed now, so that the cache counts their memory."""
    _ = result.ranks, result.flags, result.table.fingerprint
    return result
