"""Each set-up is broken in one way. doctor must find that fault alone, and name its fix."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from support.sandbox import COMMAND, SCRIPTS, Sandbox

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses modes and shell scripts")


@pytest.fixture
def sandbox(tmp_path):
    """Its PATH holds none of this machine's clients, and its folder's name needs quoting."""
    (tmp_path / "it's mine").mkdir()
    with closing(Sandbox(tmp_path / "it's mine")) as sandbox:
        sandbox.env["PATH"] = str(SCRIPTS)
        yield sandbox


def the_fault(sandbox, check, **how):
    ran = sandbox.run("doctor", "--json", **how)
    report = json.loads(ran.stdout)
    [fault] = [finding for finding in report["findings"] if finding["level"] == "fault"]
    assert (ran.returncode, report["ok"], fault["check"]) == (1, False, check), fault
    return fault["text"], fault["fix"]


def follow(sandbox, fix):
    """Run the command that a fix names."""
    words = shlex.split(re.search("`(.*)`", fix)[1])
    env = sandbox.environment({"PATH": f"{SCRIPTS}:/usr/bin:/bin" if "chmod" in words else SCRIPTS})
    ran = subprocess.run(words, env=env, cwd=sandbox.workspace, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_an_entry_whose_command_has_moved(sandbox):
    entry = {"command": "/gone/debug-mcp", "args": ["bridge"]}
    config = sandbox.home / ".claude.json"
    config.write_text(json.dumps({"mcpServers": {"debug-mcp": entry}}))
    text, fix = the_fault(sandbox, "clients")
    assert text == f"Claude Code: {config} runs /gone/debug-mcp, which is gone"
    assert "/gone" in config.read_text()

    printed = follow(sandbox, fix)
    assert json.loads(config.read_text())["mcpServers"]["debug-mcp"]["command"] == str(COMMAND)
    assert re.findall(r"(?m)^\w+$", printed) == [
        *("settings", "clients", "registry", "host", "debuggers", "breakpoint")
    ]
    assert "stopped at a breakpoint" in printed and printed.endswith("No faults.\n")
    assert not sandbox.processes()


def test_a_clients_config_that_does_not_parse(sandbox):
    (sandbox.home / ".codex").mkdir()
    (sandbox.home / ".codex/config.toml").write_text("a = 1\nb =\n")
    text, fix = the_fault(sandbox, "clients")
    assert "config.toml" in text and "line 2" in text
    assert fix == "Correct that file, then run `debug-mcp install --client codex --scope user`."


def test_a_misspelt_setting(sandbox):
    file = sandbox.write(".debug-mcp.toml", 'mdoe = "assisted"')
    text, fix = the_fault(sandbox, "settings")
    assert text == f"{file} has an unknown setting 'mdoe'. Did you mean mode?"
    assert fix.startswith("Correct that file")


def test_a_debugger_that_is_not_where_the_settings_say(sandbox, configure):
    configure('mode = "read-only"\n[adapters.delve]\ncommand = "/gone/dlv"')
    text, fix = the_fault(sandbox, "debuggers")
    assert "/gone/dlv" in text
    assert fix == "Correct or remove [adapters.delve] in the settings."


def test_a_projects_python_that_does_not_start(sandbox):
    python = sandbox.write(".venv/bin/python", "#!/bin/sh\necho no libpython >&2; exit 127\n")
    python.chmod(0o755)
    text, fix = the_fault(sandbox, "breakpoint")
    assert text.startswith(f"{python} (project) did not stop") and "no libpython" in text
    assert fix.startswith("Repair that Python, or name another")


def test_a_state_folder_that_others_can_write(sandbox):
    sandbox.state.mkdir()
    sandbox.state.chmod(0o777)
    follow(sandbox, the_fault(sandbox, "registry")[1])
    assert sandbox.state.stat().st_mode & 0o777 == 0o700


def test_a_variable_that_names_a_host_that_has_gone(sandbox):
    text, fix = the_fault(sandbox, "host", env={"DEBUG_MCP_SOCK": sandbox.directory / "gone.sock"})
    assert "DEBUG_MCP_SOCK" in text and "Unset it." in f"{text} {fix}"


def test_a_host_that_has_frozen(sandbox):
    sandbox.run("call", "get_state")
    host = psutil.Process(sandbox.hosts()[0]["pid"])
    host.suspend()
    try:
        found = the_fault(sandbox, "host")
    finally:
        host.resume()
    assert found == (f"pid {host.pid} does not answer", "Run `debug-mcp stop`.")
