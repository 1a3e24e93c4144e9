"""What was done to an object, and which change put a given part in it."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.recorder.tables import Input, Site
from debug_mcp_daemon.recording.sightings import Seen, Sightings

_MOST_SEARCHED = 20_000
_MAKERS = ("display", "comprehension")
_SEQUENCES = ("list", "deque", "tuple", "bytearray")


@dataclass
class Change:
    # The event of the object, and the one by which the change had been made.
    at: int
    done: int
    call: Invocation
    site: Site
    # set, update, delete or unpack, with what: attribute, item or slice. Or a method's name.
    # Or `call`, for what an unrecorded function did.
    how: str
    what: str
    key: Seen | None
    arguments: list[Input]
    length_before: int

    @property
    def put(self) -> Input | None:
        """The input that it stores as it is."""
        stores = self.how in ("set", "append", "appendleft", "add", "insert", "setdefault")
        return self.arguments[-1] if stores and self.arguments and self.what != "slice" else None


class Objects:
    def __init__(self, sightings: Sightings) -> None:
        self._sightings, self._timeline = sightings, sightings.timeline
        self._changes: dict[int, Change | None] = {}
        self._births: dict[tuple[int, int], int | None] = {}

    def sightings(self, seen: Seen, start: int, end: int) -> Iterator[int]:
        """Events that carry this object, the latest first."""
        log, types = self._timeline.log, self._timeline.types
        for at in islice(log.with_payload(seen.identity or 0, start, end), _MOST_SEARCHED):
            if log.tags[at] >= layout.FIRST_TYPE and self._timeline.role(at) < layout.RAISED:
                if types.get(log.tags[at]) is not seen.type:
                    return  # another object had the address
                yield at

    def birth(self, seen: Seen) -> int | None:
        """Where an object that is known by its address was made. What came before was another."""
        if not seen.identity or seen.identity < 0 or not seen.shape:
            return None
        key = seen.identity, seen.at
        if key not in self._births:
            self._births[key] = next(
                filter(self._is_birth, self.sightings(seen, 0, seen.at + 1)), None
            )
        return self._births[key]

    def changes(self, seen: Seen, before: int, start: int | None = None) -> Iterator[Change]:
        """The latest first."""
        every = self._timeline.changes.get(seen.identity or 0, [])
        if not every:
            return
        first = bisect_left(every, (self.birth(seen) or 0) if start is None else start)
        for index in range(bisect_left(every, before) - 1, first - 1, -1)[:_MOST_SEARCHED]:
            if self._timeline.types.get(self._timeline.log.tags[every[index]]) is not seen.type:
                return
            if (change := self.change(every[index])) and change.done < before:
                yield change

    def change(self, at: int) -> Change | None:
        """None if it failed, or if a method that is not a built-in container's left no sign."""
        if at not in self._changes:
            self._changes[at] = self._read_change(at)
        return self._changes[at]

    def stored(self, change: Change) -> Seen | None:
        """The value that an attribute or item had afterwards."""
        if change.put is not None:
            return self._sightings.of_input(change.call, change.put, change.done + 1)
        was_read_back = change.call.site(change.done) is change.site and change.site.kind == "store"
        return self._sightings.value(change.done) if was_read_back else None

    def attribute_writer(self, owner: Seen, name: str, before: int) -> Change | None:
        for change in self.changes(owner, before):
            if change.what == "attribute" and change.key and change.key.content == name:
                return change
        return None

    def item_writer(self, owner: Seen, key: Seen, before: int) -> tuple[Change | None, Seen]:
        """The last change that may have put an item there, and its key before later changes."""
        if owner.shape in _SEQUENCES and type(key.content) is int:
            return self._index_writer(owner, key, before)
        for change in self.changes(owner, before):
            if change.what == "attribute" or change.how == "move_to_end":
                continue
            if change.how == "update" and not change.what and self.sets(change, key) is False:
                continue
            if change.key is None or (change.key.identity is not None and key.identity is not None):
                # Only the program could tell whether two objects are equal keys.
                if change.key is None or self._may_be_equal(change.key, key):
                    return change, key
            elif change.key.identity is None and change.key.content == key.content:
                is_new = change.how != "setdefault" or self._grew(owner, change, before)
                if is_new:
                    return change, key
        return None, key

    def sets(self, update: Change, key: Seen) -> bool | None:
        """Whether a dict's `update` stores at this key. None if the recording cannot tell."""
        is_known = update.how == "update" and update.site.kind == "call" and key.identity is None
        for label, input in zip(update.site.labels[1:], update.arguments, strict=False):
            if label not in (layout.POSITIONAL, layout.SPREAD):
                keys: list[object] | None = [label]
            else:
                other = self._sightings.of_input(update.call, input, update.done)
                keys = self._all_keys(other, update.done) if other else None
            if is_known and keys and key.content in keys:
                return True
            is_known = is_known and keys is not None
        return False if is_known else None

    def _all_keys(self, mapping: Seen, before: int) -> list[object] | None:
        """None unless its snapshot has them all, and still holds."""
        if mapping.shape != "dict" or mapping.content is None:
            return None
        keys, is_stale = mapping.content[3] or [], any(self.changes(mapping, before, mapping.at))
        return None if is_stale or len(keys) < mapping.length else keys

    def _may_be_equal(self, one: Seen, other: Seen) -> bool:
        if one.is_same(other) and (one.identity or 0) < 0:
            return True
        if one.content is None or other.content is None:
            return one.type is other.type
        return one.type is other.type and bool(one.content[2:] == other.content[2:])

    def _grew(self, owner: Seen, change: Change, before: int) -> bool:
        later = [*self.sightings(owner, change.done, before)]
        after = self._sightings.value(later[-1]) if later else None
        return after is None or after.length != change.length_before

    def _index_writer(self, owner: Seen, key: Seen, before: int) -> tuple[Change | None, Seen]:
        index: int = key.content
        if index < 0:
            index += self.length(owner, before)
        for change in self.changes(owner, before):
            length, how = change.length_before, change.how
            given = change.key.content if change.key else None
            position = {"append": length, "appendleft": 0, "popleft": 0}.get(how, given)
            if how == "pop" and not change.arguments:
                continue
            if how in ("extend", "update") and change.what == "" and index < length:
                continue
            if change.what == "attribute":
                continue
            if type(position) is not int:
                return change, Seen(key.at, index)
            position = max(position + length, 0) if position < 0 else min(position, length)
            if how in ("pop", "popleft", "delete"):
                index += position <= index
            elif position == index:
                return change, Seen(key.at, index)
            elif how in ("insert", "appendleft"):
                index -= position < index
        return None, Seen(key.at, index)

    def length(self, owner: Seen, before: int) -> int:
        """As it was last seen."""
        latest = self._sightings.value(next(self.sightings(owner, owner.at, before), None))
        return (latest or owner).length

    def _is_birth(self, at: int) -> bool:
        call = self._timeline.call_of(at)
        site = call.site(at)
        if site.kind == "parameter":
            return any(name.lstrip("*") == site.name != name for name in call.scope.parameters)
        if site.kind in _MAKERS or not self._timeline.log.extras[at] & layout.IS_UNSHARED:
            return site.kind in _MAKERS
        if site.kind != "call":
            return site.kind == "computation"
        is_taken_out = site.name in layout.MUTATORS or site.name == "next"
        results = (child.result for child in call.children_between(call.previous(at), at)[-1:])
        payloads = self._timeline.log.payloads
        return not (is_taken_out or any(r and payloads[r] == payloads[at] for r in results))

    def _read_change(self, at: int) -> Change | None:
        call, value = self._timeline.call_of(at), self._sightings.of_input
        owner, number = self._sightings.value(at), call.site(at).target
        if owner is None or number is None:
            return None
        site = call.module.site(number)
        if call.site(at).kind == "after":
            return self._change_by_call(call, site, owner)
        if site.kind == "update":  # it is seen afterwards
            earlier = value(call, site.inputs[0], at)
            if not (owner.shape not in ("", "tuple", "frozenset") and owner.is_same(earlier)):
                return None
            assert earlier
            return Change(
                at, at, call, site, "update", "", None, site.inputs[1:], self.length(earlier, at)
            )
        done = self._completion(call, at, number, site)
        if done is None:
            return None
        if site.kind == "store":
            how, what = site.labels
            key = Seen(at, site.name) if what == "attribute" else None
            key = value(call, site.inputs[1], done + 1) if what == "item" else key
            arguments = site.inputs[1 + (what == "item") :]
            return Change(at, done, call, site, how, what, key, arguments, owner.length)
        if site.name in layout.SETTERS:
            key = value(call, site.inputs[-2], done)
            return Change(at, done, call, site, "set", "attribute", key, site.inputs[-1:], 0)
        if not owner.shape and site.name in layout.MUTATORS:
            later = call.following(done)
            after = (
                self._sightings.value(later) if later and call.site(later).kind == "after" else None
            )
            return after and self._difference(call, site, owner, after, site.inputs[1:])
        if not owner.shape or (site.name in layout.HEAP_TAKERS and owner.shape != "list"):
            return None
        arguments = site.inputs[1:]
        has_key = arguments and site.name in ("insert", "pop", "setdefault")
        key = value(call, arguments[0], done) if has_key else None
        return Change(at, done, call, site, site.name, "", key, arguments, owner.length)

    def _change_by_call(self, call: Invocation, site: Site, after: Seen) -> Change | None:
        """By code that is not recorded: the object went in one way, and came out another."""
        [given] = call.site(after.at).inputs
        before = self._sightings.of_input(call, given, after.at)
        others = [input for input in site.inputs if input != given]
        return before and self._difference(call, site, before, after, others)

    def _difference(
        self, call: Invocation, site: Site, before: Seen, after: Seen, others: list[Input]
    ) -> Change | None:
        if not before.is_same(after) or call.children_between(before.at, after.at):
            return None
        if before.content is None or after.content is None:
            differs = bool(after.shape) and before.length != after.length
        else:
            differs = repr(before.content) != repr(after.content)  # a NaN equals nothing
        change = Change(after.at, after.at, call, site, "call", "", None, others, before.length)
        return change if differs else None

    def _completion(self, call: Invocation, at: int, number: int, site: Site) -> int | None:
        own = {number, *(input for input in site.inputs if isinstance(input, int))}
        index, done = bisect_left(call.events, at) + 1, at
        for later in call.events[index : index + _MOST_SEARCHED]:
            if call.is_raise(later):
                row = call.module.statements[site.statement]
                return None if row.line <= call.details(later).line <= row.last_line else done
            found = self._timeline.log.sites[later] >> layout.ROLE_BITS
            if found == number:
                return later
            if call.site(later).statement != site.statement or call.site(later) is call.site(at):
                break
            done = later if found in own else done
        return done if site.kind == "store" else None
