"""A fitted preparation, detector and cut, to be saved and applied to other tables."""

import io
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Self, TypeVar

import numpy as np

from outlier_app.settings import ReadOptions

from . import detectors
from .arrays import Floats
from .errors import InputError
from .explain.reasons import Background
from .export.writing import atomic_path
from .prepare.fitting import Preparation
from .ranking.cut import Cut
from .read.sources import load_table
from .result import Result
from .settings import Settings
from .store import archive
from .table import AmbiguousFile

Read = TypeVar("Read")


@dataclass(frozen=True)
class Tally:
    """Counts that add up over chunks and files."""

    rows: int = 0
    flagged: int = 0
    out_of_range: int = 0

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(len(result), int(result.flags.sum()), len(result.fixed_reasons))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            self.flagged + other.flagged,
            self.out_of_range + other.out_of_range,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Scores new rows with the stored preparation and cut. Nothing is fitted again."""

    settings: Settings
    preparation: Preparation
    detector: detectors.Detector
    background: Background
    threshold: float
    score_range: tuple[float, float]  # of the training rows
    training: Tally
    spelling: Mapping[str, str]  # the training file's decimal mark and date order, if it had any
    before_marks: bool = False
    source: Path | None = None  # the training file, which `save` must not replace

    @classmethod
    def of(cls, result: Result) -> Self:
        """Marks re-rank one table only, so a refined result gives its model from before them."""
        if result.stored_background is not None:
            raise InputError("These rows were scored by a model that is saved already.")
        first = result.first
        options = asdict(first.table.options)
        return cls(
            settings=first.settings,
            preparation=first.preparation,
            detector=first.detector,
            background=first.background.anonymous(),
            threshold=first.cut.threshold,
            score_range=(float(first.scores.min()), float(first.scores.max())),
            training=Tally.of(first),
            spelling={name: options[name] for name in ("decimal", "date_order") if options[name]},
            before_marks=first is not result,
            source=first.table.path,
        )

    def __repr__(self) -> str:
        return f"<Model: {self.detector.info.name}, fitted on {self.training.rows:,} rows>"

    def apply(self, data: Any) -> Result:
        """`data` is what `analyze` takes. Columns are found by name, and others carried along."""
        table = self.read(partial(load_table, data, kinds=self.preparation.kinds), ReadOptions())
        if not len(table):
            raise InputError(f"{table.name} has no rows to score.")
        matrix = self.preparation.transform(table.frame)
        excess, reasons = self.preparation.out_of_range(table.frame)
        scores = self._lifted(self.detector.outlier_score(matrix), excess)
        tally = Tally(len(table), int((scores > self.threshold).sum()), len(reasons))
        return Result(
            table=table,
            settings=self.settings,
            preparation=self.preparation,
            matrix=matrix,
            detector=self.detector,
            scores=scores,
            cut=Cut(self.threshold),
            own_notes=tuple(self.notes_on(tally)),
            stored_background=self.background,
            fixed_reasons=reasons,
        )

    def read(self, reader: Callable[[ReadOptions], Read], options: ReadOptions) -> Read:
        """Where a file leaves its spelling open, read it again as the training file was spelled.

        One day's rows seldom show whether 03/04 is in March.
        """
        try:
            return reader(options)
        except AmbiguousFile as error:
            if error.option not in self.spelling or getattr(options, error.option):
                raise
            settled: dict[str, Any] = {error.option: self.spelling[error.option]}
        return self.read(reader, replace(options, **settled))

    def notes_on(self, scored: Tally) -> list[str]:
        """What a reader should know about rows that this model scored."""
        notes = [
            f"Scored with the preparation and cut of a model ({self.detector.info.name}) fitted "
            f"on {self.training.rows:,} rows."
        ]
        if self.before_marks:
            notes.append("The model holds the ranking from before the marks.")
        if scored.out_of_range:
            notes.append(
                f"Flagged for a value far outside the training range: {scored.out_of_range:,} of "
                f"{scored.rows:,} rows."
            )
        if self._far_more_than_in_training(scored):
            notes.append(
                f"Far more rows are flagged than in training: {scored.flagged / scored.rows:.1%} "
                f"against {self.training.flagged / self.training.rows:.1%}. The data may have "
                "changed since the model was fitted."
            )
        return notes

    def save(self, path: Path | str) -> None:
        content = self.to_bytes()
        with atomic_path(path, [self.source] if self.source else []) as temporary:
            temporary.write_bytes(content)

    def to_bytes(self) -> bytes:
        """The content of the model's file; the same model always gives the same bytes."""
        detector = self.detector
        if not detectors.built_in(detector):
            raise InputError(
                f"Only built-in detectors can be saved, and {detector.info.name} is not one: "
                "storing it would take pickle, which runs code when a file is opened."
            )
        return archive.pack(
            {
                "detector": {
                    "key": detector.info.key,
                    "params": {name: getattr(detector, name) for name in detector.parameters()},
                    "state": detector.state(),
                },
                "settings": {
                    "scale": self.settings.scale,
                    "top": str(self.settings.top),
                    "seed": self.settings.seed,
                },
                "preparation": self.preparation.state(),
                "background": self.background.state(),
                "threshold": self.threshold,
                "score_range": self.score_range,
                "training": {"rows": self.training.rows, "flagged": self.training.flagged},
                "spelling": self.spelling,
                "before_marks": self.before_marks,
            }
        )

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "The file") -> Self:
        return cls._read(io.BytesIO(content), name)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            with Path(path).expanduser().open("rb") as file:
                return cls._read(file, str(path))
        except OSError as error:
            raise InputError(f"Cannot open the model {path}: {error.strerror}.") from error

    @classmethod
    def _read(cls, file: IO[bytes], name: str) -> Self:
        stored = archive.unpack(file, name)
        with archive.refusing_damage(name):
            key, params = stored["detector"]["key"], stored["detector"]["params"]
            if not detectors.built_in(key):
                raise InputError(f"{name} needs the detector {key!r}, which this release lacks.")
            settings = Settings(detector=key, params=params, **stored["settings"])
            return cls(
                settings=settings,
                preparation=Preparation.from_state(stored["preparation"]),
                detector=settings.new_detector().restore(stored["detector"]["state"]),
                background=Background.from_state(stored["background"]),
                threshold=stored["threshold"],
                score_range=tuple(stored["score_range"]),
                training=Tally(**stored["training"]),
                spelling=stored["spelling"],
                before_marks=stored["before_marks"],
            )

    def _lifted(self, scores: Floats, excess: Floats) -> Floats:
        """Put far-out rows above the cut and every training row, the farthest highest.

        A tree's score stops rising at the edge of its data, and no detector sees a column that
        was constant.
        """
        lowest, highest = self.score_range
        ceiling = np.nextafter(max(highest, self.threshold), np.inf)
        steps = np.log1p(np.nan_to_num(excess))
        floors = ceiling + (highest - lowest or 1.0) * steps
        return np.where(excess > 0, np.maximum(scores, floors), scores)

    def _far_more_than_in_training(self, scored: Tally) -> bool:
        """Twice the training rate, with room for chance in a small table."""
        # One is added to both counts so that a model that flagged nothing still expects a few.
        rate = (self.training.flagged + 1) / (self.training.rows + 1)
        expected = rate * scored.rows
        return scored.flagged > 2 * expected + 3 * math.sqrt(expected) + 1
