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
    return {
        "PATH": f"{folder}{os.pathsep}{path or os.environ['PATH']}",
        # A cold cache costs Go half a minute.
        "GOCACHE": str(folder.parent / "go-cache"),
        "GOTOOLCHAIN": "local",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    }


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
    return sandbox
