import random
import re
from dataclasses import fields

import pytest
import tomlkit

from debug_mcp_daemon.project.settings import KEYS, MODES, Settings, SettingsSource
from support.tools import CHECKOUT

LIMITS = [
    *("buffer_lines", "recording_mb", "max_request_mb", "max_clients"),
    *("idle_exit_minutes", "abandoned_session_minutes", "http_idle_minutes"),
]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUG_MCP_HOME", str(tmp_path))
    return tmp_path / "config.toml", tmp_path / ".debug-mcp.toml"


def read(files):
    return SettingsSource(files[0].parent.resolve()).current()


def generated(chance):
    table = {
        "mode": chance.choice(MODES),
        "allowed_paths": chance.sample(["src", "**", "/"], chance.randrange(3)),
        "redact_secrets": chance.random() < 0.5,
        "log_dap": chance.random() < 0.5,
        "wait_timeout": chance.randrange(50),
        **{key: chance.randrange(10, 200) for key in LIMITS},
        "trusted_workspaces": ["/"],
        "adapters": {"mine": {"command": [str(chance.random())]}},
    }
    assert table.keys() | {"version"} == KEYS.keys()
    return {key: value for key, value in table.items() if chance.random() < 0.5}


def assert_as_tight(settings, other):
    assert MODES.index(settings.mode) >= MODES.index(other.mode)
    assert settings.redact_secrets >= other.redact_secrets
    assert set(settings.allowed_paths) >= set(other.allowed_paths)
    assert settings.trusted_workspaces == other.trusted_workspaces
    assert other.trusted_workspaces or settings.adapters == other.adapters
    assert all(getattr(settings, key) <= getattr(other, key) for key in LIMITS)


def test_neither_a_workspace_nor_damage_ever_loosens(files):
    chance = random.Random(8)
    user, workspace = files
    for _ in range(300):
        workspace.unlink(missing_ok=True)
        user.write_text(tomlkit.dumps(generated(chance)))
        alone = read(files)
        asked = generated(chance)
        workspace.write_text(tomlkit.dumps(asked))
        source = SettingsSource(user.parent.resolve())
        both = source.current()
        assert both.problem is None
        assert_as_tight(both, alone)
        assert MODES.index(both.mode) >= MODES.index(asked.get("mode", "full"))

        damaged = chance.choice(files)
        damage = chance.choice([b"[", b"mdoe = 1\n", b"\xff\n", b"mode = []\n", b"version = 2\n"])
        damaged.write_bytes(damage + b"\n" + damaged.read_bytes())
        assert str(damaged) in source.current().problem
        assert_as_tight(source.current(), both)
        assert read(files).mode == "read-only"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(files, encoding):
    files[0].write_bytes('# café\r\nmode = "assisted"\r\n'.encode(encoding))
    assert (read(files).mode, read(files).problem) == ("assisted", None)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('allowed_path = ["src"]', "Did you mean allowed_paths?"),
        ('allowed_paths = "src"', "must be a list"),
        ('allowed_paths = ["**", "!.env"]', "led by !"),
        ('trusted_workspaces = ["/\\u0000"]', "must be a list of folders"),
        ("wait_timeout = nan", "a number from 0 to 50"),
        ("#" * 2**21, "over the 1 MB limit"),
    ],
    ids=range(6),
)
def test_a_mistake_is_named(files, text, problem):
    files[0].write_text(text)
    assert problem in read(files).problem


def test_a_link_to_settings_that_are_gone_is_not_taken_for_none(files):
    files[0].symlink_to("moved.toml")
    assert "leads nowhere" in read(files).problem


def test_adapters_need_trust(files):
    user, workspace = files
    workspace.write_text('[adapters.mine]\ncommand = ["x"]')
    user.write_text('trusted_workspaces = [".", "~no-such-user/a"]')
    assert not read(files).adapters and "trusted_workspaces" in read(files).ignored[0]
    user.write_text(tomlkit.dumps({"trusted_workspaces": [str(user.parent)]}))
    assert read(files).adapters == {"mine": {"command": ["x"]}}


def test_the_manual_has_every_key_with_its_default_and_range(files):
    page = (CHECKOUT / "docs/settings.md").read_text()
    rows = {key: rest for key, *rest in re.findall(r"(?m)^\| `(\w+)` \| `(.*?)` \| (.*)", page)}
    assert rows.keys() == KEYS.keys()
    files[0].write_text("".join(f"{key} = {default}\n" for key, (default, _) in rows.items()))
    for field in fields(Settings):
        if field.name != "mode_file":
            assert getattr(read(files), field.name) == getattr(Settings(), field.name)
    for key, (_, expected) in KEYS.items():
        assert all(bounds in rows[key][1] for bounds in re.findall(r"\S+ to \d+", expected)), key
    for example in re.findall(r"(?s)```toml\n(.*?)```", page):
        files[0].write_text(example)
        assert read(files).problem is None
