import socket

import pytest

from outlier_app.errors import InputError
from outlier_app.ui import server
from outlier_app.ui.server.app import create_app
from outlier_app.ui.server.guard import Access
from outlier_app.ui.services import Services


@pytest.fixture(scope="module")
def services():
    running = Services()
    running.runner.close()  # these requests never reach a worker
    yield running
    running.close()


@pytest.fixture(scope="module")
def local(services):
    return create_app(services, Access()).server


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


def test_a_shared_server_wants_its_token(services):
    app = create_app(services, Access("0.0.0.0", token="secret")).server
    client = app.test_client()
    for path in ("/", "/_dash-layout", "/assets/app.css", "/?token=wrong", "/?token=é"):
        assert client.get(path).status_code == 403
    assert client.get("/?token=secret").status_code == 200
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/?token=secret", headers={"Host": "other.example"}).status_code == 400
    assert app.test_client().get("/_dash-layout").status_code == 403


@pytest.mark.parametrize(("shared", "seen_by_other"), [(False, 1), (True, 0)])
def test_browsers_share_marks_only_on_their_own_machine(services, local, shared, seen_by_other):
    services.shared, table = shared, f"table-{shared}"
    first, other = local.test_client(), local.test_client()
    for client in (first, other):
        client.get("/")
    first.post("/marks", json={"do": "set", "table": table, "row": 3, "outlier": True})
    for client, count in ((first, 1), (other, seen_by_other)):
        owner = services.owner(client.get_cookie("outlier-app-browser").value)
        assert len(services.marks.marks(owner, table)) == count


def test_an_upload_cannot_choose_where_it_is_stored_or_be_downloaded(services, local, tmp_path):
    client = local.test_client()
    client.get("/")
    key = client.put("/upload", query_string={"name": f"{tmp_path}/a.csv"}, data=b"1").json["key"]
    held = services.files.sources(client.get_cookie("outlier-app-browser").value)[key]
    assert (held.name, held.path.name) == ("a.csv", key)
    assert not list(tmp_path.iterdir())
    assert client.get(f"/download/{key}").status_code == 404


@pytest.mark.parametrize("path", ["/marks", "/rows", "/leave"])
def test_a_malformed_request_is_refused(local, path):
    assert local.test_client().post(path, json={"row": "first"}).status_code == 400


def test_a_busy_default_port_moves_on_but_a_chosen_one_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr(server, "FIRST_PORT", port)
        with server._listen("127.0.0.1", None) as listener:
            assert listener.getsockname()[1] > port
        with pytest.raises(InputError, match=f"Port {port} is in use"):
            server._listen("127.0.0.1", port)
