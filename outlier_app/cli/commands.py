"""The commands and their options. Each imports the module that does its work only when run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from outlier_app.importing import import_quickly
from outlier_app.options import Options
from outlier_app.settings import ReadOptions, Selection, Settings

from .console import long_work

PROGRAM = "outlier-app"

Chosen = TypeVar("Chosen", bound=Options)


def _declared(owner: type[Options], shared_only: bool = False) -> Iterator[click.Option]:
    """An option for each setting of `owner`. Their values stay text until `_gather`."""
    for option in owner.options().values():
        if shared_only and option.param.per_detector:
            continue
        default = "" if option.shape or option.default is None else f"  [default: {option.default}]"
        names = list(filter(None, (option.param.short, option.flag, option.name)))
        about = option.param.help + (" Repeatable." if option.shape else default)
        yield click.Option(names, multiple=True, metavar=option.metavar, help=about)
        if option.can_be_emptied:
            names = [f"--no-{option.flag[2:]}", f"no_{option.name}"]
            yield click.Option(names, is_flag=True, help=f"No {option.flag} at all.")


def _gather(owner: type[Chosen], given: dict[str, Any]) -> Chosen:
    texts = {
        option.key: given.get(name) or [""] * given.get(f"no_{name}", False)
        for name, option in owner.options().items()
    }
    return owner.from_texts(texts)


@contextmanager
def _working() -> Iterator[None]:
    with long_work():
        import_quickly("outlier_app.cli.scoring")
        yield


def _path(text: str) -> Path:
    return Path(text).expanduser()


_WRITING = [
    click.Option(
        ["-o", "--output"],
        metavar="FILE_OR_FOLDER",
        help="A .csv, .xlsx or .parquet file, or a folder for one file per input.",
    ),
    click.Option(
        ["--findings"],
        type=_path,
        metavar="FILE",
        help="A .csv, .xlsx or .parquet file of the odd cells and their expected values.",
    ),
    click.Option(["--flagged-only"], is_flag=True, help="Write only the flagged rows."),
    click.Option(
        ["--scheduler"], metavar="ADDRESS", help="Work on Dask: a scheduler's address, or local."
    ),
]
_ROUTINE = [
    click.Option(
        ["--review"],
        type=_path,
        metavar="FILE",
        help="Keeps settings, verdicts and what was seen from run to run. Made if need be.",
    ),
    click.Option(
        ["--key"],
        multiple=True,
        metavar="COLUMN",
        help="The column by which the review knows a row. Repeatable.  [default: auto]",
    ),
    click.Option(["--no-key"], is_flag=True, help="Know rows by their content."),
    click.Option(["--new-only"], is_flag=True, help="Write only the flagged rows not yet seen."),
    click.Option(
        ["--cleaned"],
        type=_path,
        metavar="FILE",
        help="Write the table with the review's corrections, and a log of them beside it.",
    ),
    click.Option(
        ["--fail-on"],
        type=click.Choice(["new", "any"]),
        help="Exit with status 1 for a finding not yet seen, or for any that is not dismissed.",
    ),
    click.Option(
        ["--summary"], type=_path, metavar="FILE", help="Write what is new as JSON; - prints it."
    ),
    *_declared(Selection),
]
_DETECTORS = click.Option(
    ["-d", "--detector", "detectors"],
    multiple=True,
    metavar="KEY",
    help="Once for each. It may carry settings: lof:n_neighbors=5:scale=none.",
)
_report = click.option(
    "--report", type=Path, metavar="FILE.html", help="Write a report that opens offline."
)


@click.command(
    short_help="Rank the rows of a table, and flag the outliers.",
    params=[*_declared(Settings), *_declared(ReadOptions), *_WRITING, *_ROUTINE],
)
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--fit-rows",
    type=click.IntRange(min=3),
    metavar="N",
    help="Fit on a sample of N rows, then score all in chunks.",
)
@_report
@click.option("--save", type=Path, metavar="MODEL", help="Save the model, for `apply`.")
def score(data: tuple[str, ...], fit_rows: int | None, scheduler: str | None, **given: Any) -> None:
    """Rank the rows of DATA, and flag the outliers.

    DATA is a file, a folder or zip of pictures, - for standard input, a database or a dataset's
    key; with --fit-rows, also a folder of tables, a glob or several files. The rows are written
    with outlier_score, outlier_rank, outlier_flag and outlier_reason beside them. Without -o, a
    pipe gets CSV and a terminal the top rows.
    """
    with _working():
        from . import scoring
        from .outputs import Outputs
        from .routine import Routine

        settings, reading = _gather(Settings, given), _gather(ReadOptions, given)
        settings.check()
        outputs = Outputs(
            given["output"],
            given["flagged_only"],
            given["report"],
            given["save"],
            given["findings"],
            Routine.of(given),
        )
        sources = scoring.sources_of(data, _gather(Selection, given))
        if fit_rows is not None:
            scoring.score_from_sample(sources, reading, settings, fit_rows, outputs, scheduler)
        elif scheduler is not None:
            raise click.UsageError("--scheduler needs --fit-rows")
        else:
            named = [x for x in Settings.options() if given[x] or given.get(f"no_{x}")]
            scoring.score_whole(sources, reading, settings, outputs, named)


@click.command(
    short_help="Run several detectors on one table.",
    params=[_DETECTORS, *_declared(Settings, shared_only=True), *_declared(ReadOptions)],
)
@click.argument("data")
@_report
def compare(data: str, detectors: tuple[str, ...], report: Path | None, **given: Any) -> None:
    """Run several detectors on DATA, and print a row for each.

    With known outliers, from --label or a dataset, it measures how well each finds them; it always
    measures how far they agree. A pipe gets CSV.
    """
    with _working():
        from .scoring import compare_detectors

        settings, reading = _gather(Settings, given), _gather(ReadOptions, given)
        compare_detectors(data, reading, settings, detectors, report)


@click.command(
    short_help="Score new rows with a saved model.",
    params=[*_WRITING, *_declared(ReadOptions), *_ROUTINE],
)
@click.argument("model", type=Path)
@click.argument("data", nargs=-1, required=True)
def apply(model: Path, data: tuple[str, ...], scheduler: str | None, **given: Any) -> None:
    """Score DATA with the columns, scaling, checks and cut saved in MODEL.

    DATA is files, folders or globs, - for standard input, a database or a dataset's key. Without
    --review, CSV, Parquet and databases are read in chunks, so they may be larger than memory.
    There is no outlier_rank. A rerun into a folder skips the files that are finished.
    """
    with _working():
        from .outputs import Outputs
        from .routine import Routine
        from .scoring import apply_model, sources_of

        outputs = Outputs(
            given["output"],
            given["flagged_only"],
            findings=given["findings"],
            routine=Routine.of(given),
        )
        sources = sources_of(data, _gather(Selection, given))
        apply_model(model, sources, _gather(ReadOptions, given), outputs, scheduler)


@click.command(short_help="Show the detectors or the bundled datasets.")
@click.argument("what", type=click.Choice(["detectors", "datasets"]))
def list_(what: str) -> None:
    """Show the detectors, with their parameters, or the bundled datasets."""
    # Each key starts a line, so that the output can be searched.
    if what == "detectors":
        from outlier_app.detectors import get, keys, pyod_keys

        listed = keys() + pyod_keys()
        width = max(map(len, listed)) + 2
        for key in listed:
            click.echo(f"{key:<{width}}{get(key).info.name}. {get(key).summary()}")
            for name, each in get(key).parameters().items():
                about = f"{each.param.help} ({each.allowed})"
                click.echo(f"{'':<{width}}  {name}={each.default}  {about}")
    else:
        from outlier_app.datasets.catalogue import DATASETS

        width = max(map(len, DATASETS)) + 2
        for key, dataset in DATASETS.items():
            known = "Outliers are known. " if dataset.labelled else ""
            click.echo(f"{key:<{width}}{dataset.name}. {dataset.about}")
            click.echo(f"{'':<{width}}  {known}{dataset.credit}")


COMMANDS = {"score": score, "compare": compare, "apply": apply, "list": list_}


class _WithCommands(click.Command):
    """A `click.Group` cannot tell its own optional argument from the name of a command."""

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_usage(ctx, formatter)
        formatter.write_usage(PROGRAM, "COMMAND [ARGS]...", prefix="   or: ")

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands (each has its own --help)"):
            formatter.write_dl([(name, each.short_help or "") for name, each in COMMANDS.items()])


@click.command(cls=_WithCommands)
@click.argument("file", nargs=-1, type=Path, metavar="[FILE]")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="By default, the first free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="HOST",
    help="Beyond this machine, every page needs the address's token.  [default: 127.0.0.1]",
)
@click.option(
    "--public-host",
    metavar="NAME",
    help="The name under which a TLS proxy offers the dashboard, such as outliers.example.org.",
)
@click.option(
    "--review", type=_path, metavar="FILE", help="Keep the verdicts here. Made if need be."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.version_option(package_name="outlier-app", prog_name=PROGRAM)
def dashboard(
    file: tuple[Path, ...],
    port: int | None,
    host: str,
    public_host: str | None,
    review: Path | None,
    no_browser: bool,
) -> None:
    """Open the dashboard, on FILE if one is given: a table, or a folder of pictures."""
    if file and not (file[0].is_file() or file[0].is_dir()):
        raise click.UsageError(
            f"{str(file[0])!r} is neither a file nor a command ({', '.join(COMMANDS)})"
        )
    if len(file) > 1:
        raise click.UsageError("The dashboard opens one file at a time")
    if review and not file:
        raise click.UsageError("--review needs the FILE that it is a review of")
    import_quickly("outlier_app.ui.server").serve(
        file[0] if file else None,
        host,
        port,
        not no_browser,
        public_host=public_host,
        review=review,
    )
