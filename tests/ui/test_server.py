import errno
import html
import mimetypes
import queue
import re
import socket
import stat
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from outlier_app.errors import InputError
from outlier_app.ui import opening, server
from outlier_app.ui.browser import Browser
from outlier_app.ui.explore.page import EXPLORE
from outlier_app.ui.server.access import Access, origin_of
from outlier_app.ui.server.app import create_app
from outlier_app.ui.services import Services
from tests.ui.asking import BROWSER, ask, new_update


@pytest.fixture(scope="module")
def services():
    running = Services()
    running.runner.close()  # these requests never reach a worker
    yield running
    running.close()


@pytest.fixture(scope="module")
def local(services):
    return create_app(services, Access(token="secret")).server


def mark_on_stars(app):
    reply = ask(app, "detector=knn")[0]
    return {
        "do": "set",
        "table": reply["table"],
        "query": "detector=knn",
        "row": 3,
        "outlier": True,
    }


def marks_on_stars(app, browser):
    EXPLORE.render(update := new_update(app, "detector=knn", browser=browser))
    return update.reply.marks.outliers


def browser_of(client):
    return Browser(client.get_cookie("outlier-app-browser").value, has_token=True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8050"}, 200),
        ({"Host": "[::1]:8050"}, 200),
        ({"Host": "localhost:8050", "Origin": "http://localhost:8050"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example:8050"}, 400),
        ({"Host": "localhost:8050", "Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8050", "Origin": "http://localhost:9999"}, 403),
        ({"Host": "localhost:8050", "Origin": "null"}, 403),
    ],
)
def test_only_this_machine_and_this_site_are_answered(local, headers, status):
    client = local.test_client()
    assert client.get("/", headers=headers).status_code == status
    assert client.put("/upload?name=a.csv", data=b"a", headers=headers).status_code == status


@pytest.mark.parametrize("reach", [{"host": "0.0.0.0"}, {"public_origin": "http://public.example"}])
def test_a_shared_server_wants_its_token(services, reach):
    app = create_app(services, Access(**reach, token="secret")).server
    client = app.test_client()
    for path in ("/", "/_dash-layout", "/assets/app.css", "/?token=wrong", "/?token=é"):
        assert client.get(path).status_code == 403
    assert client.get("/?token=secret").status_code == 200
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/?token=secret", headers={"Host": "other.example"}).status_code == 400
    assert app.test_client().get("/_dash-layout").status_code == 403


@pytest.mark.parametrize(("shared", "seen_by_other"), [(False, 1), (True, 0)])
def test_browsers_share_marks_only_on_their_own_machine(app, shared, seen_by_other):
    local = create_app(app, Access(token="secret")).server
    app.shared, change = shared, mark_on_stars(app)
    first, other = local.test_client(), local.test_client()
    for client in (first, other):
        client.get("/?token=secret")
    first.post("/marks", json=change)
    for client, count in ((first, 1), (other, seen_by_other)):
        assert len(marks_on_stars(app, browser_of(client))) == count


def test_an_upload_cannot_choose_where_it_is_stored_or_be_downloaded(services, local, tmp_path):
    client = local.test_client()
    client.get("/")
    key = client.put("/upload", query_string={"name": f"{tmp_path}/a.csv"}, data=b"1").json["key"]
    held = services.files.sources(browser_of(client))[key]
    assert (held.name, held.path.name) == ("a.csv", key)
    assert not list(tmp_path.iterdir())
    assert client.get(f"/download/{key}").status_code == 404


@pytest.mark.parametrize("path", ["/update/explore", "/marks", "/rows", "/leave"])
def test_a_malformed_request_is_refused(local, path):
    assert local.test_client().post(f"{path}?token=secret", json={"row": "x"}).status_code == 400


def test_a_busy_default_port_moves_on_but_a_chosen_one_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(server, "FIRST_PORT", port)
        with server._listen("127.0.0.1", None) as listener:
            assert listener.getsockname()[1] > port
        with pytest.raises(InputError, match=f"Port {port} is in use"):
            server._listen("127.0.0.1", port)


def test_reserved_ports_are_passed_over(monkeypatch):
    def create_server(address, family, real=socket.create_server):
        if address[1]:
            raise OSError(errno.EACCES, "Permission denied")
        return real(address, family=family)

    monkeypatch.setattr(socket, "create_server", create_server)
    with server._listen("127.0.0.1", None) as listener:
        assert listener.getsockname()[1] > 0
    with pytest.raises(InputError, match="Port 8050 is reserved"):
        server._listen("127.0.0.1", 8050)


@pytest.mark.parametrize("do", ["set", "undo", "clear"])
def test_marks_change_only_with_the_token(app, do):
    client, change = (
        create_app(app, Access(token="secret")).server.test_client(),
        mark_on_stars(app),
    )
    assert client.post("/marks?token=secret", json=change).status_code == 200
    assert "secret" not in str(client.get("/?token=guess").headers)
    refused = client.post("/marks", json=change | {"do": do, "row": 4})
    assert (refused.status_code, "token" in refused.json["error"]) == (403, True)
    assert marks_on_stars(app, BROWSER) == [3]


def test_scripts_keep_their_type_where_the_system_calls_them_text(services):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    client = create_app(services, Access()).server.test_client()
    page = client.get("/").text
    for pattern, expected in (
        (r'script src="(.*?)"', "text/javascript"),
        (r'"([^"]*\.css[^"]*)"', "text/css"),
    ):
        assert {client.head(path).mimetype for path in re.findall(pattern, page)} == {expected}


@pytest.mark.parametrize(
    ("public", "attributes"),
    [
        (None, {"SameSite=Lax"}),
        ("https://public.example", {"SameSite=None", "Secure", "Partitioned"}),
    ],
)
def test_a_notebooks_cookies_are_secure_only_behind_tls(services, public, attributes):
    app = create_app(services, Access(public_origin=public, framed=True, token="secret")).server
    for query in ("?token=secret", ""):
        for cookie in app.test_client().get(f"/{query}").headers.getlist("Set-Cookie"):
            assert set(re.findall(r"SameSite=\w+|Secure|Partitioned", cookie)) == attributes


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("Public.Example", "https://public.example"),
        ("https://public.example:443/", "https://public.example"),
        ("public.example:8443", "https://public.example:8443"),
        ("http://[fd00::1]:80", "http://[fd00::1]"),
    ],
)
def test_the_public_host_is_answered_whichever_host_the_proxy_sends(services, given, origin):
    client = create_app(
        services, Access(public_origin=origin_of(given), token="t")
    ).server.test_client()

    def status(host, sender):
        return client.get("/?token=t", headers={"Host": host, "Origin": sender}).status_code

    public = urlsplit(origin).netloc
    for host in (public, public.removesuffix(":8443"), "127.0.0.1:8050"):
        assert (status(host, origin), status(host, "https://other.example")) == (200, 403)
    assert status("other.example", origin) == 400


@pytest.mark.parametrize("given", ["", "public.example/app", "ftp://public.example", "a b"])
def test_what_is_no_host_is_refused(given):
    with pytest.raises(InputError, match="without a path"):
        origin_of(given)


def test_the_browser_is_started_without_the_token_among_its_arguments(monkeypatch):
    opened, address = queue.Queue(), Access().address(8050)
    monkeypatch.setattr(opening.webbrowser, "open", opened.put)
    opening.open_in_browser(address)
    argument = opened.get(timeout=30)
    page = Path(urlsplit(argument).path)
    assert address.partition("token=")[2] not in argument
    assert f"0;url={html.escape(address)}" in page.read_text()
    assert stat.S_IMODE(page.stat().st_mode) == 0o600


def test_uploads_lie_in_a_private_folder(services):
    assert stat.S_IMODE(services.files.folder.stat().st_mode) == 0o700
