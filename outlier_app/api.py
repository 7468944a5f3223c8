"""The package's public face: the analysis, with conveniences from the layers above it."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import model, pipeline, result
from .comparison.runs import compare
from .figures import report
from .figures.scatter import result_figure
from .read.reading import read_table
from .read.sources import load_table
from .settings import Settings
from .table import Role
from .ui.notebook import Dashboard, show_table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = ["Model", "Result", "analyze", "compare", "load_model", "read_table", "show"]

ROWS_ON_DISPLAY = 10


class Result(result.Result):
    """What `analyze` found. `scores`, `ranks` and `flags` are arrays in the table's row order."""

    def plot(self) -> "Figure":
        """The rows in their own two columns, or in PCA, coloured by score."""
        from plotly.graph_objects import Figure  # slow to import

        return Figure(result_figure(self))

    def save(self, path: Path | str) -> None:
        """Store the preparation, the detector and the cut, for `load_model`."""
        model.Model.of(self).save(path)

    def report(self, path: Path | str) -> None:
        """Write one HTML file that opens offline."""
        inputs = [self.table.path] if self.table.path else []
        report.write_report(partial(report.report_html, self), path, inputs)

    def _repr_html_(self) -> str:
        top = report.top_rows(self, self.order[:ROWS_ON_DISPLAY])
        return report.paragraph(self.headline) + report.table_html(top) + report.bullets(self.notes)


class Model(model.Model):
    """A saved model. `apply` scores new rows with its preparation and cut."""

    def apply(self, data: Any) -> Result:
        return _public(super().apply(data))


def analyze(
    data: Any,
    detector: Any = "auto",
    *,
    params: Mapping[str, Any] | None = None,
    scale: str = "standard",
    top: str | float = "auto",
    seed: int = 0,
    label: str | None = None,
    ignore: str | Iterable[str] | None = None,
    missing: Any = None,
    roles: Mapping[str, Role] | None = None,
    log: str | Iterable[str] | None = None,
) -> Result:
    """Score every row of a DataFrame, a 2-D array, a file or a bundled dataset.

    detector: a key from `detectors.keys()`, or a PyOD or scikit-learn detector.
    params:   the detector's parameters, by name.
    scale:    "standard", "robust", "minmax" or "none".
    top:      how many rows to flag: "auto", a share such as "5%", or a count.
    label:    "COLUMN" or "COLUMN=VALUE", the known outliers. It is never scored.
    ignore:   columns to leave out.
    missing:  values that stand for a gap, such as -999.
    roles:    a role for each column whose own was guessed wrongly.
    log:      columns to put on a log scale.

    Raises `InputError` on bad data or settings.
    """
    settings = Settings.of(
        detector=detector,
        params=params,
        scale=scale,
        top=top,
        seed=seed,
        label=label,
        ignore=ignore,
        missing=missing,
        roles=roles,
        log=log,
    )
    return _public(pipeline.run(data, settings))


def load_model(path: Path | str) -> Model:
    """Open what `Result.save` or `--save` wrote. No code in the file is run."""
    return Model.load(path)


def show(data: Any, *, port: int | None = None, open_browser: bool = True) -> Dashboard:
    """Open the dashboard on `data`, inline in a notebook or else in the browser, and return.

    A script that reaches its end keeps the dashboard up until Ctrl-C, or `close()`.
    """
    return show_table(load_table(data), port, open_browser)


def _public(found: result.Result) -> Result:
    return Result(**{field.name: getattr(found, field.name) for field in fields(found)})
