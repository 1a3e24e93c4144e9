"""Windows open, reload, freeze and close, and agents are always served by the right host."""

import json
import shutil
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import pytest
from playwright.sync_api import expect

from debug_mcp_registry.entries import RELOAD_SECONDS
from debug_mcp_registry.paths import workspace_key
from support.sandbox import COMMAND, is_running, wait_until

MOST_RELOADS = 3


def new_project(editor, name):
    folder = editor.sandbox.directory / name
    shutil.copytree(editor.sandbox.workspace, folder)
    return folder


def places(agent):
    listed = agent.call("list_breakpoints")["breakpoints"]
    return sorted(f"{each['file']}:{each['line']}" for each in listed)


@contextmanager
def frozen_interfaces(editor):
    """Stop the processes in which our browser runs its pages."""
    with ExitStack() as stack:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                words = " ".join(process.cmdline())
                if "--type=renderer" in words and str(editor.sandbox.directory) in words:
                    process.suspend()
                    stack.callback(process.resume)
        yield


def test_a_call_made_during_a_reload_is_answered_by_the_window(window):
    with closing(window.agent("json")) as agent:
        agent.call("set_breakpoint", file="cart.py", line=5, condition="prices")
        breakpoints = agent.call("list_breakpoints")
        # In one of the editor's debuggers and in one of ours, whose ends are not the user's doing.
        window.editor.sandbox.write("idle.js", "setInterval(() => {}, 1000);")
        window.editor.sandbox.write("idle.py", "import time\ntime.sleep(600)")
        waits = []
        for start in ({"program": "idle.js"}, {"program": "idle.py", "stdin": ""}):
            session = agent.call("start_debugging", **start, timeout=0)["session"]
            waits.append(agent.start("wait_for_stop", session=session))
        assert wait_until(lambda: {"debug-mcp", "pwa-node"} <= set(window.session_types()))
        for _ in range(MOST_RELOADS):
            old = window.entry
            with window.new_host():
                window.command("workbench.action.reloadWindow")
                assert wait_until(lambda old=old: not is_running(old["pid"]))
                left = time.time()
                during = agent.start("get_state")
            if window.entry["started"] - left < RELOAD_SECONDS - 2:
                break
            during.result()  # from a headless host, as is right when a reload takes this long
        else:
            pytest.skip(f"this machine is too busy to reload a window in {RELOAD_SECONDS:g} s")

        for wait in waits:
            assert "closed or reloaded" in str(wait.outcome()[0])
        assert during.result()["host"] == "window"
        assert window.entry["window"] == old["window"]
        assert agent.call("list_breakpoints") == breakpoints
        assert window.breakpoints() == ["cart.py:5"]


def test_two_windows_on_one_folder_never_cross(window):
    with (
        closing(window.editor.open(window.folder)) as twin,
        closing(window.agent("json")) as first,
        closing(twin.agent("json")) as second,
    ):
        assert twin.entry["window"] != window.entry["window"]
        twin.tidy()  # of what the editor last saved for this folder
        first.call("set_breakpoint", file="cart.py", line=5)
        second.call("set_breakpoint", file="cart.py", line=8)
        assert second.call("start_debugging", program="cart.py")["state"] == "paused"
        assert (window.breakpoints(), twin.breakpoints()) == (["cart.py:5"], ["cart.py:8"])
        assert all(each["state"] == "exited" for each in first.call("get_state")["sessions"])

        # The twin was focused last, so only the terminal's mark can lead here.
        command = f"{COMMAND} call list_breakpoints"
        [inside] = first.call("run_in_terminal", command=command)["output"]
        assert "cart.py:5" in inside
        first.call("stop_task", name="terminal")

    # The window that closes last leaves its breakpoints for a headless host.
    assert wait_until(lambda: not is_running(twin.entry["pid"]))
    window.command("debugMcp.stop")
    assert wait_until(lambda: not is_running(window.entry["pid"]))
    stored = window.editor.sandbox.state / "workspaces" / workspace_key(window.folder)
    left = json.loads((stored / "breakpoints.json").read_text())["breakpoints"]
    with window.new_host():
        window.command("debugMcp.start")
    assert [each["line"] for each in left] == [5]


def test_a_second_window_from_its_opening_to_its_closing(window):
    """One long story, since each window takes seconds to open."""
    editor, sandbox = window.editor, window.editor.sandbox
    bakery, annex = new_project(editor, "bakery"), new_project(editor, "annex")
    workspace_file = sandbox.directory / "bakery.code-workspace"
    workspace_file.write_text(json.dumps({"folders": [{"path": "bakery"}]}))
    moved = {"command": "/gone/bin/debug-mcp", "args": ["bridge"]}
    claude, cursor = sandbox.home / ".claude.json", sandbox.home / ".cursor/mcp.json"
    claude.write_text(json.dumps({"mcpServers": {"debug-mcp": moved}}))
    cursor.parent.mkdir()

    # An idle headless host hands over its agent and its breakpoints.
    agent = sandbox.agent("json", cwd=bakery)
    agent.call("set_breakpoint", file="cart.py", line=5)
    agent.call("set_breakpoint", file="cart.py", line=8)
    assert agent.call("start_debugging", program="cart.py")["session"] == "s1"
    agent.call("stop_debugging")
    second = editor.open(bakery, workspace_file)
    assert wait_until(lambda: second.breakpoints() == ["cart.py:5", "cart.py:8"])
    assert agent.call("get_state")["host"] == "window"
    assert places(agent) == ["cart.py:5", "cart.py:8"]

    # It mended one client's entry as it started, and offers to register another.
    second.notice("Let Cursor use").get_by_role("button", name="Register").click()
    assert wait_until(cursor.exists)
    assert json.loads(claude.read_text())["mcpServers"]["debug-mcp"]["command"] == str(COMMAND)

    # The first window sees none of this, and an agent is routed by its folder alone.
    with closing(sandbox.agent("json")) as first:
        assert first.call("get_state")["folders"] == [str(window.folder)]
        assert places(first) == window.breakpoints() == []

    second.api(
        f"vscode.workspace.updateWorkspaceFolders(1, 0, {{ uri: vscode.Uri.file('{annex}') }})"
    )
    assert wait_until(lambda: any(str(annex) in entry["folders"] for entry in editor.entries()))
    with closing(sandbox.agent("json", cwd=annex)) as neighbour:
        assert neighbour.call("get_state")["folders"] == [str(bakery), str(annex)]
        assert wait_until(lambda: "annex" in str(neighbour.call("list_configurations")))
        assert "Give folder" in neighbour.fails("start_debugging", configuration="Python")
        stop = neighbour.call(
            "start_debugging",
            configuration="Python",
            folder="annex",
            breakpoints=["cart.py:12"],
        )
        assert (stop["session"], stop["location"]["line"]) == ("s2", 12)
        assert str(annex) in neighbour.call("evaluate", expression="__file__")["result"]["value"]
        neighbour.call("stop_debugging")

    # What the person set goes to the headless host that takes over.
    second.command("notifications.hideList")
    second.add_breakpoint("cart.js", 5)
    assert wait_until(lambda: "cart.js:5" in places(agent))
    second.close()
    assert wait_until(lambda: not is_running(second.entry["pid"]))
    state = agent.call("get_state")
    assert state["host"] == "headless" and "window closed or reloaded" in state["notice"]
    assert places(agent) == ["cart.js:5", "cart.py:5", "cart.py:8"]
    agent.close()


def test_a_frozen_interface_is_named_as_the_cause(window, agent):
    assert "paused" in agent.call("start_debugging", program="cart.py", stop_on_entry=True)
    with frozen_interfaces(window.editor):
        calls = [agent.start("evaluate", expression="1"), agent.start("run_task", name="count")]
        assert "is paused" in agent.call("get_state")
        for call in calls:
            assert "frozen, disconnected or showing a dialog" in call.error()
    assert "2" in agent.call("evaluate", expression="1 + 1")


def test_an_untrusted_workspace_starts_nothing_until_it_is_trusted(window):
    editor = window.editor
    folder = new_project(editor, "stranger")
    window.configure("security.workspace.trust.startupPrompt", "always")
    window.configure("security.workspace.trust.enabled", True)
    try:
        with closing(editor.open(folder, serves=False)) as stranger:
            expect(stranger.dialog).to_contain_text("Do you trust the authors")
            assert not stranger.status.count()
            assert not [entry for entry in editor.entries() if str(folder) in entry["folders"]]
            # With its parent, or the shared window beside it would lose its own trust.
            stranger.dialog.get_by_role("checkbox").click()
            with stranger.new_host():
                stranger.dialog.get_by_role("button", name="Yes, I trust").click()
    finally:
        window.configure("security.workspace.trust.enabled", False)
