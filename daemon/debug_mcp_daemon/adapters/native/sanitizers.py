"""A sanitizer's report, as a stop."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from debug_mcp_daemon.adapters.native.lookouts import Lookout
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.model import Frame, Raised

NO_LEAK_CHECK = "leaks are not looked for: LeakSanitizer cannot run under a debugger"
MAX_REPORT_BYTES = 1 << 18
FRAMES_SHOWN = 3
_FIND_LEAKS = (b"__asan_init", b"__lsan_init")
_OTHERS = (b"__tsan_init", b"__msan_init", b"__ubsan_handle_")
# Each of them calls this once it has printed a report's stacks.
_SUMMARY = "__sanitizer_report_error_summary"
_START = re.compile(r"(?:ERROR|WARNING): (\w+Sanitizer): (.*)|runtime error: (.*)")
_ECHO = re.compile(r"SIG\w+ \w+Sanitizer|\w+Sanitizer SIGABRT")
_ADDRESSES = re.compile(r" (on (unknown )?address|on|at pc|\(pid=|in thread|\(pc).*")
_FRAME = re.compile(r"\s+#\d+ (?:0x\w+ in )?(.*?) (\S+?):(\d+)(?::\d+)?(?: \(.*\))?$")


def find_leaks(program: Path) -> bool:
    return any(binaries.contains(program, mark) for mark in _FIND_LEAKS)


def are_in(program: Path) -> bool:
    return find_leaks(program) or any(binaries.contains(program, mark) for mark in _OTHERS)


def environment(env: Mapping[str, str]) -> dict[str, str]:
    """Of two options with one name, the last counts."""
    ours = {
        "LSAN_OPTIONS": "detect_leaks=0",
        # The library that follows forks is loaded first.
        "ASAN_OPTIONS": "verify_asan_link_order=0:print_legend=0:color=never",
        "TSAN_OPTIONS": "color=never",
        "MSAN_OPTIONS": "color=never",
        "UBSAN_OPTIONS": "print_summary=1:color=never",
    }
    return {**env, **{name: f"{env.get(name, '')}:{it}".lstrip(":") for name, it in ours.items()}}


class Reports(Lookout):
    def __init__(self, is_library: re.Pattern[str], root: Path) -> None:
        self._is_library, self._root = is_library, root
        self._printed = bytearray()
        self._last = ""

    async def arm(self) -> None:
        await self.traps.at(_SUMMARY, self._at_summary)

    def hear(self, printed: bytes) -> None:
        self._printed += printed
        del self._printed[:-MAX_REPORT_BYTES]

    async def review(self, raised: Raised, frames: Sequence[Frame]) -> Raised | None:
        # It reports a crash that has been shown, and it may abort after a report that has been.
        pair, self._last = f"{self._last} {raised.type}", raised.type
        is_its_own = any("__sanitizer" in frame.function for frame in frames)
        return None if is_its_own and _ECHO.fullmatch(pair) else raised

    async def _at_summary(self, _: Sequence[Frame]) -> Raised:
        await self.traps.fresh_output()
        text, self._printed = self._printed.decode(errors="replace"), bytearray()
        if not (starts := list(_START.finditer(text))):
            return Raised("sanitizer report", "it is not in the program's output")
        start = starts[-1]
        if start[3]:
            return Raised("UndefinedBehaviorSanitizer", start[3].strip())
        details = self._details(text[start.end() :].splitlines())
        return Raised(start[1], _ADDRESSES.sub("", start[2]).strip(), details)

    def _details(self, lines: list[str]) -> list[str]:
        """Each of its statements, with the user's frames of the stack that follows it."""
        statements: list[tuple[str, list[str]]] = []
        for line in lines:
            if not re.match(r"\s+#\d+ ", line):
                if re.search(r"of size \d|is located|(here|by|at|by .*|in frame):?$|<==", line):
                    statements.append((line.strip().removesuffix(":").removesuffix(" here"), []))
            elif statements and (place := self._place(line)):
                statements[-1][1].append(place)
        return [
            f"{words}: {', '.join(places[:FRAMES_SHOWN])}".removesuffix(": ")
            for words, places in statements[:8]
        ]

    def _place(self, line: str) -> str | None:
        if not (frame := _FRAME.match(line.rstrip())):
            return None
        path = self._root / frame[2]
        if self._is_library.search(frame[2]) or not path.is_file():
            return None
        shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
        return f"{frame[1].partition('(')[0]} {shown}:{frame[3]}"
