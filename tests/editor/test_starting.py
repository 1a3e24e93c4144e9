"""Sessions that an agent starts, in the editor's debuggers and in ours."""

import re
import venv
from contextlib import closing

import pytest
from playwright.sync_api import expect

from languages.story import LANGUAGES, tell
from support.sandbox import wait_until

QUICK = {
    "quick.py": "n = 0\nwhile n < 2:\n  n += 1\n",
    "quick.js": "n = 0\nwhile (n < 2)\n  n += 1\n",
}


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_the_language_story_passes_in_the_editors_debuggers(window, language):
    story = LANGUAGES[language]
    window.api("""
        globalThis.started = [];
        vscode.debug.onDidStartDebugSession((session) => started.push(session.type));
    """)
    with closing(window.agent("json")) as agent:
        tell(agent, story, **story.install(window.editor.sandbox))
    assert set(window.api("return started")) == {"debugpy" if language == "python" else "pwa-node"}
    assert wait_until(lambda: not window.breakpoints())


@pytest.mark.parametrize("file", ["cart.py", "cart.js"])
def test_what_lasts_for_one_session_is_not_left_in_the_editor(window, agent, file):
    words = ["${command:x}", "a b"]
    stop = agent.call("start_debugging", program=file, args=words, breakpoints=["checkout"])
    assert re.search(r"paused: breakpoint \d+ at cart\.\w+:1[12] in checkout", stop), stop
    assert window.breakpoints()

    assert f"{file}:5" in agent.call("continue_execution", until=f"{file}:5")
    window.expect_glyph("debug-stackframe", 5)
    traced = agent.call("trace", file=file, line=7, watch=["amount", "price"])
    assert re.search(r"0\W+3\n.*3\W+4", traced), traced
    assert re.search(r"\$\{command:x\}.{3,4}a b", agent.call("read_output"))
    assert wait_until(lambda: not window.breakpoints())

    assert "in checkout" in agent.call("restart_debugging")
    assert "exited: stopped" in agent.call("stop_debugging")
    assert wait_until(lambda: not (window.breakpoints() or window.session_types()))
    assert agent.call("list_breakpoints") == "no breakpoints"


def test_a_program_that_fails_at_once_stops_at_its_exception(window, agent):
    window.editor.sandbox.write("fails.js", "null.price;\n")
    stop = agent.call("start_debugging", program="fails.js")
    assert "paused: exception" in stop
    assert "TypeError" in stop


def test_our_own_debugger_is_shown_and_obeys_the_editors_buttons(window, agent):
    # The editor's debuggers take no stdin.
    stop = agent.call("start_debugging", program="cart.py", stdin="", breakpoints=["cart.py:5"])
    assert "cart.py:5" in stop
    assert wait_until(lambda: window.session_types() == ["debug-mcp"])
    window.expect_glyph("debug-stackframe", 5)
    window.expect_glyph("debug-breakpoint", 5)

    agent.call("step")
    window.expect_glyph("debug-stackframe", 6)
    window.click_gutter(13)
    assert wait_until(lambda: "cart.py:13 (verified" in agent.call("list_breakpoints"))
    window.page.keyboard.press("F5")
    window.expect_glyph("debug-stackframe", 13)
    assert "due: int = 7" in agent.call("wait_for_stop")

    window.page.keyboard.press("Shift+F5")
    assert wait_until(lambda: "the user stopped it" in agent.call("get_state"))
    assert wait_until(lambda: window.breakpoints() == ["cart.py:13"])


def test_configurations_and_compounds_are_the_editors(window, agent):
    listed = agent.call("list_configurations")
    assert all(name in listed for name in ("Asks", "Both", "after fail")), listed
    assert "Did you mean Node?" in agent.fails("start_debugging", configuration="Nod")

    ended = agent.call("start_debugging", configuration="Asks", inputs={"word": "${x}"})
    assert 'ada owes 7 ["${x}"]' in ended

    both = ["cart.py:5", "cart.js:5"]
    first = agent.call("start_debugging", configuration="Both", breakpoints=both)
    for session in re.search(r"started together: (s\d+) Python, (s\d+) Node", first).groups():
        assert wait_until(lambda s=session: f"{s} paused" in agent.call("wait_for_stop", session=s))


def test_a_start_that_waits_for_the_person_says_so(window, agent):
    problem = agent.fails("start_debugging", configuration="Broken build")
    assert "preLaunchTask fail exited with code 3" in problem
    assert "it broke" in problem
    expect(window.dialog).to_be_visible()
    window.dismiss_dialogs()

    assert "no-such-node" in agent.fails("start_debugging", configuration="No runtime")
    expect(window.dialog).to_be_visible()
    window.dismiss_dialogs()

    agent.call("start_debugging", configuration="Asks", timeout=0)
    assert wait_until(lambda: "asks the user for word" in agent.call("wait_for_stop", timeout=1))
    window.page.locator(".quick-input-widget", has_text="Which word?").locator(".input").press(
        "Escape"
    )
    assert "did not start Asks" in agent.fails("wait_for_stop")


@pytest.mark.parametrize("file", QUICK)
def test_a_trace_of_a_new_launch_misses_nothing(window, agent, file):
    window.editor.sandbox.write(file, QUICK[file])
    table = agent.call("trace", program=file, file=file, line=3, watch=["n"])
    assert "1 | 0\n2 | 1" in table


def test_allowed_paths_bind_what_the_editor_makes_of_a_configuration(window, agent):
    settings = window.editor.sandbox.write(".debug-mcp.toml", 'allowed_paths = ["*.py"]\n')
    try:
        refusal = agent.fails("start_debugging", configuration="Node")
    finally:
        settings.unlink()
    assert "cart.js is outside allowed_paths" in refusal
    assert not window.session_types()


@pytest.mark.parametrize("file", ["cart.py", "cart.js"])
def test_a_misspelt_condition_is_not_silent(agent, file):
    ended = agent.call("start_debugging", program=file, breakpoints=[f"{file}:7 if amont"])
    assert re.search(r"amont'? is not defined", ended), ended


def test_a_child_process_is_a_session_too(window, agent):
    parent = "import subprocess, sys\nsubprocess.run([sys.executable, 'cart.py'])\n"
    window.editor.sandbox.write("parent.py", parent)
    stop = agent.call("start_debugging", program="parent.py", breakpoints=["cart.py:5"])
    assert "at cart.py:5 in total" in stop
    assert "child of" in agent.call("get_state")
    assert "exited: code 0" in agent.call("continue_execution")


def test_a_failing_node_test_stops_at_its_assertion(window, agent):
    source = "require('node:test')('sums', () => require('assert').equal(3 + 4, 8));\n"
    window.editor.sandbox.write("sums.test.js", source)
    stop = agent.call("start_debugging", test="sums.test.js")
    assert "paused: exception" in stop and "7 == 8" in stop


def test_the_interpreter_chosen_in_the_window_runs_a_test(window, agent, tmp_path):
    venv.create(tmp_path / "chosen", symlinks=True)
    window.editor.sandbox.write("check.txt", ">>> 1 + 1\n3\n")
    window.api(f"""
        globalThis.choice = vscode.commands.registerCommand("python.interpreterPath",
            ({{ workspaceFolder }}) => workspaceFolder && "{tmp_path}/chosen/bin/python");
    """)
    stop = agent.call("start_debugging", test="check.txt")
    window.api("choice.dispose()")
    assert "chosen/bin/python (the editor's)" in stop and "Got: 2" in stop
    assert "Got: 2" in agent.call("start_debugging", command="python -m doctest check.txt")
