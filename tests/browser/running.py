"""A real server, started as a user starts it, and a page open on it."""

import os
import re
import subprocess
import sys

import psutil
from playwright.sync_api import expect

PATIENCE = 120_000  # milliseconds; a first run compiles the kernels
# Plotly loads on first use and draws in a queue, so a figure may show well after it has arrived.
SETTLED = """() => {
    const {busy, page} = document.body.dataset;
    if (busy !== "false" || document.querySelector(".dash-graph--pending")) return false;
    const plot = document.getElementById("plot");
    if (page !== "explore" || (plot && !plot.checkVisibility())) return true;
    const drawn = document.querySelector("#plot .js-plotly-plot")?.data;
    return drawn && drawn[0] === dash_component_api.getLayout("plot").props.figure.data?.[0];
}"""


class Server:
    def __init__(self, folder, *arguments):
        """`folder` holds the user's data (marks) and the server's temporary files."""
        self.temporary = folder / "temporary"
        self.temporary.mkdir(exist_ok=True)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "outlier_app", *arguments, "--no-browser"],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OUTLIER_APP_DATA": str(folder), "TMPDIR": str(self.temporary)},
        )
        self.address = re.search(r"https?://\S+", self.process.stdout.readline())[0]
        self.url = self.address.partition("/?")[0]

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class Tab:
    """A page in a browser of its own. It notes console errors and requests to other hosts."""

    def __init__(self, browser, address, **options):
        """With a token in `address`, the browser is one that has opened that address before."""
        self.url, _, query = address.partition("/?")
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        if query:
            self.context.request.get(address)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda note: note.type == "error" and self.faults.append(note.text))
        self.page.on("request", self._check_host)

    def _check_host(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.url + "/"):
            self.faults.append(f"A request left the server: {request.url}")

    def go(self, address):
        self.page.goto(self.url + address)
        return self.settle()

    def open(self, path, query=""):
        """Go straight to a file, for a test that is not about the upload."""
        sent = self.context.request.put(
            f"{self.url}/upload?name={path.name}", data=path.read_bytes()
        )
        return self.go(f"/?dataset={sent.json()['key']}&{query}")

    def settle(self):
        """Wait until the server has nothing more to send, and the page has drawn it."""
        self.page.wait_for_function(SETTLED)
        self.page.evaluate("new Promise(done => requestIdleCallback(done, {timeout: 1000}))")
        return self

    def press(self, name, **how):
        self.page.get_by_role("button", name=name, exact=True, **how).click()
        return self

    def choose(self, label, option):
        before = self.page.evaluate("location.href")
        self.page.get_by_role("combobox", name=label, exact=True).click()
        self.page.get_by_role("listbox").get_by_role("option", name=option, exact=True).click()
        self.page.wait_for_function("before => location.href !== before", arg=before)
        return self

    def upload(self, path, button="Open file"):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        with self.page.expect_response("**/upload?*"):
            chooser.value.set_files(path)
        self.page.wait_for_function("!oa.uploading")
        return self

    def download(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value

    def says(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)
        return self

    def cell(self, index, field):
        return self.page.locator(f"#ranking [row-index='{index}'] [col-id='{field}']")

    def traces(self):
        """The main plot's traces by name, with their points."""
        return self.page.evaluate(
            """Object.fromEntries(document.querySelector("#plot .js-plotly-plot")._fullData.map(
                ({name, type, x, y}) => [name, {type, x: [...x ?? []], y: [...y ?? []]}]))"""
        )

    def points(self):
        traces = self.traces()
        shown = [traces[name] for name in ("Flagged", "Not flagged") if name in traces]
        return sorted(
            point for trace in shown for point in zip(trace["x"], trace["y"], strict=True)
        )

    def pixel(self, x, y):
        """Where the main plot draws these values."""
        return self.page.evaluate(
            """([x, y]) => {
                const graph = document.querySelector("#plot .js-plotly-plot");
                const box = graph.querySelector(".nsewdrag").getBoundingClientRect();
                const {xaxis, yaxis} = graph._fullLayout;
                return [box.left + xaxis.d2p(x), box.top + yaxis.d2p(y)];
            }""",
            [x, y],
        )

    def drag(self, *places):
        first, *rest = (self.pixel(*place) for place in places)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.mouse.move(*pixel, steps=4)
        self.page.mouse.up()
        return self
