"""Drives headless Chromium through its DevTools pipe, which opens no port."""

import base64
import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-smooth-scrolling",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

KEY_CODES = {"Tab": 9, "Enter": 13, "PageDown": 34, "End": 35, "Home": 36}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """One tab. It fails if the page throws, opens a dialog, or asks for any other file."""

    def __enter__(self):
        signal.alarm(180)
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (theirs_in, ours_out), (ours_in, theirs_out) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (theirs_in, theirs_out)]
        program = next(filter(None, map(shutil.which, NAMES)))
        self.process = subprocess.Popen(
            ["bash", "-c", f'exec "$@" 3<&{ends[0]} 4>&{ends[1]}', "-", program, *FLAGS],
            env=os.environ | {"HOME": self.home.name},
            pass_fds=ends,
            stderr=subprocess.DEVNULL,
        )
        for end in [*ends, theirs_in, theirs_out]:
            os.close(end)
        self.commands, self.replies = os.fdopen(ours_out, "wb"), ours_in
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.resize(1500, 1000)
        return self

    def __exit__(self, *_):
        # It ends when its pipe does.
        self.commands.close()
        self.process.wait()
        self.home.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            chunk = os.read(self.replies, 1 << 20)
            assert chunk, "the browser has ended"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        assert event not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), message
        if event == "Network.requestWillBeSent":
            assert message["params"]["request"]["url"] == self.url, message
        self.events.append(event)
        return message

    def call(self, method, **params):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (message := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def set_scheme(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def value(self, script):
        result = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def settle(self):
        """Returns once a frame has been drawn."""
        self.value("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def open(self, path, fragment=""):
        """As a new document, also where only the fragment differs."""
        self.url = Path(path).resolve().as_uri()
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=self.url + fragment)

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while "Page.loadEventFired" not in self.events:
            self.receive()
        self.settle()

    def back(self):
        self.value("""new Promise((done) => {
            addEventListener("hashchange", () => done(), {once: true});
            history.back(); })""")

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = {"text": "\r"} if key == "Enter" else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", **event, **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def type(self, selector, text):
        """In place of what the field holds."""
        self.value(f"document.querySelector({json.dumps(selector)}).select()")
        self.call("Input.insertText", text=text)

    def in_sight(self, selector):
        """The texts of the elements that no scrolling hides."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((e) => {{
            const box = e.getBoundingClientRect();
            return e.contains(document.elementFromPoint(box.left + 9, box.top + box.height / 2));
            }}).map((e) => e.textContent)""")

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.value(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((e) => e.getClientRects().length).map((e) => e.textContent)""")

    def click(self, selector, text=""):
        """With the mouse, on the first element that matches and holds the text."""
        x, y = self.value(f"""{{
            const found = [...document.querySelectorAll({json.dumps(selector)})]
                .find((e) => e.textContent.includes({json.dumps(text)}));
            found.scrollIntoView({{block: "center"}});
            const box = found.getBoundingClientRect();
            [box.left + Math.min(20, box.width / 2), box.top + Math.min(8, box.height / 2)] }}""")
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)
        self.settle()

    def screenshot(self, path):
        self.settle()
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
