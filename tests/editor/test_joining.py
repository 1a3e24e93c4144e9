"""A window joins the headless host that is at work in its workspace."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

from support.sandbox import COMMAND, is_running, wait_until


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def hosts_of(sandbox, folder):
    return [host for host in sandbox.hosts() if host["folders"] == [str(folder)]]


def test_the_person_opens_a_window_on_the_agents_paused_program(editor):
    sandbox = editor.sandbox
    folder = shutil.copytree(sandbox.workspace, sandbox.directory / "dairy")
    with closing(sandbox.agent(cwd=folder)) as agent, closing(sandbox.agent(cwd=folder)) as other:
        agent.call("set_breakpoint", file="cart.py", line=7)
        assert "s1 paused" in agent.call("start_debugging", program="cart.py", record=True)
        agent.call("run_in_terminal", command="word=kept")
        assert agent.call("get_state").startswith("headless host")

        with closing(editor.open(folder)) as window:
            page = window.page
            window.expect_glyph("debug-stackframe", 7)
            expect(page.locator(".debug-call-stack")).to_contain_text("checkout")
            expect(page.locator(".debug-variables")).to_contain_text("[3, 4]")
            assert window.breakpoints() == ["cart.py:7"]

            page.keyboard.press("F10")
            window.expect_glyph("debug-stackframe", 6)
            seen = agent.call("wait_for_stop")
            assert "cart.py:6" in seen and "changed: amount = 3" in seen

            page.locator(".debug-toolbar .codicon-debug-step-back").click()
            window.expect_glyph("debug-stackframe", 7)
            expect(page.locator(".debug-variables")).to_contain_text(re.compile(r"amount =\s?0"))
            seen = agent.call("wait_for_stop")
            assert "cart.py:7" in seen and "past" in seen

            # One host, with one set of sessions and breakpoints, whoever asks.
            window.click_gutter(13)
            assert wait_until(lambda: "cart.py:13" in other.call("list_breakpoints"))
            assert "s2 paused" in other.call(
                "start_debugging", program="cart.js", breakpoints=["cart.js:5"]
            )
            assert wait_until(lambda: "pwa-node" in window.session_types())
            assert agent.call("get_state").startswith("window host")
            [host] = hosts_of(sandbox, folder)
            assert [each["id"] for each in host["sessions"]] == ["s1", "s2"]
            assert agent.call("run_in_terminal", command="echo $word").endswith("kept")

        # The window takes its own debugger with it, and nothing else.
        assert wait_until(lambda: agent.call("get_state").startswith("headless host"))
        [host] = hosts_of(sandbox, folder)
        assert [(each["id"], each["state"]) for each in host["sessions"]] == [("s1", "paused")]
        agent.call("remove_breakpoints", ids=[1])
        assert "cart.py:6" in agent.call("continue_execution", session="s1")  # the present
        assert "cart.py:13" in agent.call("continue_execution", session="s1")

        # Nobody waits for the window to come back, even once the host is idle.
        agent.call("stop_debugging", session="s1")
        agent.call("stop_task", name="terminal")
        state = sandbox.run("call", "get_state", f"--workspace={folder}").stdout
        assert state.startswith("headless host") and "window's sessions" not in state
        assert "window's sessions" not in other.call("get_state")
    sandbox.run("stop", f"--workspace={folder}")


def test_a_window_joins_late_and_follows_the_commands_that_end_its_host(window, stack):
    """The headless host is started by hand, in place of one that wins a race with the window."""
    sandbox = window.editor.sandbox

    def join_a_new_host():
        options = {"env": sandbox.env, "cwd": window.folder, "stdout": subprocess.PIPE}
        host = stack.enter_context(subprocess.Popen([COMMAND, "host"], **options))
        stack.callback(host.kill)
        address = host.stdout.readline().split()[-1].decode()
        with closing(sandbox.agent(env={"DEBUG_MCP_SOCK": address})) as pinned, window.new_host():
            pinned.call("start_debugging", program="cart.py", breakpoints=["cart.py:5"])
        assert window.entry["pid"] == host.pid
        window.expect_glyph("debug-stackframe", 5)
        return host

    host = join_a_new_host()
    window.command("debugMcp.stop")
    assert wait_until(lambda: not window.session_types())
    assert "cart.py:6" in sandbox.run("call", "step").stdout
    # Apart, each sets a breakpoint on one line. The person's condition wins.
    sandbox.run("call", "set_breakpoint", "file=cart.py", "line=13", "condition=due")
    window.api(f"""
        const file = vscode.Uri.file({json.dumps(str(window.folder / "cart.py"))});
        const place = new vscode.Location(file, new vscode.Position(12, 0));
        vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(place, true, "customer")]);
    """)
    with window.new_host():
        window.command("debugMcp.start")
    window.expect_glyph("debug-stackframe", 6)
    assert "cart.py:13 if customer" in sandbox.run("call", "list_breakpoints").stdout

    assert sandbox.run("stop").stdout.startswith("Stopped the window host")
    assert wait_until(lambda: not is_running(host.pid))
    expect(window.status).to_have_text("debug-mcp: stopped")
    with window.new_host():
        window.command("debugMcp.start")

    host = join_a_new_host()
    window.command("workbench.action.debug.disconnect")
    assert wait_until(lambda: not window.session_types())
    assert "cart.py:6" in sandbox.run("call", "step").stdout
    with window.new_host():
        host.kill()
    assert sandbox.run("call", "get_state").stdout.startswith("window host")
