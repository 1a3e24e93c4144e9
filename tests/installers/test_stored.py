"""What the first release wrote, as literal text. Every later one must still understand it."""

import json
import sys

import pytest

from support.sandbox import COMMAND

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the samples have Unix paths")

VERSION_1 = {
    "home/.codex/config.toml": """\
model = "big"

[mcp_servers.debug-mcp]
env_vars = ["DEBUG_MCP_HOME", "DEBUG_MCP_SOCK", "DEBUG_MCP_WINDOW", "VIRTUAL_ENV", "CONDA_PREFIX"]
command = "/old/bin/debug-mcp"
args = ["bridge"]
""",
    "home/.cursor/mcp.json": """\
{
  "mcpServers": {
    "debug-mcp": {
      "command": "/old/bin/debug-mcp",
      "args": ["bridge", "--workspace", "${workspaceFolder}"]
    }
  }
}
""",
    "home/.agents/skills/debug-mcp/SKILL.md": """\
Advice.

<!-- debug-mcp manages this file until it is edited. v1 9e35babefdfa -->
""",
    "state/installed.json": """\
{"version": 1, "leftovers": {
  "~/.cursor/mcp.json": {"start": 0, "end": 26, "original": null,
    "digest": "af8861a8bac6e61d24de2c53e06e9c66b8d470f37b51b8b4fc63ff213a6f3587"},
  "~/.codex/config.toml": {"start": 13, "end": 14, "original": "",
    "digest": "120591bd9a0a4ef53c9c6fd962ee8e7ad080cd4e7401863f4e62ea377ca959f3"}},
 "folders": ["~/.agents", "~/.agents/skills", "~/.agents/skills/debug-mcp", "~/.cursor"]}
""",
}


def test_a_version_1_installation_is_repaired_and_then_removed_whole(sandbox):
    for name, text in VERSION_1.items():
        path = sandbox.directory / name
        path.parent.mkdir(mode=0o700, parents=True)
        path.write_text(text.replace("~", str(sandbox.home)))
    reports = json.loads(sandbox.run("install", "--repair", "--json").stdout)["clients"]
    assert [report["client"] for report in reports if report["changes"]] == ["codex", "cursor"]
    codex = sandbox.home / ".codex/config.toml"
    assert str(COMMAND) in codex.read_text()

    assert sandbox.run("uninstall").returncode == 0
    assert set(sandbox.home.rglob("*")) == {codex.parent, codex}
    assert codex.read_text() == 'model = "big"'
