"""Tools that begin and end sessions."""

import os
import re
from typing import Annotated, Any

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.adapters.browser.urls import file_of
from debug_mcp_daemon.adapters.support import locate, process_info
from debug_mcp_daemon.adapters.support.transports import LOOPBACK
from debug_mcp_daemon.model import Attach, Configured, ExceptionMode, Launch
from debug_mcp_daemon.model.targets import describe
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.arguments import Between, check_command, exactly_one, given
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Message, Result
from debug_mcp_daemon.tools.framework.tool import SessionId, Timeout, tool
from debug_mcp_daemon.tools.views import pages
from debug_mcp_daemon.tools.views.places import parse_breakpoints
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_daemon.tools.views.reporting import await_report, report

FORGOTTEN_SESSIONS = 3

Breakpoints = Annotated[list[str] | None, '"app.py:14", "app.py:14 if n > 3" or "function_name"']
AdapterName = Annotated[str | None, "Debugger; default: chosen from the target"]
AdapterConfig = Annotated[dict[str, Any] | None, "Extra launch.json keys"]
ExceptionTypes = Annotated[list[str] | None, "Only these classes; alone, implies all"]
JustMyCode = Annotated[bool | None, "Skip library code; default true"]


@tool()
async def start_debugging(
    call: Call,
    program: Annotated[str | None, "Script, source file or binary"] = None,
    module: Annotated[str | None, "Python module, as with -m"] = None,
    test: Annotated[str | None, "File or file::name; stops at each failure"] = None,
    command: Annotated[str | None, "Shell line: make test, uv run app, go test"] = None,
    url: Annotated[str | None, "Page, in a headless browser; click with evaluate"] = None,
    configuration: Annotated[str | None, "Name in launch.json"] = None,
    args: list[str] | None = None,
    cwd: str | None = None,
    env: Annotated[dict[str, str | None] | None, "Changes to yours; null unsets"] = None,
    stdin: Annotated[str | None, "Whole input; without it, use send_input"] = None,
    breakpoints: Breakpoints = None,
    stop_on_entry: bool | None = None,
    break_on_exceptions: Annotated[ExceptionMode | None, "Default uncaught"] = None,
    exception_types: ExceptionTypes = None,
    just_my_code: JustMyCode = None,
    record: Annotated[bool, "Python: keep the past, for why, get_calls and step back"] = False,
    repeat: Annotated[int | None, "Record the test until it fails", Between(1, 100_000)] = None,
    terminal: Annotated[bool | None, "Run on a pty"] = None,
    daemons: Annotated[bool | None, "Let what it leaves behind run on"] = None,
    until_output: Annotated[str | None, "Also return once it prints this (servers)"] = None,
    adapter: AdapterName = None,
    adapter_config: AdapterConfig = None,
    inputs: Annotated[dict[str, str] | None, "Values for ${input:id}"] = None,
    folder: Annotated[str | None, "Workspace folder of the configuration"] = None,
    timeout: Timeout = None,
) -> Report:
    """Run one of program, module, test, command, url or configuration under a debugger until a
    breakpoint, a failure or its exit. Returns source, stack and locals."""
    exactly_one(
        program=None if configuration else program,
        module=module,
        test=test,
        command=command,
        url=url,
        configuration=configuration,
    )
    if not configuration and (inputs or folder):
        raise BadInput("inputs and folder apply only to a configuration.")
    if module and not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module):
        raise BadInput(f"{module!r} is not a module name. Put its arguments in args.")
    check_command(command, args)
    if repeat and not (test or command or module == "pytest"):
        raise BadInput("repeat goes with test.")
    options = given(
        record=recorded.record(call, repeat) if record or repeat else None,
        args=None if args is None else tuple(args),
        cwd=call.path(cwd) if cwd else None,
        stdin=stdin,
        stop_on_entry=stop_on_entry,
        **_exception_options(break_on_exceptions, exception_types),
        just_my_code=just_my_code,
        terminal=terminal,
        daemons=daemons,
        adapter=adapter,
        adapter_config=adapter_config,
    )
    if program and "/" not in program.partition(" ")[0]:
        _refuse_a_command(call, program)
    file = test.partition("::")[0] if test else program
    if url is not None:
        options["url"] = url = pages.url_to_open(call, url, options)
        file = str(page) if (page := file_of(url)) else None
    path = None if file is None else call.path(file)
    target: Launch | Configured
    if configuration:
        target = Configured(
            name=configuration,
            folder=folder,
            inputs=inputs or {},
            file=path,
            env=call.caller.env,
            overrides=options | given(env=env),
        )
    else:
        options.setdefault("cwd", call.caller.directory)
        environment = given(**{**call.caller.env, **(env or {})})
        options |= given(command=command, cwd_is_given=bool(cwd))
        target = Launch(program=path, module=module, test=test, env=environment, **options)
    sessions = await call.start(target, parse_breakpoints(call, breakpoints or []))
    result = await await_report(call, sessions[0], call.seconds(timeout), until_output)
    if (result.reason or "").endswith(pages.IDLE):
        await pages.check_breakpoints(call, sessions, result)
    if len(sessions) > 1:
        started = ", ".join(f"{session.id} {session.info.name}" for session in sessions)
        result.add_note(f"started together: {started}")
    others = [
        one.id
        for one in call.sessions.live
        if one.scope is not sessions[0].scope and not one.parent
    ]
    if len(others) >= FORGOTTEN_SESSIONS:
        result.add_note(f"still live, until stop_debugging: {', '.join(others)}")
    return result


@tool()
async def attach_to_process(
    call: Call,
    pid: Annotated[int | None, Between(1, 2**32)] = None,
    port: Annotated[int | None, "Where its debug server listens", Between(1, 65535)] = None,
    host: Annotated[str, "Default 127.0.0.1"] = "127.0.0.1",
    core: Annotated[str | None, "Core dump; give program too"] = None,
    adapter: AdapterName = None,
    program: Annotated[str | None, "Its binary or main file"] = None,
    breakpoints: Breakpoints = None,
    stop_on_entry: Annotated[bool, "Default true; false leaves it running"] = True,
    break_on_exceptions: Annotated[ExceptionMode | None, "Default none"] = None,
    exception_types: ExceptionTypes = None,
    just_my_code: JustMyCode = None,
    source_paths: Annotated[dict[str, str] | None, "{remote folder: local folder}"] = None,
    adapter_config: AdapterConfig = None,
    verify_timeout: Annotated[float, "Seconds to see threads; default 20", Between(0.1, 120)] = 20,
    timeout: Timeout = None,
) -> Report:
    """Debug a running process, by pid or port, or a core dump. stop_debugging detaches."""
    exactly_one(pid=pid, port=port, core=core)
    target = Attach(
        cwd=call.caller.directory,
        env=call.caller.env,
        pid=pid,
        host=host,
        port=port,
        core=call.path(core) if core else None,
        program=call.path(program) if program else None,
        stop_on_entry=stop_on_entry,
        **_exception_options(break_on_exceptions, exception_types, usual="none"),
        source_paths={remote: call.path(local) for remote, local in (source_paths or {}).items()},
        verify_timeout=verify_timeout,
        **given(adapter=adapter, adapter_config=adapter_config, just_my_code=just_my_code),
    )
    _refuse_a_second_attach(call, target)
    [session] = await call.start(target, parse_breakpoints(call, breakpoints or []))
    if breakpoints and not stop_on_entry:
        return await await_report(call, session, call.seconds(timeout))
    # Nothing more is coming but the pause, and a blocked program would keep that waiting.
    settle = verify_timeout + 5 if timeout is None else timeout
    await call.sessions.until(lambda: not session.starting or session.state != "running", settle)
    if session.pause_pending:
        await waits.wait_for_pause(call.sessions, session)
    if session.state == "exited":
        return await await_report(call, session, 0)
    return await report(call, session)


@tool()
async def restart_debugging(
    call: Call,
    session: SessionId = None,
    hot_swap: Annotated[bool, "Java: load edits in place, and redo only this call"] = False,
    timeout: Timeout = None,
) -> Report:
    """Run a session again from the start, with the files as they now are and its breakpoints."""
    if hot_swap:
        return await _swap(call, call.session(session), call.seconds(timeout))
    restarted = await call.sessions.restart(call.session(session, latest=True))
    return await await_report(call, call.keep(restarted), call.seconds(timeout))


@tool("assisted", idempotent=True)
async def stop_debugging(
    call: Call,
    session: SessionId = None,
    terminate: Annotated[bool | None, "Default: end if launched, detach if attached"] = None,
) -> Result:
    """End a session."""
    if session is None and not call.sessions.all:
        return Message("There is no session to stop.")
    chosen = call.session(session)
    # A worker's stop says little about which session the caller means to be done with.
    chosen = chosen.root if session is None else chosen
    await call.sessions.end(chosen, terminate)
    result = await report(call, chosen)
    if others := [other.id for other in call.sessions.live if not other.parent]:
        result.add_note(f"still live: {', '.join(others)}")
    return result


async def _swap(call: Call, session: Session, seconds: float) -> Report:
    swap = await session.hot_swap()
    notes = [f"swapped {', '.join(file.name for file in swap.files)}", *swap.notes]
    if swap.stale_calls:
        notes.append(
            f"calls under way that keep the old code: {swap.stale_calls}. They have no locals or"
            " lines, and pass their breakpoints, until a restart without hot_swap"
        )
    result = None
    if swap.reentry and session.state == "paused":
        try:
            await session.resume(swap.reentry)
            result = await await_report(call, session, seconds)
        except Refused as error:
            notes.append(f"this call was not started again: {error}")
    result = result or await report(call, session, look=False)
    result.add_note("; ".join(notes))
    return result


def _refuse_a_command(call: Call, program: str) -> None:
    bases = (call.caller.directory, *call.workspace.folders)
    name = program.partition(" ")[0]
    is_a_file = any(os.path.lexists(base / program) for base in bases)
    if not is_a_file and "\0" not in name and locate.on_path(name, call.caller.env):
        raise BadInput(f"program takes a file, and {name} is on PATH. Give its line as command.")


def _refuse_a_second_attach(call: Call, target: Attach) -> None:
    def address(host: str, port: object) -> str:
        return f"{LOOPBACK if process_info.is_local(host) else host}:{port}"

    for session in call.sessions.live:
        info = session.info
        host, _, port = (info.endpoint or "localhost:").rpartition(":")
        is_same_pid = target.pid and target.pid == info.pid and process_info.is_local(host)
        is_same = is_same_pid or address(host, port) == address(target.host, target.port)
        # Another debugger may join, as GDB does to see the native side of a Python program.
        if is_same and target.adapter in (None, info.adapter) and not session.close_reason:
            raise Refused(
                f"{describe(target)} is being debugged already. Use session={session.id}."
            )


def _exception_options(
    mode: ExceptionMode | None, types: list[str] | None, usual: ExceptionMode | None = None
) -> dict[str, Any]:
    if not types:
        return given(break_on_exceptions=mode or usual)
    if mode == "none":
        raise BadInput("exception_types goes with break_on_exceptions=all or uncaught.")
    for name in types:
        if not re.fullmatch(r"[\w$]+((\.|::)[\w$]+)*", name):
            raise BadInput(f"{name[:80]!r} is not a class's name. Give each one as an item.")
    return {"break_on_exceptions": mode or "all", "exception_types": tuple(types)}
