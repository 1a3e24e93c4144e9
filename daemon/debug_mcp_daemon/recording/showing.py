"""A value in words, as it was at a moment. What was not kept is said to be so."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from debug_mcp_daemon.model import Value
from debug_mcp_daemon.recording.objects import Change, Objects
from debug_mcp_daemon.recording.sightings import Seen, Sightings

WIDTH = 100
NOT_KEPT = "<not kept>"
_MOST_NESTING = 3
_MOST_REPLAYED = 200
_BRACKETS = {"list": "[]", "deque": "[]", "tuple": "()"}
_MAPPINGS = ("dict", "OrderedDict")
_ITEM_METHODS = ("__setitem__", "__delitem__")


@dataclass
class Contents:
    length: int
    # The first fields or items, each with its name, key or index. None if they were not kept.
    parts: list[tuple[Seen, Seen]] | None


class Showing:
    def __init__(self, sightings: Sightings, objects: Objects) -> None:
        self._sightings, self._objects = sightings, objects

    def value(
        self,
        name: str,
        seen: Seen | None,
        before: int | None = None,
        depth: int = 0,
        width: int = WIDTH,
    ) -> Value:
        """As it was just before the event `before`. Without that, as it was when it was seen."""
        if seen is None:
            return Value(name, NOT_KEPT)
        before = seen.at + 1 if before is None else before
        kind = seen.type.name if seen.type else type(seen.content).__name__
        value = Value(name, self.text(seen, before, width), kind)
        if seen.identity is None:
            value.length = seen.length if isinstance(seen.content, str | bytes) else None
        elif not self._printed(seen, before):
            contents = self.contents(seen, before)
            value.length = contents.length if seen.shape and contents.length >= 0 else None
            if depth and contents.parts is not None:
                value.children = [
                    self.value(self.label(seen, key), item, before, depth - 1)
                    for key, item in contents.parts
                ]
                value.more = contents.length - len(contents.parts) or None
        return value

    def text(self, seen: Seen | None, before: int, width: int = WIDTH, nesting: int = 0) -> str:
        if seen is None:
            return NOT_KEPT
        if seen.identity is None:
            if not isinstance(seen.content, str | bytes):
                return _cut(repr(seen.content), width)
            shown = seen.content[:width]
            return repr(shown) + "..." * (seen.length > len(shown))
        if printed := self._printed(seen, before):
            return _cut(printed, width)
        name = seen.type.name.rpartition(".")[2] if seen.type else "object"
        contents = self.contents(seen, before)
        if contents.parts is None or nesting >= _MOST_NESTING:
            size = f" of {contents.length}" if seen.shape and contents.length >= 0 else ""
            return f"<{name}{size}{'' if nesting else ', not kept'}>"
        is_mapping = seen.shape in _MAPPINGS

        def pieces() -> Iterator[str]:
            for key, item in contents.parts or ():
                label = f"{key.content}=" if type(key.content) is str else ""
                label = f"{self.text(key, before, 30, nesting + 1)}: " if is_mapping else label
                yield label + self.text(
                    item, before, max(16, width * 2 // 3 - len(label)), nesting + 1
                )

        inside = _join(pieces(), contents.length, width)
        order = seen.type.order if seen.type else ""
        if order == "own" and not seen.shape:
            is_keyed = any(type(key.content) is str for key, _ in contents.parts)
            return f"{name}({inside if is_keyed or not inside else _wrap('list', inside)})"
        if order == "unknown" and contents.length > 1:
            return f"{name}({_wrap(seen.shape, inside)}) [as stored: its own order is not known]"
        if not (inside or seen.shape):
            return f"<{name}>"  # it may hold more than fields
        if name != seen.shape or not (inside or name in ("dict", "list", "tuple")):
            is_bare = not (seen.shape and inside) or seen.shape == "tuple"
            return f"{name}({inside})" if is_bare else f"{name}({_wrap(seen.shape, inside)})"
        return _wrap(name, inside + "," * (name == "tuple" and contents.length == 1))

    def label(self, owner: Seen, key: Seen) -> str:
        if type(key.content) is str and owner.shape not in _MAPPINGS:
            return key.content
        return f"[{self.text(key, key.at + 1, 60)}]"

    def contents(self, seen: Seen, before: int) -> Contents:
        """Its latest snapshot, with the changes since. A length of -1 is not known."""
        base, length = self._latest(seen, before)
        changes = [*islice(self._objects.changes(seen, before, base.at), _MOST_REPLAYED)]
        changes = [change for change in reversed(changes) if change.done > base.at]
        if base.content is None or len(changes) == _MOST_REPLAYED:
            is_current = not changes or changes[-1].done <= length.at
            return Contents(length.length if is_current else -1, None)
        snapshot: Any = base.content
        _, _, count, keys, items = snapshot
        read = self._sightings.of_snapshot
        pairs = zip(keys or range(len(items)), items, strict=False)
        contents = Contents(count, [(read(k, base.at), read(i, base.at)) for k, i in pairs])
        if not all(self._replay(seen, contents, change) for change in changes):
            return Contents(length.length if changes[-1].done <= length.at else -1, None)
        was_seen_since = not changes or changes[-1].done <= length.at
        if seen.shape and was_seen_since and length.length != contents.length:
            return Contents(length.length, None)  # code that was not recorded has changed it
        return contents

    def _latest(self, seen: Seen, before: int) -> tuple[Seen, Seen]:
        """The last sighting with a snapshot, and the last of all."""
        latest = None
        start = seen.at if seen.content or (seen.identity or 0) > 0 else 0
        if start and not seen.content and seen.shape:
            start = self._objects.birth(seen) or start
        for at in islice(self._objects.sightings(seen, start, before), _MOST_REPLAYED):
            found = self._sightings.value(at)
            latest = latest or found
            if found and found.content is not None:
                return found, latest or found
        return seen, latest or seen

    def _printed(self, seen: Seen, before: int) -> str | None:
        base = self._latest(seen, before)[0]
        if base.content is None or not isinstance(base.content[3], str):
            return None
        changes = self._objects.changes(seen, before, base.at) if seen.shape else ()
        has_changed = any(change.done > base.at for change in changes)
        return f"<{seen.type and seen.type.name}, not kept>" if has_changed else base.content[3]

    def _replay(self, owner: Seen, contents: Contents, change: Change) -> bool:
        """False if its effect is not known."""
        parts, key, stored = contents.parts or [], change.key, self._objects.stored(change)
        contents.parts, is_whole = parts, len(parts) == contents.length
        if owner.shape and change.what == "attribute":
            return True
        if owner.type and owner.type.order == "own":
            return False
        if not owner.shape and change.what != "attribute":
            # If its class's own method was recorded, so was what that did to its fields.
            end = change.call.following(change.done) or self._sightings.timeline.end
            return any(
                c.name in _ITEM_METHODS for c in change.call.children_between(change.at, end)
            )
        if owner.shape == "list" and change.how in ("insert", "pop"):
            return _shift(contents, change, stored)
        if change.how == "append":
            key = Seen(change.at, contents.length)
        elif change.how not in ("set", "update"):
            return False
        if key is None or stored is None or key.identity is not None:
            return False
        if owner.shape in _BRACKETS and type(key.content) is int and key.content < 0:
            key = Seen(key.at, key.content + contents.length)
        for index, (known, _) in enumerate(parts):
            if known.identity is None and known.content == key.content:
                parts[index] = known, stored
                return True
        if is_whole:
            parts.append((key, stored))
        contents.length += is_whole or change.how == "append"
        return is_whole or owner.shape not in _MAPPINGS


def _shift(contents: Contents, change: Change, stored: Seen | None) -> bool:
    """Replays a list's `insert` or `pop`."""
    index = change.key.content if change.key else None if change.arguments else -1
    if type(index) is not int or (change.how == "insert" and stored is None):
        return False
    items = [item for _, item in contents.parts or ()]
    index = max(index + contents.length, 0) if index < 0 else min(index, contents.length)
    if stored and index <= len(items):
        items.insert(index, stored)
    elif not stored:
        del items[index : index + 1]
    contents.length += 1 if stored else -1
    contents.parts = [(Seen(change.at, number), item) for number, item in enumerate(items)]
    return True


def _wrap(shape: str, inside: str) -> str:
    brackets = _BRACKETS.get(shape, "{}")
    return brackets[0] + inside + brackets[1]


def _cut(text: str, width: int) -> str:
    return text[:width] + "..." * (len(text) > width)


def _join(pieces: Iterator[str], total: int, width: int) -> str:
    shown: list[str] = []
    for piece in pieces:
        if shown and sum(map(len, shown)) + 2 * len(shown) + len(piece) > width:
            break
        shown.append(piece)
    return ", ".join([*shown, *["..."] * (len(shown) < total)])
