"""What a debugger made of a breakpoint, where that is not what was asked."""

from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.limits import OUTSIDE
from debug_mcp_daemon.debugging.placements import Placement
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.result import plural

_LISTED = 8


def place_text(call: Call, breakpoint: Breakpoint, line: int | None = None) -> str:
    if breakpoint.path:
        return f"{call.show(breakpoint.path)}:{line or breakpoint.line}"
    return breakpoint.function or f"variable {breakpoint.variable}"


def was_moved(placement: Placement) -> bool:
    return (
        bool(placement.breakpoint.path) and placement.verified and placement.line != placement.asked
    )


def surprises(call: Call, session: Session) -> list[str]:
    found = []
    for placement in session.placements:
        if was_moved(placement):
            found.append(f"{_name(call, placement)} was moved to line {placement.line}")
        if placement.error:
            found.append(f"{_name(call, placement)}: {placement.error}")
        elif not placement.verified and placement.message and session.state != "exited":
            found.append(f"{_name(call, placement)} is not set: {placement.message}")
    return found


def final_tally(call: Call, session: Session) -> list[str]:
    """At the end: how often each logpoint logged, and each breakpoint that never hit."""
    family = [other for other in call.debugger.sessions if other.family is session.family]
    lines = []
    for placement in session.placements:
        breakpoint = placement.breakpoint
        twins = [twin for other in family if (twin := other.placements.get(breakpoint.id))]
        hits = sum(twin.hits for twin in twins)
        if hits and breakpoint.log_message:
            lost = "; the kill may have lost the last ones" if session.signal else ""
            lines.append(f"{_name(call, placement)} logged {plural(hits, 'line')}{lost}")
        elif not hits and breakpoint.enabled and not session.close_reason:
            lines.append(f"{_name(call, placement)} never hit{_why_not(session, placement)}")
    if len(lines) > _LISTED:
        lines[_LISTED:] = [f"and {len(lines) - _LISTED} more breakpoints: see list_breakpoints"]
    return lines


def _name(call: Call, placement: Placement) -> str:
    breakpoint = placement.breakpoint
    return f"breakpoint {breakpoint.id} ({place_text(call, breakpoint, placement.asked)})"


def _why_not(session: Session, placement: Placement) -> str:
    breakpoint = placement.breakpoint
    if placement.error == OUTSIDE:
        return ""
    if not placement.verified:
        return f": {placement.message or 'the debugger found no code for it'}"
    if placement.reached:
        return ": it was reached, but its condition never held"
    if session.link.shared and breakpoint.has_options:
        return ""
    if breakpoint.id not in session.set_from_the_start:
        return ": it was set after the start, perhaps too late"
    return ": that line did not run" if breakpoint.path else ": no such function was called"
