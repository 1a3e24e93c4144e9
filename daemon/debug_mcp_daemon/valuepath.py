"""Variables are addressed by path: `request.headers['host'][0]`."""

import re

from debug_mcp_common.errors import BadInput

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NAME = r"[*&]?[\w$@#]+(?:::\w+)*"
_STEP = re.compile(rf"(?:^|\.|->)({_NAME})|(\[(?:{_QUOTED}|[^\]'\"])+\])")


def parse(path: str) -> list[str]:
    """The steps of a path. A field is its name; an item keeps its brackets."""
    path = path.strip()
    steps = []
    position = 0
    while position < len(path):
        step = _STEP.match(path, position)
        if not step:
            raise BadInput(
                f"{path!r} is not a path of names and [keys] from {path[position:][:20]!r} on. "
                "Use evaluate for expressions."
            )
        steps.append(step[1] or step[2])
        position = step.end()
    return steps


def join(*steps: str) -> str:
    return "".join(step if step.startswith("[") else f".{step}" for step in steps).removeprefix(".")


def bare(step: str) -> str:
    """A step without its punctuation, since debuggers name an item `0`, `[0]` or `"key"`."""
    return step.removeprefix("[").removesuffix("]").strip("'\"")
