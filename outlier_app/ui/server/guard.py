"""Who may talk to the server, and what its pages may load."""

import re
import secrets
from collections.abc import Sequence
from functools import partial

from flask import Flask, Response, g, request

from ..browser import Browser
from .access import Access

BROWSER_COOKIE = "outlier-app-browser"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow
# A frame on plain HTTP gets no cookies, so there the token alone says who is asking.
NOTEBOOK_USER = Browser("notebook", has_token=True)


def guard(server: Flask, access: Access, script_hashes: Sequence[str]) -> None:
    """Also sets `g.browser`."""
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
    # Ahead of Dash's own hooks, so that nothing runs for a stranger.
    server.before_request_funcs.setdefault(None, []).insert(0, partial(_check, access))

    @server.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        if "browser" in g and response.mimetype == "text/html":
            _set_cookies(access, g.browser, response)
        return response


def _check(access: Access) -> Response | None:
    host, origin = request.headers.get("Host", ""), request.origin
    named = re.fullmatch(r"\[([^\]]+)\](?::\d+)?|([^:]+)(?::\d+)?", host)
    if not named or not access.knows((named[1] or named[2]).lower()):
        return _refusal(400, "This server does not answer to that host name. See --public-host.")
    if origin and origin != access.public_origin and origin.partition("://")[2] != host:
        return _refusal(403, "Requests from other sites are refused. See --public-host.")
    given = (request.args.get("token"), request.cookies.get(_token_cookie()))
    has_token = any(map(access.is_token, given))
    if access.shared and not has_token:
        return _refusal(403, "Open the address that the server printed, with its token.")
    if has_token and access.framed and not access.shared:
        g.browser = NOTEBOOK_USER
    elif re.fullmatch("[0-9a-f]{32}", known := request.cookies.get(BROWSER_COOKIE, "")):
        g.browser = Browser(known, has_token)
    else:
        g.browser = Browser(secrets.token_hex(16), has_token)
    return None


def _set_cookies(access: Access, browser: Browser, response: Response) -> None:
    # A frame keeps only partitioned cookies. Those are Secure, which Safari drops without TLS.
    partitioned = access.framed and access.encrypted
    set_cookie = partial(
        response.set_cookie,
        httponly=True,
        secure=access.encrypted,
        samesite="None" if partitioned else "Lax",
        partitioned=partitioned,
    )
    if browser is not NOTEBOOK_USER:
        set_cookie(BROWSER_COOKIE, browser.id, COOKIE_SECONDS)
    if browser.has_token:
        set_cookie(_token_cookie(), access.token)


def _token_cookie() -> str:
    """Servers on different ports of one machine share their cookies."""
    return f"outlier-app-token-{request.environ['SERVER_PORT']}"


def _refusal(status: int, message: str) -> Response:
    return Response(message, status, mimetype="text/plain")
