"""Rewrites expressions, so that the values which the host cannot work out pass through hooks."""

from __future__ import annotations

import ast
from typing import Any

from .layout import (
    CALLEE,
    CHANGE,
    HEAP_TAKERS,
    MUTATORS,
    POSITIONAL,
    RECEIVER,
    SETTERS,
    SPREAD,
    YIELD,
)
from .rewriting import Rewriting, parameters_of
from .tables import Input

_PLAIN_TYPES = (str, bytes, int, float, bool, type(None))
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


class Expressions(Rewriting):
    def flow(self, node: Any, inputs: list[Input]) -> Any:
        """Adds what it reads to `inputs`, with as few hooks as that takes."""
        kind = type(node)
        if kind is ast.Name and (variable := self.variable(node.id)):
            inputs.append(variable)
        elif kind in _DESCRIBERS and kind not in _DISPLAYS:
            node, site = self.hooked(node)
            inputs.append(site)
        elif kind is not ast.Constant:
            self._flow_parts(node, inputs)
        return node

    def operand(self, node: Any, hook: str = "value") -> tuple[Any, Input]:
        """As one input, whose value the host will know."""
        if type(node) is ast.Name and (variable := self.variable(node.id)):
            return node, variable
        if is_constant(node):
            return node, _constant(node)
        return self.hooked(node, hook)

    def hooked(self, node: Any, hook: str = "value") -> tuple[ast.expr, int]:
        describe = _DESCRIBERS.get(type(node), Expressions._computation)
        line = node.lineno
        node, site = describe(self, node)
        return self.hook(hook, line, site, node), site

    def condition(self, node: Any, tests: list[int]) -> ast.expr:
        """Each part is asked for its truth once, as Python would ask it."""
        if type(node) is ast.BoolOp:
            node.values = [self.condition(value, tests) for value in node.values]
            return node
        if type(node) is ast.UnaryOp and type(node.op) is ast.Not:
            node.operand = self.condition(node.operand, tests)
            return node
        inputs: list[Input] = []
        site, line = self.site("test", node, inputs=inputs), node.lineno
        tests.append(site)
        negated = ast.UnaryOp(ast.Not(), self.flow(node, inputs), **self.at(line))
        return self.hook("test", line, site, negated)

    def changed(self, node: Any, target: int, hook: str = "owner") -> tuple[ast.expr, int]:
        """The object that the site `target` changes."""
        if type(node) is ast.Name:
            self.may_do(node.id)
        elif type(node) is ast.Attribute:
            self.may_do(f".{self.mangled(node.attr)}")
        node, site = self.hooked(node, hook)
        self.sites[site].target = target
        self.give_role(site, CHANGE)
        return node, site

    def yielded(self, node: Any) -> ast.expr:
        node, site = self.hooked(node, "give")
        self.give_role(site, YIELD)
        return node  # type: ignore[no-any-return]

    def bindings(self, target: Any, kind: str, source: Input, line: int) -> list[ast.Call]:
        """Hooks that read back the names in a target. A site's labels are its path of indexes."""
        hooks = []
        for name, path in names_in(target, []):
            site = self.site(kind, name, inputs=[source])
            self.sites[site].labels = path
            hooks.append(self.hook("bound", line, site, self.load(name.id, line)))
            self.bind(site, name.id)
        return hooks

    def _flow_parts(self, node: Any, inputs: list[Input]) -> None:
        for field in node._fields:
            part = getattr(node, field, None)
            if type(part) is list:
                part[:] = [self.flow(p, inputs) if _has_parts(p) else p for p in part]
            elif _has_parts(part):
                setattr(node, field, self.flow(part, inputs))

    def _computation(self, node: Any) -> tuple[ast.expr, int]:
        inputs: list[Input] = []
        if type(node) is not ast.Constant:
            self._flow_parts(node, inputs)
        return node, self.site("computation", node, inputs=inputs)

    def _name(self, node: ast.Name) -> tuple[ast.expr, int]:
        if variable := self.variable(node.id):
            return node, self.site("copy", node, inputs=[variable])
        return node, self.site("name", node, node.id)

    def _attribute(self, node: ast.Attribute) -> tuple[ast.expr, int]:
        node.value, owner = self.operand(node.value, "owner")
        return node, self.site("attribute", node, self.mangled(node.attr), [owner])

    def _item(self, node: ast.Subscript) -> tuple[ast.expr, int]:
        node.value, owner = self.operand(node.value, "owner")
        inputs = [owner]
        is_one = self.key(node, inputs)
        return node, self.site("item" if is_one else "computation", node, inputs=inputs)

    def key(self, node: Any, inputs: list[Input]) -> bool:
        """False for a slice, which is no one input."""
        holder, field = key_holder(node)
        key = getattr(holder, field)
        parts = key.elts if type(key) is ast.Tuple else [key]
        if any(type(part).__name__ in ("Slice", "ExtSlice", "Starred") for part in parts):
            self._flow_parts(key, inputs)
            return False
        key, operand = self.operand(key)
        setattr(holder, field, key)
        inputs.append(operand)
        return True

    def _call(self, node: ast.Call) -> tuple[ast.expr, int]:
        function: Any = node.func
        name = function.attr if type(function) is ast.Attribute else getattr(function, "id", "")
        site = self.site("call", node, name)
        inputs, labels = self.sites[site].inputs, self.sites[site].labels

        def take(label: str, rewritten: tuple[Any, Input]) -> Any:
            inputs.append(rewritten[1])
            labels.append(label)
            return rewritten[0]

        def given(part: Any, hook: str = "value") -> tuple[Any, Input]:
            if part not in self.watched:
                return self.operand(part, hook)
            after = self.sites[self.watched.pop(part)]
            part, before = self.hooked(part)
            after.inputs, after.target = [before], site
            return part, before

        if type(function) is ast.Attribute and name in MUTATORS:
            function.value = take(RECEIVER, self.changed(function.value, site, "receiver"))
        elif type(function) is ast.Attribute:
            function.value = take(RECEIVER, given(function.value, "owner"))
        elif type(function) is not ast.Name or self.variable(name):
            node.func = take(CALLEE, self.operand(function))
        for index, argument in enumerate(node.args):
            if type(argument) is ast.Starred:
                argument.value = take(SPREAD, self.operand(argument.value))
            elif index == 0 and (name in HEAP_TAKERS or (name in SETTERS and len(node.args) == 3)):
                node.args[index] = take(POSITIONAL, self.changed(argument, site))
            else:
                node.args[index] = take(POSITIONAL, given(argument))
        for keyword in node.keywords:
            keyword.value = take(keyword.arg or SPREAD, self.operand(keyword.value))
        return node, site

    def _display(self, node: Any) -> tuple[ast.expr, int]:
        is_dict = type(node) is ast.Dict
        items = node.values if is_dict else node.elts
        is_spread = None in node.keys if is_dict else ast.Starred in map(type, items)
        if is_spread or is_constant(node):
            return self._computation(node)
        site = self.site("display", node)
        row = self.sites[site]
        for index, item in enumerate(items):
            if is_dict:
                node.keys[index], key = self.operand(node.keys[index])
                row.labels.append(key)
            items[index], operand = self.operand(item)
            row.inputs.append(operand)
        return node, site

    def _choice(self, node: Any) -> tuple[ast.expr, int]:
        """Its value is that of the last of its inputs that ran."""
        site = self.site("choice", node)
        row = self.sites[site]

        def option(part: Any) -> Any:
            if type(part) is ast.BoolOp:  # a hook around it would make Python ask its truth again
                part.values = [option(value) for value in part.values]
                return part
            part, number = self.hooked(part)
            row.inputs.append(number)
            return part

        if type(node) is ast.BoolOp:
            return option(node), site
        node.test = self.condition(node.test, row.labels)
        node.body, node.orelse = option(node.body), option(node.orelse)
        return node, site

    def _await(self, node: ast.Await) -> tuple[ast.expr, int]:
        node.value, awaited = self.operand(node.value, "owner")
        return node, self.site("await", node, inputs=[awaited])

    def _yield(self, node: Any) -> tuple[ast.expr, int]:
        scope = self.scopes[self.scope]
        scope.kind = "generator" if scope.kind == "function" else scope.kind
        node.value = self.yielded(node.value or ast.Constant(None, **self.at(node.lineno)))
        return node, self.site("sent", node)

    def _walrus(self, node: ast.NamedExpr) -> tuple[ast.expr, int]:
        node.value, value = self.hooked(node.value)
        scope = self.scopes[self.scope]
        if scope.kind == "expression" and scope.parent is not None:
            scope.outer[node.target.id] = "nonlocal"
            if node.target.id not in self.scopes[scope.parent].outer:
                self.scopes[scope.parent].own.add(node.target.id)
        self.bind(value, node.target.id)
        return node, self.site("copy", node, inputs=[value])

    def _lambda(self, node: ast.Lambda) -> tuple[ast.expr, int]:
        parameters, names = parameters_of(node.args)
        line = node.body.lineno
        with self.inside("function", "<lambda>", node.lineno, names):
            self.scopes[self.scope].own = {parameter.arg for parameter in parameters}
            entry = self.entry(node, parameters, line)
            self.begin("Return", line, node.end_lineno or line)
            body, site = self.hooked(node.body)
            self.sites[site].returns = True
            node.body = self.hook("leave", line, None, entry, body)
        return node, self.site("computation", node)

    def _comprehension(self, node: Any) -> tuple[ast.expr, int]:
        first = node.generators[0]
        first.iter, source = self.hooked(first.iter)
        site, renamed = self.site("comprehension", node), self.renamed
        row = self.sites[site]
        names = [name.id for loop in node.generators for name, _ in names_in(loop.target, [])]
        self.renamed = {**renamed, **{name: f"{name}@{site}" for name in names}}
        self.comprehensions += 1
        self._loops(node, source, row.labels)
        for field in ("key", "value") if type(node) is ast.DictComp else ("elt",):
            if (part := getattr(node, field)) and type(part) is not ast.Starred:
                part, number = self.hooked(part)
                setattr(node, field, part)
                row.inputs.append(number)
        row.inputs.append(source)
        self.renamed, self.comprehensions = renamed, self.comprehensions - 1
        return node, site

    def _generator(self, node: Any) -> tuple[ast.expr, int]:
        first = node.generators[0]
        first.iter, source = self.hooked(first.iter)
        names = [name.id for loop in node.generators for name, _ in names_in(loop.target, [])]
        with self.inside("expression", "<genexpr>", node.lineno, []):
            self.scopes[self.scope].own.update(names)
            entry = self.site("entry", node)
            self.begin("For", node.lineno, node.end_lineno or node.lineno)
            self._loops(node, source, [])
            if type(node.elt) is not ast.Starred:
                node.elt = self.yielded(node.elt)
        site = self.site("computation", node, inputs=[source])
        return self.hook("generator", node.lineno, entry, node), site

    def _loops(self, node: Any, source: Input, tests: list[int]) -> None:
        for index, loop in enumerate(node.generators):
            if index:
                loop.iter, source = self.hooked(loop.iter)
            bound = self.bindings(loop.target, "next", source, loop.target.lineno)
            loop.ifs = [*bound, *(self.condition(test, tests) for test in loop.ifs)]


_DESCRIBERS: dict[type, Any] = {
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._item,
    ast.Call: Expressions._call,
    ast.Await: Expressions._await,
    ast.NamedExpr: Expressions._walrus,
    ast.Lambda: Expressions._lambda,
    ast.GeneratorExp: Expressions._generator,
    **dict.fromkeys(_DISPLAYS, Expressions._display),
    **dict.fromkeys((ast.IfExp, ast.BoolOp), Expressions._choice),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp), Expressions._comprehension),
}


def names_in(target: Any, path: list[int | None]) -> list[tuple[ast.Name, list[int | None]]]:
    """With the indexes that lead to each. From a starred name on, an index is None."""
    if type(target) is ast.Name:
        return [(target, path)]
    found, has_star = [], False
    for index, part in enumerate(getattr(target, "elts", ())):
        has_star = has_star or type(part) is ast.Starred
        inner = part.value if type(part) is ast.Starred else part
        found += names_in(inner, [*path, None if has_star else index])
    return found


def key_holder(node: ast.Subscript) -> tuple[Any, str]:
    """Python 3.8 wraps the key in a node of its own."""
    return (node.slice, "value") if type(node.slice).__name__ == "Index" else (node, "slice")


def _has_parts(part: object) -> bool:
    return isinstance(part, ast.AST) and bool(part._fields)


def is_constant(node: Any) -> bool:
    kind = type(node)
    if kind is ast.Tuple:
        return all(map(is_constant, node.elts))
    return kind is ast.Constant or (kind is ast.UnaryOp and type(node.operand) is ast.Constant)


def _constant(node: Any) -> tuple[Any, ...]:
    if type(node) is ast.UnaryOp and type(node.op) is ast.USub:
        number = getattr(node.operand, "value", None)
        return (-number,) if isinstance(number, (int, float)) else ()
    return (node.value,) if type(node) is ast.Constant and type(node.value) in _PLAIN_TYPES else ()
