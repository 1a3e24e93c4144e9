"""`debug-mcp extension`, and the host that it starts, where no editor is needed."""

import json
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.editor.breakpoint_migration import BreakpointMigration
from debug_mcp_registry.paths import workspace_state_dir
from support.sandbox import SCRIPTS
from support.tools import CHECKOUT

RECORD_1 = """{"version": 1, "breakpoints": [
    {"path": "/shop/cart.py", "line": 5, "condition": "a", "hitCondition": "2", "enabled": true},
    {"function": "total", "logMessage": "{prices}", "enabled": false}
]}"""

no_real_editor = pytest.mark.skipif(
    sys.platform != "linux", reason="PATH does not hide editors here"
)


def test_the_wheel_carries_the_whole_extension(sandbox):
    source, site = sandbox.directory / "source", sandbox.directory / "site"
    left_out = shutil.ignore_patterns(".*", "__pycache__", "dist", "node_modules")
    shutil.copytree(CHECKOUT, source, ignore=left_out)
    subprocess.run([sys.executable, "-m", "build", source], check=True, capture_output=True)
    shutil.unpack_archive(next(source.glob("dist/*.whl")), site, "zip")

    assert sandbox.run("extension", "build", "checkout.vsix").returncode == 0
    built = sandbox.run("extension", "build", "wheel.vsix", env={"PYTHONPATH": site})
    assert built.returncode == 0, built.stderr

    def contents(name):
        with zipfile.ZipFile(sandbox.workspace / name) as package:
            return {member: package.read(member) for member in package.namelist()}

    files = contents("wheel.vsix")
    assert files == contents("checkout.vsix")
    assert {f"extension/src/{each.name}" for each in CHECKOUT.glob("vscode/src/*")} <= files.keys()
    version = json.loads(files["extension/package.json"])["version"]
    identity = ElementTree.fromstring(files["extension.vsixmanifest"]).find(".//{*}Identity")
    assert identity.get("Version") == version == sandbox.run("--version").stdout.strip()


@no_real_editor
def test_each_editor_found_is_served_although_another_fails(sandbox):
    programs = sandbox.directory / "bin"
    programs.mkdir()
    for name, body in {
        "code": "echo disk full >&2; exit 3",
        "cursor": "echo debug-mcp.debug-mcp",
        "devin-desktop": "",
    }.items():
        (programs / name).write_text(f"#!/bin/sh\n{body}\n")
        (programs / name).chmod(0o755)

    done = sandbox.run("extension", "install", env={"PATH": programs})
    assert done.returncode == 1
    assert "Visual Studio Code: --install-extension failed with code 3. disk full" in done.stderr
    # An exit code of 0 is no proof.
    assert done.stdout == "Cursor: installed. Reload the windows that are open.\n"
    assert "Devin: --install-extension succeeded, but --list-extensions does not" in done.stderr
    removed = sandbox.run("extension", "uninstall", env={"PATH": programs})
    assert removed.stdout == "Devin: it was not installed.\n"
    assert "Cursor: --uninstall-extension succeeded, but" in removed.stderr


@no_real_editor
def test_bad_input_is_named(sandbox):
    def complaint(*words):
        done = sandbox.run("extension", *words, env={"PATH": SCRIPTS})
        assert done.returncode == 1
        return done.stderr

    assert "Found no editor" in complaint("install")
    assert "no-such-editor was not found" in complaint("install", "--editor", "no-such-editor")
    assert "is not a command" in complaint("install", "--editor", "code 'unclosed")
    assert "must end in .vsix" in complaint("build", "extension.zip")


def test_a_windows_record_of_version_1_is_read_whole(sandbox, monkeypatch):
    monkeypatch.setenv("DEBUG_MCP_HOME", str(sandbox.state))
    state = workspace_state_dir(sandbox.workspace)
    state.mkdir(parents=True, exist_ok=True)
    record = state / "window-breakpoints.json"
    handover = BreakpointMigration(sandbox.workspace, BreakpointStore(state / "breakpoints.json"))

    record.write_text(RECORD_1)
    marks = sorted((mark.to_json() for mark in handover.read_record()), key=len, reverse=True)
    assert marks == json.loads(RECORD_1)["breakpoints"]
    for damaged in ("", "[]", RECORD_1[:40], '{"version": 1, "breakpoints": [7]}'):
        record.write_text(damaged)
        assert handover.read_record() == set()
