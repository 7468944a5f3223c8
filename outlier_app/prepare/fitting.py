"""Fit a preparation to a table, and say what it does."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import median_low

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats
from outlier_app.columns.category import Category
from outlier_app.columns.cells import Conventions, kind_of, spelling
from outlier_app.columns.embedded import Embedded
from outlier_app.columns.kind import ColumnKind
from outlier_app.errors import InputError
from outlier_app.kernels.threads import map_items
from outlier_app.notes import Note
from outlier_app.phrases import counted, listing, quoted
from outlier_app.settings import Scale, Settings
from outlier_app.table import Role, Table

from .embedding import networks_for, picture_offers, with_embedded_roles
from .labels import read_labels, split_label
from .preparation import Column, Preparation, Prepared
from .roles import UNSCORED, assign_roles, check_names
from .shape import find_shape
from .subtotals import subtotal_rows, without_rows

FEWEST_ROWS = 3
FREQUENT_CODE = 5
HIDDEN = "hidden in the workbook"

_Roles = dict[str, tuple[Role, str]]  # each with the reason for it
_Fitted = tuple[ColumnKind, Floats]


def prepare(table: Table, settings: Settings) -> Prepared:
    """`auto` leaves subtotals, missing-value codes and rare names out; other detectors do not."""
    if len(table) < FEWEST_ROWS:
        raise InputError(
            f"The table has {counted(len(table), 'row')}; finding outliers needs at least "
            f"{FEWEST_ROWS} rows."
        )
    for_checks = settings.runs_checks
    subtotals = subtotal_rows(table.frame) if for_checks else np.zeros(0, np.int64)
    series = dict(without_rows(table.frame, subtotals).items())
    conventions = _conventions(table, settings)
    given = _given_roles(table, settings)
    logged = list(table.log if settings.log is None else settings.log)
    check_names(logged, table.frame.columns, "to put on a log scale")

    labels, notes = table.known_outliers, []
    by_role = next((name for name, role in settings.roles.items() if role == "label"), None)
    if label := settings.label or by_role:
        name, value = split_label(label, table.frame.columns)
        check_names([name], table.frame.columns, "to take the labels from")
        given[name] = "label", "holds the labels"
        labels, value = read_labels(series[name], value, conventions.of(name))
        known = counted(int(labels.sum()), "row")
        text = f"Known outliers: the {known} where {name} is {quoted(value)}."
        notes.append(Note("labels", text, (name,)))

    roles = with_embedded_roles(assign_roles(series, given, conventions), given, table)
    notes += picture_offers(roles, given, table)
    shape = find_shape(series, {name: roles[name][0] for name in roles}, conventions, settings)
    if shape.group:
        roles[shape.group] = "category", "names the groups"
    if shape.time and not shape.dated:
        roles[shape.time] = "number", "gives the time"
    classes = {n: ColumnKind.registry()[r] for n, (r, _) in roles.items() if r not in UNSCORED}
    types = {name: kind.cell_type(series[name]) for name, kind in classes.items()}
    if forced := {name: each for name, each in types.items() if each != kind_of(series[name])}:
        conventions = conventions.settled(table.frame, forced, table.options)
    kinds: dict[str, ColumnKind] = {}
    values, contents = {}, {}
    embedded = {name: each for name, each in classes.items() if issubclass(each, Embedded)}
    networks = networks_for(embedded, settings.embedder)

    def fit(name: str) -> tuple[_Fitted | None, list[str]]:
        column, log = series[name], name in logged
        return _fit_column(classes[name], column, conventions, settings.scale, log, for_checks)

    plain = [name for name in classes if name not in embedded]
    fits = dict(zip(plain, map_items(fit, plain, len(table) // 10), strict=True))
    for name in classes:
        if name in embedded:
            kinds[name], values[name], contents[name] = embedded[name].fit_contents(
                series[name], conventions.of(name), table, networks[name]
            )
            continue
        fitted, codes = fits[name]
        conventions = conventions.adding(name, codes) if codes else conventions
        if fitted:
            kinds[name], values[name] = fitted
    kinds = _related(kinds, values)
    if isinstance(groups := kinds.get(shape.group or ""), Category):
        # Neither a row's group nor that group's size counts against the row.
        kinds[shape.group or ""] = replace(groups, unit=0.0, grouped=False)
    columns = [_column(name, *roles[name], values.get(name)) for name in series]
    if not kinds:
        reasons = listing([f"{column.name} ({column.why})" for column in columns])
        raise InputError(f"There is nothing to score. Left out: {reasons or 'no columns'}.")
    preparation = Preparation(
        columns, kinds, {name: types[name] for name in kinds}, conventions, for_checks, shape
    )
    if len(subtotals):
        text = f"Left out {counted(len(subtotals), 'subtotal')}: rows that add up other rows."
        notes.append(Note("subtotals", text, rows=tuple(subtotals.tolist())))
    preparation.notes = (*shape.notes(), *_notes(preparation, settings), *notes)
    matrix = preparation.learn_matrix(values, contents)
    return Prepared(table, preparation, values, matrix, labels, subtotals, contents=contents)


def _conventions(table: Table, settings: Settings) -> Conventions:
    """A missing-value code is VALUE, or COLUMN=VALUE for one column."""
    conventions = Conventions()
    for code in settings.missing:
        name, value = split_label(str(code), table.frame.columns)
        if value is None or not any(map(str.isalnum, name)):  # "<=5" names no column
            conventions = replace(conventions, missing=(*conventions.missing, spelling(code)))
        else:
            check_names([name], table.frame.columns, "to give a missing-value code")
            conventions = conventions.adding(name, [spelling(value)])
    return conventions


def _fit_column(
    kind: type[ColumnKind],
    cells: pd.Series,
    conventions: Conventions,
    scale: Scale,
    log: bool,
    for_checks: bool,
) -> tuple[_Fitted | None, list[str]]:
    """With the codes that it took for gaps."""
    fitted, name = kind.fit(cells, conventions.of(cells.name), scale, log), str(cells.name)
    if not (fitted and for_checks):
        return fitted, []
    if codes := _frequent_codes(*fitted):
        fitted = kind.fit(cells, conventions.adding(name, codes).of(name), scale, log)
    return fitted and fitted[0].for_checks(cells, fitted[1]), codes


def _frequent_codes(kind: ColumnKind, values: Floats) -> list[str]:
    """A code that stands in fewer cells is more likely a fault in each."""
    codes = kind.missing_codes(values).items()
    return [text for text, code in codes if np.count_nonzero(values == code) >= FREQUENT_CODE]


def _given_roles(table: Table, settings: Settings) -> _Roles:
    check_names(list(settings.roles), table.frame.columns, "to give a role")
    check_names(list(settings.ignore), table.frame.columns, "to ignore")
    given = {name: (role, "set by the data") for name, role in table.roles.items()}
    given |= dict.fromkeys(table.hidden_columns, ("ignored", HIDDEN))  # reasons would quote them
    given |= {name: (role, "as asked") for name, role in settings.roles.items()}
    return given | dict.fromkeys(settings.ignore, ("ignored", "ignored as asked"))


def _related(kinds: dict[str, ColumnKind], values: Mapping[str, Floats]) -> dict[str, ColumnKind]:
    # Kinds without units of their own, such as dates, weigh as much as a typical number.
    unit = min(median_low([kind.spread for kind in kinds.values() if kind.spread] or [1]), 1e290)
    for each, own in _by_class(kinds).items():
        kinds |= each.relate(own, values, unit)
    return kinds


def _by_class(kinds: Mapping[str, ColumnKind]) -> dict[type[ColumnKind], dict[str, ColumnKind]]:
    found: dict[type[ColumnKind], dict[str, ColumnKind]] = defaultdict(dict)
    for name, kind in sorted(kinds.items(), key=lambda pair: pair[1].key):
        found[type(kind)][name] = kind
    return found


def _column(name: str, role: Role, why: str, values: Floats | None) -> Column:
    if values is not None:
        return Column(name, role, why, int(np.count_nonzero(np.isnan(values))))
    return (
        Column(name, role, why) if role in UNSCORED else Column(name, "ignored", f"holds no {role}")
    )


def _notes(preparation: Preparation, settings: Settings) -> Iterator[Note]:
    # The reader has a note on hidden columns, which a report can leave out.
    unscored = (each for each in preparation.columns if each.role in UNSCORED)
    left_out = {each.name: each for each in unscored if each.why != HIDDEN}
    by_reason = defaultdict(list)
    for name, column in left_out.items():
        reasons = {"identifier": "identifier", "text": "free text", "label": "label"}
        by_reason[reasons.get(column.role, column.why)].append(name)
    if parts := "; ".join(f"{listing(names)} ({why})" for why, names in by_reason.items()):
        text = f"Left out of the scoring, and kept in the table: {parts}."
        yield Note("left out", text, tuple(left_out))
    if words := list(map(spelling, settings.missing)):
        yield Note("missing", f"Treated as missing: {listing(words)}.")
    plain = set(preparation.plain)
    if gaps := {
        each.name: each.gaps for each in preparation.columns if each.gaps and each.name in plain
    }:
        total = counted(sum(gaps.values()), "missing or infinite value")
        text = f"Filled {total} in {listing(list(gaps))} with what is usual for similar rows"
        yield Note("gaps", f"{text}, for the scoring only.", tuple(gaps))
    kinds = {n: kind for n, kind in preparation.kinds.items() if n != preparation.shape.group}
    for each, own in _by_class(kinds).items():
        yield from each.notes(own, settings.scale)
