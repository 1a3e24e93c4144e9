"""`debug-mcp adapters`: finding debuggers, and installing js-debug from a local mirror."""

import hashlib
import io
import json
import os
import re
import subprocess
import tarfile
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from languages.story import LANGUAGES, tell
from support import debuggers
from support.sandbox import COMMAND, Sandbox

ENTRY = "js-debug/src/dapDebugServer.js"


@pytest.fixture
def bare(tmp_path):
    with closing(Sandbox(tmp_path)) as sandbox:
        yield sandbox


@pytest.fixture
def mirror():
    """Serves an archive, and gives the arguments that install it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if server.archive else 404)
            self.send_header("Content-Length", str(len(server.archive)))
            self.end_headers()
            self.wfile.write(server.archive)

    def serve(archive, sha256=None):
        server.archive = archive
        url = f"http://127.0.0.1:{server.server_port}/js-debug.tar.gz"
        digest = ["--sha256", hashlib.sha256(archive).hexdigest()] if sha256 is None else sha256
        return ["adapters", "install", "js-debug", "--url", url, *digest]

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield serve
        server.shutdown()


def packed(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def found(sandbox, **env):
    listed = json.loads(sandbox.run("adapters", "--json", env=env).stdout)["adapters"]
    return {each["name"]: each.get("location") for each in listed}


def in_a_terminal(sandbox, arguments):
    ours, theirs = os.openpty()
    env, shown = sandbox.environment({"TERM": "xterm"}), b""
    with subprocess.Popen([COMMAND, *arguments], env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
            while piece := screen.read(4096):
                shown += piece
    return shown.decode()


def test_js_debug_is_installed_with_progress_and_then_debugs(bare, mirror):
    server = debuggers.js_debug()
    files = {
        f"js-debug/src/{path.relative_to(server.parent)}": path.read_bytes()
        for path in server.parent.rglob("*")
        if path.suffix in (".js", ".wasm")
    }
    bare.env |= debuggers.environment(bare.env["PATH"])
    assert found(bare)["js-debug"] is None
    shown = in_a_terminal(bare, mirror(packed(files | {ENTRY: server.read_bytes()})))
    assert re.search(r"\d/[\d.]+ [kM]B", shown) and "Installed" in shown
    assert found(bare)["js-debug"].startswith(str(bare.state))
    language = LANGUAGES["javascript"]
    tell(bare.agent(format="json"), language, **language.install(bare))


def test_a_bad_download_leaves_the_installed_copy(bare, mirror):
    good = packed({ENTRY: b"// first"})
    assert bare.run(*mirror(good)).returncode == 0
    files = {path: path.read_bytes() for path in bare.directory.rglob("*") if path.is_file()}
    for archive, digest, said in [
        (packed({ENTRY: b"// not the pinned release"}), [], "has sha256"),
        (b"", None, "Cannot download"),
        (good[:40], None, "cannot be unpacked"),
        (packed({"README": b""}), None, "does not hold"),
        (packed({ENTRY: b"", "../../../outside": b""}), None, "cannot be unpacked"),
    ]:
        result = bare.run(*mirror(archive, digest))
        assert result.returncode == 1 and said in result.stderr
    assert files == {
        path: path.read_bytes() for path in bare.directory.rglob("*") if path.is_file()
    }


@pytest.mark.skipif(os.name == "nt", reason="its stand-ins are shell scripts")
def test_debuggers_are_found_by_version_and_in_other_tools_folders(bare):
    def put(path, text=""):
        file = bare.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{text}\n")
        file.chmod(0o755)
        return str(file)

    put("bin/lldb-dap-9")
    put("bin/gdb", "echo 'GNU gdb (Debian 13.1-3) 13.1'")
    expected = {
        "lldb": put("bin/lldb-dap-19"),
        "gdb": put("bin/gdb-15", "echo 'GNU gdb (GDB) 15.2'"),
        "delve": put("go/bin/dlv"),
        "rdbg": put(".local/share/nvim/mason/bin/rdbg"),
        "js-debug": put(f".local/share/nvim/mason/packages/js-debug-adapter/{ENTRY}"),
        "daslang": put(".vscode-server/extensions/maker.daslang-1.0/bin/daslang"),
    }
    assert found(bare, PATH=bare.home / "bin").items() >= expected.items()
