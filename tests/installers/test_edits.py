"""What install and uninstall do to the text of a config."""

import json
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from debug_mcp_common import jsonc
from debug_mcp_installers import config_files, registrations
from support.configs import json_values, jsonc_text, quick, toml_text, toml_values, words
from support.sandbox import COMMAND

generated = settings(
    quick, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
randoms = st.randoms(use_true_random=False)
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])

FILES = {"claude": ".claude.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
MOVED = {"command": "/gone/debug-mcp", "args": ["bridge", "--format", "json"], "env": {"A": "b"}}


def documents(table, values):
    others = st.dictionaries(words, values, max_size=3)
    servers = st.fixed_dictionaries({}, optional={table: others})
    return st.builds(lambda *parts: parts[0] | parts[1] | parts[2], others, servers, others)


class Config:
    def __init__(self, sandbox, client, content):
        self.arguments = ("user", sandbox.workspace, [client])
        self.path = sandbox.home / FILES[client]
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def after(self, act):
        [report] = act(*self.arguments)
        assert report.error is None
        return self.path.read_bytes()

    def value(self):
        if self.path.suffix == ".toml":
            return tomllib.loads(self.path.read_bytes().decode())
        return jsonc.read(self.path)


def check_round_trip(config, document, table):
    """Gives the file as it was while installed."""
    original = config.path.read_bytes()
    installed = config.after(registrations.install)
    value = config.value()
    assert value[table].pop("debug-mcp")["command"] == str(COMMAND)
    assert value == {table: {}} | document
    assert config.after(registrations.install) == installed
    assert config.after(registrations.uninstall) == original
    return installed


def check_repair_and_removal(config, document, table):
    config.after(registrations.repair)
    value = config.value()
    assert value[table].pop("debug-mcp") == MOVED | {"command": str(COMMAND)}
    assert value == {table: {}} | document
    config.after(registrations.uninstall)
    assert {table: {}} | config.value() == {table: {}} | document


def with_moved_entry(document, table, random):
    servers = [*document.get(table, {}).items(), ("debug-mcp", MOVED)]
    random.shuffle(servers)
    return document | {table: dict(servers)}


@generated
@given(documents("mcpServers", json_values), st.sampled_from([None, 0, 2, 4, "\t"]))
def test_json_stays_json_and_comes_back_the_same(inside, document, indent):
    config = Config(inside, "gemini", json.dumps(document, indent=indent))
    assert json.loads(check_round_trip(config, document, "mcpServers"))


@generated
@given(documents("mcpServers", json_values), randoms, encodings)
def test_jsonc_comes_back_the_same(inside, document, random, encoding):
    config = Config(inside, "gemini", jsonc_text(document, random).encode(encoding))
    check_round_trip(config, document, "mcpServers")


@generated
@given(documents("mcp_servers", toml_values), randoms)
def test_toml_comes_back_the_same(inside, document, random):
    check_round_trip(Config(inside, "codex", toml_text(document, random)), document, "mcp_servers")


@generated
@given(documents("mcpServers", json_values), randoms)
def test_an_entry_anywhere_in_jsonc_is_repaired_and_removed(inside, document, random):
    text = jsonc_text(with_moved_entry(document, "mcpServers", random), random)
    check_repair_and_removal(Config(inside, "gemini", text), document, "mcpServers")


@generated
@given(documents("mcp_servers", toml_values), randoms)
def test_an_entry_anywhere_in_toml_is_repaired_and_removed(inside, document, random):
    text = toml_text(with_moved_entry(document, "mcp_servers", random), random)
    check_repair_and_removal(Config(inside, "codex", text), document, "mcp_servers")


@pytest.mark.parametrize(
    ("client", "content"),
    [
        ("gemini", b""),
        ("gemini", b"// nothing yet"),
        ("gemini", b"// caf\xe9\n{}"),
        ("gemini", b'{"mcpServers": {"a": 1}, "mcpServers": {}}'),
        ("codex", b""),
        ("codex", b"\xef\xbb\xbfa = nan\r\nb = 1979-05-27"),
        ("codex", b'a = """\n[mcp_servers.debug-mcp]\n""""\n[[b]]\n[c]\n[[b]]\n'),
        ("codex", b"a = '''\n[mcp_servers.debug-mcp]\n'''\n"),
        ("codex", b"a = {\n  b = 1,\n}\n"),
    ],
)
def test_unusual_files_come_back_the_same(inside, client, content):
    config = Config(inside, client, content)
    assert b"bridge" in config.after(registrations.install)
    assert config.after(registrations.uninstall) == content


def test_the_entry_follows_the_files_style(inside):
    before = '{\n\t"mcpServers": {\n\t\t"other": {} // mine\n\t}\n}\n'
    after = (
        '{\n\t"mcpServers": {\n\t\t"other": {}, // mine\n\t\t"debug-mcp": {\n'
        f'\t\t\t"command": "{COMMAND}",\n\t\t\t"args": ["bridge"]\n\t\t}}\n\t}}\n}}\n'
    )
    config = Config(inside, "gemini", before.replace("\n", "\r\n"))
    assert config.after(registrations.install).decode() == after.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("client", "before", "later"),
    [
        ("gemini", '{\n  "mcpServers": {\n    "a": {} // mine\n  }\n}\n', "// later\n"),
        ("codex", "a = 1\n", "\n# about the next table\n[b]\n"),
    ],
)
def test_uninstall_keeps_what_was_written_since_install(inside, client, before, later):
    config = Config(inside, client, before)
    config.path.write_bytes(config.after(registrations.install) + later.encode())
    assert config.after(registrations.uninstall).decode() == before + later


def test_a_write_by_the_client_during_install_is_not_lost(inside, monkeypatch):
    config = Config(inside, "gemini", '{"starts": 0}')
    write = config_files.write_atomically
    rewrites = ['{"starts": 2}', '{"starts": 1}']

    def write_while_the_client_does(*arguments):
        write(*arguments)
        if rewrites:
            config.path.write_text(rewrites.pop())

    monkeypatch.setattr(config_files, "write_atomically", write_while_the_client_does)
    config.after(registrations.install)
    assert config.value()["starts"] == 2
    assert "debug-mcp" in config.value()["mcpServers"]
    assert [path.name for path in config.path.parent.iterdir()] == ["settings.json"]


def test_install_waits_for_claudes_lock(inside, monkeypatch):
    config = Config(inside, "claude", '{"starts": 0}')
    lock = inside.home / ".claude.json.lock"
    lock.mkdir()

    def finish_the_clients_write(seconds):
        config.path.write_text('{"starts": 1}')
        lock.rmdir()

    monkeypatch.setattr(config_files.time, "sleep", finish_the_clients_write)
    config.after(registrations.install)
    assert config.value()["starts"] == 1
    assert "debug-mcp" in config.value()["mcpServers"]
    assert not lock.exists()
