"""Standard error: notes, errors and the progress bar."""

import os
import signal
import sys
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from outlier_app import progress

FOUND = 1  # the exit status under --fail-on

_WITH_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
_WITHOUT_BAR = "{desc}... {elapsed}"
# `kill`, a closed terminal, and Ctrl-Break on Windows.
_STOPS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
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


def drop_unwritten_output() -> None:
    """Python would fail to flush it once more as it exits, with a message of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def long_work() -> Iterator[None]:
    """Shows progress on a terminal, and clears up however the user stops it."""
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
    try:
        with _stopping_as_on_ctrl_c(), progress.listening(None if bar.disable else show):
            yield
    finally:
        finished.set()
        clock.join()
        bar.close()


@contextmanager
def _stopping_as_on_ctrl_c() -> Iterator[None]:
    def stop(*_: object) -> None:
        # A closed terminal sends its signal twice, and the second would cut the clearing up short.
        for number in earlier:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    # Under nohup, the work is to go on.
    earlier = {n: signal.getsignal(n) for n in _STOPS if signal.getsignal(n) != signal.SIG_IGN}
    for number in earlier:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cs")
        or unicodedata.bidirectional(char) in _DIRECTION_CONTROLS
    )
