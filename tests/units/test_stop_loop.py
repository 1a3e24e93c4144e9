"""Sessions and the stop loop, under a debugger that does all that it may to lose a stop."""

import itertools
import math
import os
import random
from contextlib import suppress

import anyio
import pytest

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.breakpoints.scopes import Breakpoints
from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.dap.debuggee import DapDebuggee
from debug_mcp_daemon.model import Breakpoint, Motion
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.sessions import Sessions
from units.scripted_debugger import FILE, Program, ScriptedLink

pytestmark = pytest.mark.anyio
SEEDS = range(int(os.environ.get("DEBUG_MCP_STOP_SEEDS", "150")))
PATIENCE = 20
STOPS, LOGS, THIRDS = 2, 4, 7


@pytest.fixture
async def sessions(tmp_path, monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: 0)  # it would take most of the time
    monkeypatch.setattr("debug_mcp_daemon.dap.stop_loop.REPAUSE_SECONDS", 0)
    async with anyio.create_task_group() as tasks:
        breakpoints = Breakpoints(BreakpointStore(tmp_path / "breakpoints.json"))
        ids = (f"s{number}" for number in itertools.count(1))
        yield (
            sessions := Sessions(
                breakpoints, tasks, lambda: Output(100), AllowedPaths, lambda _: None, ids.__next__
            )
        )
        await sessions.close()


async def debug(sessions, seed, fault=None):
    """Continue, step and pause at random. Gives each (thread, line) that was reported as a hit."""
    chance = random.Random(seed)
    program = Program(chance, threads=chance.randrange(1, 6), length=9)
    breakpoints = [
        Breakpoint(path=FILE, line=STOPS),
        Breakpoint(path=FILE, line=LOGS, log_message="logged"),
        Breakpoint(path=FILE, line=THIRDS, hit_condition="%3"),
    ]
    [session] = sessions.start([DapDebuggee(ScriptedLink(chance, program, fault))], breakpoints)
    reported = []
    while await sessions.until(lambda: session.state != "running", PATIENCE) and session.stop:
        if (stop := session.stop).breakpoints:
            reported.append((stop.thread, stop.frames[0].line))
        with anyio.fail_after(PATIENCE), suppress(*[UserError] * bool(fault)):
            for _ in range(chance.randrange(8)):
                await anyio.lowlevel.checkpoint()
            await session.resume(Motion(chance.choice(["continue", "over"])))
            if chance.random() < 0.2:
                with suppress(UserError):  # it may have just ended
                    await session.pause()
    assert session.state == "exited", f"seed {seed}: it is stranded"
    assert len(set(reported)) == len(reported) and set(reported) <= set(program.hits), seed
    return session, program, reported


async def test_every_hit_is_reported_or_counted_once(sessions):
    for seed in SEEDS:
        session, program, reported = await debug(sessions, seed)
        threads = sorted({thread for thread, _ in program.hits})
        assert session.exit_code == 0, (seed, session.close_reason)
        assert sorted(thread for thread, line in reported if line == STOPS) == threads, seed
        assert len(session.output.read()) == len(threads), seed
        assert sum(line == THIRDS for _, line in reported) == len(threads) // 3, seed


async def test_a_busy_program_is_located_without_a_stop_and_pauses_when_asked(sessions):
    for seed in SEEDS:
        chance = random.Random(seed)
        program = Program(chance, threads=chance.randrange(1, 4), length=math.inf)
        lines = chance.sample(range(1, 60), chance.randrange(20))
        passed = [Breakpoint(path=FILE, line=line, hit_condition="99") for line in lines]
        # A late copy of a pause looks like a person's own, and so is shown.
        link = ScriptedLink(chance, program, copies_pauses=False)
        [session] = sessions.start([DapDebuggee(link)], passed)
        assert await sessions.until(lambda session=session: not session.starting, PATIENCE)
        for _ in range(8):
            for _ in range(chance.randrange(30)):
                await anyio.lowlevel.checkpoint()
            if chance.random() < 0.6:
                threads = await session.debuggee.peek(may_pause=True)
                assert threads and all(thread.frames for thread in threads), seed
                assert session.state == "running", seed
            else:
                assert session.state == "running", seed
                await session.pause()
                assert await sessions.until(lambda session=session: session.stop, PATIENCE), seed
                await session.resume(Motion())
        await session.end(terminate=True, reason=None)


@pytest.mark.parametrize(
    ("fault", "cause"), [("death", "died"), ("malformed", "not valid"), ("babble", "not valid")]
)
async def test_a_fault_at_any_moment_ends_its_own_session_and_names_the_cause(
    sessions, fault, cause
):
    failures = 0
    for seed in SEEDS:
        ended = {}

        async def run(fault, seed=seed, ended=ended):
            ended[fault], *_ = await debug(sessions, seed, fault)

        async with anyio.create_task_group() as both:
            both.start_soon(run, fault)
            both.start_soon(run, None)
        assert ended[None].exit_code == 0, seed
        assert cause in (ended[fault].close_reason or cause), (seed, ended[fault].close_reason)
        failures += ended[fault].failed
    assert failures > len(SEEDS) // 4
