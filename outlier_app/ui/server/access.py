"""Under which names the server is reached, and the token that its user holds."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from outlier_app.errors import InputError

_PUBLIC_HOST = re.compile(r"(?:(https?)://)?([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    public_origin: str | None = None  # of a proxy in front of the server
    framed: bool = False  # whether a notebook may show the pages inside its own
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    @property
    def shared(self) -> bool:
        """Whether other machines can reach the server."""
        return self.public_origin is not None or not _is_loopback(self.host)

    @property
    def encrypted(self) -> bool:
        return (self.public_origin or "").startswith("https:")

    def knows(self, name: str) -> bool:
        """Whether a Host header names this server. Any other name may be a rebound domain."""
        public = urlsplit(self.public_origin or "").hostname
        if _is_loopback(name) or name in (self.host.lower(), public):
            return True
        if _is_loopback(self.host):
            return False
        own = socket.gethostname().lower()
        return _address(name) is not None or name in (own, f"{own}.local", socket.getfqdn().lower())

    def is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self.token.encode())

    def own_origin(self, port: int) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def address(self, port: int) -> str:
        return f"{self.public_origin or self.own_origin(port)}/?token={self.token}"


def origin_of(public_host: str) -> str:
    """As a browser writes it in its Origin header."""
    if not (parts := _PUBLIC_HOST.fullmatch(public_host.lower())):
        raise InputError(
            "The public host is a name such as outliers.example.org or "
            f"https://outliers.example.org:8443, without a path; got {public_host!r}."
        )
    scheme, name, port = parts[1] or "https", parts[2], parts[3] or ""
    return f"{scheme}://{name}{'' if port == _DEFAULT_PORTS[scheme] else port}"


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
