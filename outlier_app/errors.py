"""The error that users see."""


class InputError(ValueError):
    """Bad data or settings. The message is one line, written for the user."""
