"""What `import outlier_app` offers."""

from pathlib import Path
from typing import Any

from .comparison.runs import compare
from .model import Model
from .read.reading import read_table
from .read.sources import load_table
from .result import Result, run
from .settings import Settings
from .ui.notebook import Dashboard, show_table

__all__ = ["Model", "Result", "analyze", "compare", "load_model", "read_table", "show"]


@Settings.as_keywords
def analyze(data: Any, detector: Any = "auto", **settings: Any) -> Result:
    """Score every row of a table. Bad data or settings raise `InputError`.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a file or of a folder of pictures, or a bundled
        dataset's key.
    detector
        A key from `detectors.keys()`, or a PyOD or scikit-learn detector.
    {settings}

    Examples
    --------
    >>> oa.analyze("stars", "lof", params={"n_neighbors": 20}, top=4)
    <Result: 4 of 47 rows flagged by Local outlier factor>
    """
    return run(data, Settings.of(detector=detector, **settings))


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
