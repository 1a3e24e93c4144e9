"""The host's own answers to the requests that open a conversation.

With these on disk, a client that connects, lists the tools and never debugs needs no host.
"""

import json
from contextlib import suppress
from pathlib import Path

from debug_mcp_bridge.requests import LISTEN, Request
from debug_mcp_common.wire import MEGABYTE, Message, decode, encode
from debug_mcp_registry import version
from debug_mcp_registry.paths import digest, make_private_dir, state_dir, user_settings_file

FORMAT_VERSION = 1
MOST_RECORDINGS = 200
OPENING_METHODS = {"initialize", "server/discover", "tools/list", "prompts/list", LISTEN}


class HandshakeCache:
    def __init__(self, root: Path) -> None:
        self._directory = state_dir() / "recordings"
        self.root = root
        # The file's time tells apart two builds that share a version number.
        self._build = [version.__version__, Path(version.__file__).stat().st_mtime_ns]
        # The answers that this client was given, each with the digest of its host's tools.
        self._played: dict[str, object] = {}

    def key(self, request: Request, handshake: Request | None) -> str | None:
        """Names all that the answer depends on. None if `request` is not an opening one."""
        if request.method not in OPENING_METHODS or request.params.get("cursor"):
            return None
        protocol = request.stateless_version, handshake and handshake.params.get("protocolVersion")
        question = request.method, request.params.get("notifications")
        return digest(json.dumps([self._build, protocol, question, self.settings()]))

    def settings(self) -> list[str]:
        """The mode is in the settings, whose text is cheaper to compare than to parse."""
        return [_read(file).hex() for file in (user_settings_file(), self.root / ".debug-mcp.toml")]

    def play(self, key: str) -> Message | None:
        match decode(_read(self._file(key))):
            case {"version": stored, "catalog": catalog, "answer": dict(answer)}:
                if stored == FORMAT_VERSION:
                    self._played[key] = catalog
                    return answer
        return None

    def record(self, key: str, answer: Message, host: Message) -> None:
        from debug_mcp_common.files import write_atomically  # kept off the start-up path

        self._played[key] = host.get("catalog")
        if host.get("version") != version.__version__:
            return
        content = {"version": FORMAT_VERSION, "catalog": host.get("catalog"), "answer": answer}
        with suppress(OSError):  # without it, the next client merely waits for a host
            files = list(make_private_dir(self._directory).iterdir())
            for file in files if len(files) >= MOST_RECORDINGS else []:
                file.unlink()
            write_atomically(self._file(key), encode(content))

    def retract(self, host: Message) -> bool:
        """Erase what this client was told that `host` contradicts, and say if there was any."""
        stale = [key for key, catalog in self._played.items() if catalog != host.get("catalog")]
        for key in stale:
            del self._played[key]
            with suppress(OSError):
                self._file(key).unlink()
        return bool(stale)

    def _file(self, key: str) -> Path:
        return self._directory / f"{key}.json"


def _read(file: Path) -> bytes:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                return stream.read(MEGABYTE)
    return b""
