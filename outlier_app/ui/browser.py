"""Who sent a request."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Browser:
    """What is kept for a browser that has the token is out of reach of the same one without it."""

    id: str  # a secret that tells one browser from another
    has_token: bool
