"""Rewrites statements, so that each one that runs leaves at least one event."""

from __future__ import annotations

import ast
from contextlib import contextmanager
from typing import Any, Iterator

from .expressions import Expressions, is_constant, key_holder, names_in
from .layout import CALLS, CHANGE, HEAP_TAKERS, JUMPS, MUTATORS, SETTERS
from .rewriting import NO_LINE, parameters_of
from .tables import Input

_MOST_ARGUMENTS_CHECKED = 3
_ONLY_LOOKING = ("print", "assert")


class Statements(Expressions):
    def module(self, tree: ast.Module) -> None:
        with self.inside("module", "<module>", 1, []):
            self._body(tree, [])
        self.share_cells()

    def block(self, nodes: list[Any]) -> list[ast.stmt]:
        rewritten: list[ast.stmt] = []
        for node in nodes:
            kind = type(node).__name__.replace("Async", "").replace("Star", "")
            self.begin(kind, node.lineno, _last_line_of_head(node))
            rewritten += getattr(self, f"_on_{kind.lower()}", self._on_pass)(node)
        return rewritten

    @contextmanager
    def _branching(self) -> Iterator[None]:
        self.branches.append(self.statement)
        yield
        self.statement = self.branches.pop()

    def _mark(self, node: Any, kind: str = "mark", name: str = "") -> ast.stmt:
        return self.do("mark", node.lineno, self.site(kind, node, name))

    def _run(self, hooks: list[ast.Call]) -> list[ast.stmt]:
        return [ast.Expr(hook, **self.at(hook.lineno)) for hook in hooks]

    def _body(self, node: Any, parameters: list[ast.arg]) -> None:
        start = int(_is_docstring(node.body[0])) if node.body else 0
        while getattr(node.body[start:] and node.body[start], "module", "") == "__future__":
            start += 1
        head, rest = node.body[:start], node.body[start:]
        is_function = self.scopes[self.scope].kind not in ("module", "class")
        if not (rest or is_function):
            return
        # On the `def` line, so that a breakpoint on the first statement finds the call begun.
        first = node if hasattr(node, "lineno") else rest[0]
        line = ((not is_function and getattr(first, "decorator_list", None)) or [first])[0].lineno
        entry = self.entry(first, parameters, line)
        body, leave = self.block(rest), [self.do("leave", NO_LINE, None)]
        if is_function and body:  # a lazy import may not stand in a `try`, so modules have none
            body, leave = [ast.Try(body, [], [], leave, **self.at(line))], []
        node.body = [*head, *self._run([entry]), *body, *leave]

    def _noticing_exceptions(self, body: list[ast.stmt]) -> list[ast.stmt]:
        nowhere = self.at(NO_LINE)
        passing = [self.do("raised", NO_LINE, None), ast.Raise(None, None, **nowhere)]
        handler = ast.ExceptHandler(None, None, passing, **nowhere)
        return [ast.Try(body, [handler], [], [], **nowhere)]

    def _definition(self, node: Any, name: str, kind: str, origin: str = "") -> list[ast.stmt]:
        """Outside a function a name is not read back: the namespace may be anything."""
        scope = self.scopes[self.scope]
        if scope.kind == "class":
            scope.own.add(name)
            return []
        site, line = self.site(kind, node, origin), node.lineno
        if scope.kind == "module":
            hook = self.do("mark", NO_LINE, site)
        else:
            hook = self.do("bound", NO_LINE, site, self.load(name, NO_LINE))
        self.bind(site, name)
        self.statements[self.statement].line = line
        return [hook]

    def _on_functiondef(self, node: Any) -> list[ast.stmt]:
        parameters, names = parameters_of(node.args)
        kind = "function" if type(node) is ast.FunctionDef else "generator"
        with self.inside(kind, node.name, node.lineno, names):
            self.scopes[self.scope].own = {parameter.arg for parameter in parameters}
            self._body(node, parameters)
        return [node, *self._definition(node, node.name, "definition")]

    def _on_classdef(self, node: ast.ClassDef) -> list[ast.stmt]:
        with self.inside("class", node.name, node.lineno, []):
            self.class_name = node.name
            self._body(node, [])
        return [node, *self._definition(node, node.name, "definition")]

    def _on_import(self, node: Any) -> list[ast.stmt]:
        rewritten = [node]
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if name != "*" and name[0] != "@":
                origin = f"{node.module or ''}:{alias.name}" if hasattr(node, "module") else ""
                rewritten += self._definition(node, name, "import", origin)
        return rewritten

    _on_importfrom = _on_import

    def _on_global(self, node: Any) -> list[ast.stmt]:
        if self.scope:
            where = type(node).__name__.lower()
            self.scopes[self.scope].outer.update(dict.fromkeys(node.names, where))
        return [node]

    _on_nonlocal = _on_global

    def _on_pass(self, node: Any) -> list[ast.stmt]:
        return [self._mark(node), node]

    def _on_break(self, node: Any) -> list[ast.stmt]:
        self.may_do(JUMPS)
        return self._on_pass(node)

    _on_continue = _on_break

    def _on_return(self, node: ast.Return) -> list[ast.stmt]:
        if node.value is None:
            return self._on_break(node)
        self.may_do(JUMPS)
        node.value, site = self.hooked(node.value)
        self.sites[site].returns = True
        return [node]

    def _on_raise(self, node: ast.Raise) -> list[ast.stmt]:
        if _is_pytests_explanation(node):  # an assert that passed has decided nothing
            return self._on_pass(node)
        if node.exc is None:
            return self._on_break(node)
        self.may_do(JUMPS)
        node.exc, _ = self.hooked(node.exc, "owner")
        return [node]

    def _on_assert(self, node: ast.Assert) -> list[ast.stmt]:
        node.test = self.condition(node.test, [])
        return [node]

    def _on_expr(self, node: ast.Expr) -> list[ast.stmt]:
        if _is_pytests_explanation(node) or _is_docstring(node):
            return [node]
        self.may_do(CALLS)
        after = self._effects(node.value, is_for_effect=True)
        node.value, _ = self.hooked(node.value)
        return [node, *after]

    def _on_assign(self, node: Any) -> list[ast.stmt]:
        if node.value is None or _is_pytests_explanation(node):
            return [node]
        targets = node.targets if type(node) is ast.Assign else [node.target]
        bound = {name.id for target in targets for name, _ in names_in(target, [])}
        after = self._effects(node.value, is_for_effect=False, rebound=bound)
        node.value, value = self.hooked(node.value)
        for target in targets:
            if type(target) is ast.Name:
                self.bind(value, target.id)
            else:
                after += self._store(target, "part", value, node.lineno, bound)
        return [node, *after]

    _on_annassign = _on_assign

    def _on_augassign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target, line = node.target, node.lineno
        if type(target) is not ast.Name:
            site, after = self._place(target, "update", set())
            node.value, value = self.operand(node.value)
            self.sites[site].inputs.append(value)
            return [node, *after]
        self.variable(target.id)
        inputs: list[Input] = [target.id]
        node.value = self.flow(node.value, inputs)
        site = self.site("update", target, inputs=inputs)
        hook = self.do("value", line, site, self.load(target.id, line))
        self.bind(site, target.id)
        self.give_role(site, CHANGE)  # a list is changed in place
        self.sites[site].target = site
        return [node, hook]

    def _on_delete(self, node: ast.Delete) -> list[ast.stmt]:
        site = self.site("deletion", node)
        hook = self.do("mark", node.lineno, site)
        for target in node.targets:
            for name, _ in names_in(target, []):
                self.bind(site, name.id)
            for place in _places_in(target):
                self._place(place, "delete", set())
        return [node, hook]

    def _store(
        self, target: Any, kind: str, source: Input, line: int, bound: set[str]
    ) -> list[ast.stmt]:
        """Rewrites a target, and gives the hooks that follow the store."""
        after = []
        for place in _places_in(target):
            is_whole = place is target and kind == "part"
            holder = self._holder_again(place, bound)
            site, peeks = self._place(place, "set" if is_whole else "unpack", bound)
            self.sites[site].inputs.append(source)
            after += holder if is_whole else peeks + holder
        return after + self._run(self.bindings(target, kind, source, line))

    def _place(self, node: Any, how: str, rebound: set[str]) -> tuple[int, list[ast.stmt]]:
        """An attribute or item that is stored to. Its inputs: the owner, any key, the value."""
        path = self._path(node, rebound)
        site = self.site("store", node)
        row = self.sites[site]
        node.value, owner = self.changed(node.value, site)
        row.inputs.append(owner)
        if type(node) is ast.Attribute:
            row.name, row.labels = self.mangled(node.attr), [how, "attribute"]
            self.may_do(f".{row.name}")
        else:
            row.labels = [how, "item" if self.key(node, row.inputs) else "slice"]
        return site, [self.do("peek", node.lineno, site, *path)] if path else []

    def _holder_again(self, node: Any, rebound: set[str]) -> list[ast.stmt]:
        """Only a look can tell what a class's own `__setitem__` has done."""
        path = self._path(node.value, rebound) if type(node) is ast.Subscript else None
        if path is None:
            return []
        return [self.do("held", node.lineno, self.site("after", node.value, "[]"), *path)]

    def _path(self, node: Any, rebound: set[str]) -> list[ast.expr] | None:
        """The arguments of `peek`, if evaluating them again can do no harm."""
        line, place = node.lineno, self.at(node.lineno)
        if self.scopes[self.scope].kind == "class":
            return None
        if type(node) is ast.Name:
            return None if node.id in rebound else [self.load(node.id, line)]
        key: Any = None
        if type(node) is ast.Attribute:
            key = ast.Constant(self.mangled(node.attr), **place)
        elif type(node) is ast.Subscript:
            key = getattr(*key_holder(node))
            is_safe = is_constant(key) or (type(key) is ast.Name and key.id not in rebound)
            key = key if is_safe else None
        owner = key and self._path(node.value, rebound)
        return [*owner, ast.Constant(type(node) is ast.Attribute, **place), key] if owner else None

    def _effects(
        self, value: Any, is_for_effect: bool, rebound: set[str] | None = None
    ) -> list[ast.stmt]:
        """Hooks that look again at what a call may have changed."""
        call = value.value if type(value) is ast.Await else value
        if type(call) is not ast.Call:
            return []
        function: Any = call.func
        is_method, line, hooks = type(function) is ast.Attribute, call.lineno, []
        name = function.attr if is_method else getattr(function, "id", "")
        if (is_method and name in MUTATORS) or (name in HEAP_TAKERS and call.args):
            changed = call.args[0] if name in HEAP_TAKERS else function.value
            if path := self._path(changed, rebound or set()):
                hooks.append(self.do("peek", line, self.site("after", changed), *path))
        elif is_for_effect and not (name in SETTERS or name.startswith(_ONLY_LOOKING)):
            given = [function.value] if is_method else []
            for node in [*given, *call.args][:_MOST_ARGUMENTS_CHECKED]:
                if getattr(node, "id", "") != "self" and (path := self._path(node, set())):
                    site = self.watched[node] = self.site("after", node)
                    hooks.append(self.do("after", line, site, *path))
                    self.give_role(site, CHANGE)
        return hooks

    def _on_if(self, node: Any) -> list[ast.stmt]:
        node.test = self.condition(node.test, [])
        with self._branching():
            node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return [node]

    _on_while = _on_if

    def _on_for(self, node: Any) -> list[ast.stmt]:
        node.iter, source = self.hooked(node.iter)
        bound = {name.id for name, _ in names_in(node.target, [])}
        head = self._store(node.target, "next", source, node.lineno, bound) or [self._mark(node)]
        end = self.do("mark", NO_LINE, self.site("end", node.iter, inputs=[source]))
        with self._branching():
            node.body = head + self.block(node.body)
            node.orelse = [end, *self.block(node.orelse)]
        return [node]

    def _on_with(self, node: Any) -> list[ast.stmt]:
        head: list[ast.stmt] = []
        targets = [item.optional_vars for item in node.items if item.optional_vars]
        bound = {name.id for target in targets for name, _ in names_in(target, [])}
        # Its names are read back only in the body, so a later item may not rely on their stores.
        own = self.scopes[self.scope].own
        own -= bound
        sources = []
        for item in node.items:
            item.context_expr, source = self.hooked(item.context_expr)
            sources.append(source)
        for item, source in zip(node.items, sources):
            if item.optional_vars:
                head += self._store(item.optional_vars, "entered", source, NO_LINE, bound)
        node.body = head + self._noticing_exceptions(self.block(node.body))
        return [node]

    def _on_try(self, node: Any) -> list[ast.stmt]:
        mark = self._mark(node)
        node.body = self._noticing_exceptions(self.block(node.body))
        for handler in node.handlers:
            line = handler.lineno
            self.begin("Except", line, _last_line_of_head(handler))
            site = self.site("caught", handler.type or handler)
            if handler.name:
                caught = self.do("bound", line, site, self.load(handler.name, line))
                self.bind(site, handler.name)
            else:
                caught = self.do("mark", line, site)
            with self._branching():
                handler.body = [caught, *self.block(handler.body)]
        node.orelse = self.block(node.orelse)
        final = self.block(node.finalbody)
        if not (final and node.handlers):
            node.finalbody = final
            return [mark, node]
        node.finalbody = []
        return [mark, ast.Try(self._noticing_exceptions([node]), [], [], final, **self.at(NO_LINE))]

    def _on_match(self, node: Any) -> list[ast.stmt]:
        node.subject, source = self.hooked(node.subject)
        with self._branching():
            for case in node.cases:
                pattern, line = case.pattern, case.pattern.lineno
                self.begin("Case", line, (case.guard or pattern).end_lineno)
                site = self.site("test", pattern, inputs=[source])
                checks: list[Any] = [
                    self.hook("test", line, site, ast.Constant(False, **self.at(line)))
                ]
                for part in ast.walk(pattern):
                    if name := getattr(part, "name", None) or getattr(part, "rest", None):
                        checks += self.bindings(self.load(name, line), "entered", source, line)
                if case.guard:
                    checks.append(self.condition(case.guard, []))
                is_one = len(checks) == 1
                case.guard = checks[0] if is_one else ast.BoolOp(ast.And(), checks, **self.at(line))
                with self._branching():
                    case.body = self.block(case.body)
        return [node]


def _places_in(target: Any) -> list[Any]:
    if type(target) in (ast.Attribute, ast.Subscript):
        return [target]
    parts = [target.value] if type(target) is ast.Starred else getattr(target, "elts", ())
    return [place for part in parts for place in _places_in(part)]


def _last_line_of_head(node: Any) -> int:
    inner = getattr(node, "body", None) or [case.pattern for case in getattr(node, "cases", ())]
    return int(max(node.lineno, inner[0].lineno - 1 if inner else node.end_lineno or 0))


def _is_docstring(node: Any) -> bool:
    is_constant = type(node) is ast.Expr and type(node.value) is ast.Constant
    return is_constant and type(node.value.value) is str


def _is_pytests_explanation(node: Any) -> bool:
    """Of the statements that pytest makes of an assert, those that only word its failure."""
    if type(node) is ast.Assign:
        name = getattr(node.targets[0], "id", "")
        is_reset = type(node.value) is ast.Constant and node.value.value is None
        return name.startswith("@py_format") or (name.startswith("@py_") and is_reset)
    call: Any = getattr(node, "exc", None) or getattr(node, "value", None)
    if type(call) is not ast.Call:
        return False
    functions = [call.func, *(getattr(argument, "func", None) for argument in call.args[:1])]
    return any(getattr(getattr(f, "value", None), "id", " ")[0] == "@" for f in functions)
