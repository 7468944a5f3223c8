"""What a preparation did, in plain words: a sentence for each kind of step, not for each column."""

from collections import defaultdict
from collections.abc import Iterator

from outlier_app.columns.category import CategoryEncoder
from outlier_app.columns.cells import spelling
from outlier_app.columns.date import DateEncoder
from outlier_app.columns.number import NumberEncoder
from outlier_app.columns.scaling import Scale
from outlier_app.phrases import counted, listing

from .preparation import Preparation
from .roles import SCORED

_SCALINGS = {
    "standard": "Numbers were standardised: minus the mean, divided by the standard deviation.",
    "robust": "Numbers were scaled robustly: minus the median, divided by the median deviation.",
    "minmax": "Numbers were scaled to run from 0 to 1.",
}


def describe(preparation: Preparation, scale: Scale) -> Iterator[str]:
    yield from _left_out(preparation)
    yield from _gaps(preparation)
    yield from _categories(preparation)
    yield from _dates(preparation)
    yield from _numbers(preparation, scale)


def _left_out(preparation: Preparation) -> Iterator[str]:
    names = defaultdict(list)
    for column in preparation.columns:
        if column.role not in SCORED:
            what = {"identifier": "identifier", "text": "free text", "label": "label"}
            names[what.get(column.role, column.why)].append(column.name)
    if names:
        parts = [f"{listing(group)} ({why})" for why, group in names.items()]
        yield f"Left out of the scoring, and kept in the table: {'; '.join(parts)}."


def _gaps(preparation: Preparation) -> Iterator[str]:
    if words := preparation.conventions.missing:
        yield f"Treated as missing: {listing(words)}."
    if gapped := [
        column for column in preparation.columns if column.gaps and column.role in SCORED
    ]:
        total = counted(sum(column.gaps for column in gapped), "missing or infinite value")
        yield (
            f"Filled {total} in {listing([column.name for column in gapped])} with what is usual "
            "for similar rows, for the scoring only."
        )
    if coded := [column for column in preparation.columns if column.missing_codes]:
        codes = [
            spelling(code) for code in sorted({c for each in coded for c in each.missing_codes})
        ]
        yield (
            f"{listing(codes)} in {listing([column.name for column in coded])} may be a "
            f"missing-value code, but was scored as a number. To treat it as missing: "
            f"{' '.join(f'--missing {code}' for code in codes[:5])}"
        )


def _categories(preparation: Preparation) -> Iterator[str]:
    found = {n: e for n, e in preparation.encoders.items() if isinstance(e, CategoryEncoder)}
    if found:
        sizes = [f"{name} ({len(encoder.names):,})" for name, encoder in found.items()]
        yield (
            f"Scored as categories, whatever their case or spacing: {listing(sizes)}. "
            "A rare category counts against its row."
        )
    if grouped := [name for name, encoder in found.items() if encoder.grouped]:
        yield f"Rows count as more alike when they share their {listing(grouped, joiner='or')}."


def _dates(preparation: Preparation) -> Iterator[str]:
    found = {n: e for n, e in preparation.encoders.items() if isinstance(e, DateEncoder)}
    if found:
        uses = ["their place in time"]
        uses += ["rare weekdays"] * any(encoder.weekday_rarity for encoder in found.values())
        uses += ["rare hours"] * any(encoder.hour_rarity for encoder in found.values())
        yield f"Dates in {listing(list(found))} were scored by {listing(uses)}."


def _numbers(preparation: Preparation, scale: Scale) -> Iterator[str]:
    found = {n: e for n, e in preparation.encoders.items() if isinstance(e, NumberEncoder)}
    if constant := [name for name, encoder in found.items() if not encoder.summary.deviation]:
        yield f"Constant, so without effect on the scores: {listing(constant)}."
    if logged := [column.name for column in preparation.columns if column.log]:
        yield f"Put on a log scale: {listing(logged)}."
    if skewed := [each.name for each in preparation.columns if each.skewed and not each.log]:
        yield f"Heavily skewed, so a log scale may suit: {listing(skewed)}."
    if found and scale in _SCALINGS:
        yield _SCALINGS[scale]
    extremes = {name: e.summary.extremes for name, e in found.items() if e.summary.extremes}
    if extremes and scale == "standard":
        yield (
            f"The mean and deviation of {listing(list(extremes))} leave out "
            f"{counted(sum(extremes.values()), 'extreme value')}, which would hide other outliers."
        )
