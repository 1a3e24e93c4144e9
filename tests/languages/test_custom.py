"""bash-dap, by settings alone. The story tells it on stdio; here it is behind a socket."""

import json
import subprocess
import sys

import pytest

from languages.story import LANGUAGES, tell
from support import tools

# Prints its port, and becomes bash-dap for the first client.
SERVER = """
import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print(listener.getsockname()[1], flush=True)
client, _ = listener.accept()
os.dup2(client.fileno(), 0)
os.dup2(client.fileno(), 1)
os.execvp("bash-dap", ["bash-dap"])
"""
BASH = LANGUAGES["bash"]


def define(sandbox, table):
    (sandbox.state / "config.toml").write_text(f'[adapters.shell]\nsuffixes = [".sh"]\n{table}\n')


def test_a_server_that_the_host_starts(sandbox, agent):
    define(sandbox, f"command = {json.dumps([sys.executable, '-c', SERVER, '${port}'])}")
    tell(agent, BASH, **BASH.install(sandbox))


def test_a_server_that_already_listens(sandbox, agent):
    argv = [sys.executable, "-c", SERVER, "0"]
    with subprocess.Popen(argv, env=sandbox.env, stdout=subprocess.PIPE) as server:
        try:
            define(sandbox, f"port = {int(server.stdout.readline())}")
            tell(agent, BASH, **BASH.install(sandbox))
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("", "needs a command, or the port"),
        ('comand = "bash-dap"', "Did you mean command?"),
        ('port = "80"', "must be a number"),
        ("command = []", "must be a path, or a list of words"),
        ('command = "no-such-dap"', "no-such-dap, the command in [adapters.shell], was not found"),
        ('command = ["false", "${port}"]', "false exited with code 1"),
    ],
)
def test_a_mistake_in_its_table_is_named(sandbox, agent, table, said):
    define(sandbox, table)
    assert said in agent.fails("start_debugging", **BASH.install(sandbox))


def test_the_recipes_in_the_docs_are_valid_settings(sandbox):
    page = (tools.CHECKOUT / "docs/languages.md").read_text()
    recipes = [block.partition("```")[0] for block in page.split("```toml\n")[1:]]
    (sandbox.state / "config.toml").write_text("\n".join(recipes))
    found = json.loads(sandbox.run("adapters", "--json").stdout)["adapters"]
    assert {"netcoredbg", "php"} <= {each["name"] for each in found}
    assert all("was not found" in each.get("problem", "was not found") for each in found)
