"""One page, frame or worker under js-debug: loading it, its output, and whether it is busy."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import anyio

from debug_mcp_common.errors import Disconnected, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.browser import network
from debug_mcp_daemon.adapters.browser.errors import EVALUATED
from debug_mcp_daemon.adapters.browser.source_maps import SourceMaps
from debug_mcp_daemon.adapters.support import outlines
from debug_mcp_daemon.dap.client import MAX_FRAMES, REQUEST_SECONDS, Client, real_path
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Info, Launch, Outline, Thread
from debug_mcp_daemon.model.pages import Page, Unbound
from debug_mcp_daemon.racing import Changes

# How long a page must ask for nothing, to count as idle.
QUIET_SECONDS = 0.2
ANSWER_SECONDS = 0.3
POLL_SECONDS = 0.02
_RECEIVER = re.compile(r"^(Window|Object|Proxy\(Object\)|HTML\w*Element)\.")
# Of an error in the console: the frames of libraries, and the first of two names for its class.
_CLUTTER = re.compile(r"\n +at .*(/node_modules/|<eval>/).*|(?<=^Uncaught )(\w+) (?=\2: )")
# To name a frame, js-debug makes a string of its `this`, which in a Vue render objects to that.
_OBJECTION = re.compile(
    r"""\[Vue warn\]: Property (undefined|['"](toString|valueOf|Symbol\(.*\))['"]) was accessed"""
)
OBJECTION_LAG_SECONDS = 1.0
# js-debug passes over an error in a script of such a name.
_OUR_SCRIPT = "debug-mcp.cdp"
_NEXT_TASK = "await new Promise(done => setTimeout(done)), self.document?.readyState"
# A dialog would block a page that nobody sees, and js-debug has no way to answer one.
_ANSWER_DIALOGS = """for (const name of ["alert", "confirm", "prompt"]) {
    if (`${self[name]}`.includes("[native code]")) self[name] = (text, usual = "") => {
        console.log("%s", `${name} was accepted: ${text}`);
        return { confirm: true, prompt: usual }[name];
    };
}"""


class PageClient(Client, Page):
    library_paths = re.compile("/node_modules/|/@vite/|/@react-refresh$|/webpack/runtime/")

    def __init__(self, info: Info, send: Callable[[str, Json], Awaitable[Json]]) -> None:
        super().__init__(info, send)
        info.page = self
        # Its adapter sets these.
        self.web_root, self.is_headless = info.target.cwd, False
        # Until it has started, js-debug answers only the requests of the handshake.
        self.is_answering = False
        self.maps = SourceMaps(self)
        self._network, self._changes = network.Network(), Changes()
        self._names_frames_until = 0.0

    def only_looks(self, line: str) -> bool:
        return True

    async def until_started(self) -> None:
        """js-debug reports requests only from now on, so the browser starts on a blank page."""
        self.is_answering = True
        launch = self.target if self.info.started_by == "agent" else None
        # A file can be opened only from another.
        while isinstance(launch, Launch) and launch.program and not await self._is_at_a_file():  # noqa: ASYNC110
            await anyio.sleep(POLL_SECONDS)
        with tolerated(Disconnected):  # a worker or a frame may be gone already
            await self.request("enableNetworking", {"mirrorEvents": network.EVENTS})
        if isinstance(launch, Launch) and launch.url:
            await self._load(launch.url)

    async def _is_at_a_file(self) -> bool:
        with tolerated(Refused):
            is_there = "location.protocol == 'file:' && document.readyState == 'complete'"
            return await self._run(is_there) == "true"
        return False

    async def _load(self, url: str) -> None:
        with tolerated():  # the answer may go with the blank page
            await self._run(f"location.replace({json.dumps(url)})")
        await self._changes.until(lambda: self._network.has_document or self._network.load_error)
        if error := self._network.load_error:
            advice = "Check the url, and its server."
            if "ERR_CERT" in error:
                advice = "To trust it, give adapter_config runtimeArgs --ignore-certificate-errors."
            raise Disconnected(f"{url} did not load: {error}. {advice}")

    def event(self, name: str, body: Json) -> Json | None:
        if name == "networkEvent":
            documents = self._network.documents
            if line := self._network.hear(body["event"], body["data"]):
                self.announce("output", {"category": "stderr", "output": line})
            if documents != self._network.documents:
                self.maps = SourceMaps(self)
                self.announce("breakpoint", {"breakpoint": {"doubt": None}})
                self.announce("loading", {})
            elif body["event"] == "requestWillBeSent" and body["data"].get("type") == "Script":
                self.announce("loading", {"url": body["data"]["request"]["url"]})
            self._changes.notify()
            return None
        if name == "loadedSource" and body.get("reason") != "removed" and self.is_answering:
            self.announce("loading", {"source": body.get("source") or {}})
        if name == "breakpoint":
            path = real_path((body["breakpoint"].get("source") or {}).get("path") or ".")
            body = body | {"breakpoint": self.maps.trusted(path, body["breakpoint"])}
        if name == "output":
            self.maps.hear(text := body.get("output") or "")
            if _OBJECTION.match(text) and anyio.current_time() < self._names_frames_until:
                return None
            body = body | {"output": _CLUTTER.sub("", text)}
        return super().event(name, body)

    def outline(self, frame: Frame) -> Outline | None:
        return outlines.parsed(frame)

    def frame(self, raw: Json) -> Frame | None:
        frame = None if raw.get("presentationHint") == "label" else super().frame(raw)
        script = (raw.get("source") or {}).get("name") or ""
        if frame and (script.startswith(EVALUATED) or script in (_OUR_SCRIPT, "repl")):
            return replace(frame, function=EVALUATED, path=None, library=True)
        return frame and replace(frame, function=_RECEIVER.sub("", frame.function))

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        self._names_frames_until = anyio.current_time() + REQUEST_SECONDS
        frames = await super().stack(thread, levels)
        self._names_frames_until = anyio.current_time() + OBJECTION_LAG_SECONDS
        paths = {frame.path for frame in frames if frame.path and not frame.library}
        stand_ins = {path: await self.maps.stand_in(path) for path in paths}
        return [replace(f, path=(f.path and stand_ins.get(f.path)) or f.path) for f in frames]

    async def peek(self) -> list[Thread] | None:
        """A pause would not land in a page that has nothing to do."""
        with anyio.move_on_after(ANSWER_SECONDS), tolerated():
            await self._run(_NEXT_TASK)
            request = next(iter(self._network.waiting.values()), None)
            waiting = f"waits for {network.describe(request)}" if request else "idle"
            return [replace(thread, waiting=waiting) for thread in await self.threads()]
        return None

    @property
    def is_waiting(self) -> bool:
        return bool(self._network.waiting)

    async def until_idle(self) -> None:
        while True:
            await self._changes.until(lambda: not self.is_waiting)
            made = self._network.requests_made
            await anyio.sleep(QUIET_SECONDS)
            with tolerated():  # it may be between two documents
                await self.answer_dialogs()
                is_loaded = await self._run(_NEXT_TASK) in ("'complete'", "undefined")
                if is_loaded and made == self._network.requests_made:
                    return

    async def why_unbound(self, path: Path) -> Unbound:
        return await self.maps.why_unbound(path, [*self._network.scripts], self.web_root)

    async def answer_dialogs(self) -> None:
        if self.is_headless:
            await self._run(_ANSWER_DIALOGS)

    async def _run(self, script: str) -> str:
        """An `await` ends only when no other script runs, and the page is not paused."""
        context = "repl" if script.startswith("await") else "watch"
        asked = {"expression": f"{script}\n//# sourceURL={_OUR_SCRIPT}", "context": context}
        return str((await self.request("evaluate", asked)).get("result"))
