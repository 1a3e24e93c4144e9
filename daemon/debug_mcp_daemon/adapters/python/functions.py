"""Where a Python function's first statement is, and what a trace needs to know of it."""

import ast
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from debug_mcp_daemon.adapters.support.definitions import MAX_FILES, MAX_FOLDERS
from debug_mcp_daemon.model import Frame, Outline
from debug_mcp_daemon.source import lines_or_none

# With more, the name alone will do: debugpy compiles each file that has a breakpoint.
_MAX_IN_LIBRARIES = 20


def in_libraries(function: str, search_path: Sequence[Path]) -> list[tuple[Path, int]]:
    """`httpx.Client.get` is looked for in its package, and a bare name in all that is installed."""
    *owners, name = function.split(".")
    package = owners[0] if owners else None
    roots = [
        root
        for folder in search_path
        for root in (folder / f"{package}", folder / f"{package}.py")
        if package and os.path.lexists(root)
    ][:1]
    # A package often offers what one of its modules defines.
    is_offered = bool(roots) and len(owners) == 1
    roots = roots or [folder for folder in search_path if folder.name.endswith("-packages")]
    found = [
        (path.resolve(), line)
        for path in islice(chain.from_iterable(map(_modules, roots)), MAX_FILES)
        if _mentions(path, f"def {name}(")
        for owner, line in definitions(path, name)
        if owners[-1:] in ([], [owner]) or (is_offered and owner == _module_name(path))
    ]
    return found if len(found) <= _MAX_IN_LIBRARIES else []


def definitions(path: Path, name: str, only_resumable: bool = False) -> Iterator[tuple[str, int]]:
    source = "\n".join(lines_or_none(path))
    if f"def {name}" not in source:
        return
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes = list(ast.walk(ast.parse(source)))
        classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
        module = _module_name(path)
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
                first = next(filter(_has_code, node.body), None)
                if first and (_is_resumable(node) or not only_resumable):
                    owner = next((each.name for each in classes if node in each.body), module)
                    yield owner, _first_line(first)


def outline(frame: Frame) -> Outline | None:
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse("\n".join(lines_or_none(frame.path)))
        around = [
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.name == frame.function
            and frame.line in _lines(node)
        ]
        for function in around[-1:]:
            parts = list(ast.walk(function))
            return Outline(
                _lines(function),
                range(_first_line(function), _first_line(function.body[0])),
                exits=set(_exits(function.body)),
                cleanups=[lines for part in parts for lines in _cleanups(part)],
            )
    return None


def _exits(block: list[ast.stmt]) -> Iterator[int]:
    """The `return` lines that no handler, `finally` or `with` is around."""
    for statement in block:
        match statement:
            case ast.Return() if len(_lines(statement)) == 1:
                yield statement.lineno
            case ast.If() | ast.For() | ast.AsyncFor() | ast.While():
                inner = _exits(statement.body + statement.orelse)
                yield from (line for line in inner if line > statement.lineno)


def _cleanups(node: ast.AST) -> Iterator[range]:
    """What may run while an exception passes through."""
    match node:
        case ast.Try() | ast.TryStar():
            yield from map(_lines, node.finalbody)
        case ast.ExceptHandler() | ast.With() | ast.AsyncWith():
            yield range(node.lineno, _first_line(node.body[0]))


def _lines(statement: ast.stmt) -> range:
    return range(_first_line(statement), (statement.end_lineno or statement.lineno) + 1)


def _is_resumable(function: ast.AST) -> bool:
    yields = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(function))
    return yields or isinstance(function, ast.AsyncFunctionDef)


def _has_code(statement: ast.stmt) -> bool:
    match statement:
        case ast.Global() | ast.Nonlocal() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return False
    return True


def _first_line(statement: ast.stmt) -> int:
    decorators = getattr(statement, "decorator_list", None)
    return int((decorators[0] if decorators else statement).lineno)


def _module_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _modules(root: Path) -> Iterator[Path]:
    if root.suffix == ".py":
        yield root
    for folder, _, files in islice(os.walk(root), MAX_FOLDERS):
        yield from (Path(folder, file) for file in files if file.endswith(".py"))


def _mentions(path: Path, text: str) -> bool:
    with suppress(OSError):
        return path.is_file() and text.encode(errors="replace") in path.read_bytes()
    return False
