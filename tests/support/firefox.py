"""Debian's Firefox, kept to this machine and driven through WebDriver BiDi, which needs no driver program.

Playwright drives only its own patched build. The protocol is at https://www.w3.org/TR/webdriver-bidi/.
"""

import itertools
import json
import os
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.programs import need
from tests.support.service import until

PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
    "dom.w3c_touch_events.enabled": 1,
    "ui.prefersReducedMotion": 1,
}
KEYS = {"Enter": "\ue006"}
PATIENCE = 180


@contextmanager
def firefox(folder):
    path, log = need("firefox-esr"), folder / "log"
    profile, downloads = folder / "profile", folder / "downloads"
    profile.mkdir()
    downloads.mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=os.environ | {"HOME": str(folder)}
        )

    def listening():
        assert process.poll() is None, log.read_text()
        return re.search(r"listening on (ws://\S+)\n", log.read_text())

    try:
        with connect(
            f"{until(listening)[1]}/session", proxy=None, ping_interval=None, max_size=None
        ) as socket:
            yield Tab(socket, downloads)
    finally:
        process.terminate()
        process.wait(PATIENCE)


class Tab:
    """Elements are named by CSS selectors, and waited for. The page's errors are added to `faults`."""

    def __init__(self, socket, downloads):
        self.socket, self.downloads, self.numbers, self.faults = socket, downloads, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **parameters):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    @property
    def url(self):
        """Known also while one page gives way to the next."""
        return self.send("browsingContext.getTree")["contexts"][0]["url"]

    def resize(self, viewport):
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        source = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        reply = self.send(
            "script.evaluate", expression=source, target={"context": self.context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def read(self, selector, expression):
        """`expression` of the first `element` that matches."""
        find = f"document.querySelector({json.dumps(selector)})"
        return until(lambda: self.evaluate(f"(element => element && [{expression}])({find})"))[0]

    def expect(self, selector, text):
        until(lambda: text in self.read(selector, "element.textContent"))

    def box(self, selector):
        return self.read(selector, "element.getBoundingClientRect()")

    def point(self, selector, across=0.5, down=0.5):
        """A point of an element, which is scrolled into view."""
        self.read(selector, "element.scrollIntoView({block: 'nearest'})")
        box = self.box(selector)
        return round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])

    def drag(self, *paths, pointer="mouse"):
        """Press at the first point of each path, and let go at its last. Several fingers move at once."""

        def source(number, path):
            first, *rest = ({"type": "pointerMove", "x": x, "y": y} for x, y in path)
            return {
                "type": "pointer",
                "id": f"{pointer} {number}",
                "parameters": {"pointerType": pointer},
                "actions": [
                    first,
                    {"type": "pointerDown", "button": 0},
                    *rest,
                    {"type": "pointerUp", "button": 0},
                ],
            }

        self.send(
            "input.performActions",
            context=self.context,
            actions=[*itertools.starmap(source, enumerate(paths))],
        )

    def click(self, selector):
        self.drag([self.point(selector)])

    def press(self, *keys):
        strokes = [{"type": way, "value": KEYS.get(key, key)} for key in keys for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.send("input.performActions", context=self.context, actions=[keyboard])

    def downloaded(self, selector):
        """The bytes of the file that a click saves."""

        def finished():
            files = set(self.downloads.iterdir()) - before
            return len(files) == 1 and (file := files.pop()).suffix != ".part" and file.read_bytes()

        before = set(self.downloads.iterdir())
        self.click(selector)
        return until(finished)
