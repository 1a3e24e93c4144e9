"""The debuggers and toolchains that .ci/tools/debuggers installs, as a sandbox needs them."""

import json
import os
from pathlib import Path

from support import tools


def program(name):
    """The path of lldb-dap, gdb, dlv, go, tsc, ruby, rdbg, bash-dap or daslang."""
    return tools.require("debuggers", f"bin/{name}")


def js_debug():
    return tools.require("debuggers", "js-debug/vsDebugServer.cjs")


def environment(path=None):
    """Variables that put them all first on PATH, and that let them work with a scratch HOME."""
    folder = tools.require("debuggers", "bin")
    folders = [folder, tools.require("java", "bin"), path or os.environ["PATH"]]
    return {
        "PATH": os.pathsep.join(map(str, folders)),
        # A cold cache costs Go half a minute.
        "GOCACHE": str(folder.parent / "go-cache"),
        "GOTOOLCHAIN": "local",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }


def with_rspec(env):
    """The same variables, with the RSpec that .ci/tools/runners installs."""
    path = f"{tools.require('runners', 'bin')}{os.pathsep}{env['PATH']}"
    return env | {"PATH": path, "RUBYLIB": str(tools.require("runners", "lib/ruby"))}


def settings():
    """What a config.toml needs for the two debuggers that are not found by themselves."""
    return (
        f"[adapters.js-debug]\ncommand = {json.dumps(str(js_debug()))}\n"
        '[adapters.bash]\ncommand = "bash-dap"\nsuffixes = [".sh"]\n'
    )


def equip(sandbox):
    """Give every debugger to the agents that this sandbox starts from now on."""
    sandbox.env |= environment(sandbox.env["PATH"])
    sandbox.state.mkdir(mode=0o700, exist_ok=True)
    (sandbox.state / "config.toml").write_text(settings())
    # Or each sandbox would compile Java's debugger for itself.
    (compiled := tools.directory() / "java/compiled").mkdir(mode=0o700, exist_ok=True)
    if not (link := sandbox.state / "adapters/jdi").exists():
        link.parent.mkdir(mode=0o700, exist_ok=True)
        link.symlink_to(compiled)
    return sandbox
