"""Tell the columns that an earlier export added from the user's own, such as an outlier_flag."""

from collections.abc import Collection, Iterable

import pandas as pd

SCORED = ("outlier_score", "outlier_rank", "outlier_flag", "outlier_reason")
MARKED = ("outlier_mark", "outlier_note")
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
    kinds = {str(name): cells.dtype.kind for name, cells in columns}
    return earlier_results(kinds, {name for name, kind in kinds.items() if kind not in "iuf"})
