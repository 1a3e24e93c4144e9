"""What one run of a line read, and what it changed."""

from collections.abc import Iterator

from debug_mcp_daemon.model import Value
from debug_mcp_daemon.recording.calls import Step
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.sightings import Seen

_UNTELLING = ("module", "function", "method", "builtin_function_or_method")
_READS = ("name", "attribute", "item", "call", "await")
_LONGEST_NAME = 32


def changed_by(past: Past, step: Step, width: int, only_new: bool = False) -> list[Value]:
    """With `only_new`, a variable that gets the value that it had is left out."""
    call, sightings, showing = step.call, past.sightings, past.showing
    found: dict[str, Value] = {}
    for at in step.events:
        if call.is_raise(at):
            continue
        site, seen = call.site(at), sightings.value(at)
        for name in site.binds if seen else ():
            value = showing.value(name, seen, width=width)
            earlier = sightings.value(sightings.store(call, name, at)) if only_new else None
            is_new = not (seen and seen.is_same(earlier)) or (site.kind == "update" and seen.shape)
            if "@" not in name and is_new:
                found[name] = value
        change = (
            past.objects.change(at) if site.target is not None and site.kind != "update" else None
        )
        if change and change.site.kind == "store":
            place = call.module.text(change.site)
            if change.what == "item" and change.key and change.key.identity is None:
                place = f"{call.module.text(site)}[{showing.text(change.key, at, _LONGEST_NAME)}]"
            gone = Value(place, "<deleted>")
            stored = past.objects.stored(change)
            found[place] = (
                gone if change.how == "delete" else showing.value(place, stored, width=width)
            )
        elif site.kind == "after" and seen:
            name, has_changed = call.module.text(site), _has_changed(past, step, at, seen)
            if has_changed is not False:
                found[name] = showing.value(name, seen, width=width)
                found[name].value += "" if has_changed else " [cannot tell if it changed]"
    return list(found.values())


def _has_changed(past: Past, step: Step, at: int, seen: Seen) -> bool | None:
    site = step.call.site(at)
    if not site.inputs:
        # A built-in method or an item's store has changed it.
        return bool(seen.shape or site.name) or _has_a_method_changed(past, step, seen)
    earlier = past.sightings.of_input(step.call, site.inputs[0], at)
    if earlier is None:
        return False
    before, after = (past.showing.text(each, each.at + 1, 2000) for each in (earlier, seen))
    if "not kept" in before + after:
        return bool(seen.shape) and seen.length != earlier.length
    return before != after


def _has_a_method_changed(past: Past, step: Step, after: Seen) -> bool | None:
    """One that is named as if it would, such as `add`. None if the snapshots cannot tell."""
    call = step.call
    own = (at for at in step.events if at < after.at and not call.is_raise(at))
    receivers = (past.sightings.value(at) for at in own if call.site(at).target is not None)
    before = next((each for each in receivers if each and each.is_same(after)), None)
    is_printed = after.content is not None and after.identity and isinstance(after.content[3], str)
    if before is None or after.identity is None or is_printed:  # a module, or a class
        return False
    if before.content and after.content and repr(before.content) != repr(after.content):
        return True
    is_recorded = call.children_between(before.at, after.at)
    return False if is_recorded or (before.content and _is_whole(past, after)) else None


def _is_whole(past: Past, seen: Seen) -> bool:
    """Whether a snapshot has all of the value. An object with no fields may be written in C."""
    if seen.identity is None or seen.content is None:
        return seen.identity is None
    _, _, length, keys, items = seen.content
    if isinstance(keys, str):
        return True
    is_listed = length or seen.shape or (seen.type and seen.type.order)
    parts = (past.sightings.of_snapshot(item, seen.at) for item in items)
    return bool(is_listed) and len(items) == length and all(_is_whole(past, it) for it in parts)


def read_by(past: Past, step: Step, width: int) -> Iterator[Value]:
    """Its variables and the results of its parts, as they were when it began."""
    call, sightings = step.call, past.sightings
    said = {"self", "cls"}
    sites = [call.module.site(number) for number in call.module.sites_of(step.statement)]
    # Of `order.total`, the total says more than the order.
    owners = {site.inputs[0] for site in sites if site.kind == "attribute"}
    used = {input for site in sites for input in site.inputs}
    parts: list[tuple[str, Seen | None, int | None]] = []
    for at in step.events[-30:]:
        if not call.is_raise(at) and (site := call.site(at)).kind in _READS:
            number = past.timeline.log.sites[at] >> layout.ROLE_BITS
            is_whole_line = step.source.kind == "Expr" and number not in used
            if not (
                site.binds
                or site.returns
                or number in owners
                or site.target is not None
                or is_whole_line
            ):
                parts.append((call.module.text(site), sightings.value(at), at + 1))
    names = sorted(step.source.reads - owners)
    parts += [
        (n, sightings.of_input(call, n, step.begin), step.begin) for n in names if "@" not in n
    ]
    for name, seen, before in parts:
        is_telling = seen and not (seen.type and (seen.type.name in _UNTELLING or seen.is_class))
        if is_telling and name not in said and len(name) <= _LONGEST_NAME:
            said.add(name)
            value = past.showing.value(name, seen, before, width=width)
            if "not kept" not in value.value:
                yield value


def outcome(past: Past, step: Step) -> str | None:
    """Of a condition: each part that was tested."""
    call = step.call
    tests = [at for at in step.events if not call.is_raise(at) and call.site(at).kind == "test"]
    if not tests or len(tests) > 8:
        return None
    words = [
        (call.module.text(call.site(at)), "true" if past.timeline.log.payloads[at] else "false")
        for at in tests
    ]
    head = " ".join(call.module.lines[step.line - 1].split())
    if len(words) == 1 and head in (f"{word} {words[0][0]}:" for word in ("if", "elif", "while")):
        return words[0][1]
    text, truth = words[-1]
    return f"{text if len(text) <= 60 else text[:57] + '...'} is {truth}"
