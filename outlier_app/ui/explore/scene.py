"""Everything that an Explore address stands for, once it has been computed."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from outlier_app.errors import InputError
from outlier_app.jobs.runner import Task
from outlier_app.model import Model
from outlier_app.prepare.fitting import FEWEST_ROWS
from outlier_app.ranking.refining import refined_scores
from outlier_app.read.reading import read_file
from outlier_app.result import Result
from outlier_app.settings import ReadOptions, Settings
from outlier_app.store.marks import Mark

from ..address import Address
from ..files import HeldFile
from ..steps import Data, Scored, data_of, marks_of, ranked, scored_of
from ..turn import Turn

NEW_FILE_PREFIX = "new_"


@dataclass(frozen=True, eq=False)
class Scene:
    address: Address
    data: Data
    settings: Settings
    fitted: Scored  # the detector's own result on the table
    key: Hashable  # names the scores and flags of `result`
    result: Result  # what is listed: `fitted`, or that re-ranked by marks, or another file

    @property
    def applied(self) -> bool:
        return "new" in self.address

    @property
    def large(self) -> bool:
        return self.data.large or Data(self.key, self.result.table).large


@dataclass(frozen=True, eq=False)
class Sketch:
    """A drawing with too few points to score."""

    address: Address
    data: Data


def settings_of(address: Address) -> Settings:
    detector = address.get("detector", Settings.detector)
    return replace(address.shared_settings(), detector=detector, params=address.params(detector))


def scene_of(turn: Turn, address: Address) -> Scene | Sketch:
    settings = settings_of(address)
    settings.check()
    data = data_of(turn, address)
    if data.undrawn and len(data.table) < FEWEST_ROWS:
        return Sketch(address, data)
    fitted = scored_of(turn, data, settings)
    if "new" in address:
        task = _applying(turn, fitted, address)
        return Scene(address, data, settings, fitted, task.key, turn.need(task))
    scene = Scene(address, data, settings, fitted, fitted.key, fitted.result)
    marks = turn.attempt(lambda: marks_of(turn, data.table))
    return _with_marks(turn, scene, marks) if marks else scene


def _with_marks(turn: Turn, scene: Scene, marks: Mapping[int, Mark]) -> Scene:
    """Until the new ranking is ready the last one stays, so that rows hold still under the keys."""
    first = scene.fitted.result
    marked = (scene.key, "marked", *marks.items())
    if scene.address.get("ranking") != "original":
        verdicts = {row: mark.outlier for row, mark in marks.items()}
        key = ("refined", scene.data.fit_key(scene.settings), *verdicts.items())
        work = partial(refined_scores, first.matrix, first.scores, verdicts, scene.settings.seed)
        scores = turn.want(Task(key, work, "Learning from your marks", heavy=scene.large))
        last = (scene.key, "last refined", turn.browser)
        if scores is None:
            turn.stale = True  # an export must wait for the ranking that it was asked of
            key, scores = turn.cached(last) or (key, None)
        else:
            turn.services.cache.put(last, (key, scores))
        if scores is not None:
            result = turn.remember((marked, key), lambda: ranked(first.reranked(scores, marks)))
            return replace(scene, key=(scene.key, key), result=result)
    return replace(scene, result=turn.remember(marked, lambda: ranked(replace(first, marks=marks))))


def _applying(turn: Turn, fitted: Scored, address: Address) -> Task[Result]:
    file = turn.services.files.sources(turn.browser).get(address.get("new"))
    if not isinstance(file, HeldFile):
        raise InputError("That file is not open in this browser. Open it again to score it.")
    options = address.read_options(NEW_FILE_PREFIX)
    model = turn.remember((fitted.key, "model"), lambda: Model.of(fitted.result))
    key = (fitted.key, "applied", file.path, options)
    return Task(key, partial(_apply, model, file, options), f"Scoring {file.name}", heavy=True)


def _apply(model: Model, file: HeldFile, options: ReadOptions) -> Result:
    reader = partial(read_file, file.path, name=file.name, kinds=model.preparation.cell_types)
    return ranked(model.apply(model.read(reader, options)))
