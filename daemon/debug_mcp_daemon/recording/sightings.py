"""The value that an event carries, and the store that gave a variable its value."""

import struct
from collections import defaultdict
from typing import Any, NamedTuple

from debug_mcp_daemon.recording.calls import Invocation, last_before
from debug_mcp_daemon.recording.files import LOST
from debug_mcp_daemon.recording.modules import Module
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.recorder.tables import Input
from debug_mcp_daemon.recording.timeline import Timeline, Type


class Seen(NamedTuple):
    """A value at one moment."""

    at: int
    # A plain value, or the start of a long text. For an object: its snapshot, if one was kept.
    content: Any
    length: int = 0
    identity: int | None = None
    type: Type | None = None

    def is_same(self, other: "Seen | None") -> bool:
        """The same object, or an equal plain value. The second proves no origin."""
        if other is None or self.identity != other.identity:
            return False
        if self.identity is not None:
            return self.type is other.type
        mine, theirs = self.content, other.content
        return type(mine) is type(theirs) and (mine == theirs or repr(mine) == repr(theirs))

    @property
    def shape(self) -> str:
        return self.type.shape if self.type else ""

    @property
    def is_class(self) -> bool:
        return bool(self.type and any(name == "builtins.type" for name, _ in self.type.bases))


class Sightings:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline, self._log = timeline, timeline.log
        self._shared: dict[Module, dict[str, list[int]]] = {}

    def value(self, at: int | None) -> Seen | None:
        """None where the event has no value, or it has been dropped."""
        if at is None or self.timeline.role(at) >= layout.RAISED:
            return None
        log = self._log
        tag, payload, extra = log.tags[at], log.payloads[at], log.extras[at]
        match tag:
            case layout.NO_VALUE:
                return None
            case layout.NONE:
                return Seen(at, None)
            case layout.BOOL:
                return Seen(at, bool(payload))
            case layout.INT:
                return Seen(at, payload)
            case layout.FLOAT:
                return Seen(at, struct.unpack("d", struct.pack("q", payload))[0])
            case layout.TEXT:
                text = log.text(payload)
                if isinstance(text, str | bytes):
                    return Seen(at, text, extra or len(text))
                return None if text is LOST else self.of_snapshot(text, at)
        kind, number = self.timeline.types.get(tag), extra >> layout.FLAG_BITS
        if not extra & layout.HAS_SNAPSHOT:
            return Seen(at, None, number, payload, kind)
        snapshot = log.text(number)
        return (
            Seen(at, None, 0, payload, kind) if snapshot is LOST else self.of_snapshot(snapshot, at)
        )

    def of_snapshot(self, snapshot: Any, at: int) -> Seen:
        if not isinstance(snapshot, tuple):
            return Seen(at, snapshot, len(snapshot) if isinstance(snapshot, str | bytes) else 0)
        tag, identity, length, keys, items = snapshot
        if tag == layout.TEXT:
            return Seen(at, keys, length)
        is_kept = isinstance(keys, str) or items is not None
        return Seen(
            at, snapshot if is_kept else None, length, identity, self.timeline.types.get(tag)
        )

    def source(self, call: Invocation, input: Input, before: int) -> int | None:
        """The event that gave an input its value. A constant has none."""
        if isinstance(input, int):
            return call.latest(input, before)
        return self.store(call, input, before) if isinstance(input, str) else None

    def of_input(self, call: Invocation, input: Input, before: int) -> Seen | None:
        if isinstance(input, tuple):
            return self.of_snapshot(input[0], before) if input else None
        return self.value(self.source(call, input, before))

    def store(self, call: Invocation, name: str, before: int) -> int | None:
        """The last store to the variable that this name means in this call."""
        if call.scope.kind == "class" and (own := last_before(call.stores.get(name, []), before)):
            return own
        home = self.home(call, name)
        if home is LOST:
            return None
        if not isinstance(home, Invocation):
            return self.global_store(call.module, name, before)
        found = last_before(home.stores.get(name, []), before)
        for at in reversed(self._shared_stores(call.module).get(f"nonlocal {name}", ())):
            if found is not None and at < found:
                break
            if at < before and self.home(self.timeline.call_of(at), name) is home:
                return at
        return found

    def home(self, call: Invocation, name: str) -> object:
        """The call that has the variable. None for a global, and LOST if that is not known."""
        scope = call.scope
        if "@" in name[1:]:
            return call
        if scope.kind == "module" or scope.outer.get(name) == "global":
            return None
        if name in scope.own and scope.kind != "class":
            return call
        if scope.kind in ("class", "expression"):
            return self.home(call.caller, name) if call.caller else LOST
        if name in call.owners:
            return call.owners[name]
        while scope.parent is not None:
            scope = call.module.scopes[scope.parent]
            if name in scope.own and scope.kind not in ("module", "class"):
                return LOST
        return None

    def global_store(self, module: Module, name: str, before: int) -> int | None:
        return last_before(self._shared_stores(module).get(f"global {name}", []), before)

    def class_store(self, full_name: str, name: str, before: int) -> int | None:
        """A store in the body of a class, which is named with its module."""
        for module in self.timeline.modules.values():
            if full_name.startswith(f"{module.name}.") or f".{module.name}." in full_name:
                for at in reversed(self._shared_stores(module).get(f"class {name}", ())):
                    own_name = self.timeline.call_of(at).scope.name
                    if at < before and full_name.replace(".<locals>", "").endswith(f".{own_name}"):
                        return at
        return None

    def _shared_stores(self, module: Module) -> dict[str, list[int]]:
        if module not in self._shared:
            found = self._shared[module] = defaultdict(list)
            for at in self.timeline.shared.get(module.number, ()):
                site = module.site(self._log.sites[at] >> layout.ROLE_BITS)
                scope = module.scopes[module.statements[site.statement].scope]
                for name in site.binds:
                    usual = "class" if scope.kind == "class" else "global"
                    found[f"{scope.outer.get(name, usual)} {name}"].append(at)
        return self._shared[module]
