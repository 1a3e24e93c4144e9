"""Tools that look inside a paused program."""

from dataclasses import dataclass
from typing import Annotated, Literal

from debug_mcp_common.errors import Disconnected
from debug_mcp_daemon import valuepath
from debug_mcp_daemon.dap.client import REQUEST_SECONDS
from debug_mcp_daemon.model import Query, Value
from debug_mcp_daemon.sessions import inspection, waits
from debug_mcp_daemon.sessions.session import END_SECONDS, KILLED, Session
from debug_mcp_daemon.tools.framework.arguments import Between
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.redaction import redact_item, redact_page
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.framework.tool import FrameNumber, MaxChars, SessionId, ThreadId, tool
from debug_mcp_daemon.tools.views import pages
from debug_mcp_daemon.tools.views.report import Report, output_text
from debug_mcp_daemon.tools.views.reporting import OUTPUT_LINES, new_output, report, report_if_moved
from debug_mcp_daemon.tools.views.stacks import StackEntry, ThreadGroup, entry_for, group_threads
from debug_mcp_daemon.tools.views.values import declaration, flat, tree_text, type_text

DEFAULT_LEVELS = 20


@dataclass
class Stacks(Result):
    session: str
    state: str
    threads: list[ThreadGroup]
    more_threads: int | None = None
    past: str | None = None

    def text(self) -> str:
        lines = [f"{self.session} {'in the past' if self.past else self.state}"]
        lines += [line for group in self.threads for line in group.text()]
        if self.more_threads:
            lines.append(f"... {plural(self.more_threads, 'more thread')}: raise max_chars")
        return "\n".join(lines)

    def shrink(self) -> bool:
        if len(self.threads) < 2:
            return False
        kept = most_of(len(self.threads))
        cut = sum(len(group.ids) for group in self.threads[kept:])
        self.threads, self.more_threads = self.threads[:kept], (self.more_threads or 0) + cut
        return True


@dataclass
class Variables(Result):
    frame: StackEntry
    # Named when a whole scope is listed.
    scopes: list[str] | None
    start: int
    variable: Value
    session: str | None = None
    past: str | None = None

    def text(self) -> str:
        value = self.variable
        head = declaration(value)
        if self.scopes is not None:
            none = "" if value.children else ": none"
            head = f"{value.name} of {self.frame.text()} (scopes: {', '.join(self.scopes)}){none}"
        lines = [
            _about(self.session) + "in the past: " * bool(self.past) + head,
            *tree_text(value.children or []),
        ]
        if value.more:
            unit = " characters" if value.children is None else ""
            lines.append(f"  ... {value.more} more{unit}: start={value.next}")
        return "\n".join(lines)

    def shrink(self) -> bool:
        value = self.variable
        while value.children and len(value.children) == 1:
            value = value.children[0]
        if not value.children:
            return False
        kept = most_of(len(value.children))
        value.more = (value.more or 0) + len(value.children) - kept
        value.next = kept + (self.start if value is self.variable else 0)
        del value.children[kept:]
        return True


@dataclass
class Evaluation(Result):
    result: Value
    # The frame that knew the names, when it is a caller.
    found_in: StackEntry | None
    output: list[str] | None
    earlier_output: int | None
    session: str | None = None
    # Where the program is now, if this moved it.
    report: Report | None = None

    def text(self) -> str:
        value, kind = self.result, type_text(self.result)
        gap = "\n" if "\n" in value.value else " "
        lines = [f"{value.value}{gap}({kind})" if value.value and kind else value.value or "done"]
        lines[0] = _about(self.session) + lines[0]
        if value.more:
            lines.append(f"... {value.more} more characters: slice it, or page with get_variables")
        if self.found_in:
            lines.append(f"found in {self.found_in.text()}")
        lines += output_text(self.output or [], self.earlier_output)
        return "\n".join([*lines, self.report.text()] if self.report else lines)


@tool("read-only")
async def get_stack(
    call: Call,
    session: SessionId = None,
    thread: ThreadId = None,
    all_threads: Annotated[bool, "Every thread, goroutine and asyncio task"] = False,
    levels: Annotated[
        int | None, "Frames, libraries unfolded; default 20", Between(1, 2000)
    ] = None,
    max_chars: MaxChars = None,
) -> Stacks:
    """Call stacks, with identical ones grouped. Also works in a deadlock."""
    chosen = call.session(session)
    threads = await waits.whereabouts(chosen) if chosen.state == "running" else []
    if not threads and all_threads:
        threads = await inspection.all_threads(chosen)
    elif not threads or thread is not None:
        threads = [await inspection.find_thread(chosen, thread)]
    groups = group_threads(call, threads, levels or DEFAULT_LEVELS, levels is not None, chosen.stop)
    return Stacks(chosen.id, chosen.state, groups, past=chosen.past)


@tool("read-only")
async def get_variables(
    call: Call,
    session: SessionId = None,
    path: Annotated[str | None, "Such as request.headers[0]; default: the whole scope"] = None,
    scope: Annotated[str | None, "Default: the locals"] = None,
    frame: FrameNumber = None,
    thread: ThreadId = None,
    depth: Annotated[int, "Levels to open, 1-5; default 1", Between(1, 5)] = 1,
    start: Annotated[int, "First item, or character of a string", Between(0, 2**53)] = 0,
    count: Annotated[int | None, "Default 50 items or 2000 characters", Between(1, 100_000)] = None,
    max_chars: MaxChars = None,
) -> Variables:
    """A frame's variables, or the fields or items of one, a page at a time."""
    chosen = call.session(session)
    query = Query(scope, valuepath.parse(path or ""), depth, start, count)
    position = await inspection.locate(chosen, thread, frame, "read variables")
    values = chosen.debuggee.values
    variable = await values.read(position.frame, query)
    variable = await redact_page(variable, values, position.frame, query)
    variable = await redact_item(variable, values, position.frame, query)
    scopes = None if query.path else await values.scopes(position.frame)
    return Variables(
        entry_for(call, position.index, position.frame),
        scopes,
        start,
        variable,
        call.session_to_name,
        chosen.past,
    )


@tool("assisted")
async def evaluate(
    call: Call,
    expression: str,
    session: SessionId = None,
    frame: Annotated[FrameNumber, "Default: the top, then callers for unknown names"] = None,
    thread: ThreadId = None,
    context: Annotated[
        Literal["watch", "repl", "hover", "clipboard"] | None, "repl takes debugger commands"
    ] = None,
    timeout: Annotated[float | None, "Interrupt after; default 20 s", Between(0, 50)] = None,
    max_chars: MaxChars = None,
) -> Evaluation:
    """Evaluate an expression, statement or assignment in the paused program, or a running page."""
    chosen = call.session(session) if session else pages.session_to_ask(call)
    if chosen.info.page and chosen.state == "running" and frame is None:
        return await _evaluate_in_a_page(call, chosen, expression, timeout or REQUEST_SECONDS)
    position = await inspection.locate(chosen, thread, frame, "evaluate")
    before, asked = chosen.stop, position
    if frame is None and context != "repl":
        position = await inspection.frame_that_knows(chosen, asked, expression)
    chosen.root.has_evaluated |= not expression.isidentifier()
    may_move, seconds = call.settings.permits("full"), timeout or REQUEST_SECONDS
    try:
        value = await chosen.debuggee.evaluate(
            position.frame, expression, context, may_move, seconds
        )
    except Disconnected:
        if context != "repl":
            raise
        # A debugger may hang up before its last events have been read.
        await call.sessions.until(lambda: chosen.state == "exited", END_SECONDS)
        if chosen.state != "exited" or chosen.failed or chosen.close_reason == KILLED:
            raise
        value = Value(expression, "")  # the command ran the program to its end
    await inspection.refresh_locals(chosen, before)
    moved = await report_if_moved(call, chosen, before)
    found_in = None if position is asked else entry_for(call, position.index, position.frame)
    if value.children:
        [value] = flat([value])
    return Evaluation(
        value, found_in, *new_output(call, chosen, OUTPUT_LINES), call.session_to_name, moved
    )


async def _evaluate_in_a_page(call: Call, page: Session, text: str, seconds: float) -> Evaluation:
    """A click may reach a breakpoint, in the page or in its server, before or after it returns."""
    value, stopped = await pages.evaluate(call, page, text, seconds)
    moved = await report(call, stopped) if stopped else None
    [value] = flat([value or Value(text, "(not finished)")])
    return Evaluation(
        value, None, *new_output(call, page, OUTPUT_LINES), call.session_to_name, moved
    )


def _about(session: str | None) -> str:
    return f"{session}: " if session else ""
