"""Chromium and Firefox behind one small interface, with their background networking off.

Playwright drives Chromium. It cannot drive a stock Firefox, so that is spoken to in WebDriver BiDi.
"""

import itertools
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

PATIENCE = 90
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


def patiently(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "the browser did not get there"
        time.sleep(0.03)
    return found


class Browser:
    """`complaints` are errors, warnings and dialogs, and `requests` the addresses asked for."""

    def __init__(self):
        self.complaints, self.requests = [], []

    def wait_for(self, expression):
        return patiently(lambda: self.evaluate(expression))

    def texts(self, selector):
        every = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{every}.map(each => each.textContent)")


class Chromium(Browser):
    def __init__(self, page):
        super().__init__()
        self.page = page
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("dialog", lambda dialog: (self.complaints.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))
        self.open, self.evaluate, self.click = page.goto, page.evaluate, page.click

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def type(self, selector, text):
        self.page.fill(selector, text)

    def mouse(self, *points):
        """Move to the first point, and drag from there to the others."""
        self.page.mouse.move(*points[0])
        if len(points) > 1:
            self.page.mouse.down()
            for point in points[1:]:
                self.page.mouse.move(*point)
            self.page.mouse.up()

    def download(self, selector):
        with self.page.expect_download() as download:
            self.click(selector)
        return download.value.suggested_filename, download.value.path().read_bytes()


class Firefox(Browser):
    def __init__(self, socket, downloads):
        super().__init__()
        self.socket, self.downloads, self.numbers = socket, downloads, itertools.count()
        self.call("session.new", capabilities={})
        events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("session.subscribe", events=events, contexts=[self.context])

    def call(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            if message["method"] == "network.beforeRequestSent":
                self.requests.append(message["params"]["request"]["url"])
            else:
                self.complaints.append(message["params"].get("text", "a dialog"))
        assert message["type"] == "success", message
        return message["result"]

    def open(self, address):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def evaluate(self, expression):
        wrapped = f"(async () => JSON.stringify((await ({expression})) ?? null))()"
        target = {"context": self.context}
        answer = self.call("script.evaluate", expression=wrapped, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", context=self.context, viewport=size)

    def click(self, selector):
        point = self.evaluate(f"""(() => {{
            const found = document.querySelector({json.dumps(selector)});
            found.scrollIntoView({{block: "center", inline: "end"}});
            const box = found.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        self.mouse(point, point)

    def type(self, selector, text):
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        backspace, kinds = "\ue003", ("keyDown", "keyUp")
        self.act(
            "key", [{"type": kind, "value": key} for key in backspace + text for kind in kinds]
        )

    def mouse(self, *points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.act("pointer", [first, down, *rest, up] if rest else [first])

    def act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])

    def download(self, selector):
        def finished():
            files = list(self.downloads.iterdir())
            return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size

        self.click(selector)
        patiently(finished)
        (file,) = self.downloads.iterdir()
        data = file.read_bytes()
        file.unlink()
        return file.name, data


@contextmanager
def chromium(folder):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield Chromium(
            playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS).new_page()
        )


@contextmanager
def firefox(folder):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox")
    connect = pytest.importorskip("websockets.sync.client").connect
    profile, downloads, log = folder / "profile", folder / "downloads", folder / "log"
    profile.mkdir(), downloads.mkdir()
    settings = FIREFOX_SETTINGS | {"browser.download.dir": str(downloads)}
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [
        program,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port=0",
    ]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            address = patiently(lambda: re.search(r"ws://127\.0\.0\.1:\d+\b", log.read_text()))[0]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket, downloads)
        finally:
            process.terminate()
