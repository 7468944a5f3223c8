"""Standard error: notes, errors and the progress bar."""

import signal
import sys
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from outlier_app import progress

_WITH_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
_WITHOUT_BAR = "{desc}... {elapsed}"
# These would reverse the rest of a line.
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "LRI", "RLI", "FSI", "PDF", "PDI"}


def printable(text: str) -> str:
    """One line in which nothing can act on a terminal: control codes are spelled out."""
    return "".join(
        ascii(char)[1:-1] if _is_control(char) else char for char in " ".join(text.split())
    )


def say(*lines: str) -> None:
    for line in lines:
        tqdm.write(printable(line), file=sys.stderr)


@contextmanager
def long_work() -> Iterator[None]:
    """Shows progress on a terminal, and lets `kill` clear up as Ctrl-C does."""
    # `disable=None` draws nothing unless standard error is a terminal.
    bar = tqdm(total=1, disable=None, leave=False, dynamic_ncols=True, bar_format="{desc}")

    def show(step: progress.Progress) -> None:
        bar.bar_format = _WITHOUT_BAR if step.fraction is None else _WITH_BAR
        bar.n = step.fraction or 0
        bar.set_description_str(printable(step.stage))

    def keep_time() -> None:
        while not finished.wait(1):
            bar.refresh()

    finished, clock = threading.Event(), threading.Thread(target=keep_time, daemon=True)
    clock.start()
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress.listening(None if bar.disable else show):
            yield
    finally:
        finished.set()
        clock.join()
        bar.close()
        signal.signal(signal.SIGTERM, earlier)


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cs")
        or unicodedata.bidirectional(char) in _DIRECTION_CONTROLS
    )
