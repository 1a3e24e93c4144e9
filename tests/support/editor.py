"""A real VS Code: code-server, shown in Chromium, both in a network with only a loopback."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect, sync_playwright

from support import tools
from support.agent import PATIENCE
from support.netns import loopback_only
from support.sandbox import wait_until

PORT = 8080  # the network is ours alone
COMPANION = tools.CHECKOUT / "tests/editor/fixtures/companion"
SIZE = {"width": 1100, "height": 780}
# The others, such as TypeScript's server, would only take time.
BUILT_IN = ("ms-vscode.js-debug", "javascript", "python", "theme-defaults", "theme-seti")
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "editor.minimap.enabled": False,
    "editor.scrollBeyondLastLine": False,
    "editor.cursorBlinking": "solid",
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "security.workspace.trust.enabled": False,
    "terminal.integrated.defaultProfile.linux": "bash",
    "terminal.integrated.gpuAcceleration": "off",
}

expect.set_options(timeout=PATIENCE * 1000)


class Window:
    """One tab, and what a person can do in it."""

    def __init__(self, editor, page, folder):
        self.editor, self.page, self.folder = editor, page, folder
        self.status = page.locator("[id='debug-mcp.debug-mcp.status']")
        self.dialog = page.locator(".monaco-dialog-box")
        self.entry = None

    @contextmanager
    def new_host(self):
        """Wait for the host that the block causes to start."""
        others = {entry["pid"] for entry in self.editor.entries()}
        yield
        started = wait_until(lambda: self.editor.entries(excluding=others))
        assert started, self.status.evaluate_all("all => all.map(each => each.ariaLabel)")
        [self.entry] = started
        expect(self.status).to_contain_text(re.compile("ready|agent"))

    def reload_if_folderless(self):
        """VS Code 1.114 now and then loses the folders of a remote workspace file that it has not
        yet cached. Extensions start only once it takes the folders for complete."""
        expect(self.status).to_be_visible()
        if self.page.get_by_text("You have not yet added a folder").is_visible():
            self.page.reload()

    def agent(self, format="text", **options):
        """An agent as started in this window's terminal."""
        env = {"DEBUG_MCP_WINDOW": self.entry["window"], **options.pop("env", {})}
        return self.editor.sandbox.agent(format, env=env, cwd=self.folder, **options)

    def api(self, script):
        """Run the body of an async function that is given `vscode`, and give what it returns."""
        address = self.editor.sockets / str(self.entry["editor_pid"])
        assert wait_until(address.exists)
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(str(address))
            connection.sendall(json.dumps(script).encode() + b"\n")
            answer = json.load(connection.makefile())
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def command(self, name, *arguments):
        """Begin a command, as the palette would."""
        self.api(f"vscode.commands.executeCommand(...{json.dumps([name, *arguments])})")

    def invoke(self, tool):
        """Call a tool as the editor's chat does."""
        return self.api(f"""
            const result = await vscode.lm.invokeTool("{tool}", {{ input: {{}} }});
            return result.content[0].value;
        """)

    def configure(self, setting, value=None):
        """Change one of the user's settings. None puts back its default."""
        value = "undefined" if value is None else json.dumps(value)
        self.api(f"await vscode.workspace.getConfiguration().update('{setting}', {value}, true)")

    def show(self, name):
        path = json.dumps(str(self.folder / name))
        self.api(f"await vscode.window.showTextDocument(vscode.Uri.file({path}))")

    def click_gutter(self, line):
        number = self._line_number(line).bounding_box()
        self.page.mouse.click(number["x"] - 8, number["y"] + number["height"] / 2)

    def type_at(self, line, *keys):
        """Click in a line of the file that is shown, go to its end, and press keys."""
        number = self._line_number(line).bounding_box()
        self.page.mouse.click(number["x"] + 300, number["y"] + number["height"] / 2)
        for key in ("End", *keys):
            self.page.keyboard.press(key)

    def expect_glyph(self, kind, line):
        """Wait for the gutter to show `debug-stackframe` or `debug-breakpoint` at a line."""
        glyphs = self.page.locator(f".editor-instance .glyph-margin-widgets .codicon-{kind}")

        def is_shown():
            top = self._line_number(line).evaluate("each => each.getBoundingClientRect().top")
            tops = glyphs.evaluate_all("all => all.map(each => each.getBoundingClientRect().top)")
            return any(abs(other - top) < 5 for other in tops)

        assert wait_until(is_shown), f"no {kind} at line {line}"

    def add_breakpoint(self, name, line):
        self.show(name)
        self.click_gutter(line)
        self.expect_glyph("debug-breakpoint", line)

    def pick(self, label):
        """A row keeps, hidden, some of the text that it had in an earlier list."""
        rows = self.page.locator(".quick-input-list .monaco-list-row")
        rows.filter(has=self.page.get_by_text(label).filter(visible=True)).first.click()

    def notice(self, text):
        self.command("notifications.showList")  # where they stay, unlike toasts
        return self.page.locator(".notifications-center .notification-list-item", has_text=text)

    def dismiss_dialogs(self):
        while self.dialog.count():
            self.page.keyboard.press("Escape")

    def tidy(self):
        """Leave no session, breakpoint, dialog or notice."""
        self.dismiss_dialogs()
        self.api("""
            await vscode.debug.stopDebugging();
            vscode.debug.removeBreakpoints(vscode.debug.breakpoints);
            await vscode.commands.executeCommand("notifications.clearAll");
        """)
        # Until the editor has seen them end, F5 means Continue.
        assert wait_until(lambda: not self.session_types()), self.session_types()

    def close(self):
        self.page.goto("about:blank")  # closing the tab alone does not tell the server
        self.page.close()

    def press_f5(self, configuration):
        """Choose a configuration in the Run view, as a person does once, and press F5."""
        self.command("workbench.view.debug")
        self.page.locator(".start-debug-action-item select").select_option(label=configuration)
        self.page.keyboard.press("F5")

    def session_types(self):
        return self.api("return liveSessions().map(({ type }) => type)")

    def breakpoints(self):
        return self.api("""
            return vscode.debug.breakpoints.map(({ location, functionName }) => functionName ??
                `${location.uri.path.split("/").pop()}:${location.range.start.line + 1}`).sort()
        """)

    def _line_number(self, line):
        numbers = self.page.locator(".editor-instance .margin-view-overlays .line-numbers")
        return numbers.filter(has_text=re.compile(f"^{line}$"))


class Editor:
    def __init__(self, sandbox, browser, sockets, network):
        self.sandbox, self.sockets, self.network = sandbox, sockets, network
        self._browser = browser

    def open(self, folder, workspace_file=None, serves=True):
        page = self._browser.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        kind, path = ("workspace", workspace_file) if workspace_file else ("folder", folder)
        window = Window(self, page, folder)
        with window.new_host() if serves else nullcontext():
            page.goto(f"http://127.0.0.1:{PORT}/?{kind}={quote(str(path))}")
            if workspace_file:
                window.reload_if_folderless()
        return window

    def entries(self, excluding=()):
        """The registry's entries of the windows that are open."""
        return [
            entry
            for file in self.sandbox.state.glob("run/*/registry.json")
            for entry in json.loads(file.read_bytes())["hosts"]
            if entry["kind"] == "window" and not entry["left"] and entry["pid"] not in excluding
        ]


def code_server(sandbox):
    """The editor's command, with its files in the sandbox."""
    entry = tools.require("editor", "share/code-server/out/node/entry.js")
    data = sandbox.directory / "editor"
    folders = ["--user-data-dir", data / "user", "--extensions-dir", data / "extensions"]
    return [tools.require("editor", "bin/node"), entry, *folders]


@contextmanager
def running_editor(sandbox, settings=None):
    chromium = shutil.which("chromium") or tools.missing(
        "chromium is missing: run .ci/tools/editor"
    )
    data = sandbox.directory / "editor"
    shutil.copytree(COMPANION, data / "extensions/tests.companion-1.0.0")
    for name in BUILT_IN:
        source = tools.require("editor", f"share/code-server/lib/vscode/extensions/{name}")
        shutil.copytree(source, data / "built-in" / name)
    (data / "user/User").mkdir(parents=True)
    (data / "user/User/settings.json").write_text(json.dumps(SETTINGS | (settings or {})))

    with ExitStack() as stack:
        network = stack.enter_context(loopback_only())
        # Short, as a socket's path must be.
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # As when started from the desktop: neither debug-mcp nor any agent client is on PATH.
        node = tools.require("editor", "bin/node")
        changes = {"PATH": f"{node.parent}:/usr/bin:/bin", "SHELL": "/bin/bash"}
        changes |= {"TEST_PYTHON": sys.executable, "TEST_SOCKETS": sockets}
        env = sandbox.environment(changes | {"EXTENSIONS_GALLERY": "{}"})
        command = network.command(code_server(sandbox))

        option = f"--editor={shlex.join(command)}"
        installed = sandbox.run("extension", "install", option, env={"EXTENSIONS_GALLERY": "{}"})
        assert installed.returncode == 0, installed.stderr

        options = f"--bind-addr 127.0.0.1:{PORT} --auth none --reconnection-grace-time 5"
        options += " --disable-telemetry --disable-update-check --disable-proxy"
        options += f" --builtin-extensions-dir {data / 'built-in'}"
        log = stack.enter_context((data / "log").open("w"))
        server = subprocess.Popen([*command, *options.split()], env=env, stdout=log, stderr=log)
        stack.callback(server.wait)
        stack.callback(server.kill)

        wrapper = data / "chromium"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(network.command([chromium]))} "$@"\n')
        wrapper.chmod(0o755)
        playwright = stack.enter_context(sync_playwright())
        # With a profile on disk, the editor's compiled scripts are cached between windows.
        browser = playwright.chromium.launch_persistent_context(
            data / "profile",
            executable_path=wrapper,
            env=env,
            args=["--disable-gpu"],
            viewport=SIZE,
        )
        stack.callback(browser.close)

        def is_listening():
            with network.socket() as probe:
                return probe.connect_ex(("127.0.0.1", PORT)) == 0

        assert wait_until(is_listening), (data / "log").read_text()
        yield Editor(sandbox, browser, sockets, network)
