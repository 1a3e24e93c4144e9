"""The status bar and its menu, the editor's own chat, and what a fault looks like."""

import http.client
import re
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from support.sandbox import COMMAND, is_running, wait_until


def choose(window, *labels):
    window.status.click()
    for label in labels:
        window.pick(label)
    window.page.mouse.move(0, 0)  # or its tooltip would cover the notices


def script(sandbox, name, text):
    path = sandbox.directory / name
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


@contextmanager
def command_setting(window, path):
    window.configure("debugMcp.command", path)
    try:
        yield
    finally:
        with window.new_host():
            window.configure("debugMcp.command")


def test_the_status_bar_counts_agents_and_its_menu_stops_and_starts(window):
    with closing(window.agent()) as agent:
        agent.call("get_state")
        expect(window.status).to_have_text("debug-mcp: 1 agent")
    expect(window.status).to_have_text("debug-mcp: ready")

    settings = window.editor.sandbox.state / "config.toml"
    before = settings.read_text()
    with closing(window.agent()) as agent:
        agent.call("get_state")
        choose(window, "Stop")
        expect(window.status).to_have_text("debug-mcp: stopped")
        assert wait_until(lambda: not is_running(window.entry["pid"]))
        choose(window, "Switch Mode", "assisted")
        assert wait_until(lambda: "assisted" in settings.read_text())
        state = agent.call("get_state")
    settings.write_text(before)
    assert state.startswith("headless host") and "mode assisted" in state
    assert state.endswith("the user stopped this window's host.")
    with window.new_host():
        choose(window, "Start")
    choose(window, "Show Log")
    expect(window.page.locator(".output-view")).to_contain_text(re.compile(r"\[info\]\sVersion"))


def test_the_mode_switch_binds_agents_and_keeps_the_rest_of_the_settings(window, agent):
    settings = window.editor.sandbox.state / "config.toml"
    before = settings.read_text()
    try:
        choose(window, "Switch Mode", "read-only")
        expect(window.status).to_contain_text("read-only")
        assert "not allowed in read-only mode" in agent.fails("step")
        assert settings.read_text() == f'{before}mode = "read-only"\n'
    finally:
        settings.write_text(before)


def test_the_manager_adds_and_removes_a_clients_entry(window):
    config = window.folder / ".gemini/settings.json"
    for verb, is_there in (("added", True), ("removed", False)):
        choose(window, "Manage Agent Clients", "this project's settings", "Gemini CLI")
        window.page.get_by_role("button", name="OK").click()
        expect(window.notice(f"Gemini CLI: {verb} debug-mcp")).to_be_visible()
        assert config.exists() == is_there


def test_the_editors_mcp_client_lists_and_calls_our_tools(window, agent):
    ours = {tool["name"] for tool in agent.tools()}
    window.command("workbench.mcp.startServer", "*")

    def listed():
        names = window.api("return vscode.lm.tools.map(({ name }) => name)")
        return {name.removeprefix("mcp_debug-mcp_") for name in names}

    assert wait_until(lambda: ours <= listed()), listed()
    assert window.invoke("mcp_debug-mcp_get_state").startswith("window host")
    window.command("workbench.mcp.stopServer", "*")


def test_language_model_tools_are_the_same_tools_and_ask_before_they_act(window, agent):
    window.configure("debugMcp.languageModelTools", True)
    try:
        listed = window.api(
            "return vscode.lm.tools.map(({ name, inputSchema }) => [name, inputSchema])"
        )
        ours = {f"debugMcp_{tool['name']}": tool["inputSchema"] for tool in agent.tools()}
        assert ours.items() <= dict(listed).items()
        assert window.invoke("debugMcp_get_state").startswith("window host")

        window.api("""
            vscode.lm.invokeTool("debugMcp_set_breakpoint", { input: { file: "cart.py", line: 5 } })
        """)
        expect(window.dialog).to_contain_text("Run set_breakpoint in the debugger?")
        assert not window.breakpoints()
        window.dialog.get_by_role("button", name="Yes").click()
        assert wait_until(lambda: window.breakpoints() == ["cart.py:5"])
    finally:
        window.configure("debugMcp.languageModelTools")


def test_a_setting_turns_on_http(window):
    with window.new_host():
        window.configure("debugMcp.httpPort", 0)
    [host] = [host for host in window.editor.sandbox.hosts() if host["pid"] == window.entry["pid"]]
    address = urlsplit(host["http"])
    with closing(http.client.HTTPConnection(address.netloc)) as connection:
        connection.sock = window.editor.network.socket()
        connection.sock.connect((address.hostname, address.port))
        connection.request("POST", address.path, "{}")
        assert connection.getresponse().status == 401
    with window.new_host():
        window.configure("debugMcp.httpPort")


def test_a_missing_command_gives_one_notice(window):
    with command_setting(window, "/no/such/debug-mcp"):
        expect(window.status).to_have_text("debug-mcp: failed")
        expect(window.notice("debugMcp.command is /no/such/debug-mcp")).to_have_count(1)


def test_a_host_that_keeps_crashing_is_given_up(window):
    sandbox = window.editor.sandbox
    starts = sandbox.directory / "starts"
    crashes = script(sandbox, "crashes", f"#!/bin/sh\necho >> {starts}\necho no luck >&2\nexit 1\n")
    with command_setting(window, crashes):
        expect(window.notice("crashed 3 times, and stays off. no luck")).to_have_count(1)
        assert starts.read_text() == "\n" * 3


def test_a_newer_package_updates_the_extension(window):
    sandbox = window.editor.sandbox
    newer = "import debug_mcp_registry.version as v; v.__version__ = '99.0.0'"
    command = script(sandbox, "newer", f"#!{sys.executable}\n{newer}\n{COMMAND.read_text()}")
    with command_setting(window, command):
        offer = window.notice("debug-mcp 99.0.0 is installed")
        offer.get_by_role("button", name="Update Extension").click()
        expect(window.notice("The debug-mcp extension is now 99.0.0")).to_be_visible()
        assert list(sandbox.directory.glob("editor/extensions/debug-mcp.debug-mcp-99.0.0"))
