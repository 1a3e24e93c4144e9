"""What a debugger made of a breakpoint, where that is not what was asked."""

import re
from contextlib import suppress
from pathlib import Path

from debug_mcp_daemon.model import BoundBreakpoint, Breakpoint
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import plural

CALLS_OR_ROUNDS = "cannot tell calls from rounds of a loop at the function's start"
_SEE_FORKS = ("debugpy", "js-debug", "rdbg")
# js-debug misses a child that is given an environment of its own.
_FOLLOW_CHILDREN = ("debugpy",)
_FORK = re.compile(rb"\b_?v?fork\b")
_SEARCHED_BYTES = 1_000_000


def place_text(call: Call, breakpoint: Breakpoint, line: int | None = None) -> str:
    if breakpoint.path:
        return f"{call.show(breakpoint.path)}:{line or breakpoint.line}"
    return breakpoint.function or f"variable {breakpoint.variable}"


def was_moved(bound: BoundBreakpoint) -> bool:
    return bool(bound.breakpoint.path) and bound.verified and bound.line != bound.asked


def surprises(call: Call, session: Session) -> list[str]:
    found = []
    for bound in session.debuggee.bound.values():
        if was_moved(bound):
            found.append(f"{_name(call, bound)} was moved to line {bound.line}")
        is_set = any(place.verified for place in (bound, *bound.others))
        if bound.error:
            found.append(f"{_name(call, bound)}: {bound.error}")
        elif bound.message and not is_set and session.state != "exited":
            found.append(f"{_name(call, bound)} is not set: {bound.message}")
        if bound.may_count_rounds:
            found.append(f"{_name(call, bound)}: {CALLS_OR_ROUNDS}")
        if bound.doubt and bound.doubt_is_news:
            found.append(f"breakpoints may be missed: {bound.doubt}")
    return list(dict.fromkeys(found))


def final_tally(call: Call, session: Session) -> list[str]:
    """At the end: how often each logpoint logged, and each breakpoint that never hit."""
    family = [other for other in call.sessions.all if other.scope is session.scope]
    lines = []
    for bound in session.debuggee.bound.values():
        breakpoint = bound.breakpoint
        twins = [twin for other in family if (twin := other.debuggee.bound.get(breakpoint.id))]
        hits = sum(other.count(breakpoint.id, "hits") for other in family)
        if hits and breakpoint.log_message:
            logged = sum(other.count(breakpoint.id, "logged") for other in family)
            lost = "; the last ones may be lost" if session.signal else ""
            lines.append(f"{_name(call, bound)} logged {plural(logged, 'line')}{lost}")
        elif any(twin.reached and twin.error for twin in twins):
            continue  # its condition failed there, which has a note of its own
        elif not hits and breakpoint.enabled and not session.close_reason:
            why = _why_not(session, bound, any(twin.reached for twin in twins))
            lines.append(f"{_name(call, bound)} never hit{why}")
    return lines


def _name(call: Call, bound: BoundBreakpoint) -> str:
    breakpoint = bound.breakpoint
    return f"breakpoint {breakpoint.id} ({place_text(call, breakpoint, bound.asked)})"


def _why_not(session: Session, bound: BoundBreakpoint, was_reached: bool) -> str:
    breakpoint = bound.breakpoint
    if bound.error:
        return ""  # it has a note of its own
    doubt = _doubt(session, bound)
    as_seen = f" as far as was seen ({doubt})" if doubt else ""
    if was_reached and breakpoint.hit_condition:
        also = " where its condition held" * bool(breakpoint.condition)
        return f": it was reached, but not on hit {breakpoint.hit_condition}{also}{as_seen}"
    if was_reached and breakpoint.condition:
        return f": it was reached, but its condition never held{as_seen}"
    if not any(place.verified or place.was_verified for place in (bound, *bound.others)):
        return f": {bound.message or 'the debugger never bound it to any code'}"
    if doubt:
        return f": cannot tell whether it ran, since {doubt}"
    if breakpoint.variable:
        return ": the debugger saw no change"
    where = "" if session.info.adapter in _FOLLOW_CHILDREN else " in this process"
    where += ", unless in an evaluate" * session.has_evaluated
    if breakpoint.path:
        return f": {f'line {bound.line}' if was_moved(bound) else 'that line'} did not run{where}"
    if bound.stand_in:
        return f": that function was not called{where}"
    return ": the debugger saw no call of a function of that name"


def _doubt(session: Session, bound: BoundBreakpoint) -> str | None:
    """Why the code may have run all the same."""
    info = session.info
    if bound.doubt_is_news:
        return "tracing was lost"
    if info.shared and bound.breakpoint.has_options:
        return "the editor's debugger judges its options"
    if info.attached:
        return "the program ran before the debugger was attached"
    if not (bound.set_from_the_start or bound.breakpoint.variable):
        return "it was set or changed after the start, perhaps too late"
    if info.is_launcher:
        return "a process of the command may have run it unseen"
    if session.unfollowed:
        return "a forked child may have run it"
    if session.left_behind:
        return "the program left processes running"
    if session.root.has_had_children:
        # A worker may have run a copy that names no file, as cloudpickle makes.
        return "the program forked or had workers, and one may have run it unseen"
    if bound.doubt:
        return bound.doubt
    return _sign_of_a_fork(session, bound)


def _sign_of_a_fork(session: Session, bound: BoundBreakpoint) -> str | None:
    """These debuggers stay with the parent, and do not say that there was a child."""
    if session.info.adapter in _SEE_FORKS:
        return None
    for path in filter(None, (bound.path, session.info.target.program)):
        if _mentions_fork(path):
            return f"{path.name} mentions fork, and the debugger does not follow one"
    return None


def _mentions_fork(path: Path) -> bool:
    """In source, or among a binary's symbols."""
    with suppress(OSError), path.open("rb") as file:
        return bool(_FORK.search(file.read(_SEARCHED_BYTES)))
    return False
