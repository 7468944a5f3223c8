"""The group of a table that is no series, and the time of a ledger, where they are plain."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import Conventions, as_moments, as_numbers, present, sample_of
from outlier_app.phrases import DAY
from outlier_app.table import Role

from .pooling import explained_share
from .roles import words_of

FEWEST_ROWS = 50
SAMPLE_ROWS = 20_000
MOST_COLUMNS = 30
GROUP_ROWS = 5  # in the group of a typical row
FEWEST_NAMED_GROUPS, FEWEST_GROUPS = 3, 8  # for a column named like a group, and for any other
MOST_NUMBERS = 5
EXPLAINED = 0.5  # of the variance of a number's ranks

_GROUP = re.compile(
    r"(shop|store|branch|outlet|site|plant|warehouse|vendor|supplier|payee|merchant|customer|client"
    r"|account|card|user|employee|meter|sensor|device|machine|station|host|server|group)"
    r"( ?(id|no|nr|number|code|key|name))?"
)
_READINGS = ("meter", "sensor", "account", "card")  # as a name of numbers
_AMOUNT = re.compile(r"amount|amt|total|gross|net|debit|credit|payment|paid|spend|cost|sum")
_NO_EVENT = re.compile(r"birth\w*|born|dob|due|expir\w*|hired?|joined|since|end|until")


def is_amount(name: str) -> bool:
    return any(map(_AMOUNT.fullmatch, words_of(name)))


def recognise_group(
    columns: Mapping[str, pd.Series], roles: Mapping[str, Role], conventions: Conventions
) -> str | None:
    """A column named like a shop or a vendor, or the only one of many names, if it sets a level."""
    candidates = dict(_candidates(columns, roles))
    numbers = [name for name, role in roles.items() if role == "number" and name not in candidates]
    named = {name: codes for name, codes in candidates.items() if _is_named_group(name)}
    # In a richer table the other columns say more about a cell than its group does.
    if not named and (len(candidates) != 1 or len(numbers) > MOST_NUMBERS):
        return None
    ranks = [
        pd.Series(as_numbers(_sample(columns[name]), conventions.of(name))).rank().to_numpy()
        for name in numbers[:MOST_COLUMNS]
    ]
    shares = {
        name: max((_explained(codes, each) for each in ranks), default=0.0)
        for name, codes in (named or candidates).items()
    }
    # Shares that differ by chance leave the choice to the order of the columns.
    best = max(shares, key=lambda name: round(shares[name], 1))
    return best if named or shares[best] >= EXPLAINED else None


def recognise_event_time(
    columns: Mapping[str, pd.Series],
    roles: Mapping[str, Role],
    conventions: Conventions,
    group: str | None,
) -> str | None:
    """The first date of a table that has groups, amounts or times of day."""
    has_amounts = any(is_amount(name) for name, role in roles.items() if role == "number")
    for name in (name for name, role in roles.items() if role == "date" and name != group):
        times = present(as_moments(_sample(columns[name]), conventions.of(name)))
        if len(times) < FEWEST_ROWS or any(map(_NO_EVENT.fullmatch, words_of(name))):
            continue
        if len(pd.unique(times)) >= 10 and (group or has_amounts or np.mean(times % DAY > 0) > 0.5):
            return name
    return None


def _is_named_group(name: str) -> bool:
    return bool(_GROUP.fullmatch(" ".join(words_of(name))))


def _candidates(
    columns: Mapping[str, pd.Series], roles: Mapping[str, Role]
) -> Iterator[tuple[str, Ints]]:
    """The columns that part the rows into groups, with the groups of a sample."""
    names = [
        name
        for name, role in roles.items()
        if role == "category" or (role in ("identifier", "number") and _is_named_group(name))
        if role != "number" or name.casefold() not in _READINGS
    ]
    for name in names[:MOST_COLUMNS]:
        cells = _sample(columns[name])
        if len(cells) < FEWEST_ROWS or (cells.dtype.kind == "f" and (cells % 1).any()):
            continue
        codes = pd.factorize(cells)[0]
        if np.mean(codes >= 0) < 0.8:
            continue
        fewest = FEWEST_NAMED_GROUPS if _is_named_group(name) else FEWEST_GROUPS
        if np.count_nonzero(np.bincount(codes[codes >= 0]) >= 2) >= fewest:
            # A sample of a long table holds too little of each group to show its size.
            counts = columns[name].value_counts().to_numpy()
            if counts[counts >= GROUP_ROWS].sum() >= counts.sum() / 2:
                yield name, codes


def _sample(cells: pd.Series) -> pd.Series:
    return cells.iloc[sample_of(np.arange(len(cells)), SAMPLE_ROWS)]


def _explained(codes: Ints, ranks: Floats) -> float:
    """0 for a number that the group fixes, such as a list price: it has no spread to learn."""
    known = ~np.isnan(ranks) & (codes >= 0)
    share = explained_share(codes[known], ranks[known]) if known.sum() >= FEWEST_ROWS else 0.0
    return share if share < 0.9999 else 0.0
