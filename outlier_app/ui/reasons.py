"""Every flagged row's reason. Wording many takes time, so a worker does it."""

from dataclasses import replace
from functools import partial

from outlier_app.jobs.reasons import Reasons, all_reasons
from outlier_app.jobs.runner import Task

from .steps import Analysis
from .update import Update


def reasons_of(update: Update, analysis: Analysis, name: str = "result") -> Reasons | None:
    """None until they are ready. `name` tells the results on one page apart.

    After a mark the earlier ones stand in, so that the list does not go blank as one works.
    """
    unmarked = analysis.key if analysis.applied else analysis.fitted
    last = update.key("last reasons", unmarked, update.browser)
    if (found := current_reasons(update, analysis, name)) is None:
        return _kept(update, last)
    for kept_as in (last, update.key("reasons shown", analysis.key, update.browser)):
        update.services.cache.put(kept_as, update.key("reasons", analysis.key))
    return found


def earlier_reasons(update: Update, key: str) -> Reasons | None:
    """Those that this browser was shown for the analysis with that key."""
    return _kept(update, update.key("reasons shown", key, update.browser))


def _kept(update: Update, kept_as: str) -> Reasons | None:
    key = update.cached(kept_as)
    return update.cached(key) if key else None


def current_reasons(update: Update, analysis: Analysis, name: str) -> Reasons | None:
    result, key = analysis.result, update.key("reasons", analysis.key)
    new = update.changed(name, analysis.key)
    if not result.flags.any():
        return update.remember(key, partial(all_reasons, result, result.unrefined is None))
    if (found := update.cached(key)) is not None or update.reply.stale:
        return found
    if new:  # send the ranking first, so that the reasons never delay it
        update.reply.again = True
        return None
    return update.want(reasons_task(update, analysis))


def reasons_task(update: Update, analysis: Analysis) -> Task[Reasons]:
    result = analysis.result
    # A copy, as a result gains cached properties while another thread pickles it.
    work = partial(all_reasons, replace(result, unrefined=None), result.unrefined is None)
    return Task(update.key("reasons", analysis.key), work, "Finding reasons", heavy=analysis.large)
