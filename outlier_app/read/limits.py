"""How large a table may be to be opened whole."""

from outlier_app.errors import InputError
from outlier_app.memory import free_memory

MAX_BYTES = 2 * 1024**3
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000

_ADVICE = "fit on a sample with score --fit-rows, which streams CSV and Parquet"


def check_bytes(count: int, name: str, state: str = "") -> None:
    if count > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of 2 GB{state}; {_ADVICE}.")


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows; {_ADVICE}.")


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")


def check_memory(needed: float, name: str) -> None:
    """`needed` is a low estimate in bytes, so that only tables that cannot fit are refused."""
    available = free_memory()
    if needed > available:
        raise InputError(
            f"{name} needs at least {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB are free; {_ADVICE}."
        )
