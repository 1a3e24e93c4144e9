"""What the rewriting learns of a module. The host gets each row as a plain tuple.

An input of a site is another site's number, a variable's name, or a tuple that holds a constant
(an empty one if the constant is not a plain value).
"""

from __future__ import annotations

from typing import Any, Tuple, Union

Input = Union[int, str, Tuple[Any, ...]]


class Site:
    """A place where a value passes."""

    __slots__ = (  # noqa: RUF023 (in the order of the row)
        "kind", "statement", "span", "name", "inputs", "labels", "binds", "target", "returns"
    )  # fmt: skip

    def __init__(
        self,
        kind: str,
        statement: int,
        span: tuple[int, int, int, int],
        name: str = "",
        inputs: list[Input] | None = None,
        labels: list[Any] | None = None,
        binds: tuple[str, ...] = (),
        target: int | None = None,
        returns: bool = False,
    ) -> None:
        self.kind, self.statement, self.span, self.name = kind, statement, span, name
        self.inputs = [] if inputs is None else inputs
        # Of a call: how each input is passed. Of a dict: its keys. Of a choice: its tests.
        self.labels = [] if labels is None else labels
        # The variables that get its value.
        self.binds = binds
        # The site that says how this object is then changed.
        self.target = target
        self.returns = returns


class Statement:
    """A simple statement, or the head of a compound one."""

    __slots__ = ("kind", "scope", "line", "last_line", "within", "reads", "may_do")  # noqa: RUF023

    def __init__(
        self,
        kind: str,
        scope: int,
        line: int,
        last_line: int,
        within: int | None,
        reads: set[str],
        may_do: set[str],
    ) -> None:
        self.kind, self.scope, self.line, self.last_line = kind, scope, line, last_line
        # The statement that decides whether it runs.
        self.within = within
        self.reads = reads
        # What its branches store to: `name` or `.attribute`, JUMPS or CALLS.
        self.may_do = may_do


class Scope:
    __slots__ = ("kind", "name", "line", "parent", "parameters", "own", "outer")  # noqa: RUF023

    def __init__(
        self,
        kind: str,
        name: str,
        line: int,
        parent: int | None,
        parameters: list[str],
        own: set[str],
        outer: dict[str, str],
    ) -> None:
        # module, class, function, generator (or coroutine), or expression (a generator's)
        self.kind = kind
        self.name, self.line, self.parent, self.parameters = name, line, parent, parameters
        self.own = own
        # Names that it declares "global" or "nonlocal".
        self.outer = outer
