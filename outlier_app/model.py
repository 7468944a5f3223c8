"""A fitted preparation, checks and cut, to be saved and applied to other tables."""

import io
import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from . import detectors
from .array_specs import require
from .checks import Check, apply_checks, detector_of
from .errors import InputError
from .explain.background import Background
from .export.writing import Inputs, atomic_path
from .notes import Note
from .prepare.preparation import Preparation
from .ranking.cut import Cut
from .ranking.scores import row_scores
from .read.formats.databases import as_database
from .read.percentages import percentage_forms, require_same_forms
from .read.sources import Read, load_table, read_like
from .result import Counts, Result, run_reviewed
from .settings import AUTOMATIC, ReadOptions, Selection, Settings
from .store import archive, schema
from .table import Table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Scores new rows with the stored preparation, checks and cut. Nothing is fitted again."""

    stored = (
        *("settings", "preparation", "checks", "background", "threshold", "score_range"),
        *("training", "spelling", "percentages", "before_marks"),
    )

    settings: Settings
    preparation: Preparation
    checks: tuple[Check, ...]
    background: Background
    threshold: float
    score_range: tuple[float, float]  # of the training rows; far values are put above it
    training: Counts
    spelling: Mapping[str, str]  # the training file's decimal mark and date order, if it had any
    percentages: Mapping[str, str]  # how the training file held them, by column
    before_marks: bool = False
    source: Path | None = None  # the training file, which `save` must not replace
    file: str | None = None  # what messages call the file that it was loaded from

    @classmethod
    def of(cls, result: Result) -> Self:
        """Marks re-rank one table only, so a refined result gives its model from before them."""
        if result.applied_model:
            raise InputError("These rows were scored by a model that is saved already.")
        first, options = result.first, result.table.options
        spelling = {"decimal": options.decimal, "date_order": options.date_order}
        return cls(
            settings=first.settings,
            preparation=first.preparation.anonymous(),
            checks=first.checked.checks,
            background=first.background.anonymous(),
            threshold=first.cut.threshold,
            score_range=row_scores(first.checked.evidence, first.prepared)[1],
            training=first.counts,
            spelling={name: value for name, value in spelling.items() if value},
            percentages=percentage_forms(result.table, first.preparation.numeric),
            before_marks=first is not result and bool(result.verdicts),
            source=first.table.path,
        )

    @property
    def detector(self) -> detectors.Detector:
        return detector_of(self.checks)

    @property
    def holds_rows(self) -> bool:
        """Whether the training rows can be read from it."""
        info = self.detector.info
        in_format_1 = info.runs_checks and not self.preparation.for_checks  # as `auto` was then
        embedded = len(self.preparation.plain) < len(self.preparation.scored)
        return info.keeps_rows or in_format_1 or embedded

    def __repr__(self) -> str:
        return f"<Model: {self.detector.info.name}, fitted on {self.training.rows:,} rows>"

    def apply(
        self,
        data: Any,
        *,
        review: Path | str | None = None,
        key: Any = AUTOMATIC,
        table: str | None = None,
        query: str | None = None,
    ) -> Result:
        """Score new rows. A row's score does not depend on the rows beside it.

        Parameters
        ----------
        data
            As for `analyze`. Columns are found by name, and others are carried along.
        review, key, table, query
            As for `analyze`.

        Examples
        --------
        >>> oa.analyze([1, 2, 3, 4, 5]).save("small.model")
        >>> oa.load_model("small.model").apply([3, 900]).flags.tolist()
        [False, True]
        """
        data = as_database(data, Selection.of(table=table, query=query))
        if (reviewed := run_reviewed(data, review, key, self)) is not None:
            return reviewed
        reader = partial(load_table, data, kinds=self.preparation.cell_types)
        return self._score(self.read(reader, ReadOptions()))

    def _score(self, table: Table) -> Result:
        if not len(table):
            raise InputError(f"{table.name} has no rows to score.")
        require_same_forms(table, self.percentages)
        with self.refusing_damage():
            prepared = self.preparation.apply(table)
            checked = apply_checks(self.checks, prepared)
            scores = row_scores(checked.evidence, prepared, self.score_range, self.threshold)[0]
            require(~np.isnan(scores), "the scores")
        return Result(
            prepared=prepared,
            settings=self.settings,
            checked=checked,
            scores=scores,
            cut=Cut(self.threshold),
            applied_model=self,
        )

    def refusing_damage(self) -> AbstractContextManager[None]:
        """For work with a model from a file: some contradictions show only on certain rows."""
        return nullcontext() if self.file is None else archive.refusing_damage(self.file)

    def read(self, reader: Callable[[ReadOptions], Read], options: ReadOptions) -> Read:
        """Where a file leaves its spelling open, read it again as the training file was spelled."""
        return read_like(self.spelling, reader, options)

    def notes_on(self, scored: Counts) -> list[Note]:
        """What a reader should know about rows that this model scored."""
        name, training = self.detector.info.name, self.training
        text = (
            f"Scored with the preparation and cut of a model ({name}) fitted on {training.rows:,}"
        )
        notes = [Note("model", f"{text} rows.")]
        if self.before_marks:
            notes.append(Note("marks", "The model holds the ranking from before the marks."))
        notes += scored.notes()
        # One is added to both counts so that a model that flagged nothing still expects a few.
        expected = (training.flagged + 1) / (training.rows + 1) * scored.rows
        if scored.flagged > 2 * expected + 3 * math.sqrt(expected) + 1:
            text = (
                f"Far more rows are flagged than in training: {scored.flagged / scored.rows:.1%} "
                f"against {training.flagged / training.rows:.1%}. The data may have changed since "
                "the model was fitted."
            )
            notes.append(Note("drift", text))
        return notes

    def save(self, path: Path | str, inputs: Inputs = ()) -> None:
        """A model that holds training rows can be read by its owner only."""
        content = self.to_bytes()
        with atomic_path(path, [self.source, *inputs], private=self.holds_rows) as temporary:
            temporary.write_bytes(content)

    def to_bytes(self) -> bytes:
        """The content of the model's file; the same model always gives the same bytes."""
        detector = self.detector
        if not detectors.built_in(detector):
            raise InputError(
                f"Only built-in detectors can be saved, and {detector.info.name} is not one: "
                "storing it would take pickle, which runs code when a file is opened."
            )
        params = {name: getattr(detector, name) for name in detector.parameters()}
        settings = replace(self.settings, detector=detector.info.key, params=params)
        return archive.pack(schema.dump(replace(self, settings=settings)))

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The file") -> Self:
        return cls._read(io.BytesIO(content), name)

    @classmethod
    def load(cls, path: Path | str, name: str | None = None) -> Self:
        """Messages use `name`, if given, in place of the path."""
        name = name or str(path)
        try:
            with Path(path).expanduser().open("rb") as file:
                return cls._read(file, name)
        except OSError as error:
            raise InputError(f"Cannot open the model {name}: {error.strerror}.") from error

    @classmethod
    def _read(cls, file: IO[bytes], name: str) -> Self:
        with archive.refusing_damage(name):
            model = schema.load(cls, archive.unpack(file, name))
            require(np.isfinite([model.threshold, *model.score_range]), "the cut")
            require(0 <= model.training.flagged <= model.training.rows, "the counts")
            require(len({check.key for check in model.checks}) == len(model.checks), "the checks")
            require(model.detector.n_features_in_, "the detector")
            return replace(model, file=name)
