"""From a table to the matrix that detectors see, learning how to treat new rows alike."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from outlier_app.arrays import Bools, Floats
from outlier_app.columns.category import CategoryEncoder, worth_grouping
from outlier_app.columns.cells import (
    Conventions,
    as_categories,
    as_moments,
    as_numbers,
    kind_of,
    spelling,
)
from outlier_app.columns.date import DateEncoder
from outlier_app.columns.number import NumberEncoder, is_skewed, suspected_codes
from outlier_app.columns.scaling import Scale
from outlier_app.errors import InputError
from outlier_app.phrases import counted, listing, quoted
from outlier_app.table import Kind, Role, Table

from .labels import read_labels, split_label
from .notes import describe
from .preparation import Encoder, Preparation
from .roles import SCORED, Column, assign_roles, check_names

__all__ = ["Column", "Preparation", "Prepared", "Scale", "prepare"]

FEWEST_ROWS = 3


class Prepared(NamedTuple):
    preparation: Preparation
    matrix: Floats
    labels: Bools | None


def prepare(
    table: Table,
    *,
    scale: Scale = "standard",
    label: str | None = None,
    ignore: Iterable[str] = (),
    missing: Iterable[object] = (),
    roles: Mapping[str, Role] | None = None,
    log: Iterable[str] | None = None,
) -> Prepared:
    """`label` is COLUMN or COLUMN=VALUE. `roles` and `log` override the table's own."""
    if scale not in get_args(Scale):
        raise InputError(f"scale must be {listing(get_args(Scale), joiner='or')}; got {scale!r}.")
    if len(table) < FEWEST_ROWS:
        raise InputError(
            f"The table has {counted(len(table), 'row')}; finding outliers needs at least "
            f"{FEWEST_ROWS} rows."
        )
    series = dict(table.frame.items())
    conventions = Conventions(tuple(map(spelling, missing)))
    given = _given_roles(table, roles or {}, list(ignore))
    logged = list(table.log if log is None else log)
    check_names(logged, table.frame.columns, "to put on a log scale")

    labels, notes = table.known_outliers, []
    label = label or next((name for name, role in (roles or {}).items() if role == "label"), None)
    if label:
        name, value = split_label(label, table.frame.columns)
        check_names([name], table.frame.columns, "to take the labels from")
        given[name] = "label", "holds the labels"
        labels, value = read_labels(series[name], value, conventions)
        known = counted(int(labels.sum()), "row")
        notes.append(f"Known outliers: the {known} where {name} is {quoted(value)}.")

    assigned = assign_roles(series, given, conventions)
    kinds = {name: _kind(series[name], role) for name, (role, _) in assigned.items()}
    if forced := {name: kind for name, kind in kinds.items() if kind != kind_of(series[name])}:
        conventions = conventions.settled(table.frame, forced, table.options)
    encoders, values = _fit_encoders(series, assigned, conventions, scale, set(logged))
    columns = [
        _column(name, *assigned[name], encoders.get(name), values.get(name)) for name in series
    ]
    if not encoders:
        reasons = listing([f"{column.name} ({column.why})" for column in columns])
        raise InputError(f"There is nothing to score. Left out: {reasons or 'no columns'}.")
    kinds = {name: kinds[name] for name in encoders}
    preparation = Preparation(columns, encoders, kinds, conventions)
    preparation.notes = (*describe(preparation, scale), *notes)
    return Prepared(preparation, preparation.learn_gaps(values), labels)


def _given_roles(
    table: Table, roles: Mapping[str, Role], ignore: list[str]
) -> dict[str, tuple[Role, str]]:
    check_names(list(roles), table.frame.columns, "to give a role")
    check_names(ignore, table.frame.columns, "to ignore")
    given = {name: (role, "set by the data") for name, role in table.roles.items()}
    given |= {name: (role, "as asked") for name, role in roles.items()}
    return given | dict.fromkeys(ignore, ("ignored", "ignored as asked"))


def _kind(series: pd.Series, role: Role) -> Kind:
    if role == "date":
        return "date"
    return "number" if role == "number" and kind_of(series) == "text" else kind_of(series)


def _fit_encoders(
    series: Mapping[str, pd.Series],
    roles: Mapping[str, tuple[Role, str]],
    conventions: Conventions,
    scale: Scale,
    logged: set[str],
) -> tuple[dict[str, Encoder], dict[str, Floats]]:
    """The encoder and the values of every column with something to score, in the table's order."""
    values = {}
    for name, (role, _) in roles.items():
        if role in ("number", "date"):
            read = (as_numbers if role == "number" else as_moments)(series[name], conventions)
            if not np.isnan(read).all():
                values[name] = read
    numbers = {
        name: NumberEncoder.fit(read, scale, name in logged)
        for name, read in values.items()
        if roles[name][0] == "number"
    }
    # Dates and categories have no units of their own: they weigh as much as a typical number.
    unit = min(median_low([each.spread for each in numbers.values() if each.spread] or [1]), 1e290)
    dates = {name: DateEncoder.fit(values[name], unit) for name in values if name not in numbers}

    categories = {}
    for name, (role, _) in roles.items():
        if role == "category" and (found := as_categories(series[name], conventions))[1]:
            categories[name] = CategoryEncoder.fit(*found, unit)
    grouped = worth_grouping(categories, list(values.values()))
    encoders: dict[str, Encoder] = {**numbers, **dates}
    for name, (encoder, values[name]) in categories.items():
        encoders[name] = replace(encoder, grouped=name in grouped)
    return {name: encoders[name] for name in roles if name in encoders}, values


def _column(
    name: str, role: Role, why: str, encoder: Encoder | None, values: Floats | None
) -> Column:
    if values is None:
        return (
            Column(name, "ignored", f"holds no {role}")
            if role in SCORED
            else Column(name, role, why)
        )
    gaps = int(np.count_nonzero(np.isnan(values)))
    if not isinstance(encoder, NumberEncoder):
        return Column(name, role, why, gaps=gaps)
    log = encoder.logarithm is not None
    return Column(name, role, why, log, is_skewed(values), suspected_codes(values), gaps)
