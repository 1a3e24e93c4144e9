"""Installed in a new environment, away from the checkout, the command debugs a program."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.sandbox import PATIENCE
from support.tools import CHECKOUT, require

APP = """
    def total(prices):
        subtotal = sum(prices)
        tax = subtotal // 10
        result = subtotal + tax
        return result

    print(total([1200, 3400]))
"""


def check(*words, **options):
    result = subprocess.run(words, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(source):
    check(sys.executable, "-m", "build", source)  # by way of the sdist, as a release is built
    [built] = source.glob("dist/*.whl")
    return built


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    check(*git, "init")
    check(*git, "add", ".")
    check(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Test")
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def uv(tmp_path_factory):
    """Its cache is shared, so that the dependencies are fetched once."""
    program, cache = require("pythons", "3.13-libraries/bin/uv"), tmp_path_factory.mktemp("cache")
    options = [f"--cache-dir={cache}", f"--python={sys.executable}", "--no-python-downloads"]
    return lambda verb: [program, "tool", verb, *options, f"-c{CHECKOUT / 'constraints.txt'}"]


@pytest.mark.timeout(400)
@pytest.mark.xdist_group("distribution")
@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_new_installation_stops_steps_and_registers(sandbox, uv, package):
    source, environment = sandbox.directory / "source", sandbox.directory / "new environment"
    built = shutil.ignore_patterns(".*", "__pycache__", "dist", "node_modules")
    shutil.copytree(CHECKOUT, source, ignore=built)
    places = {"UV_TOOL_DIR": str(environment), "UV_TOOL_BIN_DIR": str(environment / "bin")}
    env, wanted = os.environ | places, package(source)
    if package is wheel:
        scratch = [f"HOME={sandbox.home}", f"DEBUG_MCP_HOME={sandbox.state}"]
        trial = ["env", *scratch, "debug-mcp", "install", "--client=generic", "--dry-run"]
        assert "once that is cleaned" in check(*uv("run"), f"--from={wanted}", *trial, env=env)
    check(*uv("install"), wanted, env=env)
    shutil.rmtree(source)

    def debug_mcp(*words):
        env = sandbox.environment({"PATH": environment / "bin"})
        return check("debug-mcp", *words, env=env, cwd=sandbox.workspace, timeout=PATIENCE)

    sandbox.write("app.py", APP)
    stop = debug_mcp("call", "start_debugging", "program=app.py", 'breakpoints=["app.py:4"]')
    assert "paused" in stop and "app.py:4" in stop
    assert "tax: int = 460" in stop
    step = debug_mcp("call", "step")
    assert "app.py:5" in step and "5060" in step

    assert "cleaned" not in debug_mcp("install", "--client", "claude")
    entry = json.loads((sandbox.home / ".claude.json").read_text())["mcpServers"]["debug-mcp"]
    assert entry["command"] == str(environment / "debug-mcp-host/bin/debug-mcp")
    assert "get_state" in (sandbox.home / ".claude/skills/debug-mcp/SKILL.md").read_text()
