"""What `doctor` looks at. No check runs an agent client or touches a live session."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from debug_mcp_common.errors import TimedOut, UserError
from debug_mcp_common.wire import decode
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.adapters.table import all_adapters
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_installers import registrations
from debug_mcp_installers.clients import Scope
from debug_mcp_installers.targets import OURS
from debug_mcp_registry import control, paths
from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.entries import read_entries
from debug_mcp_registry.finder import SOCKET_VARIABLE
from debug_mcp_registry.places import Place
from debug_mcp_registry.version import __version__

TRIAL_SECONDS = 90


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warning", "fault"]
    text: str
    fix: str | None = None


def check_settings(settings: Settings) -> Iterator[Finding]:
    if settings.problem:
        yield Finding("fault", settings.problem, "Correct that file. No tool works until then.")
        return
    facts = [f"{settings.mode} mode", f"secrets {'masked' if settings.redact_secrets else 'shown'}"]
    facts += [f"limited to {', '.join(globs)}" for globs in settings.allowed_paths]
    yield Finding("ok", f"{'; '.join(facts)} (yours are in {paths.user_settings_file()})")
    yield from (Finding("warning", text) for text in settings.ignored)


def check_clients(place: Place, repair: bool) -> Iterator[Finding]:
    scopes: list[Scope] = ["user"]
    if place.is_workspace and place.root != Path.home().resolve():
        scopes.append("project")
    for scope in scopes if repair else ():
        for report in registrations.repair(scope, place.root):
            if report.changes:
                yield Finding("ok", f"{report.title}: repaired the entry in {report.config}")
    reports = [report for scope in scopes for report in registrations.survey(scope, place.root)]
    registered = {report.client for report in reports if report.state in OURS}
    for report in reports:
        title, config = report.title, report.config
        install = f"`debug-mcp install --client {report.client} --scope {report.scope}`"
        if report.state == "moved":
            text = f"{title}: {config} runs {report.command[0]}, which is gone"
            yield Finding("fault", text, "Run `debug-mcp doctor --fix`.")
        elif report.state == "current":
            yield Finding("ok", f"{title}: registered in {config}")
        elif report.state == "different":
            text = f"{title}: {config} runs debug-mcp by another command, {report.command[0]}"
            yield Finding("note", text, f"To use this one, run {install}.")
        elif report.state == "foreign":
            text = f"{title}: {config} has another server named debug-mcp"
            yield Finding("warning", text, f"Rename or remove it, then run {install}.")
        elif report.found and report.error:
            fix = f"Correct that file, then run {install}."
            yield Finding("fault", f"{title}: {report.error}", fix)
        elif report.found and report.scope == "user" and report.client not in registered:
            yield Finding("warning", f"{title}: not registered", f"Run {install}.")
    if not (registered or any(report.found for report in reports)):
        fix = "Install one, or name it: `debug-mcp install --client NAME`."
        yield Finding("warning", "no agent client was found", fix)


def check_registry() -> Iterator[Finding]:
    state = paths.state_dir()
    try:
        tempfile.TemporaryFile(dir=paths.make_private_dir(paths.run_dir())).close()
    except OSError as error:
        fix = "Repair it, or set DEBUG_MCP_HOME to another directory."
        yield Finding("fault", f"{state} cannot be written: {error.strerror}", fix)
        return
    address_of("doctor")  # which refuses a directory that is not safe for sockets
    if sys.platform != "win32" and state.stat().st_mode & 0o022:
        fix = f"Run `chmod 700 {shlex.quote(str(state))}`."
        yield Finding("fault", f"other users can write to {state}", fix)
    else:
        yield Finding("ok", f"{state} is usable; hosts registered: {len(read_entries())}")


def check_host(place: Place) -> Iterator[Finding]:
    if not place.is_workspace:
        fix = "Run this in a project. A client that starts here needs `--workspace DIR`."
        yield Finding("warning", f"{place.directory} is not a workspace", fix)
        return
    host = control.status_of(control.name_for(place))
    if host is None and os.environ.get(SOCKET_VARIABLE):
        yield Finding("fault", f"the host that {SOCKET_VARIABLE} names has gone", "Unset it.")
    elif host is None:
        yield Finding("ok", f"none is running for {place.root}; the first call starts one")
    elif not host["answering"]:
        yield Finding("fault", f"pid {host['pid']} does not answer", "Run `debug-mcp stop`.")
    elif host["version"] != __version__:
        text = f"pid {host['pid']} is version {host['version']}, and this is {__version__}"
        yield Finding("warning", text, "Run `debug-mcp reload`, which ends its sessions.")
    else:
        yield Finding("ok", f"{host['kind']} host for {place.root} answers (pid {host['pid']})")


def check_debuggers(settings: Settings) -> Iterator[Finding]:
    """A debugger that is missing is a fault only if the settings say where it is."""
    for adapter in all_adapters(settings.adapters):
        try:
            yield Finding("ok", f"{adapter.name}: {adapter.locate(os.environ)}")
        except UserError as error:
            if adapter.name in settings.adapters:
                fix = f"Correct or remove [adapters.{adapter.name}] in the settings."
                yield Finding("fault", f"{adapter.name}: {error}", fix)
            else:
                yield Finding("note", f"{adapter.name}: {error}")


def check_a_real_stop(place: Place, settings: Settings) -> Iterator[Finding]:
    """With the Python that the project's programs would get."""
    chosen = settings.adapters.get("debugpy", {}).get("python")
    where = f"python under [adapters.debugpy] in {paths.user_settings_file()}"
    try:
        launch = Launch(cwd=place.root, env=os.environ)
        python, origin = find_interpreter(launch, chosen and str(chosen), [place.root])
    except UserError as error:
        yield Finding("fault", str(error), f"Correct or remove {where}.")
        return
    if cause := _why_no_stop(python):
        text = f"{python} ({origin}) did not stop at a breakpoint: {cause}"
        yield Finding("fault", text, f"Repair that Python, or name another as {where}.")
    else:
        yield Finding("ok", f"{python} ({origin}) stopped at a breakpoint, and a variable was read")


def _why_no_stop(python: Path) -> str | None:
    """Tries in a host and a home of its own, so that no mode forbids it and nothing is left."""
    with tempfile.TemporaryDirectory(prefix="debug-mcp-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        (scratch / "trial.py").write_text("answer = 6 * 7\nprint(answer)\n")
        trial = ["program=trial.py", 'breakpoints=["trial.py:2"]', "timeout=50", "--json"]
        config = json.dumps({"python": str(python)})
        try:
            ran = _run_in(scratch, "call", "start_debugging", *trial, f"adapter_config={config}")
        finally:
            _run_in(scratch, "stop", "--all")
    match decode(ran.stdout.encode()):
        case {"locals": [{"name": "answer", "value": "42"}]}:
            return None
        case {"error": str(error)}:
            return error
    return ran.stderr.strip() or ran.stdout.strip() or f"exit code {ran.returncode}"


def _run_in(scratch: Path, *words: str) -> subprocess.CompletedProcess[str]:
    env = {**os.environ, "DEBUG_MCP_HOME": str(scratch), "CLAUDE_PROJECT_DIR": str(scratch)}
    env.pop(SOCKET_VARIABLE, None)
    try:
        return subprocess.run(
            [sys.executable, "-P", "-m", "debug_mcp", *words],
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TRIAL_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise TimedOut(f"A trial host took over {TRIAL_SECONDS} s. Try again.") from None
