"""Sessions in a page. It never exits, and the next stop may be in the server that it calls."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

import anyio

from debug_mcp_common.errors import BadInput, Refused, TimedOut
from debug_mcp_daemon.adapters.browser.urls import checked_url
from debug_mcp_daemon.dap.client import is_evaluating
from debug_mcp_daemon.model import BoundBreakpoint, Value
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.views.breakpoints import place_text
from debug_mcp_daemon.tools.views.report import Report

IDLE = "the page is idle"
# How long an evaluation waits for what it has set off.
SETTLE_SECONDS = 5.0
MAX_EXPLAINED = 8
_FOR_PROGRAMS = ("args", "stdin", "stop_on_entry", "record", "terminal", "daemons")

Ending = Callable[[], Awaitable[Session | str | None]]


def url_to_open(call: Call, text: str, options: Mapping[str, object]) -> str:
    if refused := [name for name in _FOR_PROGRAMS if options.get(name)]:
        raise BadInput(f"A page takes no {' or '.join(refused)}.")
    is_path = text.endswith((".html", ".htm")) and ":" not in text
    return call.file(text).as_uri() if is_path else checked_url(text)


def endings(call: Call, session: Session, at_idle: bool) -> list[Ending]:
    """What else ends a wait on this session, if the caller has a page."""
    if not (pages := _own_pages(call)):
        return []
    # A server is resumed in order to answer, or was started together with its page.
    awaited = [
        one
        for one in pages
        if one is session.root
        or (one.info.page and one.info.page.is_waiting and not session.starting)
        or (one.scope is session.scope and one.starting)
    ]

    async def idle() -> str:
        for page in awaited:
            await _until_idle(call, page)
        if session.root in awaited:
            return IDLE
        return f"it has not stopped, and in {', '.join(page.id for page in awaited)} {IDLE}"

    elsewhere = partial(_until_stopped, call, session)
    return [elsewhere, idle] if at_idle and awaited else [elsewhere]


def session_to_ask(call: Call) -> Session:
    """Of those that run, only a page can evaluate."""
    likeliest = call.session(None)
    if likeliest.state == "running" and (pages := _own_pages(call)):
        return call.keep(likeliest.root if likeliest.info.page else pages[-1])
    return likeliest


async def evaluate(
    call: Call, page: Session, text: str, seconds: float
) -> tuple[Value | None, Session | None]:
    """Its value, unless a stop came first, and the session that has stopped or ended since."""
    if page.starting:
        raise Refused(f"Cannot evaluate yet: {page.id} is {page.starting}. Use wait_for_stop.")

    async def run() -> Value | Session:
        is_evaluating.set(True)
        return await page.debuggee.values.evaluate(None, text)

    async def ended() -> Session | None:
        await call.sessions.until(lambda: page.state == "exited")
        return page

    stopped = partial(_until_stopped, call, page)
    with anyio.move_on_after(seconds) as patience:
        outcome = await first_of(run, stopped)
    if patience.cancelled_caught:
        raise TimedOut(
            f"It is still running after {seconds:g} s: see where with pause_execution. "
            "If that never lands, a dialog is open or the tab has crashed: use restart_debugging."
        )
    if isinstance(outcome, Session):
        return None, outcome
    with anyio.move_on_after(SETTLE_SECONDS):
        return outcome, await first_of(stopped, partial(_until_idle, call, page), ended)
    return outcome, None


async def check_breakpoints(call: Call, started: list[Session], report: Report) -> None:
    """Says why a loaded page has no code for a breakpoint. If none can ever hit, it is closed."""

    def has_code(bound: BoundBreakpoint) -> bool:
        twins = (one.debuggee.bound.get(bound.breakpoint.id) for one in call.sessions.live)
        return any(place.verified for twin in twins if twin for place in (twin, *twin.others))

    for session in started:
        if not (page := session.info.page):
            continue
        loose = [b for b in session.debuggee.bound.values() if b.path and b.breakpoint.enabled]
        loose = [bound for bound in loose if not has_code(bound)][:MAX_EXPLAINED]
        reasons = {b.breakpoint.id: await page.why_unbound(b.path) for b in loose if b.path}
        asked = [reasons.get(breakpoint.id) for breakpoint in session.scope]
        if len(started) == 1 and asked and all(each and each.is_final for each in asked):
            await call.sessions.end(session, reason="it has no source maps")
            raise Refused(f"No breakpoint can be set: {asked[0] and asked[0].why}.")
        for bound in loose:
            name = f"breakpoint {bound.breakpoint.id} ({place_text(call, bound.breakpoint)})"
            report.add_note(f"{name} is not set yet: {reasons[bound.breakpoint.id].why}")


def _own_pages(call: Call) -> list[Session]:
    return [one for one in call.memory.own(call.sessions.live) if one.info.page and not one.parent]


async def _until_stopped(call: Call, session: Session) -> Session:
    """A page's stop concerns each of the caller's sessions, and any stop concerns its pages."""

    def stopped() -> Session | None:
        own = call.memory.own(call.sessions.live)
        linked = (one for one in [session, *own] if session.info.page or one.info.page)
        return waits.unseen_stop(linked, call.memory.stops)

    await call.sessions.until(stopped)
    return stopped() or session


async def _until_idle(call: Call, session: Session) -> None:
    """Never returns for one that has stopped or ended, since that is the news."""
    assert session.info.page
    await call.sessions.until(lambda: not session.starting)
    await session.info.page.until_idle()
    if session.state != "running":
        await anyio.sleep_forever()
