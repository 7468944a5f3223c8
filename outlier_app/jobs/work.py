"""The work behind most pages. It is kept out of `ui`, so that a worker need not import Dash."""

import time

from outlier_app.checks import Checked, fit_checks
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


def ranked_like(result: Result, other: Result) -> Result:
    """For a result with the other's scores, which need not be sorted again."""
    vars(result).update(order=other.order, ranks=other.ranks)
    return ranked(result)


def ranked(result: Result) -> Result:
    """With its ranks computed now, so that the cache counts their memory."""
    _ = result.ranks, result.flags, result.table.fingerprint
    return result
