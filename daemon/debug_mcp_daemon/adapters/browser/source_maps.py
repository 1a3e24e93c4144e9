"""What can be told of a page's source maps, for when a file has none."""

import re
from pathlib import Path

from debug_mcp_daemon import Json, source
from debug_mcp_daemon.adapters.browser import network
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model.pages import Unbound

MAX_SCRIPTS_SEARCHED = 50
MAX_REMEMBERED = 2000
_ADVICE = "Build with source maps (Vite: build.sourcemap; webpack: devtool 'source-map')"
NO_MAP = f"the page has that file with no source map. {_ADVICE}"
# No browser runs these as they are.
_COMPILED = (".ts", ".mts", ".tsx", ".jsx", ".vue", ".svelte")
_UNREADABLE = re.compile(r"Could not read source map for (\S+): ")
_WEBPACKS_EVAL = re.compile(r"^//# sourceURL=webpack://", re.MULTILINE)
_IS_OUTPUT = re.compile(r"^//# source(Mapping)?URL=", re.MULTILINE)


class SourceMaps:
    """Those of one document."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._unreadable: set[str] = set()
        self._as_they_are: set[Path] = set()
        # Of files that have breakpoints: the length that each had first, and those that changed.
        self._lengths: dict[Path, int] = {}
        self._shifted: set[Path] = set()
        # Those that a new document has yet to load.
        self.awaited: set[Path] = set()

    def note_length(self, path: Path, lines: tuple[str, ...]) -> int:
        """Gives the first that was noted."""
        return self._lengths.setdefault(path, len(lines))

    def is_shifted(self, path: Path, lines: tuple[str, ...]) -> bool:
        """Whether the document has had another version of this text, with other line numbers."""
        if self.note_length(path, lines) != len(lines):
            self._shifted.add(path)
        return path in self._shifted

    def trusted(self, path: Path, breakpoint: Json) -> Json:
        """Without its line, if js-debug may have found that in an earlier version of the file."""
        is_doubtful = path in self._shifted or path in self.awaited
        return breakpoint | {"line": None} if is_doubtful else breakpoint

    def hear(self, output: str) -> None:
        if (script := _UNREADABLE.match(output)) and len(self._unreadable) < MAX_REMEMBERED:
            self._unreadable.add(script[1])

    async def stand_in(self, path: Path) -> Path | None:
        """A name for the code that runs, if js-debug takes it for this file and it is not.

        In development, webpack names each module's output after its file, and gives no map.
        """
        if path in self._as_they_are:
            return None
        with tolerated():  # it has not been loaded
            asked = {"source": {"path": str(path)}, "sourceReference": 0}
            text = (await self._client.request("source", asked)).get("content") or ""
            if _WEBPACKS_EVAL.search(text):
                name = path.with_name(f"{path.name}.bundled.js")
                source.lend(name, source.split_lines(text[: source.MAX_FILE_BYTES]))
                return name
            if len(self._as_they_are) < MAX_REMEMBERED:
                self._as_they_are.add(path)
        return None

    async def text_of(self, described: Json) -> tuple[str, ...]:
        """A source as the page has it. Nothing for a compiler's output that bears its name."""
        with tolerated():
            asked = {"source": described, "sourceReference": described.get("sourceReference") or 0}
            text = (await self._client.request("source", asked)).get("content") or ""
            if len(text) <= source.MAX_FILE_BYTES and not _IS_OUTPUT.search(text):
                return source.split_lines(text)
        return ()

    async def why_unbound(self, path: Path, scripts: list[network.Request], root: Path) -> Unbound:
        if await self.stand_in(path):
            return Unbound(NO_MAP, is_final=True)
        if scripts and not await self._is_any_mapped(scripts):
            names = ", ".join(map(network.name_of, scripts[:3])) + ", ..." * (len(scripts) > 3)
            why = f"no script of the page ({names}) has a source map that can be read"
            return Unbound(f"{why}. {_ADVICE}", is_final=path.suffix in _COMPILED)
        return Unbound(
            "nothing that the page has loaded names that file. If it should, "
            f"check its source map, and webRoot in adapter_config (now {root})"
        )

    async def _is_any_mapped(self, scripts: list[network.Request]) -> bool:
        """In doubt, it is."""
        with tolerated():
            for script in scripts[:MAX_SCRIPTS_SEARCHED]:
                if script.url not in self._unreadable and await self._names_a_map(script):
                    return True
            return len(scripts) > MAX_SCRIPTS_SEARCHED
        return True

    async def _names_a_map(self, script: network.Request) -> bool:
        search = {"requestId": script.id, "query": "# sourceMappingURL=", "caseSensitive": True}
        asked = {"method": "searchInResponseBody", "params": search}
        return (
            script.names_a_map
            or (await self._client.request("networkCall", asked)).get("result") != []
        )
