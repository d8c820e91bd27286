"""A page in headless Chromium, driven over the DevTools protocol's pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from threading import Timer

# Chrome comes first for Ubuntu, and so for GitHub's runner. There AppArmor lets it use its sandbox, which an unpacked
# Chromium may not, and Chromium's snap cannot read pages under /tmp.
CHROMIUM = shutil.which("google-chrome") or shutil.which("chromium") or shutil.which("chromium-browser")
_LONGEST_SECONDS = 300
_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync remote-debugging-pipe"
)


class Tab:
    def __init__(self, process):
        self.process, self.ids, self.session, self.events = process, count(1), {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **parameters):
        request = {"id": next(self.ids), "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        reply = self._until(lambda message: message.get("id") == request["id"])
        assert "error" not in reply, reply
        return reply["result"]

    def wait_for(self, event, **parameters):
        def matches(message):
            return message.get("method") == event and parameters.items() <= message["params"].items()

        self.events.remove(next(filter(matches, self.events), None) or self._until(matches))

    def _until(self, matches):
        while True:
            text = b""
            while not text.endswith(b"\0"):
                waiting = self.process.stdout.peek()
                assert waiting, "The browser has ended. Its reason is in the captured stderr."
                text += self.process.stdout.read(waiting.find(b"\0") + 1 or len(waiting))
            self.events.append(message := json.loads(text[:-1]))
            if matches(message):
                return message

    def open(self, page, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        self.wait_for("Page.loadEventFired")
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def value(self, script):
        result = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True, userGesture=True
        )
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, function):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map({function})")

    def complaints(self):
        return [one for one in self.events if one.get("method") in ("Log.entryAdded", "Runtime.exceptionThrown")]


@contextmanager
def chromium(profile):
    flags = [f"--{flag}" for flag in _FLAGS.split()] + (["--no-sandbox"] if os.geteuid() == 0 else [])
    # Chromium reads the protocol from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >&2', "sh", CHROMIUM, *flags, f"--user-data-dir={profile}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = Timer(_LONGEST_SECONDS, process.kill)  # or a reply that never comes would hang the tests
        deadline.start()
        try:
            yield Tab(process)
        finally:
            deadline.cancel()
            process.terminate()
