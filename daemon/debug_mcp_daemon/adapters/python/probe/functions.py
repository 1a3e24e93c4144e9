"""Which calls a function's breakpoint is about.

It is set twice: on the first statement of each definition that the host found, and by the
function's last name, which is all that pydevd goes by, for the definitions that it did not find.
"""

from __future__ import annotations

import dis
import os
from functools import lru_cache
from types import CodeType, FrameType

from . import debugger_frames


class Function:
    def __init__(self, name: str, found: tuple[tuple[str, int], ...], is_own: bool) -> None:
        self._owner, _, self._name = name.rpartition(".")
        # Each is a file's base name and a line.
        self._found = found
        # Whether the project defines it.
        self._is_own = is_own

    def may_be_in(self, frame: FrameType) -> bool:
        """Of a library's frame. Many have a `main` or a `run`: the project's own is meant."""
        return not self._is_own and (not self._owner or _may_belong_to(self._owner, frame))

    def is_entered(self, frame: FrameType, by_name: bool) -> bool:
        code = frame.f_code
        if code.co_name != self._name:
            return False  # a one-line definition, as it is defined
        if not by_name:
            # A first statement may be a loop, which comes back to its line.
            return frame.f_lasti <= _starts(code).get(frame.f_lineno, frame.f_lasti)
        file = os.path.basename(code.co_filename)
        if any(name == file and line in _starts(code) for name, line in self._found):
            return False
        if self._is_own and debugger_frames.is_library(frame):
            return False
        return not self._owner or _belongs_to(self._owner, frame)


@lru_cache(maxsize=256)
def _starts(code: CodeType) -> dict[int | None, int]:
    """By line, the last offset of the run of instructions at which a call first comes to it."""
    starts = list(dis.findlinestarts(code))
    ends = [offset - 1 for offset, _ in starts[1:]] + [len(code.co_code)]
    loops = {each.offset for each in dis.get_instructions(code) if each.is_jump_target}
    found: dict[int | None, int] = {}
    for (start, line), end in zip(starts, ends):
        found.setdefault(line, min([end, *(at - 1 for at in loops if start < at <= end)]))
    return found


def _may_belong_to(owner: str, frame: FrameType) -> bool:
    """The answer is kept for the code, so it cannot depend on this call's `self`."""
    return frame.f_code.co_varnames[:1] in (("self",), ("cls",)) or _belongs_to(owner, frame)


def _belongs_to(owner: str, frame: FrameType) -> bool:
    """This checks the `Cart` of `Cart.total`."""
    name, globals_, locals_ = owner.rpartition(".")[2], frame.f_globals, frame.f_locals
    module = str(globals_.get("__name__"))
    file = os.path.splitext(os.path.basename(str(globals_.get("__file__", ""))))[0]
    # A package often offers what one of its modules defines, as with `requests.get`.
    if name in (file, module.rpartition(".")[2]) or module.startswith(f"{owner}."):
        return True
    if "self" in locals_ or "cls" in locals_:
        kind = type(locals_["self"]) if "self" in locals_ else locals_["cls"]
        return any(base.__name__ == name for base in getattr(kind, "__mro__", ()))
    # A static method, or a function inside another. Before Python 3.11 there is no telling.
    return name in getattr(frame.f_code, "co_qualname", name).split(".")
