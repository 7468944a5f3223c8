"""The error that users see."""

import re

# A path has lost one slash of an address.
_PASSWORD = re.compile(r"(?i)(\b[a-z][\w+]+:[/\\]+[^\s:/@]*:)(?!\d+/).*(?=@)|(password ?= ?)\S+")


class InputError(ValueError):
    """Bad data or settings. The message is one line, written for the user."""

    def __init__(self, *arguments: object) -> None:
        super().__init__(*(without_password(x) if isinstance(x, str) else x for x in arguments))


def without_password(message: str) -> str:
    """Messages quote what was given, and a database's address may be given in place of any file."""
    return _PASSWORD.sub(r"\1\2***", message)
