"""The state of one module's rewriting: its tables, its scopes, and the calls of hooks."""

from __future__ import annotations

import ast
import sys
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, Iterator

from .layout import ROLE_BITS, SHARED
from .tables import Input, Scope, Site, Statement

# Stands for the hooks until the code has been compiled.
PLACEHOLDER = "\0debug-mcp hooks\0"
# Code that belongs to no line, so that no breakpoint or step meets it.
NO_LINE = -1 if sys.version_info >= (3, 10) else 0
LOAD = ast.Load()


class Rewriting:
    def __init__(self) -> None:
        self.sites: list[Site] = []
        self.statements: list[Statement] = []
        self.scopes: list[Scope] = []
        self.scope = self.statement = -1
        # The compound statements that are open in this scope.
        self.branches: list[int] = []
        # A comprehension's variables, by the names that set them apart from the function's.
        self.renamed: dict[str, str] = {}
        self.comprehensions = 0
        self.class_name = ""
        # What a call is given and may change, with the site that looks at it again afterwards.
        self.watched: dict[ast.expr, int] = {}
        self._numbers: dict[int, ast.Constant] = {}
        self._places: dict[int, dict[str, Any]] = {}
        self._functions: dict[tuple[str, int, bool], ast.expr] = {}
        # For each scope: the names that it or a scope inside it looks for outside itself.
        self._sought: list[set[str]] = []
        self._cells: list[set[str]] = []
        self._entries: dict[int, ast.Call] = {}

    def tables(self) -> list[list[tuple[Any, ...]]]:
        kinds = ((Site, self.sites), (Statement, self.statements), (Scope, self.scopes))
        return [list(map(attrgetter(*kind.__slots__), rows)) for kind, rows in kinds]

    def at(self, line: int) -> dict[str, Any]:
        place = self._places.get(line)
        if place is None:
            column = -1 if line < 0 else 0
            place = {"lineno": line, "col_offset": column}
            place = self._places[line] = {**place, "end_lineno": line, "end_col_offset": column}
        return place

    def site(self, kind: str, node: Any, name: str = "", inputs: list[Input] | None = None) -> int:
        line = node.lineno
        span = line, node.col_offset, node.end_lineno or line, node.end_col_offset or 0
        self.sites.append(Site(kind, self.statement, span, name, inputs))
        return len(self.sites) - 1

    def hook(self, name: str, line: int, site: int | None, *arguments: ast.expr) -> ast.Call:
        place = self.at(line)
        is_inner = self.comprehensions > 0 and sys.version_info < (3, 12)
        function = self._functions.get((name, line, is_inner))
        if function is None:
            function = ast.Constant(PLACEHOLDER, **place)
            if is_inner:
                function = ast.Attribute(function, "inner", LOAD, **place)
            function = ast.Attribute(function, name, LOAD, **place)
            self._functions[name, line, is_inner] = function
        if site is None:
            return ast.Call(function, [*arguments], [], **place)
        number = self._numbers[site] = ast.Constant(site << ROLE_BITS, **place)
        return ast.Call(function, [number, *arguments], [], **place)

    def do(self, name: str, line: int, site: int | None, *arguments: ast.expr) -> ast.stmt:
        return ast.Expr(self.hook(name, line, site, *arguments), **self.at(line))

    def load(self, name: str, line: int) -> ast.Name:
        return ast.Name(name, LOAD, **self.at(line))

    def give_role(self, site: int, role: int) -> None:
        number: Any = self._numbers[site]
        number.value |= role

    def begin(self, kind: str, line: int, last_line: int) -> int:
        within = self.branches[-1] if self.branches else None
        self.statements.append(Statement(kind, self.scope, line, last_line, within, set(), set()))
        self.statement = len(self.statements) - 1
        return self.statement

    def may_do(self, what: str) -> None:
        for branch in self.branches:
            self.statements[branch].may_do.add(what)

    def variable(self, name: str) -> str | None:
        """A name whose every store is recorded in this call, so that reading it need not be."""
        scope = self.scopes[self.scope]
        if name in self.renamed:
            return self.renamed[name]
        if name in scope.own and scope.kind not in ("module", "class"):
            self.statements[self.statement].reads.add(name)
            return name
        self._sought[self.scope].add(name)
        return None

    def bind(self, site: int, name: str) -> None:
        """Call it once the site's hook has been made."""
        scope = self.scopes[self.scope]
        if name in self.renamed:
            name = self.renamed[name]
        elif name in scope.outer:
            self._sought[self.scope].add(name)
            self.give_role(site, SHARED)
        else:
            scope.own.add(name)
            if scope.kind in ("module", "class"):
                self.give_role(site, SHARED)
        self.sites[site].binds += (name,)
        self.may_do(name)

    def mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__")
        owner = self.class_name.lstrip("_")
        return f"_{owner}{name}" if is_private and owner else name

    @contextmanager
    def inside(self, kind: str, name: str, line: int, parameters: list[str]) -> Iterator[None]:
        before = self.scope, self.statement, self.branches, self.renamed, self.comprehensions
        parent, class_name = None if self.scope < 0 else self.scope, self.class_name
        if parent:
            name = f"{self.scopes[parent].name}.{name}"
        self.scopes.append(Scope(kind, name, line, parent, parameters, {*parameters}, {}))
        self._sought.append(set())
        self._cells.append(set())
        self.scope, self.branches = len(self.scopes) - 1, []
        self.renamed, self.comprehensions = {}, 0
        self.begin("def", line, line)
        yield
        scope, sought = self.scopes[self.scope], self._sought[self.scope]
        sought -= {name for name, where in scope.outer.items() if where == "global"}
        sought -= {*before[3], *(() if kind == "class" else scope.own)}
        if parent is not None:
            self._sought[parent] |= sought
            self._cells[parent] |= sought
        self.scope, self.statement, self.branches, self.renamed, self.comprehensions = before
        self.class_name = class_name

    def entry(self, node: Any, parameters: list[ast.arg], line: int) -> ast.Call:
        site = self.site("entry", node)
        for parameter in parameters:
            number = self.site("parameter", parameter, parameter.arg)
            self.sites[number].binds = (parameter.arg,)
        names = [self.load(parameter.arg, line) for parameter in parameters]
        call = self.hook("enter", line, site, ast.Constant(None, **self.at(line)), *names)
        self._entries[self.scope] = call
        return call

    def share_cells(self) -> None:
        """Gives each entry a lambda that holds the cells which the function has anyway."""
        for number, call in self._entries.items():
            scope = self.scopes[number]
            if scope.kind in ("module", "class"):
                continue
            names = self._cells[number] & scope.own
            while scope.parent is not None:
                scope = self.scopes[scope.parent]
                if scope.kind not in ("module", "class"):
                    names |= self._sought[number] & scope.own
            if names:
                place = self.at(call.lineno)
                body = ast.Tuple([self.load(n, call.lineno) for n in sorted(names)], LOAD, **place)
                call.args[1] = ast.Lambda(
                    ast.arguments([], [], None, [], [], None, []), body, **place
                )


def parameters_of(arguments: ast.arguments) -> tuple[list[ast.arg], list[str]]:
    """In the order of the signature, and their names with `*` or `**` where they have one."""
    starred = [
        *((each, "") for each in (*arguments.posonlyargs, *arguments.args)),
        (arguments.vararg, "*"),
        *((each, "") for each in arguments.kwonlyargs),
        (arguments.kwarg, "**"),
    ]
    present = [(each, stars) for each, stars in starred if each]
    return [each for each, _ in present], [stars + each.arg for each, stars in present]
