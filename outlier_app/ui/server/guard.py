"""Who may talk to the server, and what its pages may load."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Flask, Response, g, request

BROWSER_COOKIE = "outlier-app-browser"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow


@dataclass(frozen=True)
class Access:
    host: str = "127.0.0.1"
    token: str | None = None  # required of everyone once the server is reachable from outside
    framed: bool = False  # whether a notebook may show the pages inside its own

    def knows(self, name: str) -> bool:
        """Whether a Host header names this machine. Any other name may be a rebound domain."""
        if is_loopback(name) or name == self.host.lower():
            return True
        if self.token is None:
            return False
        own = socket.gethostname().lower()
        return _address(name) is not None or name in (own, f"{own}.local", socket.getfqdn().lower())


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def guard(server: Flask, access: Access, script_hashes: Sequence[str]) -> None:
    """Also sets `g.browser`, a secret that tells one browser from another."""
    policy = "; ".join(
        [
            "default-src 'self'",
            # Plotly's WebGL code, which draws three columns, evaluates strings.
            f"script-src 'self' 'unsafe-eval' {' '.join(script_hashes)}",
            "style-src 'self' 'unsafe-inline'",
            "img-src 'self' data: blob:",
            "font-src 'self' data:",
            *([] if access.framed else ["frame-ancestors 'none'"]),
        ]
    )

    def token_cookie() -> str:
        return f"outlier-app-token-{request.environ['SERVER_PORT']}"

    def has_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (access.token or "").encode())

    def check() -> Response | None:
        host = request.headers.get("Host", "")
        named = re.fullmatch(r"\[([^\]]+)\](?::\d+)?|([^:]+)(?::\d+)?", host)
        if not named or not access.knows((named[1] or named[2]).lower()):
            return _refusal(400, "This server does not answer to that host name.")
        if request.origin is not None and request.origin.partition("://")[2] != host:
            return _refusal(403, "Requests from other sites are refused.")
        given = (request.args.get("token"), request.cookies.get(token_cookie()))
        if access.token and not any(map(has_token, given)):
            return _refusal(403, "Open the address that the server printed, with its token.")
        known = request.cookies.get(BROWSER_COOKIE, "")
        g.browser = known if re.fullmatch("[0-9a-f]{32}", known) else secrets.token_hex(16)
        return None

    # Ahead of Dash's own hooks, so that nothing runs for a stranger.
    server.before_request_funcs.setdefault(None, []).insert(0, check)

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if "browser" in g and response.mimetype == "text/html":
            # Inside a notebook's frame, browsers keep partitioned cookies only.
            response.set_cookie(
                BROWSER_COOKIE,
                g.browser,
                COOKIE_SECONDS,
                httponly=True,
                samesite="None" if access.framed else "Lax",
                partitioned=access.framed,
            )
            if access.token:
                response.set_cookie(token_cookie(), access.token, httponly=True, samesite="Lax")
        return response


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _refusal(status: int, message: str) -> Response:
    return Response(message, status, mimetype="text/plain")
