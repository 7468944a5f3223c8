"""A group whose level or spread is odd among the groups. It flags no row.

This check is about other rows by nature: it compares the groups that are scored together.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.cells import present
from outlier_app.findings import Finding
from outlier_app.kernels.threads import map_items
from outlier_app.phrases import number, number_range, quoted
from outlier_app.prepare.pooling import Estimates, medians, spread_trend
from outlier_app.prepare.preparation import Prepared

from .check import Check
from .events import named_groups

FEWEST_GROUPS, FEWEST_ROWS = 5, 5
FEWEST_FOR_SPREAD = 12  # rows
MOST_COLUMNS, MOST_FINDINGS = 20, 10
BY_CHANCE = 0.01  # that a column has an odd group, even if its groups have an exponential tail
CLEAR = 1.5  # times as far out as the farthest ordinary group
LEAST_RATIO = 2.0  # between an odd spread and the usual one
TAIL, NORMAL_TAIL = 0.1, 1.2816  # a share of the groups, and its standard normal quantile


class OddGroups(Check):
    key = "odd_groups"
    finds = "a group that is odd among the groups"
    with_any_detector = True

    def remarks(self, rows: Prepared) -> Iterator[Finding]:
        shape = rows.preparation.shape
        if not shape.group:
            return
        codes, names = named_groups(rows)
        columns = shape.measures or [n for n in rows.preparation.numeric if n != shape.time]
        columns, found = columns[: MOST_COLUMNS * (len(names) >= FEWEST_GROUPS)], []
        times = rows.values[shape.time or ""] if shape.measures else None
        by_column = map_items(
            lambda x: list(_odd(codes, rows.values[x], len(names), times)), columns, len(codes) // 5
        )
        for column, own in zip(columns, by_column, strict=True):
            for excess, code, kind, text in own:
                sentence = f"{shape.group} {quoted(names[code])} is odd among the groups: "
                sentence += f"its {column} {text}."
                finding = Finding(
                    row=None,
                    column=column,
                    kind=kind,
                    value=names[code],
                    strength=0,
                    sentence=sentence,
                    columns=(shape.group, column),
                )
                found.append((excess, finding))
        yield from (each for _, each in sorted(found, key=lambda pair: -pair[0])[:MOST_FINDINGS])


def _odd(
    codes: Ints, values: Floats, groups: int, times: Floats | None
) -> Iterator[tuple[float, int, str, str]]:
    own = Estimates.of(codes, values, groups)
    levels = np.where(own.counts >= FEWEST_ROWS, own.levels, np.nan)
    if np.count_nonzero(seen := ~np.isnan(levels)) < FEWEST_GROUPS:
        return
    # A median of counts or ratings jumps by a whole step.
    steps = np.diff(np.unique(present(values)[:20_000]).clip(-1e150, 1e150))
    step = float(steps.min()) if len(steps) else 1.0
    errors = np.sqrt(own.level_variances(own.spreads) + (step / 2) ** 2)
    scaled = levels
    if np.quantile(levels[seen], TAIL, method="higher") > 0:  # sizes differ by factors
        knee = max(step, np.median(levels[seen]) / 1000)
        scaled, errors = np.arcsinh(levels / knee), errors / np.hypot(levels, knee)
    by_level = _excess(scaled, errors)
    # However precise, a difference that is small beside a row's own spread is of no interest.
    by_level *= np.abs(levels - np.median(levels[seen])) > np.median(own.spreads[seen])
    for code in np.flatnonzero(by_level > 1).tolist():
        text = f"is typically {number(levels[code], 3)}, {_in_others(levels, code)}"
        yield by_level[code], code, "odd group level", text

    if times is not None:
        own = own._replace(spreads=_noise(codes, values, times, own))
    spreads = np.where((own.counts >= FEWEST_FOR_SPREAD) & (by_level <= 1), own.spreads, np.nan)
    if times is None:  # a vendor with one price is no oddity, as a stuck meter is
        spreads[spreads == 0] = np.nan
    if np.count_nonzero(spreads > step) < max(FEWEST_GROUPS, np.count_nonzero(spreads >= 0) / 2):
        return
    logs = np.log(spreads.clip(step / 2)) - spread_trend(own._replace(spreads=spreads), 0.0)
    ratios = np.exp(logs - np.nanmedian(logs))
    by_spread = _excess(logs, np.sqrt(own.log_spread_variances))
    by_spread *= np.maximum(ratios, 1 / ratios) > LEAST_RATIO
    for code in np.flatnonzero(by_spread > 1).tolist():
        usual = number(max(spreads[code], step / 2) / ratios[code], 2)
        text = f"varies by about {number(spreads[code], 2)}, where groups like it vary by {usual}"
        yield by_spread[code], code, "odd group spread", text


def _excess(figures: Floats, errors: Floats) -> Floats:
    """Above 1 for the figures beyond the tail that the others have on their side."""
    known = np.sort(figures[~np.isnan(figures)])
    centre, trim = np.median(known), max(int(TAIL * len(known)), 1 + (len(known) >= 10))
    below, above = (centre - known[trim]) / NORMAL_TAIL, (known[-1 - trim] - centre) / NORMAL_TAIL
    spreads = np.maximum(np.where(figures < centre, below, above), (below + above) / 2)
    limit = np.log(len(known) / BY_CHANCE / 2) * NORMAL_TAIL / np.log(0.5 / TAIL)
    limit *= 1 + (8 / len(known)) ** 2  # few groups show their own spread poorly
    with np.errstate(invalid="ignore"):
        excess = np.nan_to_num(np.abs(figures - centre) / np.hypot(limit * spreads, 5 * errors))
    # Where groups lie on both sides of the limit, it only cuts through a long tail.
    for side in (figures < centre, figures > centre):
        excess[side] *= excess[side] > CLEAR * excess[side & (excess <= 1)].max(initial=0)
    return excess


def _noise(codes: Ints, values: Floats, times: Floats, own: Estimates) -> Floats:
    """Each series' spread from step to step, without the swings that all of them share."""
    groups, moments = len(own.levels), pd.factorize(times, sort=True, use_na_sentinel=False)[0]
    levels = np.append(own.levels, np.nan)
    units = np.where(levels > 0, levels, np.nan) if np.nanmin(levels) > 0 else np.ones(groups + 1)
    order = np.argsort(codes * len(codes) + moments, kind="stable")
    codes, moments = codes[order], moments[order]
    offsets = (values[order].clip(-1e150, 1e150) - levels[codes]) / units[codes]
    if np.median(sizes := np.bincount(moments)) >= FEWEST_GROUPS:
        shared = medians(moments, offsets, len(sizes))[moments]
        # A group that does not follow the others would only gain their swings.
        alone, beside = (_step_spreads(codes, each, groups) for each in (offsets, offsets - shared))
        return np.fmin(alone, beside) * units[:-1]
    return _step_spreads(codes, offsets, groups) * units[:-1]


def _step_spreads(codes: Ints, values: Floats, groups: int) -> Floats:
    steps = np.where(np.diff(codes) == 0, np.diff(values), np.nan)
    return Estimates.of(codes[1:], steps, groups).spreads / np.sqrt(2)


def _in_others(levels: Floats, code: int) -> str:
    low, high = np.nanquantile(np.delete(levels, code), [TAIL, 1 - TAIL]).tolist()
    return f"where most of the others have {number_range(low, high)}"
