"""The `outlier-app` command: thin, over the same `Result` as the pages.

`commands` declares the options and imports nothing slow, so that `--help` answers at once.
"""

import errno
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

import click

from outlier_app.errors import InputError, without_password

from .commands import COMMANDS, PROGRAM, dashboard
from .console import drop_unwritten_output, say

BAD_INPUT = 2
CRASHED = 70  # Python's own 1 would pass for a finding
INTERRUPTED = 130


def main() -> None:
    gc.set_threshold(50_000)  # tables are arrays, so little garbage comes of many new objects
    # Once it has freed a block this large, glibc reuses smaller ones, and spares their page faults.
    bytes(31 << 20)
    try:
        sys.exit(run(sys.argv[1:]))
    except Exception:
        print(without_password(traceback.format_exc()), end="", file=sys.stderr)
        sys.exit(CRASHED)
    finally:
        gc.freeze()  # or the interpreter would search every module for garbage as it ends


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    words = list(arguments)
    command: click.Command = dashboard
    name = PROGRAM
    if words and words[0] in COMMANDS:
        command, name = COMMANDS[words[0]], f"{PROGRAM} {words.pop(0)}"
    try:
        # Not `command.main`: it reports bad usage in several lines, and Ctrl-C with status 1.
        with command.make_context(name, words, help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
        sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        return _refuse(f"{error.format_message().rstrip('.')}. See '{name} --help'.")
    except InputError as error:
        return _refuse(str(error))
    except BrokenPipeError:
        drop_unwritten_output()  # the reader closed the pipe
    except OSError as error:
        drop_unwritten_output()
        if error.errno in (errno.ENOSPC, errno.EFBIG) and not error.filename:
            return _refuse(f"Cannot write the output: {os.strerror(error.errno).lower()}.")
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _refuse("The table does not fit in memory. `score --fit-rows N` fits on a sample.")
    except KeyboardInterrupt:
        with suppress(OSError):  # the terminal may be gone
            say("Interrupted.")
        return INTERRUPTED
    return 0


def _refuse(message: str) -> int:
    say(f"Error: {without_password(message)}")
    return BAD_INPUT
