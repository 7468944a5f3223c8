"""Episodes as the incidents that users read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from outlier_app.arrays import Floats, Ints
from outlier_app.columns.kind import ColumnKind
from outlier_app.findings import Evidence
from outlier_app.incidents import RELATION, Incident
from outlier_app.phrases import counted, duration, number, span
from outlier_app.prepare.preparation import Prepared
from outlier_app.read.values.dates import zone_offset

from . import episodes as kinds
from .episodes import MANY, Episode


def incident_of(episode: Episode, column: str, rows: Prepared) -> Incident:
    shape, fitted = rows.preparation.shape, rows.preparation.kinds
    clock, group = fitted[shape.time or ""], None
    whose = f" in {episode.groups:,} groups of {shape.group}" * (episode.series == MANY)
    if shape.group and episode.series != MANY:
        group = rows.table.frame[shape.group].iloc[episode.rows[:1]].tolist()[0]
        whose = f" for {shape.group} {group_name(episode.rows[0], rows)}"
    offsets = zone_offsets(episode.rows, rows)
    value, expected, swings = np.nan, np.nan, False
    if column != shape.time:
        values = rows.values[column][episode.rows]
        value, expected, off = values.mean(), episode.expected.mean(), values - episode.expected
        if episode.kind in (kinds.SPIKE, kinds.DIP):
            # Where it goes both ways, the means would hide it.
            if abs(off.mean()) < np.abs(off).mean() / 2:
                at = np.abs(off).argmax()
                value, expected, swings = values[at], episode.expected[at], True
            episode = replace(episode, kind=kinds.SPIKE if value > expected else kinds.DIP)
        if episode.kind in (kinds.DIP, kinds.STUCK) and not values.any():
            episode = replace(episode, kind=kinds.OUTAGE)
    return Incident(
        group=group,
        column=column,
        start=clock.cell(episode.start - offsets[0]),
        end=clock.cell(episode.end - offsets[1]),
        kind=episode.kind,
        value=float(value),
        expected=float(expected),
        strength=episode.strength,
        sentence=_sentence(episode, column, whose, value, expected, swings, rows),
        rows=episode.rows,
    )


def zone_offsets(positions: Ints, rows: Prepared) -> list[int]:
    """At the first and the last of these rows. An incident's times are given as the table's are."""
    times = rows.values[rows.preparation.shape.time or ""][positions]
    return _offsets(positions[[times.argmin(), times.argmax()]], rows)


def _offsets(positions: Ints, rows: Prepared) -> list[int]:
    if not (shape := rows.preparation.shape).dated:
        return [0] * len(positions)
    return [zone_offset(each or "") for each in rows.table.written(shape.time or "", positions)]


def group_name(row: int, rows: Prepared) -> str:
    return f'"{rows.table.written(rows.preparation.shape.group or "", np.array([row]))[0]}"'


def moments_of(positions: Ints, rows: Prepared) -> list[str]:
    """Such as 'for shop "north" on 2024-03-01'."""
    shape, whose = rows.preparation.shape, [""] * len(positions)
    if shape.group:
        whose = [f'for {shape.group} "{x}" ' for x in rows.table.written(shape.group, positions)]
    times = rows.values[shape.time or ""][positions] + _offsets(positions, rows)
    return [own + period(time, time, rows) for own, time in zip(whose, times.tolist(), strict=True)]


def summary(incident: Incident, rows: Prepared) -> str:
    """For the sentence on one of its rows."""
    shape, count = rows.preparation.shape, len(incident.rows)
    names = {kinds.OUTAGE: "an outage", kinds.SPIKE: "a rise"}
    name = names.get(incident.kind, f"a {incident.kind}")
    shared = f", in many groups of {shape.group}" * bool(shape.group and incident.group is None)
    return f"part of {name} over {count:,} rows{shared}"


def period(start: float, end: float, rows: Prepared) -> str:
    """Such as "on 2024-03-01", or "from 2024-03-01 to 2024-03-07 (1 week)"."""
    shape = rows.preparation.shape
    clock: ColumnKind = rows.preparation.kinds[shape.time or ""]
    if not shape.dated:
        ends = span(f"{start:.15g}", f"{end:.15g}")
        return f"{'at' if start == end else 'from'} {shape.time} {ends}"
    first, last = clock.format(start), clock.format(end)
    if first == last:
        return f"{'at' if ':' in first else 'on'} {first}"
    return f"from {span(first, last)} ({duration(end - start + shape.step)})"


def _sentence(
    episode: Episode,
    column: str,
    whose: str,
    value: float,
    expected: float,
    swings: bool,
    rows: Prepared,
) -> str:
    when, kind = period(episode.start, episode.end, rows), rows.preparation.kinds[column]
    if episode.kind == kinds.MISSING:
        return f"there is no data{whose} {when}"
    if episode.kind == kinds.REPEATED:
        return f"{counted(len(episode.rows), 'row')}{whose} came a second time {when}"
    if episode.kind == kinds.VARIABILITY:
        more = episode.change > 1
        factor = number(episode.change if more else 1 / episode.change, 2)
        since = when if episode.end > episode.start else f"from {when.partition(' ')[2]} on"
        return (
            f"{column}{whose} varies {factor} times {'more' if more else 'less'} than usual {since}"
        )
    usual, several = kind.roughly(column, expected, value), len(episode.rows) > 1
    own = kind.roughly(column, value, expected) if several and not swings else kind.format(value)
    if swings:
        return f"{column}{whose} swings {when}, as far as {own} where about {usual} is expected"
    if episode.kind == kinds.SHIFT:
        level = kind.roughly(column, expected + episode.change, expected)
        return f"{column}{whose} moves from about {usual} to about {level} {when}, and stays there"
    if episode.kind == RELATION:
        return f"{column}{whose} stops following the other columns {when}"
    if episode.kind == kinds.OUTAGE:
        return f"{column}{whose} is 0 {when}; expect about {usual}"
    if episode.kind == kinds.STUCK:
        level = f" at {kind.format(rows.values[column][episode.rows[0]])}" * (
            episode.series != MANY
        )
        return f"{column}{whose} is stuck{level} {when}"
    return f"{column}{whose} {'averages' if several else 'is'} {own} {when}; expect about {usual}"


def evidence_of(found: Iterable[tuple[Incident, Floats, Floats | None]]) -> Iterator[Evidence]:
    """From each incident with its rows' strengths and expected values."""
    by_kind: dict[tuple[str, str], list[Any]] = {}
    for each in found:
        by_kind.setdefault((each[0].kind, each[0].column), []).append(each)
    for (kind, column), own in by_kind.items():
        incidents, strengths, expected = zip(*own, strict=True)
        details = np.repeat(np.array(incidents, object), [len(each.rows) for each in incidents])
        rows = np.concatenate([each.rows for each in incidents])
        values = None if expected[0] is None else np.concatenate(expected)
        yield Evidence(kind, column, rows, np.concatenate(strengths), values, details=details)
