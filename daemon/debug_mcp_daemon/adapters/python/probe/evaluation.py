"""Expressions and statements, run in a frame."""

from __future__ import annotations

import ast
import importlib
import sys
import textwrap
import types
from typing import Any

from .previews import is_text
from .values import PAGE_CHARS, Describer, Json, Refusal, page_of_text, suggest


class Unknown(Refusal):
    """Found before anything is run, so that the host can safely try another frame."""


def evaluate(frame: types.FrameType, source: str) -> Json:
    source = textwrap.dedent(source).strip()
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: Any = compile(source, "<expression>", "exec", flags)
    _check_names(tree, frame)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        _run(frame, source)
        return _assigned(frame, source, last)
    if len(tree.body) > 1:
        lines = source.encode().splitlines(keepends=True)
        head = b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]
        _run(frame, head.decode())
    return _describe(source, _run(frame, f"({ast.get_source_segment(source, last)})"))


def _run(frame: types.FrameType, source: str) -> Any:
    """pydevd knows how to write locals back into a frame, and how to `await`."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    module = importlib.import_module("_pydevd_bundle.pydevd_vars")
    return module.evaluate_expression(debugger, frame, source, is_exec=True)


def _assigned(frame: types.FrameType, source: str, last: ast.stmt | None) -> Json:
    """An assignment to a name shows what the name now holds."""
    target = last.targets[0] if isinstance(last, ast.Assign) else getattr(last, "target", None)
    if isinstance(target, ast.Name):
        return _describe(target.id, _run(frame, target.id))
    return {"name": source, "value": ""}


def _describe(name: str, value: Any) -> Json:
    if is_text(value):
        return page_of_text(name, value, 0, PAGE_CHARS)
    return Describer(0).value(name, value, 0, 0, 0, PAGE_CHARS)


def _check_names(tree: ast.AST, frame: types.FrameType) -> None:
    known = {*frame.f_locals, *frame.f_globals, *frame.f_builtins}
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
                return
            known.add(node.asname or node.name.partition(".")[0])
        else:  # arguments, definitions, `except ... as` and patterns
            known.update(getattr(node, key, "") for key in ("arg", "name", "rest"))
    for name in used:
        if name not in known:
            names = (other for other in known if isinstance(other, str))
            raise Unknown(f"NameError: name {name!r} is not defined.{suggest(name, names)}")
