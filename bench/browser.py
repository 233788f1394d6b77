"""Headless Chromium, driven through its debugging pipe, so that it needs no driver or package."""

import base64
import json
import os
import select
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import Void, require, scratch

PATIENCE_SECONDS = 120
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    # Whatever a page asks for is counted, and nothing leaves the machine.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    """One tab."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._unread = b""
        self._calls = 0
        self._events: list[Any] = []
        self._session: dict[str, str] = {}
        tab = self._call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self._call("Target.attachToTarget", targetId=tab, flatten=True)
        self._call("Page.enable")
        self._call("Network.enable")
        # The page must make no request of its own accord, not merely have its policy refuse one.
        self._call("Page.setBypassCSP", enabled=True)

    def open(self, page: Path, width: int, scheme: str) -> list[str]:
        """Loads `page`, and gives the addresses of all else that it asked for."""
        self._call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=600,
            deviceScaleFactor=1,
            mobile=False,
        )
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self._call("Emulation.setEmulatedMedia", features=[preference])
        self._events.clear()
        self._call("Page.navigate", url=page.as_uri())
        while not self._sent("Page.loadEventFired"):
            self._events.append(self._receive())
        asked = [event["request"]["url"] for event in self._sent("Network.requestWillBeSent")]
        require(page.as_uri() in asked, "the browser's requests were not seen")
        return [url for url in asked if url != page.as_uri() and not url.startswith("data:")]

    def evaluate(self, script: str) -> Any:  # noqa: ANN401 - it is whatever the script returns
        reply = self._call("Runtime.evaluate", expression=script, returnByValue=True)
        require("exceptionDetails" not in reply, f"the script failed: {reply}")
        return reply["result"].get("value")

    def screenshot(self) -> bytes:
        """The whole page, as a PNG."""
        size = self._call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self._call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        return base64.b64decode(shot["data"])

    def quit(self) -> None:
        self._session = {}
        self._call("Browser.close")

    def _sent(self, method: str) -> list[Any]:
        return [event["params"] for event in self._events if event.get("method") == method]

    def _call(self, method: str, **params: object) -> dict[str, Any]:
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != self._calls:
            self._events.append(reply)
        require("result" in reply, f"{method} failed: {reply}")
        return dict(reply["result"])

    def _receive(self) -> dict[str, Any]:
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        while b"\0" not in self._unread:
            require(bool(select.select([pipe], [], [], PATIENCE_SECONDS)[0]), "Chromium hangs")
            more = os.read(pipe, 1 << 20)
            require(bool(more), "Chromium ended before it answered")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return dict(json.loads(message))


@contextmanager
def chromium() -> Iterator[Browser]:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise Void("neither chromium nor chromium-browser is on the PATH")
    # Chromium refuses to start its sandbox as root.
    flags = [*FLAGS, "--no-sandbox"] if os.geteuid() == 0 else FLAGS
    # It reads commands from descriptor 3 and answers on 4.
    launch = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program]
    with (
        scratch() as profile,
        subprocess.Popen(
            [*launch, *flags, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process,
    ):
        try:
            browser = Browser(process)
            try:
                yield browser
            finally:
                browser.quit()
                process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
