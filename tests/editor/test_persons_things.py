"""What the person has typed, set and opened stays theirs. Each test does as they do, by keys."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.sandbox import wait_until

ENTERS = ["Enter"] * 3


@pytest.fixture
def window(window):
    """With its files put back afterwards."""
    files = {path: path.read_text() for path in window.folder.glob("cart.*")}
    yield window
    window.tidy()
    window.api("""
        for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty))
            await document.save();
        await vscode.commands.executeCommand("workbench.action.closeAllEditors");
    """)
    for path, text in files.items():
        if path.read_text() != text:
            path.write_text(text)
            script = f"return (await vscode.workspace.openTextDocument('{path}')).getText()"
            assert wait_until(lambda script=script, text=text: window.api(script) == text)


def listed(agent, *parts):
    """Wait for the agent's list of breakpoints to have these parts."""
    shows = wait_until(lambda: all(part in agent.call("list_breakpoints") for part in parts), 30)
    assert shows, agent.call("list_breakpoints")


def ids(window):
    return window.api("return vscode.debug.breakpoints.map(({ id }) => id)")


def test_a_breakpoint_stays_on_its_statement_as_the_person_types(window, agent):
    window.add_breakpoint("cart.py", 5)
    listed(agent, "cart.py:5")
    theirs = ids(window)
    window.type_at(1, *ENTERS)
    listed(agent, "cart.py:8", "unsaved edits", ": amount = 0")
    # The agent reads the file on disk, and means its line 8.
    assert "cart.py:11" in agent.call("set_breakpoint", file="cart.py", line=8)
    window.expect_glyph("debug-breakpoint", 11)
    window.page.keyboard.press("Control+s")
    assert wait_until(lambda: "unsaved" not in agent.call("list_breakpoints"))

    window.press_f5("Python")
    window.expect_glyph("debug-stackframe", 8)
    state = agent.call("get_state")  # at once: the editor shows the stop, so the agent must see it
    assert re.search(r"is paused: breakpoint \d+ at cart.py:8 in total", state), state
    assert window.breakpoints() == ["cart.py:11", "cart.py:8"]
    assert set(theirs) < set(ids(window))
    assert "True" in agent.call("evaluate", expression="sys.stdout.isatty()")
    window.command("workbench.action.debug.disconnect")
    assert wait_until(lambda: "the user disconnected" in agent.call("get_state"))

    # The agent edits the file that the person has open.
    file = window.folder / "cart.py"
    file.write_text(f"# one\n# two\n{file.read_text()}")
    agent.call("set_breakpoint", function="nothing")
    expect(window.page.locator(".editor-instance .view-lines")).to_contain_text("two")
    assert wait_until(lambda: window.breakpoints() == ["cart.py:10", "cart.py:13", "nothing"])
    listed(agent, "cart.py:10", "the user's): amount = 0")


def test_the_persons_condition_is_kept(window, agent):
    window.show("cart.py")
    window.type_at(7)
    window.command("editor.debug.action.conditionalBreakpoint")
    expect(window.page.locator(".breakpoint-widget .monaco-editor.focused")).to_be_visible()
    window.page.keyboard.type("price == 4")
    window.page.keyboard.press("Enter")
    listed(agent, "if price == 4")

    kept = agent.call("set_breakpoint", file="cart.py", line=7)
    assert "if price == 4 (the user's)" in kept
    id = int(kept.split()[1])
    refusal = agent.fails("set_breakpoint", file="cart.py", line=7, condition="price == 3")
    assert f"condition='price == 4'. To change that, give id={id}" in refusal
    assert window.api("return vscode.debug.breakpoints[0].condition") == "price == 4"
    changed = agent.call("set_breakpoint", id=id, condition="price == 3")
    assert "no longer has condition='price == 4'" in changed
    assert "if price == 3 (the user's)" in agent.call("remove_breakpoints", all=True)


@pytest.mark.parametrize(
    "start", [{"program": "cart.js"}, {"program": "cart.py", "stdin": ""}], ids=["editors", "ours"]
)
def test_a_start_saves_as_f5_does_and_says_so(window, agent, start):
    file = start["program"]
    before = (window.folder / file).read_text()
    window.add_breakpoint(file, 5)
    window.type_at(1, *ENTERS)
    listed(agent, f"{file}:8")
    if "stdin" in start:
        window.configure("debug.saveBeforeStart", "none")
        try:
            stop = agent.call("start_debugging", **start)
        finally:
            window.configure("debug.saveBeforeStart")
        assert (
            f"{file}:5 in total" in stop and f"without the user's unsaved edits to {file}" in stop
        )
        assert (window.folder / file).read_text() == before
        agent.call("stop_debugging")

    stop = agent.call("start_debugging", **start, breakpoints=[f"{file}:12"])
    assert f"{file}:15 in checkout" in stop, stop
    assert f"saved the user's edits to {file}, as F5 does" in stop
    assert f"{file}:8 in total" in agent.call("continue_execution")
    agent.call("stop_debugging")


def type_in_terminal(window, text):
    terminal = window.page.locator(".terminal-wrapper.active")
    terminal.click()
    window.page.keyboard.type(text)
    expect(terminal).to_contain_text(text.strip())
    return terminal


def test_half_typed_text_neither_runs_nor_is_lost(window, agent):
    agent.call("run_in_terminal", command="true", terminal="shared")
    type_in_terminal(window, "echo half $((6 * 7))")
    window.page.keyboard.press("Home")
    for word in ("first", "second"):
        done = agent.call("run_in_terminal", command=f"echo {word}", terminal="shared")
        assert done.endswith(f"exited: code 0\noutput: {word}"), done
    window.page.keyboard.press("Control+y")
    window.page.keyboard.press("Enter")
    assert wait_until(lambda: "half 42" in agent.call("read_output", source="shared"))
    agent.call("stop_task", name="shared")


def test_in_assisted_mode_the_persons_terminal_stays_open(window, agent):
    agent.call("run_in_terminal", command="true", terminal="agents")
    window.api("""
        const terminal = vscode.window.createTerminal("own");
        terminal.show();
        while (!terminal.shellIntegration) await new Promise((go) => setTimeout(go, 20));
    """)
    type_in_terminal(window, "echo $((6 * 7))\n")
    assert wait_until(lambda: "\n42" in agent.start("read_output", source="own").outcome()[0])
    window.editor.sandbox.run("mode", "assisted")
    try:
        assert "only the user can end own" in agent.fails("stop_task", name="own")
        assert agent.call("stop_task", name="agents") == "Closed agents."
        assert "own" in window.api("return vscode.window.terminals.map(({ name }) => name)")
    finally:
        window.editor.sandbox.write("../state/config.toml", "wait_timeout = 50\n")
    agent.call("stop_task", name="own")


def test_deactivated_breakpoints_are_named_as_the_cause(window, agent):
    window.add_breakpoint("cart.js", 5)
    window.command("workbench.view.debug")
    window.page.locator(".pane-header", has_text="Breakpoints").hover()
    window.page.get_by_role("button", name="Toggle Activate Breakpoints").click()
    try:
        ended = agent.call("start_debugging", program="cart.js")
    finally:
        window.command("workbench.debug.viewlet.action.toggleBreakpointsActivatedAction")
    assert re.search(r"never hit: .*deactivated", ended), ended


def test_the_editors_own_client_is_served_in_its_root(window):
    """By the user entry that `install` writes, and with a registry in which no window is."""
    sandbox = window.editor.sandbox
    env = {"DEBUG_MCP_HOME": str(sandbox.directory / "apart")}
    assert sandbox.run("install", "--client=vscode", env=env).returncode == 0
    written = sandbox.home / ".config/Code/User/mcp.json"
    entry = json.loads(written.read_text())["servers"]["debug-mcp"] | {"env": env}
    config = sandbox.directory / "editor/user/User/mcp.json"
    config.write_text(json.dumps({"servers": {"apart": entry}}))

    def states():
        """The extension's own server may be listed too, and the editor numbers the second."""
        window.command("workbench.mcp.startServer", "mcp.config.usrremote.apart")
        names = window.api("return vscode.lm.tools.map(({ name }) => name)")
        return [window.invoke(name) for name in names if re.fullmatch("mcp_.*_get_state", name)]

    try:
        wanted = f"headless host for {window.folder},"
        assert wait_until(lambda: any(state.startswith(wanted) for state in states())), states()
    finally:
        window.command("workbench.mcp.stopServer", "*")
        config.unlink()
        sandbox.run("uninstall", "--client=vscode", env=env)
        sandbox.run("stop", "--all", env=env)
