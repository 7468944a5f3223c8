"""Tell the columns that an earlier export added from the user's own, such as an outlier_flag."""

from collections.abc import Collection, Iterable

import pandas as pd

from outlier_app.table import RESULT_PREFIX, Table

SCORED = ("outlier_score", "outlier_rank", "outlier_flag", "outlier_reason")
MARKED = ("outlier_mark", "outlier_note")
STATUS, STATUSES = "outlier_status", ("new", "seen", "confirmed", "dismissed")
VERDICT_WORDS = {"outlier": True, "confirmed": True, "fine": False, "dismissed": False, "ok": False}
_CONSENSUS, _BY_DETECTOR = "outlier_consensus", ("outlier_rank ", "outlier_flag ")


def earlier_results(names: Iterable[str], not_numbers: Collection[str] = ()) -> set[str]:
    """An export adds its columns together, so one or two of those names are a coincidence."""
    present = set(names)
    # Of two columns under one label, the second is named outlier_flag_2; either may be the user's.
    fitting = {
        name
        for name in present
        if f"{name}_2" not in present and (name == "outlier_reason" or name not in not_numbers)
    }
    scored = fitting & set(SCORED)
    found = scored if len(scored) >= 3 and "outlier_score" in scored else set()
    compared = {name for name in fitting if name.startswith(_BY_DETECTOR)}
    return found | compared | {_CONSENSUS} if compared and _CONSENSUS in fitting else found


def earlier_columns(columns: Iterable[tuple[object, pd.Series]]) -> set[str]:
    """The same, for the items of a typed frame."""
    named = {str(name): cells for name, cells in columns if str(name).startswith(RESULT_PREFIX)}
    found = earlier_results(
        named, {x for x, cells in named.items() if cells.dtype.kind not in "iuf"}
    )
    if found and STATUS in named and named[STATUS].dropna().isin([*STATUSES, ""]).all():
        found.add(STATUS)
    return found


def exported_columns(table: Table) -> set[str]:
    """With those of its marks, which may also have been added by hand."""
    found, marks = earlier_columns(table.frame.items()), table.frame.get(MARKED[0])
    if not found or marks is None:
        return found
    words = marks.dropna().astype("str").str.casefold()
    is_ours = STATUS in found or words.eq("").all() or words.isin(VERDICT_WORDS).any()
    return found | {name for name in MARKED if name in table.frame} if is_ours else found
