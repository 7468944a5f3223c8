"""Fit on a uniform sample of many parts, in one pass and in the memory of that sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from outlier_app import progress
from outlier_app.arrays import Bools, Floats
from outlier_app.errors import InputError
from outlier_app.notes import Note
from outlier_app.prepare.fitting import prepare
from outlier_app.prepare.subtotals import subtotal_rows
from outlier_app.read.sources import load_table
from outlier_app.read.splitting import ChunkTask
from outlier_app.result import Result, run
from outlier_app.settings import Settings
from outlier_app.table import Role, Table, hidden_notes
from outlier_app.top import parse_top

from .executors import Executor
from .parts import NoRows, Part

HEAD_ROWS = 1000
_NO_ROWS = Table(pd.DataFrame())


@dataclass(frozen=True)
class Sample:
    """Every row gets a random key, and the rows with the lowest keys are kept, in their order.

    Samples of separate parts then merge into a uniform sample of the whole.
    """

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    keys: Floats = field(default_factory=lambda: np.empty(0))
    out_of: int = 0
    head: Table = _NO_ROWS  # some consecutive rows, with their table's roles and logs
    # The checks learn from the cells as written which currency or stray word is usual.
    written: pd.DataFrame = field(default_factory=pd.DataFrame)
    unparsed: pd.DataFrame = field(default_factory=pd.DataFrame)  # True where a cell did not parse
    hidden_rows: Bools = field(default_factory=lambda: np.empty(0, bool))
    hidden_columns: frozenset[str] = frozenset()

    @classmethod
    def of(cls, chunk: Table, keys: Floats) -> "Sample":
        frame = chunk.frame
        head = Table(
            frame[:HEAD_ROWS].copy(), roles=chunk.roles, log=chunk.log, options=chunk.options
        )
        original = (
            frame if chunk.original is None else chunk.original.set_axis(frame.columns, axis=1)
        )
        written = {name: (frame if name in chunk.retyped else original)[name] for name in frame}
        unparsed = {name: frame.index.isin(rows) for name, rows in chunk.unparsed.items()}
        cells, failed = (pd.DataFrame(x, frame.index, copy=False) for x in (written, unparsed))
        hidden = chunk.hidden_rows, chunk.hidden_columns
        return cls(frame, keys, len(chunk), head, cells, failed, *hidden)

    def merged(self, later: "Sample", size: int) -> "Sample":
        keys = np.concatenate([self.keys, later.keys])
        kept = np.sort(np.argsort(keys)[:size])
        if len(keys) > size:  # a row with an infinite key is kept only with the whole table
            kept = kept[np.isfinite(keys[kept])]
        own, added = np.split(kept, [np.searchsorted(kept, len(self.frame))])

        def joined(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
            frames = [first.iloc[own], second.iloc[added - len(first)]]
            return pd.concat([each for each in frames if len(each)] or frames, ignore_index=True)

        frame, written = joined(self.frame, later.frame), joined(self.written, later.written)
        unparsed = joined(self.unparsed, later.unparsed).eq(True)
        head = max(self.head, later.head, key=len)
        rows = np.concatenate([self.hidden_rows, later.hidden_rows])[kept]
        hidden = rows, self.hidden_columns | later.hidden_columns
        out_of = self.out_of + later.out_of
        return Sample(frame, keys[kept], out_of, head, written, unparsed, *hidden)


def draw_sample(
    parts: Sequence[Part], size: int, seed: int, executor: Executor, with_subtotals: bool = True
) -> Sample:
    progress.report("Sampling", 0)
    tasks = parts[0].split(executor) if len(parts) == 1 and executor is not map else []
    if tasks:
        samples = executor(partial(_sample_task, size, seed, with_subtotals, parts[0]), tasks)
    else:
        samples = executor(partial(_sample_part, size, seed, with_subtotals), enumerate(parts))
    whole = Sample()
    for done, sample in enumerate(samples, 1):
        progress.report("Sampling", done / len(tasks or parts))
        whole = whole.merged(sample, size)
    return whole


def fit_on_sample(
    parts: Sequence[Part], size: int, settings: Settings, executor: Executor
) -> Result:
    """The result for the sample; its model scores the rest."""
    sample = draw_sample(parts, size, settings.seed, executor, not settings.runs_checks)
    if not sample.out_of:
        raise NoRows
    notes = [f"Fitted on a random sample of {len(sample.frame):,} of {sample.out_of:,} rows."]
    count = parse_top(settings.top).count
    if count and len(sample.frame) < sample.out_of:
        share = min(count / sample.out_of, 1)
        settings = replace(settings, top=f"{share * 100:.12f}%")
        notes.append(f"The cut is set on the sample, so the {count:,} rows asked for are a guide.")
    # A column that parts typed differently is parsed once more, as a whole.
    frame = load_table(sample.frame).frame
    roles = {**_counters(sample.head, settings), **sample.head.roles}
    noted = tuple(Note("sample", text) for text in notes)
    noted += hidden_notes([x for x in frame if x in sample.hidden_columns], sample.hidden_rows)
    table = Table(
        frame,
        name="sample",
        notes=noted,
        original=sample.written,
        unparsed={name: np.flatnonzero(at) for name, at in sample.unparsed.items() if at.any()},
        options=sample.head.options,
        roles=roles,
        log=sample.head.log,
    )
    return run(table, settings)


def _sample_part(size: int, seed: int, with_subtotals: bool, numbered: tuple[int, Part]) -> Sample:
    number, part = numbered
    sample = Sample()
    for chunk in part.chunks():
        keys = _keys(chunk, [seed, number], sample.out_of, with_subtotals)
        sample = sample.merged(Sample.of(chunk, keys), size)
    return sample


def _sample_task(size: int, seed: int, with_subtotals: bool, part: Part, task: ChunkTask) -> Sample:
    keys = _keys(chunk := part.read(task), [seed, 0], task.rows_before, with_subtotals)
    return Sample().merged(Sample.of(chunk, keys), size)


def _keys(chunk: Table, seeds: list[int], rows_before: int, with_subtotals: bool) -> Floats:
    keys = np.random.Generator(np.random.PCG64(seeds).advance(rows_before)).random(len(chunk))
    if not with_subtotals:  # in a sample they no longer add up, and would pass for data
        keys[subtotal_rows(chunk.frame)] = np.inf
    return keys


def _counters(chunk: Table, settings: Settings) -> dict[str, Role]:
    """A row counter shows in consecutive rows; in a sample it would pass for a measurement."""
    try:
        columns = prepare(chunk, settings).preparation.columns
    except InputError:  # too few rows to tell; other faults are reported from the sample
        return {}
    return {
        column.name: "identifier"
        for column in columns
        if column.role == "identifier" and pd.api.types.is_numeric_dtype(chunk.frame[column.name])
    }
