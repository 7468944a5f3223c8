"""Score each part into a file of its own, and let a rerun skip those that are finished."""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePath

from outlier_app import progress
from outlier_app.export.writing import atomic_path, safe_file_name
from outlier_app.model import Model
from outlier_app.read.formats.partitions import partition_values
from outlier_app.read.pictures.folders import folder_version
from outlier_app.store.schema import dump, load

from .executors import Executor
from .parts import NoRows, Part
from .scoring import Outcome
from .stream import Stream

RECEIPTS = ".outlier-app"  # readers of a folder of parts pass over names that start with a dot


@dataclass(frozen=True)
class Output:
    """Where one part's scored rows go."""

    part: Part
    folder: Path
    name: Path  # within the folder

    @property
    def path(self) -> Path:
        return self.folder / self.name

    @property
    def receipt(self) -> Path:
        """Says what the output was made from, and what it held when it was finished."""
        return self.folder / RECEIPTS / f"{self.name}.receipt"

    @property
    def partitions(self) -> list[str]:
        """Columns that its folders' names hold. Arrow cannot read them from the file as well."""
        from outlier_app.read.formats.parquet import added_partitions

        spelt = partition_values(self.name) if self.name.suffix == ".parquet" else {}
        added = added_partitions(self.part.path) if spelt and self.part.path else []
        return [name for name in added if name in spelt]

    @property
    def drafts(self) -> Path:
        return self.folder / RECEIPTS / f"{self.name}.unfinished"


def without_outputs(parts: Sequence[Part], folder: Path) -> list[Part]:
    """An output folder may lie among the inputs; what earlier runs wrote there is no input."""
    receipts = folder / RECEIPTS
    written = {
        (folder / receipt.relative_to(receipts).with_suffix("")).resolve()
        for receipt in receipts.rglob("*.receipt")
    }
    others = [part for part in parts if part.path is None or part.path.resolve() not in written]
    return others or list(parts)


def plan_outputs(parts: Sequence[Part], folder: Path) -> list[Output]:
    """Outputs keep their inputs' names and sub-folders. Parquet stays so; the rest becomes CSV."""
    paths = [Path(os.path.normpath(part.path or Path.cwd() / part.name)) for part in parts]
    names = list(map(Path, below_common_folder(paths)))
    short = [_output_name(name, Path(name.name.removesuffix(".gz")).stem) for name in names]
    uses = Counter(short)
    chosen = [
        own if uses[own] == 1 else _output_name(name, name.name)
        for name, own in zip(names, short, strict=True)
    ]
    return [Output(part, folder.absolute(), name) for part, name in zip(parts, chosen, strict=True)]


def below_common_folder(paths: Sequence[PurePath]) -> list[PurePath]:
    """Files on several Windows drives have no common folder, so each drive becomes a folder."""
    routes = [(safe_file_name(path.anchor), *path.parts[1:]) for path in paths]
    levels = zip(*(route[:-1] for route in routes), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return [PurePath(*route[shared:]) for route in routes]


def score_into_folder(
    model: Model, outputs: Sequence[Output], executor: Executor, flagged_only: bool
) -> tuple[Outcome, int]:
    """The outcome of all the parts, and how many of them an earlier run had finished."""
    digest = hashlib.sha256(model.to_bytes()).hexdigest()
    finish = partial(_finish, model, digest, flagged_only, len(outputs))
    if len(outputs) == 1:  # then the workers share its chunks
        finish, executor = partial(finish, executor=executor), map
    total, skipped = Outcome(), 0
    progress.report("Scoring parts", 0)
    try:
        for done, (outcome, was_finished) in enumerate(executor(finish, outputs), 1):
            total += outcome
            skipped += was_finished
            progress.report("Scoring parts", done / len(outputs))
    finally:
        for output in outputs:  # a worker that was killed could not clear up after itself
            shutil.rmtree(output.drafts, ignore_errors=True)
    if not total.counts.rows:
        raise NoRows
    return total, skipped


def _output_name(name: Path, stem: str) -> Path:
    return name.with_name(stem + (".parquet" if name.suffix in (".parquet", ".pq") else ".csv"))


def _finish(
    model: Model,
    model_digest: str,
    flagged_only: bool,
    parts: int,
    output: Output,
    executor: Executor = map,
) -> tuple[Outcome, bool]:
    part = output.part
    # By content: sizes and times can stay the same when a file is replaced.
    made_from = {
        "model": model_digest,
        "input": _digest(part.path) if part.path else part.name,
        "partitions": partition_values(part.path) if part.path else {},
        "options": part.options.to_texts(),
        "flagged_only": flagged_only,
    }
    with suppress(OSError, ValueError, KeyError, TypeError):  # the receipt or the output is lost
        receipt = json.loads(output.receipt.read_bytes())
        if receipt["made_from"] == made_from and receipt["output"] == _digest(output.path):
            return load(Outcome, receipt["outcome"]), True
    for folder in (output.drafts, output.path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    draft = output.drafts / output.name.name
    stream = Stream(model, [part], executor, flagged_only)
    try:
        # A count of parts says little when there is only one; then its rows are counted.
        with nullcontext() if parts == 1 else progress.listening(None):
            stream.write(draft, left_out=output.partitions)
    except NoRows:
        if output.receipt.exists():  # the part had rows at an earlier run
            output.path.unlink(missing_ok=True)
            output.receipt.unlink()
        return Outcome(), False
    receipt = {"made_from": made_from, "output": _digest(draft), "outcome": dump(stream.outcome)}
    draft.replace(output.path)
    with atomic_path(output.receipt) as temporary:
        temporary.write_text(json.dumps(receipt), encoding="utf-8")
    return stream.outcome, False


def _digest(path: Path) -> str:
    if path.is_dir():  # of pictures
        return hashlib.sha256(repr(folder_version(path)).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
