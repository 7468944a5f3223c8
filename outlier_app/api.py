"""What `import outlier_app` offers."""

from pathlib import Path
from typing import Any

from .comparison.runs import compare
from .model import Model
from .read.formats.databases import as_database
from .read.reading import read_table
from .read.sources import load_table
from .result import Result, run, run_reviewed, unreviewed
from .review.kept_settings import Given
from .settings import AUTOMATIC, Selection, Settings
from .ui.notebook import Dashboard, show_table

__all__ = ["Model", "Result", "analyze", "compare", "load_model", "read_table", "show"]


class _Default(str):
    """Tells a default from the same word given on purpose, which overrides a review's."""


_AUTO = _Default("auto")


@Settings.as_keywords
def analyze(
    data: Any,
    detector: Any = _AUTO,
    *,
    review: Path | str | None = None,
    key: Any = AUTOMATIC,
    table: str | None = None,
    query: str | None = None,
    **settings: Any,
) -> Result:
    """Score every row of a table. Bad data or settings raise `InputError`.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a file or of a folder of pictures, a database's
        address, or a bundled dataset's key.
    detector
        A key from `detectors.keys()`, or a PyOD or scikit-learn detector.
    review
        The file that keeps this table's settings, verdicts and corrections from run to run. It is
        made if need be. What this run flags counts as seen from the next run on.
    key
        The column, or columns, by which the review knows a row; None for its content.
    table, query
        The table to read from a database, or the SELECT to run on it.
    {settings}

    Examples
    --------
    >>> oa.analyze("stars", "lof", params={"n_neighbors": 20}, top=4)
    <Result: 4 of 47 rows flagged by Local outlier factor>
    """
    given = Given.of(detector=None if detector is _AUTO else detector, **settings)
    data = as_database(data, Selection.of(table=table, query=query))
    reviewed = run_reviewed(data, review, key, given)
    return unreviewed(run(data, given.settings)) if reviewed is None else reviewed


def load_model(path: Path | str) -> Model:
    """Open a saved model. No code in the file is run.

    Parameters
    ----------
    path
        What `Result.save` or `--save` wrote.

    Examples
    --------
    >>> oa.analyze("stars").save("stars.model")
    >>> oa.load_model("stars.model")
    <Model: Automatic, fitted on 47 rows>
    """
    return Model.load(path)


def show(
    data: Any, *, port: int | None = None, open_browser: bool = True, public_host: str | None = None
) -> Dashboard:
    """Open the dashboard, inline in a notebook or else in the browser, and return at once.

    A script that reaches its end keeps the dashboard up until Ctrl-C, or `close()`.

    Parameters
    ----------
    data
        As for `analyze`.
    port
        By default, the first free one from 8050.
    open_browser
        If False, the address is only printed.
    public_host
        The name under which a proxy offers the dashboard, such as `outliers.example.org`.

    Examples
    --------
    >>> dashboard = oa.show("stars", open_browser=False)
    Outlier App is running at http://127.0.0.1:...
    >>> dashboard.close()
    """
    return show_table(load_table(data), port, open_browser, public_host)
