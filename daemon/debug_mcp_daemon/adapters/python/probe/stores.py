"""What each line of a function writes to, read from its bytecode."""

from __future__ import annotations

import dis
from collections import defaultdict
from functools import lru_cache
from types import CodeType
from typing import Any, Iterator, NamedTuple

# No variable has this name, so a line that changes it is never let through.
_SOMETHING = "?"
_NEVER = (
    *("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_NAME", "DELETE_NAME", "DELETE_DEREF", "STORE_SLICE"),
    *("SETUP_WITH", "BEFORE_WITH", "LOAD_SPECIAL", "BEFORE_ASYNC_WITH"),
)
_STORES = ("STORE_FAST", "STORE_DEREF")
# Called as methods, these are C that no hook is told of.
_SETTERS = ("__setattr__", "__delattr__", "__setitem__", "__delitem__", "__enter__", "__next__")


class _Step(NamedTuple):
    line: int
    name: str
    argument: Any
    # How much it adds to the stack.
    effect: int


@lru_cache(maxsize=512)
def _by_line(code: CodeType, first_line: int) -> dict[int, set[str]]:
    steps, changed = list(_steps(code)), defaultdict(set)
    for index, (line, name, argument, _) in enumerate(steps):
        if name in _NEVER or (name == "STORE_DEREF" and argument in code.co_freevars):
            changed[line].add(_SOMETHING)
        elif name in ("STORE_ATTR", "DELETE_ATTR"):
            changed[line].add(_variable(steps[index - 1]))
        elif name in ("STORE_SUBSCR", "DELETE_SUBSCR"):
            start, height = index, 0
            while start > 1 and height < 1:  # back over the key
                start -= 1
                height += steps[start].effect
            changed[line].add(_variable(steps[start - 1]))
        elif name == "IN_PLACE":
            target = steps[index + 1]
            changed[line].add(target.argument if target.name in _STORES else _SOMETHING)
        elif name.startswith("LOAD_") and name != "LOAD_CONST" and argument in _SETTERS:
            is_building = code.co_name in ("__init__", "__post_init__") and code.co_argcount
            changed[line].add(code.co_varnames[0] if is_building else _SOMETHING)
    return changed


def changed_by(code: CodeType) -> dict[int, set[str]]:
    """For each line, the variables whose objects it changes."""
    return _by_line(code, code.co_firstlineno)


def _variable(step: _Step) -> str:
    return str(step.argument) if step.name in ("LOAD_FAST", "LOAD_DEREF") else _SOMETHING


def _steps(code: CodeType) -> Iterator[_Step]:
    """With the same few names in every version of Python."""
    starts, line = dict(dis.findlinestarts(code)), 0
    for each in dis.get_instructions(code):
        line = starts.get(each.offset) or line
        name = each.opname.replace("_BORROW", "").replace("_CHECK", "")
        if "_FAST_" in name and type(each.argval) is tuple:  # two in one
            for part, variable in zip(name.split("_")[::2], each.argval):
                yield _Step(line, f"{part}_FAST", variable, 1 if part == "LOAD" else -1)
        elif name != "EXTENDED_ARG":
            in_place = name.startswith("INPLACE_") or (name == "BINARY_OP" and "=" in each.argrepr)
            effect = dis.stack_effect(each.opcode, each.arg)
            yield _Step(line, "IN_PLACE" if in_place else name, each.argval, effect)
