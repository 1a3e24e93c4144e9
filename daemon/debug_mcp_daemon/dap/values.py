"""Reading a paused program's values."""

from __future__ import annotations

import re
from dataclasses import dataclass

from debug_mcp_common.errors import (
    BadInput,
    Refused,
    did_you_mean,
)
from debug_mcp_daemon import Json, valuepath
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.model import Frame, Locals, Query, Value, Values

# A debugger's name for a function's return value is changed to start with this.
RETURNED = "(return)"
PREVIEW_CHARS = 100
PREVIEW_ITEMS = 10
PAGE_ITEMS = 50
PAGE_CHARS = 2000
MAX_LOCALS = 200
# Each opened value is a round trip to the debugger.
MAX_OPENED = 60
MAX_NAMES = 12
# What a `name_test` that cannot fail gives instead.
UNKNOWN = ":debug_mcp_unknown"
# Strings and members are matched only to be passed over.
_NAME = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?:\.#?|->|::|\d)\w*|(@{0,2}[^\W\d][\w$]*|\$[\w$]*)"""
)


class DapValues(Values):
    """Through `scopes`, `variables` and `evaluate`."""

    local_scopes = re.compile(r"local|argument|param|block|closure|return", re.IGNORECASE)
    # An expression that fails unless the name in its braces is known, and runs nothing.
    # With None, only the frame's scopes are looked in.
    name_test: str | None = None
    # A value that says nothing until it is opened: empty, an address, or an ellipsis.
    opaque = re.compile(r"|(.* @ ?)?0x[0-9a-f]+|.*\{(\.\.\.|…)\}", re.IGNORECASE)
    # What the debugger wraps around the cause of an error.
    error_noise = re.compile("")
    default_context = "watch"

    def __init__(self, client: Client) -> None:
        self.client = client

    def tidy(self, raw: Json) -> Json | None:
        """A DAP variable as the specification means it, or None for the debugger's clutter."""
        return raw

    def is_keyed(self, raw: Json) -> bool:
        """Whether its children are paged by position but named by key, which may be a number."""
        return False

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        """For a string: this part of it, and its whole length. Debuggers cut long ones short."""
        return None

    def length_of(self, text: str) -> int:
        """In the units by which the language indexes a string."""
        return len(text)

    def quote(self, text: str) -> str:
        return quote(text)

    async def named(self, parent: Json) -> list[Json]:
        """What a container has beside its items."""
        if not parent.get("namedVariables"):
            return []
        body = await self.client.request("variables", _reference(parent) | {"filter": "named"})
        listed = (self.tidy(raw) for raw in body.get("variables") or [])
        return [raw for raw in listed if raw and not valuepath.bare(raw["name"]).isdecimal()]

    def is_listed(self, named: Json) -> bool:
        """Whether it is shown after the items, or only to one who asks for it."""
        return True

    def preview(self, opened: Value, width: int) -> str:
        """One line for an opaque value, from its children."""
        return _preview(opened, width)

    def explain(self, error: str, expression: str) -> str:
        """Why an expression failed, from the debugger's words."""
        return self.error_noise.sub("", error).strip()

    async def scopes(self, frame: Frame) -> list[str]:
        return [scope["name"] for scope in await self._scopes(frame)]

    async def locals(self, frame: Frame) -> Locals:
        budget = _Budget(keeps_parts=True)
        variables = await self._scope_variables(await self._scopes(frame), None)
        found = Locals([], unread=len(variables[MAX_LOCALS:]))
        for raw in variables[:MAX_LOCALS]:
            value = await self._value(raw, Query(depth=0), budget)
            (found.returned if value.name.startswith(RETURNED) else found.variables).append(value)
            value.name = value.name.removeprefix(RETURNED).strip()
        return found

    async def read(self, frame: Frame, query: Query) -> Value:
        scopes = await self._scopes(frame)
        if query.path:
            raw = await self._follow(scopes, query) | {"name": valuepath.join(*query.path)}
            page = await self._page_of_text(frame, raw, query)
            return page or await self._value(raw, query, _Budget())
        variables = await self._scope_variables(scopes, query.scope)
        scope = Value(query.scope or "locals", "")
        await self._fill(scope, variables[query.start :], len(variables), query, _Budget())
        return scope

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        arguments: Json = {"expression": text, "context": context or self.default_context}
        if frame:
            arguments["frameId"] = frame.id
        try:
            body = await self.client.request("evaluate", arguments)
        except Refused as error:
            raise Refused(self.explain(str(error), text)) from None
        raw = body | {"name": text, "value": body.get("result") or ""}
        raw = (self.tidy(raw | {"name": "result"}) or raw) | {"name": text}
        is_long = frame and context != "repl" and len(raw["value"]) > PREVIEW_CHARS
        if frame and is_long and (page := await self._page_of_text(frame, raw, Query())):
            return page
        width = 2 * PREVIEW_CHARS if raw.get("variablesReference") else PAGE_CHARS
        return await self._value(raw, Query(depth=0), _Budget(), width)

    async def lacks(self, frame: Frame, text: str) -> set[str]:
        """The words in it that may be names, and that this frame does not have."""
        names = list(dict.fromkeys(filter(None, _NAME.findall(text))))[:MAX_NAMES]
        if self.name_test is None:
            scopes = [scope for scope in await self._scopes(frame) if not scope.get("expensive")]
            known = {raw["name"] for scope in scopes for raw in await self.children(scope)}
            return set(names) - known
        return {name for name in names if not await self._knows(frame, name)}

    async def interrupt(self) -> None:
        """End the evaluation that is running, if the debugger can."""

    async def _knows(self, frame: Frame, name: str) -> bool:
        test = {"expression": (self.name_test or "").format(name), "frameId": frame.id}
        try:
            body = await self.client.request("evaluate", test | {"context": "watch"})
        except Refused:
            return False
        return body.get("result") != UNKNOWN

    async def holder(self, frame: Frame, path: list[str]) -> Json:
        """The arguments that name a variable by what holds it: its parent, or else its scope."""
        scopes = await self._scopes(frame)
        *outer, last = path
        for parent in [await self._follow(scopes, Query(path=outer))] if outer else scopes:
            body = await self.client.request("variables", _reference(parent))
            for raw in body.get("variables") or []:
                if valuepath.bare(raw["name"]).removeprefix("::") == valuepath.bare(last):
                    return _reference(parent) | {"name": raw["name"]}
        raise BadInput(f"This frame has no {valuepath.join(*path)}.")

    async def _scopes(self, frame: Frame) -> list[Json]:
        body = await self.client.request("scopes", {"frameId": frame.id})
        return list(body.get("scopes") or [])

    async def _scope_variables(self, scopes: list[Json], name: str | None) -> list[Json]:
        names = [scope["name"] for scope in scopes]
        if name is None:
            chosen = [scope for scope in scopes if self.local_scopes.search(scope["name"])]
            chosen = chosen or [s for s in scopes[:1] if s.get("presentationHint") != "registers"]
        else:
            chosen = [scope for scope in scopes if scope["name"].lower().startswith(name.lower())]
            if not chosen:
                raise BadInput(f"No scope {name!r} here. There are: {', '.join(names)}.")
        # Inner scopes come first, and their variables shadow the outer ones.
        variables: dict[str, Json] = {}
        for scope in chosen:
            for raw in await self.children(scope):
                variables.setdefault(raw["name"], raw)
        return list(variables.values())

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        """The children from `start` on; at least `count` of them, where there are that many."""
        if not parent.get("variablesReference"):
            return []
        arguments = _reference(parent)
        if count and (total := parent.get("indexedVariables")):
            if start >= total:
                return []
            arguments |= {"filter": "indexed", "start": start, "count": min(count, total - start)}
            start = 0
        body = await self.client.request("variables", arguments)
        return [tidy for raw in body.get("variables") or [] if (tidy := self.tidy(raw))][start:]

    async def _follow(self, scopes: list[Json], query: Query) -> Json:
        root, *steps = query.path
        known: list[Json] = []
        for name in [query.scope] if query.scope else [None, *(s["name"] for s in scopes)]:
            known += await self._scope_variables(scopes, name)
            if any(raw["name"] == root for raw in known):
                break
        raw = _pick(known, root, "this frame")
        for taken, step in enumerate(steps, start=1):
            key, owner = valuepath.bare(step), valuepath.join(*query.path[:taken])
            if raw.get("isComputed"):
                raise BadInput(f"Only {owner}'s own code can tell if it has {step}. Use evaluate.")
            total = raw.get("indexedVariables") or 0
            if key.isdecimal() and total and not self.is_keyed(raw):
                page = await self.children(raw, int(key), 1)
                if not page:
                    raise BadInput(f"{owner} has {total} items, so no {step}.")
                raw = page[0]
            else:
                children = await self.named(raw) if total else []
                if self.is_keyed(raw) or not total:
                    children = await self.children(raw, 0, MAX_LOCALS) + children
                if total > MAX_LOCALS and self.is_keyed(raw):
                    owner = f"{owner}, in its first {MAX_LOCALS} items,"
                raw = _pick(children, step, owner)
        return raw

    async def _page_of_text(self, frame: Frame, raw: Json, query: Query) -> Value | None:
        found = await self.text(frame, raw, query.start, query.start + (query.count or PAGE_CHARS))
        if found is None:
            return None
        part, length = found
        page = Value(raw["name"], self.quote(part), raw.get("type") or None)
        if (end := query.start + self.length_of(part)) < length:
            page.value, page.more, page.next = f"{page.value}...", length - end, end
        page.length = length if query.start or page.more else None
        return page

    async def _value(
        self, raw: Json, query: Query, budget: _Budget, width: int = PREVIEW_CHARS
    ) -> Value:
        text, name = raw.get("value") or "", raw["name"]
        name = f"[{name}]" if name.isdecimal() else name
        value = Value(name, text, raw.get("type") or None, raw.get("indexedVariables") or None)
        value.absent = bool(raw.get("absent"))
        if not raw.get("variablesReference"):
            count = (query.count or PAGE_CHARS) if query.depth and query.path else width
            _cut(value, query.start, count)
        elif query.depth and budget.spend():
            children = await self.children(raw, query.start, query.count or PAGE_ITEMS)
            await self._fill(value, children, value.length, query, budget)
            if value.length and value.children is not None and not query.start:
                extra = [*filter(self.is_listed, await self.named(raw))][:PAGE_ITEMS]
                inside = Query(depth=query.depth - 1)
                value.children += [await self._value(each, inside, budget) for each in extra]
            value.value = _shorten(text, width) or "{}"
        elif self.opaque.fullmatch(text) and budget.spend():
            children = await self.children(raw, 0, PREVIEW_ITEMS)
            inner = _Budget(
                PREVIEW_ITEMS // 2 if budget.nesting < 2 else 0, nesting=budget.nesting + 1
            )
            await self._fill(value, children, value.length, Query(count=PREVIEW_ITEMS), inner)
            value.value = self.preview(value, width) or text or "{}"
            if not budget.keeps_parts:
                value.children = value.more = value.next = None
        else:
            value.value = _shorten(text, width) or "{...}"
            value.digest = hash(text)
        return value

    async def _fill(
        self, parent: Value, children: list[Json], total: int | None, query: Query, budget: _Budget
    ) -> None:
        page = children[: query.count or PAGE_ITEMS]
        inner = Query(depth=query.depth - 1)
        parent.children = [await self._value(raw, inner, budget) for raw in page]
        end = query.start + len(page)
        if (left := (total or query.start + len(children)) - end) > 0:
            parent.more, parent.next = left, end


class Rules:
    """One part of a debugger's quirks."""

    def __init__(self, client: Client, values: DapValues) -> None:
        self.client, self.values = client, values


@dataclass
class _Budget:
    left: int = MAX_OPENED
    # Whether what was opened for a preview stays in the value, to tell later what changed.
    keeps_parts: bool = False
    nesting: int = 0

    def spend(self) -> bool:
        self.left -= 1
        return self.left >= 0


def quote(text: str, mark: str = '"') -> str:
    named = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", mark: f"\\{mark}"}

    def escape(character: str) -> str:
        if "\udc80" <= character <= "\udcff":  # a byte that is not part of a character
            return f"\\x{ord(character) - 0xDC00:02x}"
        return named.get(
            character, character if character.isprintable() else ascii(character)[1:-1]
        )

    return mark + "".join(map(escape, text)) + mark


def _reference(parent: Json) -> Json:
    return {"variablesReference": parent.get("variablesReference", 0)}


def _pick(variables: list[Json], step: str, owner: str) -> Json:
    for raw in variables:
        if valuepath.bare(raw["name"]) == valuepath.bare(step):
            return raw
    names = [raw["name"] for raw in variables]
    raise BadInput(f"{owner} has no {step}.{did_you_mean(step, names)}")


def _shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}..."


def _cut(value: Value, start: int, count: int) -> None:
    text = value.value
    value.value = _shorten(text[start:], count)
    if len(text) > start + count:
        value.more, value.next, value.digest = len(text) - start - count, start + count, hash(text)


def _preview(value: Value, width: int) -> str:
    children = value.children or []
    names = [child.name for child in children]
    if names and names in (["first", "second"], [f"__{index}" for index in range(len(names))]):
        return _shorten(f"({', '.join(child.value for child in children)})", width)
    if len(names) == 1 and names[0].startswith("*"):
        return f"-> {children[0].value}"
    is_list = names == [f"[{index}]" for index in range(len(names))]
    parts: list[str] = []
    for child in children:
        part = child.value if is_list else f"{child.name}={child.value}"
        if parts and len(", ".join([*parts, part])) > width:
            break
        parts.append(part)
    if hidden := len(children) - len(parts) + (value.more or 0):
        parts.append("..." if is_list else f"+{hidden} more")
    text = _shorten(", ".join(parts), width + 20)
    return ("[{}]" if is_list else "{{{}}}").format(text) if parts else ""
