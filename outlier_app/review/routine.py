"""From a source and a review's path to a result. Python and the terminal both come this way.

Nothing here records the run: `result.review.record()` does, once the result has been shown.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlier_app.errors import InputError
from outlier_app.kernels.threads import meanwhile
from outlier_app.notes import Note
from outlier_app.phrases import counted
from outlier_app.read.sources import load_table, read_like
from outlier_app.result import Result, run
from outlier_app.settings import AUTOMATIC, ReadOptions
from outlier_app.store.reviews import ReviewFile

from .importing import (
    LOCAL_OWNER,
    exported_marks,
    import_earlier_marks,
    import_exported_marks,
    is_extract,
)
from .kept_settings import Given
from .matching import Match
from .reviewed import Review
from .run import PendingRun
from .standing import Grounds

if TYPE_CHECKING:
    from outlier_app.model import Model

LONG_TABLE = 100_000  # rows, from which pairing them is worth a thread


def open_match(
    source: Any,
    review: Path | str,
    key: Any = AUTOMATIC,
    options: ReadOptions | None = None,
    model: "Model | None" = None,
) -> Match:
    """Read the table, as the last one was where it leaves a doubt, and match it to its review."""
    with (file := ReviewFile(review)).reading() as records:
        spelling = records.settings().get("spelling", {})
    reader = partial(load_table, source, kinds=model.preparation.cell_types if model else None)
    spelling |= model.spelling if model else {}
    piped = isinstance(source, str) and source == "-"  # and so cannot be read a second time
    return Match.of(
        file, read_like({} if piped else spelling, reader, options or ReadOptions()), key
    )


def analyse(match: Match, given: Given) -> Result:
    """With the review's settings wherever none is given."""
    settings, notes = given.over(match.settings, match.table)
    # The match keeps both for later.
    with meanwhile(lambda: (match.pairing, match.digest), len(match.table) >= LONG_TABLE):
        result = run(match.table, settings)
    return reviewed(result, match, given.to_store(match.settings), notes)


def reviewed(
    result: Result,
    match: Match,
    settings: Mapping[str, Any] | None = None,
    notes: Sequence[Note] = (),
) -> Result:
    """The result under the review's verdicts. `settings` are stored when the run is recorded."""
    review = Review(result, PendingRun.of(match, result, settings or {}, notes))
    import_marks(review)
    return review.refreshed().result


def import_marks(review: Review, owner: str = LOCAL_OWNER) -> None:
    """Those in the table's own columns, and those of release 0.1. A note says how many."""
    match = review.match
    if count := take_marks(match) if is_extract(match) else import_exported_marks(review.grounds):
        review.notes.append(Note("review", f"Read {counted(count, 'mark')} back from the export."))
    try:
        if count := import_earlier_marks(review.grounds, owner):
            text = f"Copied {counted(count, 'mark')} from an earlier release into the review."
            review.notes.append(Note("review", text))
    except InputError as error:  # they stay where they are, and a later run tries again
        review.notes.append(Note("review", str(error)))


def take_marks(extract: Match) -> int:
    """Its few rows say nothing of what is odd, so each mark rests on what its row was seen with."""
    names = [name for name in extract.hashes.cells if name not in extract.key.columns]
    return import_exported_marks(Grounds(extract, {}, names))


def with_exported_marks(result: Result) -> Result:
    """Without a review, an export's marks hold for that table alone."""
    marks = exported_marks(result.table)
    return result.with_marks(marks) if marks else result


def recorded(result: Result) -> Result:
    """For Python, where a result is shown by returning it."""
    assert result.review is not None
    result.review.record()
    return result


def recorded_run(source: Any, review: Path | str, key: Any, by: "Given | Model") -> Result:
    if isinstance(by, Given):
        return recorded(analyse(open_match(source, review, key), by))
    match = open_match(source, review, key, model=by)
    return recorded(reviewed(by.apply(match.table), match))
