"""Each `type` of launch.json, as its editor's template writes it, on the real debugger."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import debuggers, tools
from support.replies import values


@pytest.fixture(scope="module", autouse=True)
def equipped(shared_sandbox):
    debuggers.equip(shared_sandbox)
    shared_sandbox.env["GOFLAGS"] = "-buildvcs=false"


def require(program):
    if not shutil.which(program):
        tools.missing(f"{program} is not installed")


@pytest.fixture
def stop_at(client):
    """Start the configuration, and give the locals at a breakpoint."""

    def start(place, name="app", **arguments):
        stop = client.call(
            "start_debugging", configuration=name, breakpoints=[place], timeout=50, **arguments
        )
        if stop["state"] == "running":  # a compiler with a cold cache
            stop = client.call("wait_for_stop", timeout=50)
        assert stop["state"] == "paused", stop
        assert f"{stop['location']['file']}:{stop['location']['line']}" == place
        assert not [note for note in stop.get("notes", ()) if "adapter_config" in note]
        return values(stop["locals"])

    return start


@pytest.fixture
def compiled(sandbox, tasks):
    require("gcc")
    sandbox.write(
        "src/sum.c",
        """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int total = 0;
            scanf("%d", &total);
            total += atoi(argv[1]) + atoi(getenv("EXTRA"));
            return total;
        }
        """,
    )
    args = ["-fdiagnostics-color=always", "-g", "${fileDirname}/*.c", "-o", "${fileDirname}/sum"]
    tasks({"type": "cppbuild", "label": "compile", "command": "gcc", "args": args})
    return {"preLaunchTask": "compile", "cwd": "${fileDirname}"}


def test_every_entry_of_a_project_resolves_or_says_what_it_lacks(sandbox, agent):
    shop = Path(__file__).with_name("shop")
    shutil.copytree(shop, sandbox.workspace, dirs_exist_ok=True)
    lines = agent.call("list_configurations").splitlines()
    expected = (shop / "listing.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("adapters: ")] == expected


def test_cppdbg_compiles_and_stops_in_one_call(sandbox, launches, compiled, stop_at, client):
    sandbox.write("src/in.txt", "100")
    setup = ["-enable-pretty-printing", "-gdb-set print elements 77"]
    launches(
        compiled
        | {"type": "cppdbg", "program": "${fileDirname}/${fileBasenameNoExtension}"}
        | {"args": ["20", "<", "in.txt"], "environment": [{"name": "EXTRA", "value": "3"}]}
        | {"MIMode": "gdb", "miDebuggerPath": "/usr/bin/gdb", "externalConsole": False}
        | {"setupCommands": [{"text": text, "ignoreFailures": True} for text in setup]}
    )
    assert stop_at("src/sum.c:7", program="src/sum.c")["total"] == "123"
    asked = {"expression": "show print elements", "context": "repl"}
    assert "77" in str(client.call("dap_request", command="evaluate", arguments=asked))


@pytest.mark.parametrize(
    "keys",
    [
        {"type": "lldb-dap", "program": "sum", "args": ["20"], "env": ["EXTRA=3"]},
        {"type": "gdb", "target": "./sum", "arguments": "20", "env": {"EXTRA": "3"}},
    ],
    ids=lambda keys: keys["type"],
)
def test_other_native_types(launches, compiled, stop_at, keys):
    launches(compiled | keys)
    assert stop_at("src/sum.c:7", program="src/sum.c", stdin="100")["total"] == "123"


def test_lldb_debugs_what_cargo_builds(sandbox, launches, stop_at, client):
    require("cargo")
    sandbox.write("Cargo.toml", '[package]\nname = "my-app"\nversion = "0.1.0"\nedition = "2021"')
    source = "fn main() {}\n#[test]\nfn sums() {\n    let n = %s;\n    assert_eq!(n, 5);\n}"
    cargo = {"args": ["test", "--bin=my-app"], "filter": {"name": "my-app", "kind": "bin"}}
    launches(
        {"type": "lldb", "cargo": cargo, "program": "${cargo:program}", "sourceLanguages": ["rust"]}
    )
    sandbox.write("src/main.rs", source % "nothing")
    assert "cannot find value" in client.fails("start_debugging", configuration="app", timeout=50)
    sandbox.write("src/main.rs", source % "5")
    assert stop_at("src/main.rs:5")["n"] == "5"


def test_go_in_auto_mode_takes_the_package_of_the_file(sandbox, launches, stop_at):
    sandbox.write("go.mod", "module app\ngo 1.20")
    source = 'package main\nimport "os"\nfunc main() {\n who := os.Getenv("WHO")\n println(who)\n}'
    sandbox.write("cmd/main.go", source)
    sandbox.write("dev.env", "WHO=ada")
    launches(
        {"type": "go", "mode": "auto", "program": "${fileDirname}", "showLog": True}
        | {"envFile": "${workspaceFolder}/dev.env"}
    )
    assert stop_at("cmd/main.go:5", program="cmd/main.go")["who"] == '"ada"'


def test_go_tests_take_cwd_and_the_editors_build_settings(sandbox, launches, stop_at):
    sandbox.write("go.mod", "module app\ngo 1.20")
    sandbox.write("data/name", "ada")
    sandbox.write(".vscode/settings.json", '{"go.buildTags": "slow"}')
    sandbox.write("cart/slow.go", '//go:build slow\npackage cart\nconst file = "name"')
    sandbox.write(
        "cart/a_test.go",
        'package cart\nimport ("os"; "testing")\nfunc TestA(t *testing.T) {\n'
        " data, _ := os.ReadFile(file)\n who := string(data)\n t.Log(who)\n}",
    )
    launches({"type": "go", "mode": "test", "program": "cart", "cwd": "${workspaceFolder}/data"})
    assert stop_at("cart/a_test.go:6")["who"] == '"ada"'


def test_codelldb_attaches_by_program_and_says_where_output_goes(sandbox, launches, client):
    require("gcc")
    sandbox.write("idle.c", "#include <unistd.h>\nint main(void) { for (;;) pause(); }")
    subprocess.run(["gcc", "-g", "idle.c", "-o", "idle"], cwd=sandbox.workspace, check=True)
    launches({"type": "lldb", "program": "idle", "stdio": [None, "log"], "stopOnEntry": True})
    stop = client.call("start_debugging", configuration="app", timeout=50)
    assert "output is not sent to log: use read_output" in stop["notes"]
    client.call("stop_debugging")

    launches({"type": "lldb", "request": "attach", "program": "idle", "stopOnEntry": True})
    assert "No process runs" in client.fails("start_debugging", configuration="app")
    with subprocess.Popen([sandbox.workspace / "idle"]) as idle:
        try:
            assert (
                client.call("start_debugging", configuration="app", timeout=50)["state"] == "paused"
            )
            assert client.call("get_state")["sessions"][-1]["pid"] == idle.pid
            client.call("stop_debugging")
        finally:
            idle.kill()


def test_rdbg_runs_a_script_through_its_command(sandbox, launches, stop_at):
    sandbox.write("bin/spec", "load ARGV.shift")
    sandbox.write("app.rb", "word = ARGV[0]\nputs word")
    launches({"type": "rdbg", "command": "bin/spec", "script": "${file}", "args": ["a b"]})
    assert stop_at("app.rb:2", program="app.rb")["word"] == '"a b"'


def test_node_with_its_program_among_the_runtime_args(sandbox, launches, stop_at):
    sandbox.write("runner.js", "const word = process.argv[2];\nconsole.log(word);")
    options = ["--inspect-brk", "${workspaceRoot}/runner.js", "--runInBand"]
    launches({"type": "pwa-node", "runtimeArgs": options, "port": 9229})
    assert stop_at("runner.js:2")["word"] == "'--runInBand'"


def test_a_compound_of_a_python_server_and_a_node_client(sandbox, launches, client):
    sandbox.write(
        "server.py",
        """
        import pathlib, socket
        with socket.create_server(("127.0.0.1", 0)) as server:
            pathlib.Path("port.new").write_text(str(server.getsockname()[1]))
            pathlib.Path("port.new").rename("port")
            connection, _ = server.accept()
            question = connection.recv(100).decode()
            connection.sendall(question.upper().encode())
            server.accept()
        """,
    )
    sandbox.write(
        "client.js",
        """
        const fs = require("fs");
        const poll = setInterval(() => {
          if (!fs.existsSync("port")) return;
          clearInterval(poll);
          const socket = require("net").connect(+fs.readFileSync("port"), "127.0.0.1");
          socket.on("data", (data) => {
            const answer = data.toString();
            console.log(answer);
          }).write("ping");
        }, 20);
        """,
    )
    launches(
        {"name": "server", "program": "server.py"},
        {"name": "client", "type": "node", "program": "${workspaceFolder}/client.js"},
        compounds=[{"name": "both", "configurations": ["server", "client"]}],
    )
    places = ["server.py:7", "client.js:8"]
    server = client.call("start_debugging", configuration="both", breakpoints=places, timeout=50)
    assert values(server["locals"])["question"] == "'ping'"
    node = client.call("continue_execution", timeout=50)
    assert values(node["locals"])["answer"] == "'PING'"
    assert client.call("stop_debugging", session=server["session"])["state"] == "exited"
    assert "4" in str(client.call("evaluate", expression="answer.length"))
    client.call("stop_debugging")
    assert {session["state"] for session in client.call("get_state")["sessions"]} == {"exited"}
