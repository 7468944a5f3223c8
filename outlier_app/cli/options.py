"""The options that several commands share, and what they are gathered into."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from outlier_app.options import Option, Options

Chosen = TypeVar("Chosen", bound=Options)
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def declared(owner: type[Options], shared_only: bool = False) -> Decorator:
    """An option for each setting of `owner`. Their values stay text until `gather`."""
    chosen = (o for o in owner.options().values() if not (shared_only and o.param.per_detector))
    return _together(*(decorator for option in chosen for decorator in _decorators(option)))


def gather(owner: type[Chosen], given: dict[str, Any]) -> Chosen:
    return owner.from_texts(
        {
            option.key: given.get(name) or [""] * given.get(f"no_{name}", False)
            for name, option in owner.options().items()
        }
    )


def _decorators(option: Option) -> Iterator[Decorator]:
    default = "" if option.shape or option.default is None else f"  [default: {option.default}]"
    names = filter(None, (option.param.short, option.flag, option.name))
    about = option.param.help + (" Repeatable." if option.shape else default)
    yield click.option(*names, multiple=True, metavar=option.metavar, help=about)
    if option.can_be_emptied:
        flag = option.flag.replace("--", "--no-")
        yield click.option(
            flag, f"no_{option.name}", is_flag=True, help=f"No {option.flag} at all."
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
