"""A command written for the shell that the user has, so that each word arrives as it is."""

import re
import shlex
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil

_PLAIN = re.compile(r"--?[a-z][a-z-]*|\w[\w./\\:=+-]*", re.ASCII)


def users_shell() -> str:
    """A key of `QUOTING`. On Windows, that of the nearest shell among this process's ancestors."""
    if sys.platform != "win32":
        return "bash"
    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if (name := parent.name().lower().removesuffix(".exe")) in QUOTING:
                return name
    return "powershell"


def script(words: Sequence[str], comments: Sequence[str] = ()) -> str:
    """Lines to paste. Each of the `comments` starts with "# "."""
    shell = users_shell()
    if shell == "cmd":
        if re.search(r"[\r\n]", "".join(words)):
            words, comments = [], ["# A name holds a line break, which only Python can pass on."]
        comments = [comment.replace("#", "rem", 1) for comment in comments]
    command = " ".join(map(QUOTING[shell], words))
    return "\n".join(filter(None, [*comments, command]))


def _for_program(word: str) -> str:
    """A Windows program splits its own command line, in which backslashes escape only quotes.

    A quote is doubled, not escaped, so that a shell that counts quotes keeps in step.
    """
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def _for_cmd(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    # Quotes do not keep %NAME% from being replaced. A caret outside them does.
    return "^%".join(_for_program(part) if part else "" for part in word.split("%")) or '""'


def _for_pwsh(word: str) -> str:
    # PowerShell takes typographic quotes for plain ones.
    return (
        word
        if _PLAIN.fullmatch(word)
        else "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    )


def _for_windows_powershell(word: str) -> str:
    """Before version 7.3 it puts quotes around a word with spaces, and escapes nothing."""
    return _for_pwsh(_for_program(word) if re.search(r'"|\\\Z|\A\Z', word) else word)


QUOTING: dict[str, Callable[[str], str]] = {
    "bash": shlex.quote,
    "cmd": _for_cmd,
    "powershell": _for_windows_powershell,
    "pwsh": _for_pwsh,
}
