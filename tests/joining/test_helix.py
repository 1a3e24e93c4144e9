"""A real Helix, under tmux, set up as the manual says."""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import tools
from support.sandbox import wait_until

# It stays open until Escape.
DEBUG_MENU = ("Space", "G")
# So that the screen's text tells which line Helix shows as the stop.
STATUS_LINE = '[editor.statusline]\nleft = ["file-name", "position"]\ncenter = []\nright = []\n'


class Helix:
    def __init__(self, sandbox, socket):
        self._sandbox = sandbox
        self._tmux = [tools.require("helix", "bin/tmux"), "-u", "-S", socket]

    def tmux(self, *words):
        options = {"env": self._sandbox.environment(), "cwd": self._sandbox.workspace}
        return subprocess.check_output([*self._tmux, *words], encoding="utf-8", **options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, pattern):
        assert wait_until(lambda: re.search(pattern, self.screen())), self.screen()

    def dismiss(self, text):
        self.expect(text)
        self.press("Escape")
        assert wait_until(lambda: not re.search(text, self.screen())), self.screen()


@pytest.fixture
def helix(sandbox):
    manual = (tools.CHECKOUT / "docs/other-editors.md").read_text()
    settings = sandbox.home / ".config/helix"
    settings.mkdir(parents=True)
    (settings / "languages.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", manual)[1])
    (settings / "config.toml").write_text(STATUS_LINE)
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        helix = Helix(sandbox, Path(folder, "tmux"))
        hx = tools.require("helix", "bin/hx")
        sandbox.write("other.py", "# Helix picks its debugger by the language of the open file.\n")
        helix.tmux("new-session", "-d", "-x", "120", "-y", "40", hx, "other.py")
        try:
            yield helix
        finally:
            helix.tmux("kill-server")


def test_helix_joins_a_paused_session_and_steps_it(sandbox, agent, cart, helix):
    helix.expect(r"other\.py +1:")
    agent.call("set_breakpoint", file="cart.py", line=2, condition="prices")
    helix.press(":debug-start join", "Enter")
    helix.expect("No program is being debugged")
    assert "cart.py:2" in agent.call("start_debugging", program="cart.py")
    helix.press(":debug-start join", "Enter")
    helix.expect(r"cart\.py +2:")
    helix.expect(r"▶ +2 +amount = 0")

    helix.press(*DEBUG_MENU, "n")
    helix.expect(r"▶ +3 +for price")
    assert "cart.py:3" in agent.call("wait_for_stop")
    agent.call("step")
    helix.expect(r"▶ +4 +amount \+= price")
    helix.press("v")
    helix.dismiss(r"price: int = 3")
    helix.dismiss("Toggle breakpoint")

    agent.call("set_breakpoint", file="cart.py", line=11)
    helix.expect(r"● +11 +return owed")
    helix.press("1", "0", "G", *DEBUG_MENU, "b")
    assert wait_until(lambda: "cart.py:10" in agent.call("list_breakpoints"))
    assert "cart.py:2 if prices" in agent.call("list_breakpoints")
    helix.press("c")
    helix.expect(r"▶ +10 +print")

    before = sandbox.hosts()[0]["editors"]  # Helix keeps the adapter that was refused, too
    helix.press("t")
    assert wait_until(lambda: sandbox.hosts()[0]["editors"] == before - 1)
    assert "cart.py:11" in agent.call("continue_execution")
