"""How js-debug differs with a page."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.browser.errors import PageErrors, is_evaluated
from debug_mcp_daemon.adapters.browser.page import PageClient
from debug_mcp_daemon.adapters.browser.source_maps import NO_MAP
from debug_mcp_daemon.adapters.javascript.quirks import SUFFIXES, JsBreakpoints, JsSteps
from debug_mcp_daemon.adapters.javascript.values import JsValues
from debug_mcp_daemon.dap.client import real_path
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.model import Breakpoint, Frame, MotionKind, Value
from debug_mcp_daemon.source import lines_or_none

_BUNDLERS_OWN = re.compile(r"__(vite_|(unused_)?webpack_)|\w*__WEBPACK_[A-Z_]+\d*__$")
_HOT_UPDATE = (
    "a hot update moved lines of {}, and code that it did not replace keeps the old ones. "
    "To be sure, evaluate location.reload()"
)


class _Values(JsValues):
    client: PageClient
    # Not the `with` blocks around an HTML attribute's code, nor webpack's function for a module.
    local_scopes = re.compile(r"^(local|block|catch|closure \((?!\./))", re.IGNORECASE)
    error_noise = re.compile(rf"{JsValues.error_noise.pattern}|\b(?P<kind>\w+) (?=(?P=kind): )")

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        if frame is None:
            await self.client.answer_dialogs()
            context = "repl" if re.search(r"\bawait\b", text) else context  # no other takes it
        return await super().evaluate(frame, text, context)

    def tidy(self, raw: Json) -> Json | None:
        is_clutter = _BUNDLERS_OWN.match(raw["name"]) or (
            raw["name"] == "this" and raw.get("value") == "Window"
        )
        return None if is_clutter else super().tidy(raw)


class _Breakpoints(JsBreakpoints):
    client: PageClient
    suffixes = (*SUFFIXES, ".vue", ".svelte", ".html")

    def entry_point(self) -> Breakpoint | None:
        return None

    async def send(self, command: str, arguments: Json) -> list[Json]:
        path, maps = arguments.get("source", {}).get("path"), self.client.maps
        if not (path and self.client.is_answering):
            return await super().send(command, arguments)
        if await maps.stand_in(file := Path(path)):
            # js-debug would put them on those lines of the bundled code.
            return [{"verified": False, "message": NO_MAP}] * len(arguments["breakpoints"])
        if file not in maps.awaited:
            maps.note_length(file, lines_or_none(file))
        return [maps.trusted(file, answer) for answer in await super().send(command, arguments)]

    async def loaded(self, event: Json, files: set[Path]) -> dict[Path, tuple[str, ...]]:
        """Code runs as soon as it arrives, so what is asked for is taken to be the file on disk.

        What has arrived then tells the truth, as of a bundle that was not built again.
        """
        maps = self.client.maps
        if not event:  # a new document
            maps.awaited |= files
            return {path: lines_or_none(path) for path in files}
        if "url" in event:
            name = unquote(urlsplit(event["url"]).path).rpartition("/")[2]
            texts = {path: lines_or_none(path) for path in files if path.name == name}
        elif (path := real_path(event["source"].get("path") or ".")) in files:
            texts = {path: await maps.text_of(event["source"])}
            maps.awaited.discard(path)
        else:
            return {}
        texts = {path: lines for path, lines in texts.items() if lines}
        for path in texts.keys() - maps.awaited:
            if maps.is_shifted(path, texts[path]):
                doubt = {"doubt": _HOT_UPDATE.format(path.name), "isNews": True}
                self.client.announce("breakpoint", {"breakpoint": doubt})
        return texts


class _Steps(JsSteps):
    async def go_on(self, kind: MotionKind, frames: list[Frame], parts: int) -> str | None:
        # The handler has returned to the evaluation that clicked.
        return "continue" if is_evaluated(frames) else await super().go_on(kind, frames, parts)


PAGE = Quirks(PageClient, _Values, _Breakpoints, PageErrors, _Steps)
