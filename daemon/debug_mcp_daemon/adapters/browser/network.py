"""What a page has asked of the network, from the events of the browser's own protocol."""

from collections import deque
from dataclasses import dataclass
from urllib.parse import urlsplit

from debug_mcp_daemon import Json

EVENTS = ("requestWillBeSent", "responseReceived", "loadingFinished", "loadingFailed")
MAX_REQUESTS = 2000
URL_CHARS = 200
# The page's code goes on when these have arrived whole. Others may stream for ever.
_AWAITED_WHOLE = ("Document", "Script")


@dataclass
class Request:
    id: str
    method: str
    url: str
    kind: str
    # Whether a header of its response names a source map.
    names_a_map: bool = False


class Network:
    def __init__(self) -> None:
        self.waiting: dict[str, Request] = {}
        self.scripts: deque[Request] = deque(maxlen=MAX_REQUESTS)
        self.requests_made = self.documents = 0
        # Of the first document: whether it came, or the browser's name for why it did not.
        self.has_document = False
        self.load_error: str | None = None
        self._main_frame: str | None = None

    def hear(self, event: str, data: Json) -> str | None:
        """Gives a line of output, if a request has failed."""
        if event == "requestWillBeSent":
            self._begin(data)
            return None
        if (request := self.waiting.get(data.get("requestId", ""))) is None:
            return None
        if event != "responseReceived" or request.kind not in _AWAITED_WHOLE:
            del self.waiting[request.id]
        if event == "responseReceived":
            return self._answered(request, data["response"])
        if event == "loadingFinished":
            if request.kind == "Script":
                self.scripts.append(request)
            return None
        cors = (data.get("corsErrorStatus") or {}).get("corsError")
        why = f"blocked by CORS ({cors})" if cors else data.get("blockedReason")
        why = why or data.get("errorText") or "failed"
        if request.kind == "Document" and not self.has_document:
            self.load_error = why
            return None
        return None if data.get("canceled") else _failure(request, why)

    def _begin(self, data: Json) -> None:
        sent, kind = data["request"], data.get("type") or ""
        if kind == "Document":
            self._main_frame = self._main_frame or data.get("frameId")
            if data.get("frameId") == self._main_frame:
                self.waiting.clear()
                self.scripts.clear()
                self.documents += 1
        # The browser asks for the icon by itself. A worker's script ends in its own session.
        is_the_pages = kind != "Other" and data.get("loaderId") != ""
        if is_the_pages and not sent["url"].startswith(("data:", "blob:")):
            if len(self.waiting) >= MAX_REQUESTS:
                del self.waiting[next(iter(self.waiting))]
            request = Request(data["requestId"], sent["method"], sent["url"], kind)
            self.waiting[request.id] = request
            self.requests_made += 1

    def _answered(self, request: Request, response: Json) -> str | None:
        self.has_document |= request.kind == "Document"
        headers = {name.lower() for name in response.get("headers") or {}}
        request.names_a_map = not headers.isdisjoint(("sourcemap", "x-sourcemap"))
        status = response.get("status") or 0
        why = f"{status} {response.get('statusText') or ''}".rstrip()
        return _failure(request, why) if status >= 400 else None


def name_of(request: Request) -> str:
    return urlsplit(request.url).path.rpartition("/")[2][:URL_CHARS] or request.url[:URL_CHARS]


def describe(request: Request) -> str:
    return f"{request.method} {request.url[:URL_CHARS]}{'...' * (len(request.url) > URL_CHARS)}"


def _failure(request: Request, why: str) -> str:
    return f"request failed: {describe(request)}: {why}\n"
