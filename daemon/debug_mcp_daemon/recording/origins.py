"""The links from one event to those that it depended on. Each rests on what was recorded.

A read is linked to a store only if the place is the same and the values agree. Otherwise the link
goes to the whole object, or the chain is said to be lost.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.objects import Change
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.recorder.tables import Input, Site
from debug_mcp_daemon.recording.sightings import Seen

_SEQUENCES = ("list", "tuple", "deque")
_MOST_PARTS = 60
_MOST_CALLBACKS = 8
_OUTSIDE = "changed by code that was not recorded"
_DROPPED = "what came before has been dropped"


class Why(Enum):
    SAME = auto()  # the value was handed on as it is
    INPUT = auto()  # it was computed from this
    PART = auto()  # this put something in the object that was used
    OWNER = auto()  # it was read from this object, or with this key
    DECIDED = auto()  # the line ran because of this condition
    AVOIDED = auto()  # the other way from this condition would have left, or stored something else
    CALLED = auto()  # this made the call
    HAD = auto()  # this call was given the object that was used


class Node(NamedTuple):
    at: int
    # The change that is made to the event's object, rather than that object.
    is_change: bool = False
    # If the whole value matters, with all that is in it: up to this moment.
    until: int | None = None
    # If only one part does: that part.
    want: Seen | None = None


class Link(NamedTuple):
    why: Why
    node: Node


Links = Iterator[Link]


class Origins:
    def __init__(self, past: Past) -> None:
        self._past, self._timeline = past, past.timeline
        self._sightings, self._objects = past.sightings, past.objects
        # By event: what is known of a chain that ends there.
        self.remarks: dict[int, str] = {}

    def of_value(self, node: Node) -> Links:
        at = node.at
        call = self._timeline.call_of(at)
        role = self._timeline.role(at)
        if node.is_change:
            if change := self._objects.change(at):
                yield from self._of_change(change, node)
        elif role == layout.RAISED:
            yield from self._of_exception(call, at)
        elif role < layout.RAISED:
            site = call.site(at)
            yield from getattr(self, f"_of_{site.kind}", self._of_computation)(call, site, node)

    def of_path(self, node: Node) -> Links:
        """Why its line ran, and why nothing else took its place."""
        at = node.at
        call = self._timeline.call_of(at)
        if self._timeline.role(at) == layout.LEAVE:
            yield from self._avoided(call, at, None)
            return
        step = call.step_at(at) if call.is_raise(at) else None
        statement = (
            step.statement if step else None if call.is_raise(at) else call.site(at).statement
        )
        if statement is None or call.module.statements[statement].kind == "def":
            return
        within = call.module.statements[statement].within
        if within is not None:
            yield from (Link(Why.DECIDED, Node(test)) for test in self._tests(call, within, at))
        elif call.caller and (calling := self.calling_event(call)) is not None:
            yield from (
                Link(Why.CALLED, link.node)
                for link in self.of_path(Node(calling))
                if link.why is Why.DECIDED
            )
        yield from self._avoided(call, at, {layout.JUMPS})

    def of_contents(self, seen: Seen, until: int, want: Seen | None = None) -> Links:
        """What was put in an object, or came out of a generator."""
        found: list[tuple[Node, Seen | None]] = []
        if generator := self._timeline.generators.get(seen.identity or 0):
            events = generator.events[: bisect_left(generator.events, until)]
            given = (at for at in reversed(events) if self._timeline.role(at) == layout.YIELD)
            ended = [generator.result or generator.left] if generator.last < until else []
            for at in filter(None, [*islice(given, _MOST_PARTS), *ended]):
                found.append((Node(at), self._sightings.value(at)))
        fields = set()
        for change in islice(self._objects.changes(seen, until), _MOST_PARTS * (10 if want else 1)):
            is_field = change.what == "attribute" and change.key
            if not (is_field and change.key and change.key.content in fields):
                found.append((Node(change.at, is_change=True), self._objects.stored(change)))
            fields.add(change.key.content if is_field and change.key else None)
        matching = [node for node, put in found if want and want.is_same(put)]
        for node in matching[:_MOST_PARTS]:
            yield Link(Why.SAME if len(matching) == 1 else Why.PART, node._replace(until=until))
        for node, put in [] if matching else found[:_MOST_PARTS]:
            if not (want and put and put.identity is None and seen.shape in _SEQUENCES):
                yield Link(Why.PART, node._replace(until=until, want=want))
        if not matching:
            yield from self._handlers(seen, until)

    def of_step(self, step: Step, before: int) -> Links:
        """All that a line had read by then."""
        call = step.call
        done = [at for at in step.events if at < before and not call.is_raise(at)]
        used = {input for at in done for input in call.site(at).inputs if isinstance(input, int)}
        for at in done[-_MOST_PARTS:]:
            if self._timeline.log.sites[at] >> layout.ROLE_BITS not in used:
                yield Link(Why.INPUT, Node(at, until=before))
        for number in call.module.sites_of(step.statement):
            if (call.latest(number, before) or -1) < step.begin:
                names = [
                    input for input in call.module.site(number).inputs if isinstance(input, str)
                ]
                yield from self._uses(call, names, before)

    def of_line(self, step: Step, before: int) -> Links:
        """All that it had read by then, and why it ran."""
        for part in step.call.same_line(step):
            yield from self.of_step(part, before)
        for at in step.events[:1]:
            yield from self.of_path(Node(at))

    def calling_event(self, call: Invocation) -> int | None:
        """The caller's next event, which is that of the call's result, if it had one."""
        return call.caller.following(call.entered) if call.caller else None

    # By the kind of site

    def _of_computation(self, call: Invocation, site: Site, node: Node) -> Links:
        results = [*self._results(call, node)]
        yield from results
        is_explained = any(link.why is Why.SAME for link in results)
        for link in self._uses(call, self._fresh(call, site, node.at), node.at, node.want):
            yield link._replace(why=Why.OWNER) if is_explained else link

    def _of_copy(self, call: Invocation, site: Site, node: Node) -> Links:
        return self._same(call, site.inputs[0], node)

    _of_after = _of_computation

    def _of_name(self, call: Invocation, site: Site, node: Node) -> Links:
        store, value = (
            self._sightings.store(call, site.name, node.at),
            self._sightings.value(node.at),
        )
        is_own = store and call.scope.kind == "class" and self._timeline.call_of(store) is call
        if not is_own and self._sightings.home(call, site.name) is None:
            return self.of_global(call.module.number, site.name, node, value)
        return self._checked(
            Node(store) if store else None, self._sightings.value(store), node, value
        )

    def of_global(self, number: int, name: str, node: Node, value: Seen | None) -> Links:
        module = self._timeline.modules[number]
        store = self._sightings.global_store(module, name, node.at)
        for identity, path in self._timeline.namespaces.items():
            if identity in self._timeline.changes and path == module.given_path:
                owner = self._sightings.value(self._timeline.changes[identity][0])
                change = owner and self._objects.attribute_writer(owner, name, node.at)
                if change and change.at > (store or 0):
                    return self._checked(
                        Node(change.at, True), self._objects.stored(change), node, value
                    )
        if store and (site := self._timeline.site(store)).kind == "import" and ":" in site.name:
            origin, _, original = site.name.partition(":")
            for other in self._timeline.modules.values():
                found = self._sightings.global_store(other, original, store)
                is_named = f".{other.name}".endswith(f".{origin}") and other is not module
                is_object = value and value.identity and value.is_same(self._sightings.value(found))
                if found and (is_named or is_object):
                    return self._checked(Node(found), self._sightings.value(found), node, value)
        return self._checked(
            Node(store) if store else None, self._sightings.value(store), node, value
        )

    def _of_attribute(self, call: Invocation, site: Site, node: Node) -> Links:
        results = [*self._results(call, node)]
        owner = self._sightings.of_input(call, site.inputs[0], node.at)
        value = self._sightings.value(node.at)
        links = results or (owner and [*self.of_field(owner, site.name, node, value)]) or []
        yield from links
        yield from self._owner(call, site.inputs[0], node, value, is_found=bool(links))

    def of_field(self, owner: Seen, name: str, node: Node, value: Seen | None) -> Links:
        if change := self._objects.attribute_writer(owner, name, node.at):
            yield from self._checked(
                Node(change.at, True), self._objects.stored(change), node, value
            )
            yield from self._avoided(change.call, node.at, {f".{name}"}, change.done)
        elif path := self._timeline.namespaces.get(owner.identity or 0):
            numbers = [n for n, each in self._timeline.modules.items() if each.given_path == path]
            yield from self.of_global(numbers[-1], name, node, value) if numbers else ()
        elif owner.type:
            yield from self._of_class_attribute(owner, name, node, value)

    def _of_class_attribute(self, owner: Seen, name: str, node: Node, value: Seen | None) -> Links:
        for full_name, identity in self._classes_of(owner):
            for at in self._timeline.changes.get(identity, ())[:1]:
                holder = self._sightings.value(at)
                if change := holder and self._objects.attribute_writer(holder, name, node.at):
                    stored = self._objects.stored(change)
                    if value is None or stored is None or value.is_same(stored):
                        yield Link(Why.SAME, node._replace(at=change.at, is_change=True))
                    return
            if store := self._sightings.class_store(full_name, name, node.at):
                if value is None or value.is_same(self._sightings.value(store)):
                    yield Link(Why.SAME, node._replace(at=store))
                return

    def _classes_of(self, owner: Seen) -> list[tuple[str, int]]:
        """Where Python looks for an attribute that the object does not have."""
        if not owner.is_class:
            return owner.type.bases if owner.type else []
        if bases := self._timeline.bases_of_classes.get(owner.identity or 0):
            return bases
        printed = self._past.showing.text(owner, owner.at + 1, 500)
        return [(printed.removeprefix("<class ").removesuffix(">"), owner.identity or 0)]

    def _of_item(self, call: Invocation, site: Site, node: Node) -> Links:
        owner, key = (self._sightings.of_input(call, input, node.at) for input in site.inputs[:2])
        return self._read_item(call, site.inputs[0], site.inputs[1:], owner, key, node, node.at)

    def _read_item(
        self,
        call: Invocation,
        holder: Input,
        keys: list[Input],
        owner: Seen | None,
        key: Seen | None,
        node: Node,
        before: int,
    ) -> Links:
        value = self._sightings.value(node.at)
        links = [*self._results(call, node)]
        if not links and owner and key and owner.shape:
            links = [*self.of_entry(owner, key, node, value, before)]
        yield from links
        yield from self._owner(
            call, holder, node, value, any(link.why is Why.SAME for link in links)
        )
        for link in self._uses(call, keys, node.at):
            yield link._replace(why=Why.OWNER if links else Why.INPUT)

    def of_entry(
        self, owner: Seen, key: Seen, node: Node, value: Seen | None, before: int
    ) -> Links:
        change, key = self._objects.item_writer(owner, key, before)
        if change:
            stored = self._objects.stored(change)
            found = node._replace(at=change.at, is_change=True)
            if change.key is None and change.put is None:
                is_sure = owner.shape == "dict" and self._objects.sets(change, key)
                yield Link(Why.SAME if is_sure else Why.PART, found._replace(want=value))
            elif stored is None or value is None or value.is_same(stored):
                yield Link(Why.SAME, found)
            else:
                self.remarks[node.at] = _OUTSIDE
        elif (birth := self._objects.birth(owner)) is not None:
            call = self._timeline.call_of(birth)
            input = self._element(call, call.site(birth), birth, key)
            at = input if isinstance(input, int) else None
            known = input if isinstance(input, Seen) else self._sightings.value(at)
            if known and (value is None or value.is_same(known)):
                if at and call.step_at(at) is not call.step_at(birth):  # a variable, set earlier
                    yield Link(Why.SAME, Node(birth))
                yield Link(Why.SAME, node._replace(at=at or birth))

    def _element(self, call: Invocation, site: Site, birth: int, key: Seen) -> int | Seen | None:
        """The event, or the constant, that a display or a list comprehension had at a key."""
        index = key.content
        if site.kind == "display" and site.labels:
            keys = [self._sightings.of_input(call, label, birth) for label in site.labels]
            index = next((i for i in reversed(range(len(keys))) if key.is_same(keys[i])), None)
        if type(index) is not int or index < 0:
            return None
        if site.kind == "display" and index < len(site.inputs):
            input = site.inputs[index]
            is_constant = isinstance(input, tuple)
            return (self._sightings.of_input if is_constant else self._sightings.source)(
                call, input, birth
            )
        if site.kind == "comprehension" and len(site.inputs) == 2:
            runs = self._runs_for(call, site, site.inputs[0], birth)
            return runs[index] if index < len(runs) else None
        return None

    def _of_call(self, call: Invocation, site: Site, node: Node) -> Links:
        given = [self._sightings.of_input(call, input, node.at) for input in site.inputs[:2]]
        first, second = [*given, None, None][:2]
        value = self._sightings.value(node.at)
        is_method = site.labels[:1] == [layout.RECEIVER]
        if (
            is_method
            and first
            and first.shape
            and site.name in ("get", "pop", "popleft", "setdefault")
        ):
            key = second or Seen(node.at, 0 if site.name == "popleft" else first.length - 1)
            links = [
                *self._read_item(call, site.inputs[0], site.inputs[1:], first, key, node, node.at)
            ]
            if first.shape.lower().endswith("dict") and self._lacks(first, key, node.at):
                owner = (
                    call.module.text(call.module.site(site.inputs[0]))
                    if isinstance(site.inputs[0], int)
                    else site.inputs[0]
                )
                self.remarks[node.at] = f"{owner} had no such key"
                yield from self._of_missing_key(first, key, node.at)
            yield from links
        elif site.name == "getattr" and not is_method and first and second:
            links = [*self._results(call, node)] or [
                *self.of_field(first, str(second.content), node, value)
            ]
            yield from links
            yield from self._owner(call, site.inputs[0], node, value, bool(links))
            yield from self._uses(call, site.inputs[1:], node.at)
        else:
            yield from self._of_computation(call, site, node)

    def _of_missing_key(self, owner: Seen, key: Seen, before: int) -> Links:
        """Whatever put keys there. The one that is most like it may have been meant."""
        changes = islice(self._objects.changes(owner, before), _MOST_PARTS * 10)
        stores = {str(each.key.content).lower(): each for each in changes if each.key}
        for nearest in get_close_matches(str(key.content).lower(), stores, 1):
            yield Link(Why.INPUT, Node(stores[nearest].at, is_change=True))
        yield from self.of_contents(owner, before)

    def _lacks(self, owner: Seen, key: Seen, before: int) -> bool:
        contents = self._past.showing.contents(owner, before)
        if contents.parts is None or len(contents.parts) < contents.length or key.identity:
            return False
        return all(k.identity is None and k.content != key.content for k, _ in contents.parts)

    def _of_choice(self, call: Invocation, site: Site, node: Node) -> Links:
        options = self._fresh(call, site, node.at)
        yield from self._same(call, options[-1], node) if options else ()
        for input in [*options[:-1], *self._fresh(call, site, node.at, site.labels)]:
            if (at := self._sightings.source(call, input, node.at)) is not None:
                yield Link(Why.DECIDED, Node(at))

    def _of_display(self, call: Invocation, site: Site, node: Node) -> Links:
        return self._among(call, [*site.inputs, *site.labels], node, node.at, Why.PART)

    def _of_comprehension(self, call: Invocation, site: Site, node: Node) -> Links:
        runs = [at for input in site.inputs for at in self._runs_for(call, site, input, node.at)]
        wanted = [
            at for at in runs[-2000:] if node.want and node.want.is_same(self._sightings.value(at))
        ]
        for at in (wanted or runs)[-_MOST_PARTS:]:
            yield Link(
                Why.PART, Node(at, until=node.until or node.at, want=None if wanted else node.want)
            )
        for label in site.labels:
            for at in self._runs_for(call, site, label, node.at)[-_MOST_CALLBACKS:]:
                yield Link(Why.DECIDED, Node(at))

    def _runs_for(self, call: Invocation, site: Site, input: Input, at: int) -> list[int]:
        """Since the comprehension took its iterable."""
        source = site.inputs[-1]
        assert isinstance(source, int) and isinstance(input, int)
        runs = call.runs_of(input)
        return runs[bisect_left(runs, call.latest(source, at) or 0) : bisect_left(runs, at)]

    def _of_next(self, call: Invocation, site: Site, node: Node) -> Links:
        holder = call.caller if call.scope.kind == "expression" else call
        source = site.inputs[0]
        assert isinstance(source, int)
        start = call.latest(source, node.at) or (holder and holder.latest(source, call.entered))
        if not start:
            return
        owner, value = self._sightings.value(start), self._sightings.value(node.at)
        # A loop's other names come between, so look back to this name's turn before.
        number = self._timeline.log.sites[node.at] >> layout.ROLE_BITS
        runs = call.runs_of(number)
        turn = bisect_left(runs, node.at) - bisect_left(runs, start)
        since = node.at
        while (
            (since := call.previous(since)) > start
            and not call.is_raise(since)
            and call.site(since).inputs == site.inputs
            and since not in runs[-1:]
            and call.site(since) is not site
        ):
            continue
        links = [*self._results(call, node._replace(want=value) if site.labels else node, since)]
        if not links and owner and owner.shape in _SEQUENCES:
            part = node._replace(want=value) if site.labels else node
            links = [
                *self.of_entry(
                    owner, Seen(node.at, turn), part, None if site.labels else value, node.at
                )
            ]
        yield from links
        is_found = any(link.why is Why.SAME for link in links)
        yield (
            Link(Why.OWNER, Node(start))
            if is_found
            else Link(Why.INPUT, Node(start, False, node.at, value))
        )

    def _of_part(self, call: Invocation, site: Site, node: Node) -> Links:
        owner = self._sightings.of_input(call, site.inputs[0], node.at)
        key = (
            Seen(node.at, site.labels[0])
            if len(site.labels) == 1 and site.labels[0] is not None
            else None
        )
        return self._read_item(call, site.inputs[0], [], owner, key, node, node.at)

    def _of_await(self, call: Invocation, site: Site, node: Node) -> Links:
        results = [link for link in self._results(call, node) if link.why is Why.SAME]
        yield from results
        yield from self._owner(
            call, site.inputs[0], node, self._sightings.value(node.at), bool(results)
        )

    def _of_caught(self, call: Invocation, site: Site, node: Node) -> Links:
        if call.is_raise(previous := call.previous(node.at)):
            yield Link(Why.SAME, Node(previous))

    def _of_end(self, call: Invocation, site: Site, node: Node) -> Links:
        return self._uses(call, site.inputs, node.at)

    _of_entered = _of_computation

    def _of_parameter(self, call: Invocation, site: Site, node: Node) -> Links:
        caller, before, calling = call.caller, call.entered, self.calling_event(call)
        if call.generator and call.scope.kind == "generator":
            made = self._timeline.log.with_payload(
                call.generator[0], call.generator[1] + 1, call.generator[1] + 9
            )
            if (
                not (calling := min(made, default=None))
                or self._timeline.role(calling) >= layout.RAISED
            ):
                return
            caller, before = self._timeline.call_of(calling), calling
        if caller is None:
            return
        step = caller.step_at(before)
        is_finished = (
            calling is not None and step and calling in step.events and not caller.is_raise(calling)
        )
        used = (
            caller.site(calling)
            if calling is not None and is_finished
            else step and self._unfinished(step, call)
        )
        value = self._sightings.value(node.at)
        if not (used and value):
            yield from self.of_step(step, before) if step else ()
        elif f"**{site.name}" in call.scope.parameters and used.kind == "call":
            unnamed = layout.RECEIVER, layout.CALLEE, layout.POSITIONAL, *call.scope.parameters
            given = zip(used.labels, used.inputs, strict=True)
            inputs = [input for label, input in given if label not in unnamed]
            yield from self._among(caller, inputs, node, before, Why.PART)
            if any(isinstance(each, tuple) for each in inputs):
                yield from self._calling_line(caller, before)
        elif any(name.lstrip("*") == site.name != name for name in call.scope.parameters):
            yield from self._among(caller, used.inputs, node, before, Why.PART)
        else:
            yield from self._argument(caller, used, before, call, site.name, node, value)

    def _unfinished(self, step: Step, callee: Invocation) -> Site | None:
        """The call on that line which had not returned, if its name tells."""
        module, name = (
            step.call.module,
            callee.scope.name.removesuffix(".__init__").rpartition(".")[2],
        )
        numbers = module.sites_of(step.statement)
        open = [
            module.site(n)
            for n in numbers
            if (step.call.latest(n, callee.entered) or -1) < step.begin
        ]
        calls = [site for site in open if site.kind == "call"]
        named = [site for site in calls if site.name == name] or calls
        return named[0] if len(named) == 1 else None

    def _argument(
        self,
        caller: Invocation,
        used: Site,
        before: int,
        callee: Invocation,
        name: str,
        node: Node,
        value: Seen,
    ) -> Links:
        labels = used.labels if used.kind == "call" else [layout.POSITIONAL] * len(used.inputs)
        given = [*zip(labels, used.inputs, strict=True)]
        is_direct = used.name in (
            callee.name,
            callee.scope.name.removesuffix(".__init__").rpartition(".")[2],
        )
        equal = [
            pair
            for pair in given
            if value.is_same(self._sightings.of_input(caller, pair[1], before))
        ]
        if is_direct and layout.SPREAD not in labels and value.identity is None:
            positional = [pair for pair in given if pair[0] == layout.POSITIONAL]
            first = callee.parameters[0]
            is_bound = callee.scope.parameters[0] in ("self", "cls", "mcs") and not (
                positional
                and (seen := self._sightings.value(first))
                and seen.is_same(self._sightings.of_input(caller, positional[0][1], before))
            )
            index = callee.scope.parameters.index(name) - is_bound
            is_after_star = any(
                each[0] == "*" for each in callee.scope.parameters[: index + is_bound]
            )
            chosen = [pair for pair in given if pair[0] == name] or (
                [] if is_after_star else positional[index : index + 1]
            )
            equal = chosen if all(pair in equal for pair in chosen) else equal
        for _, input in equal:
            at = self._sightings.source(caller, input, before)
            if at is None:
                yield from self._calling_line(caller, before) if len(equal) == 1 else ()
            else:
                yield Link(Why.SAME if len(equal) == 1 else Why.INPUT, node._replace(at=at))
                yield from self._skipped(caller, input, at, before)
        if not equal and (not is_direct or layout.SPREAD in labels):
            yield from self._uses(caller, used.inputs, before, value)

    def _calling_line(self, caller: Invocation, before: int) -> Links:
        """Where the chain of a constant argument ends."""
        if at := caller.following(before - 1):
            yield Link(Why.OWNER, Node(at))

    def _of_change(self, change: Change, node: Node) -> Links:
        call, before = change.call, change.done + 1
        if change.put is not None:
            yield from self._same(
                call, change.put, node, change.done + (change.site.kind == "store")
            )
        else:
            yield from self._uses(call, change.arguments, before, node.want)
        owner = self._sightings.value(change.at)
        if change.how == "update" and change.key and owner:
            earlier = Node(change.at)
            if change.what == "attribute":
                links = self.of_field(owner, change.key.content, earlier, None)
            else:
                links = self.of_entry(owner, change.key, earlier, None, change.at)
            yield from (
                link._replace(why=Why.INPUT) if link.why is Why.SAME else link for link in links
            )
        if change.what in ("item", "slice"):
            yield from (
                link._replace(why=Why.OWNER)
                for link in self._uses(call, change.site.inputs[1:2], before)
            )
        if change.site.kind != "update":
            yield Link(Why.OWNER, Node(change.at))

    def _of_exception(self, call: Invocation, at: int) -> Links:
        flight = self._past.exceptions.by_event[at]
        deeper = [
            event
            for event in flight.events
            if self._timeline.call_of(event) is not call and event < at
        ]
        step = call.step_at(
            next((e for e in flight.events if self._timeline.call_of(e) is call), at)
        )
        if deeper:
            yield Link(Why.SAME, Node(deeper[-1]))
        elif cause := self._past.exceptions.cause(flight):
            yield Link(Why.SAME, Node(cause.last))
        links = [*self.of_step(step, at)] if step else []
        if step and step.source.kind != "Raise":
            # pytest makes several statements of an assert, and any of them may be what raised.
            links += [link for part in call.same_line(step)[:-1] for link in self.of_step(part, at)]
        yield from (link._replace(why=Why.OWNER) if deeper else link for link in links)
        if step and not deeper:
            for child in call.children_between(step.begin, at)[-_MOST_CALLBACKS:]:
                yield Link(Why.INPUT, Node(child.result or child.last, until=at))
            if step.source.kind == "With":  # raised as the block ended: `pytest.raises`
                for child in call.children_between(call.entered, at)[-_MOST_CALLBACKS:]:
                    yield Link(Why.INPUT, Node(child.result or child.last, until=at))

    # Parts of those

    def _same(self, call: Invocation, input: Input, node: Node, before: int | None = None) -> Links:
        before = node.at if before is None else before
        if (at := self._sightings.source(call, input, before)) is not None:
            yield Link(Why.SAME, Node(at, False, node.until, node.want))
            yield from self._skipped(call, input, at, before)
        elif not isinstance(input, tuple) and not self._timeline.log.is_whole:
            self.remarks[node.at] = _DROPPED

    def _checked(
        self, found: Node | None, stored: Seen | None, node: Node, value: Seen | None
    ) -> Links:
        if found is None:
            if not self._timeline.log.is_whole:
                self.remarks[node.at] = _DROPPED
        elif stored is None or value is None or value.is_same(stored):
            yield Link(Why.SAME, found._replace(until=node.until, want=node.want))
        else:
            self.remarks[node.at] = _OUTSIDE

    def _uses(
        self, call: Invocation, inputs: Iterable[Input], before: int, want: Seen | None = None
    ) -> Links:
        for input in dict.fromkeys(inputs):
            if (at := self._sightings.source(call, input, before)) is not None:
                is_it = (
                    want is not None and want.identity and want.is_same(self._sightings.value(at))
                )
                yield Link(
                    Why.SAME if is_it else Why.INPUT,
                    Node(at, False, before, None if is_it else want),
                )
                yield from self._skipped(call, input, at, before)

    def _among(
        self, call: Invocation, inputs: list[Input], node: Node, before: int, why: Why
    ) -> Links:
        """The inputs of something that only holds them."""
        want = node.want
        wanted = [
            i for i in inputs if want and want.is_same(self._sightings.of_input(call, i, before))
        ]
        for input in (wanted or inputs)[:_MOST_PARTS]:
            if (at := self._sightings.source(call, input, before)) is not None:
                found = Node(at, False, node.until or before, None if wanted else want)
                yield Link(Why.SAME if len(wanted) == 1 else why, found)

    def _owner(
        self, call: Invocation, input: Input, node: Node, value: Seen | None, is_found: bool
    ) -> Links:
        if (at := self._sightings.source(call, input, node.at)) is not None:
            yield (
                Link(Why.OWNER, Node(at))
                if is_found
                else Link(Why.INPUT, Node(at, False, node.at, value))
            )

    def _results(self, call: Invocation, node: Node, since: int | None = None) -> Links:
        """What recorded code gave back while this expression was being worked out."""
        since = call.previous(node.at) if since is None else since
        children = call.children_between(since, node.at)[-_MOST_CALLBACKS:]
        ends = [child.result or child.left for child in children if not child.has_raised]
        taken = call.taken[bisect_left(call.taken, since) : bisect_left(call.taken, node.at)]
        events = sorted(at for at in [*ends, *taken[-_MOST_PARTS:]] if at and at < node.at)
        value = self._sightings.value(node.at)
        last = self._sightings.value(events[-1]) if events else None
        is_none = bool(events) and self._timeline.role(events[-1]) == layout.LEAVE
        if value and (value.is_same(last) or (is_none and value.is_same(Seen(0, None)))):
            yield Link(Why.SAME, node._replace(at=events.pop()))
        for at in reversed(events):
            is_value = self._timeline.role(at) != layout.LEAVE
            yield Link(Why.INPUT if is_value else Why.AVOIDED, Node(at, False, node.at, node.want))

    def _fresh(
        self, call: Invocation, site: Site, at: int, inputs: list[Input] | None = None
    ) -> list[Input]:
        """Without those that did not run this time."""
        since = call.latest(self._timeline.log.sites[at] >> layout.ROLE_BITS, at) or -1
        inputs = site.inputs if inputs is None else inputs
        return [i for i in inputs if not isinstance(i, int) or (call.latest(i, at) or -1) > since]

    def _tests(self, call: Invocation, statement: int, before: int) -> list[int]:
        """The events of a compound statement's latest decision."""
        runs = (call.latest(number, before) for number in call.module.sites_of(statement))
        latest = max((at for at in runs if at is not None), default=None)
        step = call.step_at(latest) if latest is not None else None
        kinds = ("test", "caught", "end", "next")
        events = [at for at in step.events if not call.is_raise(at)] if step else []
        return [at for at in events[-_MOST_CALLBACKS:] if call.site(at).kind in kinds]

    def _skipped(self, call: Invocation, input: Input, store: int, before: int) -> Links:
        return self._avoided(call, before, {input}, store) if isinstance(input, str) else iter(())

    def _avoided(
        self, call: Invocation, before: int, deeds: set[str] | None, since: int = -1
    ) -> Links:
        """Conditions before that moment, one of whose branches does any of these."""
        for number in call.tests:
            may_do = call.module.statements[call.module.site(number).statement].may_do
            at = call.latest(number, before) if (deeds or may_do) & may_do else None
            if at is not None and at > since:
                yield Link(Why.AVOIDED, Node(at))

    def _handlers(self, seen: Seen, until: int) -> Links:
        """Lines that gave the object to a call, and looked at it again."""
        if seen.identity is None or seen.shape in ("tuple", "frozenset"):
            return
        start = self._objects.birth(seen) or (seen.at if seen.identity > 0 else 0)
        for at in islice(self._objects.sightings(seen, start, until), 200):
            call = self._timeline.call_of(at)
            site = call.site(at)
            if site.kind == "after" and site.inputs:
                yield Link(Why.HAD, Node(call.previous(at)))
            elif site.kind == "parameter" and call.left and call.left < until and not call.result:
                yield Link(Why.HAD, Node(call.left))
