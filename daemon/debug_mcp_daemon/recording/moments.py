"""Finds the call or the moment that a caller names, and a variable there."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.origins import Link, Node, Origins, Why
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder.layout import ROLE_BITS
from debug_mcp_daemon.recording.sightings import Seen

CALL_ID = re.compile(r"c\d+")


class Moment(NamedTuple):
    call: Invocation
    # Just before this event.
    before: int
    # The line that was named, which has run by then.
    step: Step | None = None


def call_named(past: Past, name: str) -> Invocation:
    """By its id, or the latest call of a function."""
    if not CALL_ID.fullmatch(name):
        return calls_of(past, name)[-1]
    if call := past.timeline.by_number.get(int(name[1:])):
        return call
    dropped = "" if past.timeline.log.is_whole else " Its oldest part has been dropped."
    raise BadInput(f"The recording has no call {name}.{dropped} get_calls lists them.")


def calls_of(past: Past, function: str) -> list[Invocation]:
    """`total`, `Cart.total` or `shop.cart.Cart.total`."""
    last = function.rpartition(".")[2]
    modules = past.timeline.modules.values()
    having = {module for module in modules if last[:1] == "<" or module.mentions(f"def {last}")}
    calls = [call for call in past.timeline.calls if call.module in having]
    if found := [c for c in calls if f".{c.module.name}.{c.scope.name}".endswith(f".{function}")]:
        return found
    hint = did_you_mean(last, {call.name for call in past.timeline.calls[-2000:]})
    raise Refused(
        f"The recording has no call of {function}.{hint} A library's are recorded with "
        "just_my_code=false."
    )


def end_of(call: Invocation) -> Moment:
    return Moment(call, call.last + 1)


def at_line(calls: list[Invocation], line: int, label: str) -> Moment:
    """Just after its latest run."""
    runs: list[Step] = []
    for call in reversed(calls):
        if runs and call.last < runs[-1].end:
            continue
        statement = call.module.statement_at(call.scope_number, line)
        row = None if statement is None else call.module.statements[statement]
        if row and line <= row.last_line:
            last = [step for step in call.steps if step.line == row.line][-1:]
            runs = sorted([*runs, *last], key=lambda step: step.end)
    if not runs:
        raise Refused(f"The recording has no run of {label}.")
    return Moment(runs[-1].call, runs[-1].end + 1, runs[-1])


def calls_in(past: Past, path: Path) -> list[Invocation]:
    modules = {module for module in past.timeline.modules.values() if module.path == path}
    return [call for call in past.timeline.calls if call.module in modules]


def latest_with(past: Past, name: str) -> Moment | None:
    """The end of the latest call that had such a variable."""
    modules = {module for module in past.timeline.modules.values() if module.mentions(name)}
    having = (c for c in past.timeline.calls if c.module in modules and name in c.scope.own)
    call = max(
        having, key=lambda call: call.last if call.scope.kind != "module" else 0, default=None
    )
    if call is None:
        return None
    return (
        end_of(call)
        if call.left and call.scope.kind != "module"
        else Moment(call, past.timeline.end)
    )


def parse(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadInput(f"{text[:80]!r} is not a Python expression: {error}.") from None


def first_variable(expression: str) -> str | None:
    nodes = list(ast.walk(parse(expression)))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    return min(names, key=lambda name: name.col_offset).id if names else None


class Found(NamedTuple):
    value: Seen | None
    links: list[Link]


class Lookup:
    """An expression's value in the past, where nothing can be run."""

    def __init__(self, past: Past, origins: Origins, moment: Moment) -> None:
        self._past, self._origins, self._moment = past, origins, moment

    def find(self, text: str) -> Found:
        return self._find(parse(text))

    def leaves(self, text: str) -> list[Link]:
        """For an expression that the program never worked out: the variables in it."""
        found, waiting = [], [parse(text)]
        if isinstance(waiting[0], ast.Name):
            return []
        while waiting:
            node = waiting.pop()
            try:
                found += [link._replace(why=Why.INPUT) for link in self._find(node).links]
            except Refused:
                waiting += [
                    part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)
                ]
        return found

    def _find(self, node: ast.expr) -> Found:
        call, before, _ = self._moment
        sightings = self._past.sightings
        if isinstance(node, ast.Constant):
            return Found(Seen(before, node.value), [])
        if (
            isinstance(node, ast.UnaryOp)
            and isinstance(node.op, ast.USub)
            and isinstance(node.operand, ast.Constant)
            and isinstance(node.operand.value, int)
        ):
            return Found(Seen(before, -node.operand.value), [])
        if isinstance(node, ast.Name):
            return self._variable(node.id)
        if isinstance(node, ast.Attribute | ast.Subscript):
            try:
                return self._part(node)
            except Refused:
                if not any(self._runs(node)):
                    raise
        if (at := max(self._runs(node), default=None)) is not None:
            return Found(sightings.value(at), [Link(Why.SAME, Node(at, until=at))])
        raise Refused(
            f"{ast.unparse(node)[:80]} was not worked out in {call.id}, and nothing can be run in "
            "the past. Give a variable, or a path such as cart.items[0]."
        )

    def _variable(self, name: str) -> Found:
        call, before, _ = self._moment
        sightings = self._past.sightings
        store = sightings.store(call, name, before)
        if store is None or self._past.timeline.site(store).kind == "deletion":
            known = [each for each in call.stores if "@" not in each]
            ending = ", which raised" * (call.has_raised and before > call.last)
            hint = did_you_mean(name, known) or f" get_calls function={call.name} lists its calls."
            raise Refused(f"No value of {name} is recorded there, in {call.id}{ending}.{hint}")
        links = [Link(Why.SAME, Node(store, until=before))]
        if sightings.home(call, name) is None:
            links = [
                *self._origins.of_global(call.module.number, name, Node(before, until=before), None)
            ]
        return Found(self._value_of(links) or self._last_read(name), links)

    def _part(self, node: ast.Attribute | ast.Subscript) -> Found:
        before = self._moment.before
        owner, links = self._find(node.value)
        key = (
            Seen(before, node.attr)
            if isinstance(node, ast.Attribute)
            else self._find(node.slice).value
        )
        if owner is None or key is None or owner.identity is None:
            raise Refused(f"The value of {ast.unparse(node)[:80]} was not kept.")
        contents = self._past.showing.contents(owner, before)
        if (
            type(key.content) is int
            and key.content < 0
            and not owner.shape.lower().endswith("dict")
        ):
            if contents.length < 0:
                raise Refused(f"The length of {ast.unparse(node.value)[:80]} was not kept.")
            key = Seen(before, key.content + contents.length)
        value = next((item for known, item in contents.parts or () if key.is_same(known)), None)
        here = Node(self._past.timeline.end, until=before)
        if isinstance(node, ast.Attribute):
            found = [*self._origins.of_field(owner, node.attr, here._replace(at=before), value)]
        else:
            found = [*self._origins.of_entry(owner, key, here, value, before)]
        # A constant in a display is linked to the display, which is not its value.
        if value is None and not owner.is_same(stored := self._value_of(found)):
            value = stored
        if value is None and not found:
            is_whole = contents.parts is not None and len(contents.parts) == contents.length
            problem = "was not stored there" if is_whole else "was not kept"
            raise Refused(f"{ast.unparse(node)[:80]} {problem}.")
        is_found = any(link.why is Why.SAME for link in found)
        why = Why.OWNER if is_found else Why.INPUT
        rest = [
            Link(why, link.node._replace(until=None if is_found else before, want=value))
            for link in links
            if link.why is not Why.OWNER
        ]
        return Found(value, found + rest)

    def _value_of(self, links: list[Link]) -> Seen | None:
        for why, node in reversed(links):
            change = self._past.objects.change(node.at) if node.is_change else None
            if why is Why.SAME:
                return (
                    self._past.objects.stored(change)
                    if change
                    else self._past.sightings.value(node.at)
                )
        return None

    def _last_read(self, name: str) -> Seen | None:
        """What a module imports is seen only when it is used."""
        return self._past.sightings.value(max(self._runs(ast.Name(name)), default=None))

    def _runs(self, node: ast.expr) -> Iterator[int]:
        """The latest run of each expression in this call that is written the same way."""
        call, before, _ = self._moment
        wanted = _squeezed(ast.unparse(node))
        numbers = {
            self._past.timeline.log.sites[at] >> ROLE_BITS
            for at in call.events[-5000:]
            if not call.is_raise(at)
        }
        for number in numbers:
            site = call.module.site(number)
            is_alike = (
                site.kind not in ("after", "mark") and _squeezed(call.module.text(site)) == wanted
            )
            if is_alike and (at := call.latest(number, before)) is not None:
                yield at


def _squeezed(source: str) -> str:
    return re.sub(r"\s+", "", source).replace('"', "'")
