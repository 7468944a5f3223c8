"""Known outliers, from the column that the user names."""

import re

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools
from outlier_app.columns.cells import Conventions, as_categories, category_key, spelling
from outlier_app.errors import InputError
from outlier_app.phrases import listing, quoted

_YES = {"1", "true", "t", "yes", "y", "outlier", "anomaly", "anomalous", "abnormal", "fraud"}


def split_label(label: str, columns: pd.Index) -> tuple[str, str | None]:
    """COLUMN or COLUMN=VALUE, where either part may itself hold an equals sign."""
    if label in columns or "=" not in label:
        return label, None
    splits = [(label[:at], label[at + 1 :]) for at, sign in enumerate(label) if sign == "="]
    return next((split for split in splits if split[0] in columns), splits[0])


def read_labels(
    series: pd.Series, value: str | None, conventions: Conventions
) -> tuple[Bools, str]:
    """Which rows are known outliers, and the value that marks them."""
    codes, names = as_categories(series, conventions)
    keys = [category_key(name) for name in names]
    values = listing([quoted(name) for name in names], most=8) or "none"
    if value is None:
        chosen = _obvious(keys, *np.bincount(codes + 1, minlength=len(keys) + 1).tolist())
        if chosen is None:
            raise InputError(
                f"Say which value of {quoted(str(series.name))} marks the outliers, as in "
                f"{series.name}=VALUE. Its values: {values}."
            )
    else:
        forms = [category_key(spelling(value)), re.sub(r"[.,]0+$", "", value.strip())]
        forms += {"1": ["true"], "0": ["false"], "true": ["1"], "false": ["0"]}.get(forms[0], [])
        chosen = next((keys.index(form) for form in forms if form in keys), None)
        if chosen is None:
            raise InputError(
                f"No row has {quoted(value)} in {quoted(str(series.name))}. Its values: {values}."
            )
    return codes == chosen, names[chosen]


def _obvious(keys: list[str], blanks: int, *counts: int) -> int | None:
    # Beside -1, the value 1 is scikit-learn's inlier and other people's outlier.
    said_yes = [place for place, key in enumerate(keys) if key in _YES and "-1" not in keys]
    if len(keys) <= 2 and len(said_yes) == 1:
        return said_yes[0]
    if len(keys) == 1 and blanks > counts[0] and keys[0] not in ("0", "false", "no"):
        return 0
    if len(keys) == 2 and counts[0] != counts[1]:
        return counts.index(min(counts))
    return None
