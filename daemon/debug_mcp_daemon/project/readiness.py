"""When a background task is ready, as its problem matchers tell an editor."""

from debug_mcp_common.errors import BadInput, TimedOut
from debug_mcp_daemon.adapters.support.fields import as_table

MATCH_SECONDS = 0.1

_TSC = r"Watching for file changes\."
_WEBPACK = r"(?i)compiled (?:.* )?(?:successfully|with \d* ?(?:warning|error))|failed to compile"
# What the tools behind the matchers of common extensions print at the end of a build.
_NAMED = {
    "$tsc-watch": _TSC,
    "$esbuild-watch": r"\[watch\] build finished",
    "$ts-webpack-watch": _WEBPACK,
    "$ts-checker-webpack-watch": _WEBPACK,
    "$rustc-watch": r"\[Finished running",
}


class Readiness:
    def __init__(self, matchers: list[object]) -> None:
        import regex  # unlike `re`, it knows JavaScript's named groups, and can be timed out

        self._patterns = []
        for pattern in filter(None, map(_ends_pattern, matchers)):
            try:
                self._patterns.append(regex.compile(str(pattern)))
            except (regex.error, RecursionError) as error:
                raise BadInput(f"endsPattern is not a regular expression: {error}.") from None

    @property
    def is_known(self) -> bool:
        return bool(self._patterns)

    def is_shown_by(self, line: str) -> bool:
        try:
            return any(pattern.search(line, timeout=MATCH_SECONDS) for pattern in self._patterns)
        except TimeoutError:
            raise TimedOut("its endsPattern is too slow to match") from None


def _ends_pattern(matcher: object) -> object:
    table = as_table(matcher)
    ends = as_table(table.get("background") or table.get("watching")).get("endsPattern")
    return as_table(ends).get("regexp", ends) or _NAMED.get(str(table.get("base", matcher)))
