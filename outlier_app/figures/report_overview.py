"""The top of a report: the counts, the money, the split by group, and what has changed."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd

from outlier_app.arrays import Ints
from outlier_app.phrases import counted, listing, quoted, shortened
from outlier_app.prepare.roles import words_of
from outlier_app.result import Result
from outlier_app.review.changes import Change
from outlier_app.review.corrections import APPLIED
from outlier_app.review.reviewed import Review

from .changes import change_chart, change_height
from .hidden import WITHHELD, Hidden
from .markup import bullets, element, figure_html, heading, paragraph, worded
from .money import Money
from .theme import LIGHT
from .timeline import NO_GROUP

MOST_GROUPS, MOST_CATEGORIES = 8, 100
MOST_PICTURES, MOST_CHANGES = 9, 60
_DIVISION = re.compile(
    r"region|country|state|city|borough|district|branch|site|office|department|dept|team|category"
)


def overview(hidden: Hidden, money: Money | None) -> Iterator[str]:
    result = hidden.result
    rows = rows_by_standing(result)
    yield worded("p", _subtitle(result), "aside")
    yield element("div", (_tile(result, money, *each) for each in rows.items()), "counts")
    yield paragraph(" ".join(_outcome(result, rows)))
    if money and money.total(np.concatenate(list(rows.values()))):
        yield paragraph(" ".join(_about_the_sums(money, np.r_[rows["confirmed"], rows["open"]])))
    if any(map(len, rows.values())) and (column := group_column(result, money)):
        yield heading(f"By {shortened(column, 60)}") + _split(result, column, rows, money)
    if result.review:
        yield from _since_last_time(hidden, result.review)


def rows_by_standing(result: Result) -> dict[str, Ints]:
    judged = np.array(list(result.verdicts), np.int64)
    is_real = np.array(list(result.verdicts.values()), bool)
    unjudged = np.setdiff1d(np.flatnonzero(result.flags), judged)
    return {"confirmed": judged[is_real], "open": unjudged, "dismissed": judged[~is_real]}


def group_column(result: Result, money: Money | None) -> str | None:
    """That of the analysis; or a category named like a region; or the first with three or more."""
    preparation, table = result.preparation, result.table
    if (group := preparation.shape.group) and group not in table.hidden_columns:
        return group
    unwanted = {*table.hidden_columns, money and money.currency_column}
    sample = result.prepared.sample(2_000)
    sizes = {
        name: table.frame[name].iloc[sample].nunique()
        for name in preparation.names_with("category")
        if name not in unwanted
    }
    usable = [x for x, size in sizes.items() if 1 < size <= min(MOST_CATEGORIES, len(sample) / 3)]

    def merit(name: str) -> tuple[bool, bool]:
        return any(map(_DIVISION.fullmatch, words_of(name))), 2 < sizes[name] <= 30

    return max(usable, key=merit, default=None)


def _subtitle(result: Result) -> str:
    size = f"{counted(len(result), 'row')}, reported on {date.today()}."
    return " ".join([size, *(x.text for x in result.table.notes if x.kind == "sample")])


def _tile(result: Result, money: Money | None, standing: str, rows: Ints) -> str:
    lines = [element("p", [worded("b", f"{len(rows):,}"), f" {standing}"], "count")]
    about = {"confirmed": "judged to be wrong", "dismissed": "judged to be fine"}
    text = about.get(standing, "flagged, and not yet judged")
    if standing == "open" and (new := list(result.statuses.values()).count("new")):
        text += f"; {new:,} new"
    lines.append(worded("p", text, "aside"))
    if money and (total := money.total(rows)):
        name = worded("span", f"sum of {quoted(money.column)}", "aside")
        lines.append(element("p", [worded("b", total), " ", name], "money"))
    return element("div", lines, standing)


def _outcome(result: Result, rows: Mapping[str, Ints]) -> Iterator[str]:
    if not (count := len(rows["confirmed"]) + len(rows["open"])):
        yield "Nothing is left to look at." if len(rows["dismissed"]) else "No row was flagged."
    else:
        which = f"{count:,} of {counted(len(result), 'row')} ({_share(count / len(result))})"
        yield f"{which} {'is' if count == 1 else 'are'}"
        unproven = "flagged. A flag asks for a look, and does not prove a fault."
        yield "confirmed or open." if result.verdicts else unproven
    if result.review and len(log := result.review.log()):
        applied = log[log["outcome"] == APPLIED]
        dropped = int((applied["action"] == "drop").sum())
        changes = [(len(applied) - dropped, "cell", "corrected"), (dropped, "row", "left out")]
        if done := [f"{counted(count, noun)} {verb}" for count, noun, verb in changes if count]:
            yield f"The cleaned table has {listing(done)}."
        if lapsed := len(log) - len(applied):
            yield f"The source has changed under {counted(lapsed, 'earlier correction')}."


def _about_the_sums(money: Money, rows: Ints) -> Iterator[str]:
    name, values = quoted(money.column), money.values[rows]
    has_signs = (np.r_[values, money.values[list(money.result.verdicts)]] < 0).any()
    yield f"Sums take {name} as it is written{', but without signs' * bool(has_signs)}."
    yield "They say how much the rows involve, not how much is lost."
    expected = {
        row: abs(each.expected_value)
        for row in rows[~np.isnan(values)].tolist()
        for each in money.result.cell_findings.get(row, ())
        if each.column == money.column and np.isfinite(each.expected_value)
    }
    if expected and not Hidden(money.result).scored_columns:
        doubted = np.array(list(expected))
        usual = money.total(doubted, np.array(list(expected.values())))
        yield (
            f"In {counted(len(doubted), 'row')}, {name} itself is in doubt: "
            f"{money.total(doubted)}, where about {usual} would be expected."
        )
    if lacking := int(np.isnan(values).sum()):
        yield f"The sums leave out {counted(lacking, 'row')} with no amount to show."


def _split(result: Result, column: str, rows: Mapping[str, Ints], money: Money | None) -> str:
    """The groups with the most rows confirmed or open, and one line for all others."""
    table = result.table
    codes = pd.factorize(table.frame[column], use_na_sentinel=False)[0] + 1
    codes[table.hidden_rows] = 0
    flagged, sizes = np.r_[rows["confirmed"], rows["open"]], np.bincount(codes)
    counts = np.bincount(codes[flagged], minlength=len(sizes))
    dismissed = np.bincount(codes[rows["dismissed"]], minlength=len(sizes))
    order = np.lexsort((-sizes, -dismissed, -counts))
    order = order[sizes[order] > 0]
    count = len(order) if len(order) <= MOST_GROUPS + 1 else MOST_GROUPS
    names = [
        table.written(column, np.flatnonzero(codes == code)[:1])[0] or NO_GROUP
        if code
        else WITHHELD
        for code in order[:count]
    ]
    names += [f"{len(order) - count:,} others"] * (count < len(order))
    place_of = np.full(len(sizes), count)
    place_of[order[:count]] = np.arange(count)
    places, lines = place_of[codes], []
    totals = np.bincount(places)
    shares = np.bincount(places[flagged], minlength=len(names)) / totals
    for place, name in enumerate(names):
        numbers = [totals[place], *(np.sum(places[own] == place) for own in rows.values())]
        cells = [worded("th", shortened(name, 60)), *(worded("td", f"{x:,}") for x in numbers)]
        bar = f'<i style="width:{70 * shares[place] / (shares.max() or 1):.0f}%"></i>'
        cells.append(element("td", [bar, _share(shares[place])], "share"))
        if money:
            cells.append(worded("td", money.total(flagged[places[flagged] == place])))
        lines.append(element("tr", cells))
    head = [worded("th", x) for x in ("", "Rows", "Confirmed", "Open", "Dismissed")]
    head.append(worded("th", "Confirmed or open", "share"))
    head += [worded("th", f"Their {quoted(money.column)}")] if money else []
    parts = element("thead", element("tr", head)), element("tbody", lines)
    return element("div", element("table", parts, "split"), "table together")


def _share(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")


def _since_last_time(hidden: Hidden, review: Review) -> Iterator[str]:
    result = hidden.result
    summary = review.run.summary(result.statuses, review.standing.reopened)
    yield heading("Since last time")
    if summary.since is None:
        yield paragraph("This is the first run of the review, so there is nothing to compare with.")
        return
    when = datetime.fromisoformat(summary.since).astimezone(UTC)
    yield paragraph(f"{summary}. The last run was on {when:%Y-%m-%d at %H:%M} UTC.")
    if added := [x for x in summary.new_columns if x not in result.table.hidden_columns]:
        yield paragraph(f"New {'column' if len(added) == 1 else 'columns'}: {listing(added)}.")
    changes = [
        change
        for change, finding in zip(summary.changes, review.run.findings, strict=True)
        if not (hidden.withholds(finding) or hidden.has_cells_of_its_own(change.column))
    ]
    if changes and not summary.changes[0].is_new:
        yield paragraph("These rows were run before. Against the run before that:")
    yield element("div", map(_change, changes[:MOST_PICTURES]), "changes")
    lines = [each.sentence for each in changes[MOST_PICTURES:MOST_CHANGES]]
    if unlisted := len(summary.changes) - len(changes[:MOST_CHANGES]):
        lines.append(f"Not shown: {counted(unlisted, 'change')}.")
    yield bullets(lines) if lines else ""


def _change(change: Change) -> str:
    figure = figure_html(change_chart(change, LIGHT), change_height(change), small=True)
    return element("div", [worded("h3", change.kind), paragraph(change.sentence), figure])
