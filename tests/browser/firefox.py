"""The user's own Firefox, driven through WebDriver BiDi. Playwright needs a build of its own."""

import itertools
import json
import os
import re
import subprocess
from contextlib import contextmanager
from threading import Thread

from websockets.sync.client import connect

from tests.browser.running import PATIENCE

# Without DNS it reaches nothing but the server's number, whatever else it would like to fetch.
QUIET = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
REPORT_BLOCKED = """() => addEventListener("securitypolicyviolation",
    (event) => console.error(`Blocked: ${event.blockedURI}`))"""


@contextmanager
def open_firefox(program, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in QUIET.items())
    (profile / "user.js").write_text("\n".join(lines))
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    # The variable lets the preference turn Remote Settings off.
    variables = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    process = subprocess.Popen(
        [program, *options], stderr=subprocess.PIPE, text=True, env=variables
    )
    try:
        found = (re.search(r"BiDi listening on (ws://\S+)", line) for line in process.stderr)
        address = f"{next(filter(None, found))[1]}/session"
        Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would block it
        with connect(address, proxy=None, ping_interval=None, open_timeout=None) as socket:
            yield FirefoxTab(socket)
    finally:
        process.terminate()
        process.wait(timeout=60)


class FirefoxTab:
    def __init__(self, socket):
        self._socket, self._numbers, self._events = socket, itertools.count(), []
        prompts = {"unhandledPromptBehavior": {"file": "dismiss"}}
        self._send("session.new", capabilities={"alwaysMatch": prompts})
        self._send("session.subscribe", events=["log.entryAdded", "input.fileDialogOpened"])
        self._send("script.addPreloadScript", functionDeclaration=REPORT_BLOCKED)
        self._tab = {"context": self._send("browsingContext.create", type="tab")["context"]}
        size = {"width": 1280, "height": 720}
        self._send("browsingContext.setViewport", viewport=size, **self._tab)

    @property
    def faults(self):
        """Errors in the console, and exceptions that nothing caught."""
        return [each["text"] for each in self._events if each.get("level") == "error"]

    def go(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def until(self, expression):
        """The value of a JavaScript expression, once it is truthy."""
        script = f"""(async () => {{
            for (const end = Date.now() + {PATIENCE}; Date.now() < end; ) {{
                const value = {expression};
                if (value) return JSON.stringify(value);
                await new Promise((done) => setTimeout(done, 50));
            }}
        }})()"""
        answer = self._send(
            "script.evaluate", expression=script, target=self._tab, awaitPromise=True
        )
        assert "value" in answer.get("result", {}), (expression, answer, self.faults)
        return json.loads(answer["result"]["value"])

    def says(self, selector, text):
        found = f"document.querySelector({json.dumps(selector)})"
        self.until(f"{found}?.textContent.includes({json.dumps(text)})")

    def press(self, text):
        """Click the visible button or link that has this text."""
        box = self.until(f"""[...document.querySelectorAll("button, a")]
            .find((each) => each.checkVisibility() && each.textContent === {json.dumps(text)})
            ?.getBoundingClientRect()""")
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def click(self, x, y):
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        moves += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", moves)

    def type(self, text):
        self._act(
            "key", [{"type": how, "value": key} for key in text for how in ("keyDown", "keyUp")]
        )

    def upload(self, path):
        self.press("Open file")
        while not (dialogs := [each for each in self._events if "element" in each]):
            self._receive()
        self._send("input.setFiles", element=dialogs[-1]["element"], files=[str(path)], **self._tab)

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", actions=[source], **self._tab)

    def _send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := self._receive()).get("id") != number:
            pass
        assert message["type"] == "success", message
        return message["result"]

    def _receive(self):
        message = json.loads(self._socket.recv(timeout=2 * PATIENCE / 1000))
        if message["type"] == "event":
            self._events.append(message["params"])
        return message
