"""A column's distribution in a few bars."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from outlier_app.arrays import Floats, Ints
from outlier_app.phrases import moment, number_range, span
from outlier_app.table import Role

from .cells import as_categories, as_moments, as_numbers, kind_of, present, sample_of
from .number import Logarithm
from .scaling import LARGEST, Summary

BINS = 24
NAMES = 8
NAME_SAMPLE = 20_000


@dataclass(frozen=True)
class Histogram:
    """`edges` are in the column's units, or seconds since 1970; categories have none."""

    counts: Ints
    labels: tuple[str, ...]
    edges: Floats | None


def histogram(series: pd.Series, role: Role, log: bool = False) -> Histogram:
    """Gross extremes are counted in the outer bars, which stretch to reach them."""
    kind = role if role in ("number", "date", "category") else kind_of(series)
    if kind not in ("number", "date"):
        return _of_names(series)
    values = present(as_moments(series) if kind == "date" else as_numbers(series))
    if not len(values):
        return Histogram(np.zeros(0, np.int64), (), None)
    logarithm = Logarithm.of(values) if log and kind == "number" else None
    shown = (logarithm.apply(values) if logarithm else values).clip(-LARGEST, LARGEST)
    summary = Summary.of(shown)
    low, high = summary.bulk_low, summary.bulk_high
    bins = BINS if summary.deviation else 1
    places = ((shown.clip(low, high) - low) / ((high - low) or 1) * bins).astype(np.int64)
    counts = np.bincount(places.clip(max=bins - 1), minlength=bins)
    edges = np.linspace(low, high, bins + 1)
    edges = logarithm.invert(edges) if logarithm else edges
    edges[[0, -1]] = values.min(), values.max()
    if kind == "date":
        labels = [span(moment(first)[:10], moment(last)[:10]) for first, last in pairwise(edges)]
    else:
        labels = [number_range(first, last) for first, last in pairwise(edges)]
    return Histogram(counts, tuple(labels), edges)


def _of_names(series: pd.Series) -> Histogram:
    # Naming a million different cells is slow, and a sample shows which ones are common.
    sample = series.iloc[sample_of(np.arange(len(series)), NAME_SAMPLE)]
    if sample.nunique() < NAME_SAMPLE / 10:
        sample = series
    codes, names = as_categories(sample)
    counts = (
        np.bincount(codes + 1, minlength=len(names) + 1)[1:] * len(series) // max(1, len(sample))
    )
    order = np.argsort(-counts, kind="stable")
    labels = tuple(names[place] for place in order[:NAMES])
    if len(names) <= NAMES:
        return Histogram(counts[order], labels, None)
    bars = np.append(counts[order[:NAMES]], counts[order[NAMES:]].sum())
    return Histogram(bars, (*labels, "all others"), None)
