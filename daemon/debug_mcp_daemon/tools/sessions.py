"""Tools that begin and end sessions."""

import re
from typing import Annotated, Any

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging import control
from debug_mcp_daemon.debugging.target import Attach, Configured, ExceptionMode, Launch
from debug_mcp_daemon.tools.arguments import Between, exactly_one
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.places import parse_breakpoints
from debug_mcp_daemon.tools.reporting import await_report, report
from debug_mcp_daemon.tools.result import Message, Result
from debug_mcp_daemon.tools.tool import SessionId, Timeout, tool
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_registry.errors import UserError

FORGOTTEN_SESSIONS = 3

Breakpoints = Annotated[list[str] | None, '"app.py:14", "app.py:14 if n > 3" or "function_name"']
AdapterName = Annotated[str | None, "Debugger; default: chosen from the target"]
AdapterConfig = Annotated[dict[str, Any] | None, "Extra launch.json keys"]
JustMyCode = Annotated[bool | None, "Skip library code; default true"]


@tool()
async def start_debugging(
    call: Call,
    program: Annotated[str | None, "Script, source file or binary"] = None,
    module: Annotated[str | None, "Python module, as with -m"] = None,
    test: Annotated[str | None, "Test file or file::name; stops at the first failure"] = None,
    configuration: Annotated[str | None, "Name in launch.json"] = None,
    args: list[str] | None = None,
    cwd: str | None = None,
    env: Annotated[dict[str, str | None] | None, "Changes to yours; null unsets"] = None,
    stdin: Annotated[str | None, "Whole input; without it, use send_input"] = None,
    breakpoints: Breakpoints = None,
    stop_on_entry: bool | None = None,
    break_on_exceptions: Annotated[ExceptionMode | None, "Default uncaught"] = None,
    just_my_code: JustMyCode = None,
    terminal: Annotated[bool | None, "Run on a pty"] = None,
    until_output: Annotated[str | None, "Also return once it prints this (servers)"] = None,
    adapter: AdapterName = None,
    adapter_config: AdapterConfig = None,
    inputs: Annotated[dict[str, str] | None, "Values for ${input:id}"] = None,
    folder: Annotated[str | None, "Workspace folder of the configuration"] = None,
    timeout: Timeout = None,
) -> Report:
    """Run one of program, module, test or configuration under a debugger until a breakpoint, an
    uncaught exception or its exit. Returns source, stack and locals."""
    exactly_one(
        program=None if configuration else program,
        module=module,
        test=test,
        configuration=configuration,
    )
    if not configuration and (inputs or folder):
        raise UserError("inputs and folder apply only to a configuration.")
    if module and not re.fullmatch(r"[\w-]+(\.[\w-]+)*", module):
        raise UserError(f"{module!r} is not a module name. Put its arguments in args.")
    options = _given(
        args=None if args is None else tuple(args),
        cwd=call.path(cwd) if cwd else None,
        stdin=stdin,
        stop_on_entry=stop_on_entry,
        break_on_exceptions=break_on_exceptions,
        just_my_code=just_my_code,
        terminal=terminal,
        adapter=adapter,
        adapter_config=adapter_config,
    )
    file = test.partition("::")[0] if test else program
    path = None if file is None else call.path(file)
    target: Launch | Configured
    if configuration:
        target = Configured(
            name=configuration,
            folder=folder,
            inputs=inputs or {},
            file=path,
            env=call.caller.env,
            overrides=options | _given(env=env),
        )
    else:
        options.setdefault("cwd", call.caller.directory)
        environment = _given(**{**call.caller.env, **(env or {})})
        target = Launch(program=path, module=module, test=test, env=environment, **options)
    sessions = await call.debugger.start(target, parse_breakpoints(call, breakpoints or []))
    result = await await_report(call, sessions[0], call.seconds(timeout), until_output)
    if len(sessions) > 1:
        started = ", ".join(f"{session.id} {session.link.name}" for session in sessions)
        result.add_note(f"started together: {started}")
    others = [
        one.id
        for one in call.debugger.live
        if one.family is not sessions[0].family and not one.parent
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
    break_on_exceptions: Annotated[ExceptionMode, "Default none"] = "none",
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
        break_on_exceptions=break_on_exceptions,
        source_paths={remote: call.path(local) for remote, local in (source_paths or {}).items()},
        verify_timeout=verify_timeout,
        **_given(adapter=adapter, adapter_config=adapter_config, just_my_code=just_my_code),
    )
    [session] = await call.debugger.start(target, parse_breakpoints(call, breakpoints or []))
    if breakpoints and not stop_on_entry:
        return await await_report(call, session, call.seconds(timeout))
    # Nothing more is coming but the pause, and a blocked program would keep that waiting.
    settle = verify_timeout + 5 if timeout is None else timeout
    await call.debugger.until(lambda: not session.starting or session.state != "running", settle)
    if session.pause_pending:
        await control.wait_for_pause(session)
    if session.state == "exited":
        return await await_report(call, session, 0)
    return await report(call, session)


@tool()
async def restart_debugging(
    call: Call, session: SessionId = None, timeout: Timeout = None
) -> Report:
    """Run a session again from the start, with the files as they now are and its breakpoints."""
    restarted = await call.debugger.restart(call.debugger.session(session, latest=True))
    return await await_report(call, restarted, call.seconds(timeout))


@tool("assisted", idempotent=True)
async def stop_debugging(
    call: Call,
    session: SessionId = None,
    terminate: Annotated[bool | None, "Default: end if launched, detach if attached"] = None,
) -> Result:
    """End a session."""
    if session is None and not call.debugger.sessions:
        return Message("There is no session to stop.")
    chosen = call.debugger.session(session)
    # A worker's stop says little about which session the caller means to be done with.
    chosen = chosen.root if session is None else chosen
    await chosen.end(terminate)
    result = await report(call, chosen)
    if others := [other.id for other in call.debugger.live if not other.parent]:
        result.add_note(f"still live: {', '.join(others)}")
    return result


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}
