"""Expressions and statements, run in a frame."""

from __future__ import annotations

import _thread
import ast
import ctypes
import textwrap
import types
from typing import Any

from .debugger_frames import run_in
from .previews import is_text
from .values import PAGE_CHARS, Describer, Json, Refusal, page_of_text, suggest

# The threads that are running an expression.
busy: set[int] = set()


class Interrupted(BaseException):
    pass


def lacks(frame: types.FrameType, source: str) -> list[str]:
    """The names that it uses and this frame does not have."""
    return _unknown(_parse(source), {*frame.f_locals, *frame.f_globals, *frame.f_builtins})


def evaluate(frame: types.FrameType, source: str) -> Json:
    if missing := lacks(frame, source):
        names = (
            name
            for name in (*frame.f_locals, *frame.f_globals, *frame.f_builtins)
            if type(name) is str
        )
        raise Refusal(f"NameError: name {missing[0]!r} is not defined.{suggest(missing[0], names)}")
    busy.add(ident := _thread.get_ident())
    try:
        return _evaluate(frame, textwrap.dedent(source).strip())
    finally:
        busy.discard(ident)


def interrupt() -> None:
    """It takes effect at the next line of Python, and so not inside a call that is blocked."""
    for ident in list(busy):
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        raise_in(ctypes.c_ulong(ident), ctypes.py_object(Interrupted))


def _parse(source: str) -> Any:
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return compile(textwrap.dedent(source).strip(), "<expression>", "exec", flags)


def _evaluate(frame: types.FrameType, source: str) -> Json:
    tree = _parse(source)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        run_in(frame, source)
        return _assigned(frame, source, last)
    if len(tree.body) > 1:
        lines = source.encode().splitlines(keepends=True)
        head = b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]
        run_in(frame, head.decode())
    return _describe(source, run_in(frame, f"({ast.get_source_segment(source, last)})"))


def _assigned(frame: types.FrameType, source: str, last: ast.stmt | None) -> Json:
    """An assignment to a name shows what the name now holds."""
    target = last.targets[0] if isinstance(last, ast.Assign) else getattr(last, "target", None)
    if isinstance(target, ast.Name):
        return _describe(target.id, run_in(frame, target.id))
    return {"name": source, "value": ""}


def _describe(name: str, value: Any) -> Json:
    if is_text(value):
        return page_of_text(name, value, 0, PAGE_CHARS)
    return Describer(0).value(name, value, 0, 0, 0, PAGE_CHARS)


def _unknown(tree: ast.AST, known: set[str]) -> list[str]:
    used, updated = [], set()
    for node in ast.walk(tree):
        if isinstance(node, ast.AugAssign):
            updated.add(node.target)
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Store) and node not in updated:
                known.add(node.id)
            else:
                used.append(node.id)
        elif isinstance(node, ast.alias):
            if node.name == "*":
                return []
            known.add(node.asname or node.name.partition(".")[0])
        else:  # arguments, definitions, `except ... as` and patterns
            known.update(getattr(node, key, "") for key in ("arg", "name", "rest"))
    return [name for name in used if name not in known]
