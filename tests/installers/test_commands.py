"""`debug-mcp install` and `uninstall`, as a user runs them."""

import json
import os
import stat
import sys
import tomllib

import pytest

from debug_mcp_installers import clients as client_table
from debug_mcp_installers import guides
from support.sandbox import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="expects Linux's paths")

CONFIGS = {
    "claude": (".claude.json", ".mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", ".codex/config.toml", "mcp_servers"),
    "opencode": (".config/opencode/opencode.json", "opencode.json", "mcp"),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", "mcpServers"),
    "vscode": (".config/Code/User/mcp.json", ".vscode/mcp.json", "servers"),
    "windsurf": (".codeium/windsurf/mcp_config.json", None, "mcpServers"),
    "devin": (".config/devin/mcp_config.json", ".devin/mcp_config.json", "mcpServers"),
    "gemini": (".gemini/settings.json", ".gemini/settings.json", "mcpServers"),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", None, "mcpServers"),
    "generic": ("../state/mcp.json", "mcp.json", "mcpServers"),
}
SKILL = ".agents/skills/debug-mcp/SKILL.md"


def succeed(sandbox, command, *clients, options=(), **how):
    result = sandbox.run(command, *(f"--client={name}" for name in clients), *options, **how)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def survey(sandbox):
    printed = sandbox.run("install", "--dry-run", "--json").stdout
    return {report["client"]: report for report in json.loads(printed)["clients"]}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def servers(entry):
    return json.dumps({"mcpServers": {"debug-mcp": entry}})


def command_in(path, table="mcpServers"):
    load = tomllib.loads if path.suffix == ".toml" else json.loads
    entry = load(path.read_text())[table]["debug-mcp"]
    return entry["command"] if table == "mcp" else [entry["command"], *entry["args"]]


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_every_client_in_user_scope_then_no_trace(sandbox):
    succeed(sandbox, "install", *CONFIGS)
    for user, _, table in CONFIGS.values():
        assert command_in(sandbox.home / user, table)[:2] == [str(COMMAND), "bridge"]
    installed = tree(sandbox.home)
    assert succeed(sandbox, "install", *CONFIGS).startswith("Already installed: Claude Code, Codex")
    assert tree(sandbox.home) == installed
    succeed(sandbox, "uninstall")
    assert tree(sandbox.home) == {}
    assert succeed(sandbox, "uninstall") == "Nothing to remove in user scope.\n"


def test_project_entries_go_to_the_root_and_hold_no_path_of_this_machine(sandbox):
    clients = [name for name, (_, project, _) in CONFIGS.items() if project]
    subfolder = sandbox.write("src/app.py", "").parent
    before = tree(sandbox.workspace)
    printed = succeed(sandbox, "install", *clients, options=["--scope=project"], cwd=subfolder)
    assert "PATH" not in printed
    assert "Approve debug-mcp" in printed
    for _, project, table in map(CONFIGS.get, clients):
        assert command_in(sandbox.workspace / project, table)[:2] == ["debug-mcp", "bridge"]
        assert "/" not in (sandbox.workspace / project).read_text()
    assert tree(sandbox.home) == {}
    succeed(sandbox, "uninstall", options=["--scope=project"])
    assert tree(sandbox.workspace) == before


def test_a_project_entry_warns_when_the_command_is_not_on_path(sandbox):
    printed = succeed(sandbox, "install", "claude", options=["--scope=project"], env={"PATH": ""})
    assert "not on PATH" in printed


def test_the_default_is_every_client_found(sandbox):
    (sandbox.home / ".cursor").mkdir()
    program = put(sandbox.directory / "bin/gemini", "")
    program.chmod(0o755)
    assert succeed(sandbox, "install", env={"PATH": program.parent}) == (
        "Cursor\n  added entry: ~/.cursor/mcp.json\n  Turn debug-mcp on in its MCP settings.\n"
        "Gemini CLI\n  added entry: ~/.gemini/settings.json\n"
        "  Trust your project's folder when it asks.\n"
        "A client that is running may need a restart to see the change.\n"
    )


def test_a_file_of_a_client_that_is_not_here_does_not_matter(sandbox):
    (sandbox.home / ".cursor").mkdir()
    sandbox.write("mcp.json", "[]")
    assert "added entry" in succeed(sandbox, "install", options=["--scope=project"])


def test_a_dry_run_writes_nothing(sandbox):
    before = tree(sandbox.directory)
    assert "would add skill" in succeed(sandbox, "install", "codex", options=["--dry-run"])
    assert tree(sandbox.directory) == before
    succeed(sandbox, "install", "opencode")
    before = tree(sandbox.directory)
    assert "would remove entry" in succeed(sandbox, "uninstall", options=["--dry-run"])
    assert tree(sandbox.directory) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Found no agent client. Name one with --client: claude, codex"),
        (["--client=cluade"], "Did you mean claude?"),
        (["--client=windsurf", "--scope=project"], "Windsurf has no settings for a project"),
    ],
)
def test_a_wrong_request_names_the_next_step(sandbox, arguments, message):
    result = sandbox.run("install", *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert tree(sandbox.home) == {}


def test_a_state_folder_that_cannot_be_made_is_named(sandbox):
    put(sandbox.state, "a file is in the way")
    result = sandbox.run("install", "--client=codex")
    assert result.stderr.startswith(f"debug-mcp: Cannot write in {sandbox.state}")
    assert tree(sandbox.home) == {}


def test_home_is_no_project(sandbox):
    result = sandbox.run("install", "--client=codex", "--scope=project", cwd=sandbox.home)
    assert "home folder is no project" in result.stderr
    assert tree(sandbox.home) == {}


@pytest.mark.parametrize(
    ("client", "text", "message"),
    [
        ("claude", '{\n  "a": 1\n  "b": 2\n}', ".claude.json:3:3: expected ','"),
        ("claude", "[]", "does not hold an object"),
        ("claude", '{"mcpServers": []}', "mcpServers does not map names to servers"),
        ("claude", servers({"command": "other", "args": []}), "another server named debug-mcp"),
        ("codex", "a = 1\nb = \n", "config.toml: Invalid value (at line 2"),
    ],
)
def test_a_file_that_cannot_take_the_entry_is_left_alone(sandbox, client, text, message):
    path = put(sandbox.home / CONFIGS[client][0], text)
    result = sandbox.run("install", f"--client={client}", "--client=cursor")
    assert result.returncode == 1
    assert message in result.stderr
    assert command_in(sandbox.home / ".cursor/mcp.json")
    assert "Traceback" not in sandbox.run("uninstall").stderr
    assert path.read_text() == text


def test_a_symlinked_config_keeps_its_link_and_mode(sandbox):
    real = put(sandbox.home / "dotfiles/claude.json", "{}")
    real.chmod(0o640)
    (sandbox.home / ".claude.json").symlink_to(real)
    succeed(sandbox, "install", "claude")
    assert command_in(real)
    succeed(sandbox, "uninstall")
    assert (sandbox.home / ".claude.json").is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("{}", 0o640)


def test_a_lock_that_a_dead_client_left_is_taken_over(sandbox):
    lock = sandbox.home / ".claude.json.lock"
    lock.mkdir()
    os.utime(lock, (0, 0))
    succeed(sandbox, "install", "claude")
    assert not lock.exists()


def test_the_clients_variables_move_their_files(sandbox):
    other = sandbox.directory / "else whére"
    env = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"], other)
    succeed(sandbox, "install", "claude", "codex", "opencode", env=env)
    files = {str(path.relative_to(other)) for path, content in tree(other).items() if content}
    assert files == {
        ".claude.json",
        "skills/debug-mcp/SKILL.md",
        "agents/debug-mcp.md",
        "opencode/agents/debug-mcp.md",
        "config.toml",
        "opencode/opencode.json",
    }


def test_opencodes_entry_goes_in_the_file_that_wins_and_stays_where_it_is(sandbox):
    plain = sandbox.home / CONFIGS["opencode"][0]
    succeed(sandbox, "install", "opencode")
    commented = put(plain.with_suffix(".jsonc"), "{}")
    assert "Already installed" in succeed(sandbox, "install", "opencode")
    succeed(sandbox, "uninstall")
    succeed(sandbox, "install", "opencode")
    assert command_in(commented, "mcp")
    assert not plain.exists()


def test_repair_mends_only_what_has_moved(sandbox):
    moved = {"command": "/gone/python", "args": ["-m", "debug_mcp", "bridge", "--format", "json"]}
    claude = put(sandbox.home / ".claude.json", servers(moved))
    wrapped = servers({"command": "wsl", "args": ["debug-mcp", "bridge"]})
    cursor = put(sandbox.home / ".cursor/mcp.json", wrapped)
    (sandbox.home / ".codex").mkdir()
    states = {name: (report["found"], report["state"]) for name, report in survey(sandbox).items()}
    assert states["claude"][1] == "moved"
    assert states["cursor"] == (True, "different")
    assert states["codex"] == (True, "absent")
    assert states["gemini"] == (False, "absent")

    assert "(was: /gone/python" in succeed(sandbox, "install", options=["--repair"])
    assert command_in(claude) == [str(COMMAND), "bridge", "--format", "json"]
    assert cursor.read_text() == wrapped
    assert survey(sandbox)["claude"]["state"] == "current"
    assert survey(sandbox)["codex"]["state"] == "absent"


def test_uninstall_works_without_its_receipts(sandbox):
    succeed(sandbox, "install", "cursor")
    (sandbox.state / "installed.json").write_text("{")
    succeed(sandbox, "uninstall")
    assert json.loads((sandbox.home / ".cursor/mcp.json").read_text()) == {"mcpServers": {}}


def test_a_shared_skill_stays_until_its_last_client_goes(sandbox):
    succeed(sandbox, "install", "codex", "opencode")
    succeed(sandbox, "uninstall", "codex")
    assert (sandbox.home / SKILL).exists()
    succeed(sandbox, "uninstall", "opencode")
    assert tree(sandbox.home) == {}


def test_an_edited_skill_is_kept(sandbox):
    succeed(sandbox, "install", "opencode")
    edited = (sandbox.home / SKILL).read_text().replace("first", "first of all")
    put(sandbox.home / SKILL, edited)
    for command in ("install", "uninstall"):
        assert "not as debug-mcp wrote it" in succeed(sandbox, command, "opencode")
        assert (sandbox.home / SKILL).read_text() == edited


def test_an_older_skill_is_updated(sandbox):
    path = put(sandbox.home / SKILL, guides.stamped("Older advice.\n").decode())
    assert "updated skill" in succeed(sandbox, "install", "opencode")
    assert "get_state" in path.read_text()


def test_desktop_applications_are_found_where_macos_and_windows_keep_them(inside, monkeypatch):
    def configs():
        found = client_table.clients_named(["vscode", "claude-desktop"])
        return [client.user.config.relative_to(inside.home).parent.as_posix() for client in found]

    monkeypatch.setenv("XDG_CONFIG_HOME", str(inside.home / "AppData/Roaming"))
    monkeypatch.setenv("XDG_DATA_HOME", str(inside.home / "AppData/Local"))
    with monkeypatch.context() as system:
        system.setattr(sys, "platform", "darwin")
        support = "Library/Application Support"
        assert configs() == [f"{support}/Code/User", f"{support}/Claude"]
        system.setattr(sys, "platform", "win32")
        assert configs() == ["AppData/Roaming/Code/User", "AppData/Roaming/Claude"]
        packaged = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
        (inside.home / packaged).mkdir(parents=True)
        assert configs() == ["AppData/Roaming/Code/User", packaged]
