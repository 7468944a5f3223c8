import io
import socket

import pandas as pd
import pytest

import outlier_app as oa
from outlier_app.ui.opening import _forwarding_page
from tests.browser.proxy import tls_proxy
from tests.browser.running import Server

SALARIES = pd.DataFrame({"salary": [31, 35, 33, 90, 32, 36], "years": [1, 4, 2, 3, 2, 6]})


def test_the_opened_file_and_the_marks_need_the_token(new_tab, tmp_path):
    SALARIES.to_csv(tmp_path / "payroll.csv", index=False)
    with Server(tmp_path, str(tmp_path / "payroll.csv")) as server:
        owner = new_tab(server.url)
        owner.page.goto(_forwarding_page(server.address).as_uri())
        owner.says("#headline", "of 6 rows")
        assert "token" not in owner.page.url
        owner.go("/?dataset=stars").page.keyboard.press("o")
        owner.says("#marking", "1 marked").settle().page.close()

        visitor, received = new_tab(server.url), []
        visitor.page.on("response", received.append)
        for address in ("/", "/?dataset=opened", "/compare?dataset=opened&token=guess"):
            received.clear()
            visitor.go(address).says("#message", "open the address that it printed")
            answers = "".join(each.text() for each in received if each.request.method == "POST")
            assert "log.Te" in answers
            assert "payroll" not in answers and "salary" not in answers
        visitor.go("/?dataset=stars").says("#headline", "of 47 rows")
        assert visitor.page.locator("#marking, #message").all_inner_texts() == ["", ""]
        visitor.page.keyboard.press("o")
        visitor.says("#message", "Marks need the address").settle().page.close()
        assert "403" in visitor.faults.pop()


@pytest.mark.parametrize("started_from", ["terminal", "python"])
def test_behind_a_tls_proxy(new_tab, tmp_path, started_from):
    SALARIES.to_csv(path := tmp_path / "payroll.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tls_proxy(port) as public_port:
        public = f"localhost:{public_port}"
        if started_from == "terminal":
            server = Server(tmp_path, str(path), "--port", str(port), "--public-host", public)
            address, stop = server.address, server.stop
        else:
            dashboard = oa.show(path, port=port, open_browser=False, public_host=public)
            address, stop = dashboard.url, dashboard.close
        try:
            assert address.startswith(f"https://{public}/?token=")
            tab = new_tab(f"https://{public}", ignore_https_errors=True)
            assert tab.context.request.get(tab.url).status == 403
            tab.go(address.removeprefix(tab.url)).says("#headline", "of 6 rows")
            tab.page.keyboard.press("o")
            tab.says("#marking", "1 marked")
            # Fetched apart, as the browser downloads nothing under an unknown certificate.
            link = tab.press("Export").download("CSV, all rows").url
            saved = pd.read_csv(io.StringIO(tab.context.request.get(link).text()))
            assert saved.salary.tolist() == SALARIES.salary.tolist()
            assert all(cookie["secure"] for cookie in tab.context.cookies())
            tab.settle().page.close()
        finally:
            stop()
