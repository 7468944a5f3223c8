"""The options that several commands share, and what they are gathered into."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from outlier_app.settings import ReadOptions, Settings

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """Split at the last equals sign, since a column's name may hold one."""
    for each in given:
        if "=" not in each:
            raise click.BadParameter(f"write it as {option.metavar}; got {each!r}")
    return {name: value for name, _, value in (each.rpartition("=") for each in given)}


reading = _together(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or windows-1252."),
    click.option("--separator", metavar="CHAR", help="Such as ';' or tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--header-row",
        type=click.IntRange(min=0),
        metavar="N",
        help="The row with the names, counted from 1; 0 for none.",
    ),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2025."),
)

analysing = _together(
    click.option(
        "--scale",
        default="standard",
        metavar="standard|robust|minmax|none",
        help="How to scale the columns.  [default: standard]",
    ),
    click.option(
        "--top", default="auto", metavar="auto|5%|20", help="How many to flag.  [default: auto]"
    ),
    click.option("--seed", type=int, default=0, metavar="N", help="Seeds all that is random."),
    click.option(
        "--label", metavar="COLUMN[=VALUE]", help="Marks the known outliers; it is never scored."
    ),
    click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column unscored."),
    click.option("--missing", multiple=True, metavar="VALUE", help="A code for a missing value."),
    click.option(
        "--role",
        "roles",
        multiple=True,
        metavar="COLUMN=ROLE",
        callback=pairs,
        help="number, category, date, identifier, text, label or ignored.",
    ),
    click.option("--log", multiple=True, metavar="COLUMN", help="Put a column on a log scale."),
    click.option("--no-log", is_flag=True, help="Drop the log scales that a dataset brings."),
)

writing = _together(
    click.option(
        "-o",
        "--output",
        metavar="FILE_OR_FOLDER",
        help="A .csv, .xlsx or .parquet file, or a folder for one file per input.",
    ),
    click.option("--flagged-only", is_flag=True, help="Write only the flagged rows."),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Work on Dask: a scheduler's address, or local."
    ),
)

report = click.option(
    "--report", type=Path, metavar="FILE.html", help="Write a report that opens offline."
)


def read_options(given: dict[str, Any]) -> "ReadOptions":
    from outlier_app.settings import ReadOptions

    return ReadOptions(**{field.name: given[field.name] for field in fields(ReadOptions)})


def settings(given: dict[str, Any]) -> "Settings":
    from outlier_app.settings import Settings

    chosen = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    return Settings(**{**chosen, "log": given["log"] or (() if given["no_log"] else None)})
