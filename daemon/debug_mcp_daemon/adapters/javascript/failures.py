"""Errors that V8 takes for caught, though only a test runner or Node's loader catches them.

This is for a program without our probe, as in an editor's debugger. V8 is told to stop at the
errors that may be such, and the source then tells if anyone expects them.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from debug_mcp_daemon.adapters.javascript import outline
from debug_mcp_daemon.adapters.support.locate import nearest
from debug_mcp_daemon.model import Frame
from debug_mcp_daemon.source import line_at, lines_or_none

# A failed assertion, or an error that the user's own code made.
MAY_FAIL_A_TEST = (
    "error?.code === 'ERR_ASSERTION' || /Assertion/.test(error?.name) || !!error?.matcherResult"
    r" || /^(?!.*(node_modules|node:)).*:\d+/.test(/\n\s+at (.*)/.exec(error?.stack)?.[1])"
)

_EXPECTS_ERRORS = re.compile(r"throws|toThrow|rejects|getActual|waitForActual", re.IGNORECASE)
_HANDLES_REJECTION = re.compile(r"\.(catch|then)\(|allSettled|Promise\.any")


def is_es_module(program: Path) -> bool:
    if program.suffix in (".mjs", ".mts"):
        return True
    manifest = "".join(lines_or_none(nearest("package.json", program.parent)))
    imports = outline.imports_or_exports(program)
    return imports or bool(re.search(r'"type"\s*:\s*"module"', manifest))


def module_stack_pattern(program: Path, in_deno: bool) -> str:
    """Matches the stack of an error under an ES module's top level, in Python and JavaScript."""
    bottoms = [r"ModuleJob\w*\.run", r"async file:\S+$"]
    # After an await the loader is off the stack, and only its line tells the top from a callback.
    if resumed := "|".join(map(str, outline.top_level_lines(program, not in_deno))):
        bottoms.append(rf"file:\S+/{re.escape(quote(program.name))}:({resumed}):\d+$")
    return rf"\n\s+at ({'|'.join(bottoms)})"


def has_stack(pattern: str) -> str:
    return f"new RegExp({json.dumps(pattern)}).test(error?.stack)"


def is_instance_of(names: Sequence[str]) -> str:
    """A condition that goes by the names of the error's classes, which may not be in scope."""
    classes = json.dumps([name.rpartition(".")[2] for name in names])
    return (
        "(function has(link) { return link != null &&"
        f" ({classes}.includes(link.constructor?.name) || has(Object.getPrototypeOf(link))) }})"
        "(error)"
    )


def is_expected_by_a_test(frames: Sequence[Frame]) -> bool:
    """Whether the test itself will catch what was thrown, or the runner is only passing it on."""
    return all(frame.library for frame in frames) or any(
        _EXPECTS_ERRORS.search(frame.function) if frame.library else _is_in_try(frame)
        for frame in frames
    )


def is_expected_by_a_module(frames: Sequence[Frame]) -> bool:
    """A package on the way up gets the benefit of the doubt."""
    return any(
        frame.library
        or _is_in_try(frame)
        or _HANDLES_REJECTION.search(line_at(frame.path, frame.line))
        for frame in frames
        if frame.path
    )


def _is_in_try(frame: Frame) -> bool:
    return outline.is_in_try(frame.path, frame.line)
