"""Gives the program rewritten code in place of its own, and tells the log of tests and failures."""

from __future__ import annotations

import ast
import gc
import itertools
import marshal
import os
import re
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, source_hash
from io import open_code
from os import utime
from traceback import format_exception_only
from types import CodeType
from typing import Any

from .hooks import COMPREHENSIONS, RECORDED, Hooks, hooks_for, raised_event
from .layout import EVENT, MARKER, MARSHAL_VERSION, MOST_NUMBERED
from .log import Log, save
from .rewriting import PLACEHOLDER
from .snapshots import Camera
from .statements import Statements

_INSTALLED = re.compile(r"[\\/](?:site|dist)-packages[\\/]([^\\/.]+)")
_RUNNERS = ("_pytest", "pytest", "pluggy", "py", "iniconfig", "debugpy", "coverage")
# These compile a function's bytecode, and would meet the hooks in it.
_COMPILERS = re.compile(
    rb"^\s*(?:import|from)\s+(?:numba|pony|bytecode|cinderx)\b|\btorch\.compile\b", re.MULTILINE
)
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_MESSAGE_CHARS = 4000


class Recorder:
    def __init__(self, plan: dict[str, Any], version: bytes) -> None:
        self._plan = plan
        self._version = version + MAGIC_NUMBER + bytes([sys.flags.optimize])
        self._log = Log(plan["folder"], plan["cap"])
        self._camera = Camera(self._log)
        self._camera.keeps_all = bool(plan["function"])
        self._numbers = itertools.count(1)
        self._code: list[CodeType] = []
        self._folders = tuple(os.path.join(folder, "") for folder in plan["folders"])
        self._libraries = {*plan["libraries"], *filter(None, map(_library_of, plan["files"]))}

    def install(self) -> None:
        theirs, to_code = SourceFileLoader.get_code, SourceFileLoader.source_to_code

        def get_code(loader: Any, name: str) -> CodeType | None:
            # A loader that rewrites code itself, as a type checker's does, is left to it.
            if type(loader).source_to_code is to_code:
                path = loader.get_filename(name)
                with suppress(OSError):
                    if self._may_want(path) and (
                        code := self.code(path, loader.get_data(path), name)
                    ):
                        return code
            return theirs(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]

    def follow_pytest(self) -> None:
        """pytest rewrites asserts first, so that its messages say what they always do."""
        rewrite: Any = sys.modules["_pytest.assertion.rewrite"]

        def compile_tree(tree: Any, path: str, mode: str, **options: Any) -> Any:
            with open_code(path) as file:
                name = os.path.basename(path).rpartition(".")[0]
                code = self.code(path, file.read(), name, tree) if self._may_want(path) else None
            return code or compile(tree, path, mode, **options)

        def only_for_others(theirs: Any) -> Any:
            def call(*arguments: Any) -> Any:
                paths = [os.fspath(each) for each in arguments if hasattr(each, "__fspath__")]
                return None if any(map(self._may_want, paths)) else theirs(*arguments)

            return call

        rewrite.compile = compile_tree
        rewrite._read_pyc = only_for_others(rewrite._read_pyc)
        rewrite._write_pyc = only_for_others(rewrite._write_pyc)

    def code(self, path: str, source: bytes, name: str, tree: Any = None) -> CodeType | None:
        """None if it is not to be recorded, or cannot be."""
        function = self._plan["function"]
        if function and not re.search(rb"def\s+%b\b" % re.escape(function.encode()), source):
            return None
        if _COMPILERS.search(source):
            self._log.announce("spared", path, "its functions may be compiled by a library")
            return None
        key = source_hash(self._version + os.fsencode(path) + b"\0" + source).hex()
        stem = f"{self._plan['cache']}/{key}{'-test' if tree else ''}"
        try:
            code = (not tree and _cached(stem)) or _rewritten(stem, path, source, tree)
        except (SyntaxError, ValueError, RecursionError, OSError) as error:
            self._log.announce("spared", path, f"it could not be rewritten: {error}")
            return None
        if (number := next(self._numbers)) >= MOST_NUMBERED:
            return None
        original = self._plan["originals"].get(path, path)
        self._log.announce("module", number, original, name, f"{stem}.sites")
        return self._with_hooks(code, hooks_for(number, self._log, self._camera), number)

    def begin_test(self, name: str) -> None:
        self._camera.refresh()
        self._mark("test", name, "", 0)

    def end_test(self, name: str) -> None:
        self._mark("end", name, "", 0)

    def fail(self, name: str, error: BaseException) -> None:
        frame, trail = 0, error.__traceback__
        unseen = []
        while trail:
            code = trail.tb_frame.f_code
            if module := RECORDED.get(id(code)):
                frame = frame or id(trail.tb_frame)
                if not code.co_flags & 1 or code.co_name[0] == "<":  # it has no `try` of ours
                    unseen.append(raised_event(module, self._log, self._camera, error, trail))
            trail = trail.tb_next
        self._log.add(b"".join(reversed(unseen)))
        message = "".join(format_exception_only(type(error), error))
        self._mark("failure", name, message[:_MESSAGE_CHARS], frame)

    def _mark(self, kind: str, name: str, message: str, frame: int) -> None:
        text = self._log.text((kind, name, message))
        self._log.add(EVENT.pack(MARKER, MOST_NUMBERED, 0, frame, 0, text))

    def _may_want(self, path: str) -> bool:
        plan, library = self._plan, _library_of(path)
        if library in _RUNNERS or path.startswith(plan["debugpy"]):
            return False
        if library in self._libraries or path in plan["originals"]:
            return True
        if library and not _INSTALLED.search(path):  # the standard library, only by name
            return False
        is_inside = not library and os.path.realpath(path).startswith(self._folders)
        return bool(is_inside or plan["function"] or not plan["just_my_code"])

    def _with_hooks(self, code: CodeType, hooks: Hooks, number: int) -> CodeType:
        def constant(value: Any) -> Any:
            if type(value) is CodeType:
                return self._with_hooks(value, hooks, number)
            return hooks if type(value) is str and value == PLACEHOLDER else value

        code = code.replace(co_consts=tuple(map(constant, code.co_consts)))
        if code.co_name not in COMPREHENSIONS and hooks in code.co_consts:
            RECORDED[id(code)] = number
            self._code.append(code)
        return code


def _library_of(path: str) -> str | None:
    if installed := _INSTALLED.search(path):
        return installed[1]
    is_standard = path.startswith(_STANDARD_LIBRARY)
    return re.split(r"[\\/.]", path[len(_STANDARD_LIBRARY) :])[0] if is_standard else None


def _cached(stem: str) -> CodeType | None:
    with suppress(OSError, EOFError), open_code(f"{stem}.code") as file:
        for suffix in ("sites", "code"):
            utime(f"{stem}.{suffix}")  # the host removes what has not been used for long
        return marshal.loads(file.read())  # type: ignore[no-any-return]
    return None


def _rewritten(stem: str, path: str, source: bytes, tree: Any) -> CodeType:
    collects = gc.isenabled()
    gc.disable()  # it would take most of the time
    try:
        tree = tree or compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        rewriting = Statements()
        rewriting.module(tree)
        code: CodeType = compile(tree, path, "exec", dont_inherit=True)
        save(f"{stem}.sites", marshal.dumps((source, *rewriting.tables()), MARSHAL_VERSION))
        save(f"{stem}.code", marshal.dumps(code))
        return code
    finally:
        if collects:
            gc.enable()
