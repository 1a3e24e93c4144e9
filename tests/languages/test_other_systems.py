"""What only macOS or Windows does, played here with that system's paths and messages."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from debug_mcp_daemon.adapters.javascript import adapter as javascript
from debug_mcp_daemon.adapters.native import lldb
from debug_mcp_daemon.adapters.native.common import NativeClient
from debug_mcp_daemon.adapters.python import interpreter
from debug_mcp_daemon.adapters.support.fields import Fields
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder
from debug_mcp_daemon.model import Launch
from debug_mcp_registry import paths
from debug_mcp_registry.entries import headless_entry
from support import debuggers

XCODE = "/Applications/Xcode_16.2.app/Contents/Developer"


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("path", "is_library"),
    [
        ("/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk/usr/include/c++/v1/vector", True),
        (f"{XCODE}/Platforms/MacOSX.platform/Developer/SDKs/MacOSX15.2.sdk/usr/include/a.h", True),
        (f"{XCODE}/Toolchains/XcodeDefault.xctoolchain/usr/lib/clang/16/include/a.h", True),
        ("/opt/homebrew/Cellar/gcc/14.2.0/include/c++/14/bits/stl_vector.h", True),
        ("/usr/local/Cellar/llvm/19.1.7/include/c++/v1/vector", True),
        ("/Users/ada/Library/Mobile Documents/shop/cart.cpp", False),
        ("/Users/ada/Developer/shop.sdk/src/cart.cpp", False),
        ("/usr/local/src/shop/cart.cpp", False),
    ],
)
def test_a_macs_headers_are_not_the_users_code(path, is_library):
    assert bool(NativeClient.library_paths.search(path)) == is_library


def test_a_throw_in_an_sdks_header_is_shown_at_the_users_line(sandbox, agent):
    header = sandbox.directory / "MacOSX.sdk/usr/include/shelf.h"
    header.parent.mkdir(parents=True)
    header.write_text("inline int at(int i) { throw i; }\n")
    sandbox.write("a.cpp", f'#include "{header}"\nint main() {{\n  return at(3);\n}}\n')
    subprocess.run(["g++", "-g", "a.cpp"], cwd=sandbox.workspace, check=True)
    # The real lldb also shows that it knows the setting that macOS is given.
    config = {"initCommands": [lldb.PASS_ON_FAULTS]}
    stop = agent.call("start_debugging", program="a.out", adapter="lldb", adapter_config=config)
    assert (stop["location"]["file"], stop["location"]["line"]) == ("a.cpp", 3)
    show = {"expression": "`settings show platform.plugin.darwin.ignored-exceptions"}
    said = agent.call("dap_request", command="evaluate", arguments=show | {"context": "repl"})
    assert "EXC_BAD_ACCESS|EXC_BAD_INSTRUCTION|EXC_ARITHMETIC" in json.dumps(said)


def test_a_mach_exception_is_never_resumed_unseen(sandbox, agent):
    log, script = sandbox.workspace / "requests", Path(__file__).with_name("scripted_adapter.py")
    command = json.dumps([sys.executable, str(script), str(log)])
    settings = f"{debuggers.settings()}[adapters.lldb]\ncommand = {command}\n"
    (sandbox.state / "config.toml").write_text(settings)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        agent.call("attach_to_process", pid=process.pid, adapter="lldb")
        agent.call("continue_execution", timeout=0)
        agent.call("dap_request", command="faultAsOnMacos")
        assert agent.call("wait_for_stop")["exception"]["type"] == "EXC_BAD_ACCESS"


def test_lldb_is_found_where_a_mac_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setattr(lldb, "_ELSEWHERE", ())  # where this machine may have one
    env = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}
    program(tmp_path / "bin/xcrun", f": > {tmp_path}/asked; echo {XCODE}/usr/bin/$2")
    program(tmp_path / "bin/xcode-select", "exit 2")
    assert lldb.Lldb({}).search(env) == []
    assert not (tmp_path / "asked").exists()
    program(tmp_path / "bin/xcode-select", f"echo {XCODE}")
    assert lldb.Lldb({}).search(env) == [f"{XCODE}/usr/bin/lldb-dap"]
    for folder in ("Library/Application Support/Zed/debug_adapters/a/1", ".devin/extensions/a"):
        shipped = program(tmp_path / folder / "lldb-dap", "")
        assert lldb.Lldb({}).search(env)[0] == str(shipped)


def test_two_letter_cases_of_a_macs_folder_are_one_workspace(tmp_path, monkeypatch):
    (folder := tmp_path / "Code/Cafe\u0301").mkdir(parents=True)
    typed = tmp_path / "code/caf\u00e9"
    assert paths.workspace_key(typed) != paths.workspace_key(folder)
    monkeypatch.setattr(sys, "platform", "darwin")
    assert headless_entry(typed) == headless_entry(folder)
    typed.mkdir(parents=True)  # as a case-sensitive volume allows
    assert headless_entry(typed) != headless_entry(folder)


def test_the_stores_stub_is_passed_over_for_the_python_that_py_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(interpreter, "_COMMANDS", ("python", "py"))
    stub = "echo Python was not found; run without arguments to install from the Microsoft Store"
    store = program(tmp_path / "Microsoft/WindowsApps/python", f"{stub} >&2; exit 49")
    py = program(tmp_path / "Windows/py", f'exec {sys.executable} "$@"')
    launch = Launch(cwd=tmp_path, env={"PATH": f"{store.parent}:{py.parent}"})
    assert interpreter.find_interpreter(launch, None, [tmp_path]) == (Path(sys.executable), "PATH")
    real = program(tmp_path / "Packages/python", "")
    program(store, f"echo {real}")  # once the Store has installed one
    assert interpreter.find_interpreter(launch, None, [tmp_path]) == (real, "PATH")


def test_node_terminal_runs_its_command_in_powershell_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(javascript, "PLATFORM", "windows")
    builder = LaunchBuilder(Fields({"command": "npm start"}), {}, None, {}.get, tmp_path, False, ())
    javascript._node(builder)
    assert builder.fields.rest == {
        "runtimeExecutable": "powershell.exe",
        "runtimeArgs": ["-NoProfile", "-Command", "npm start"],
    }
