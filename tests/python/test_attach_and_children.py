import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import tools
from support.replies import values

SERVER = """
    import socket, sys
    def answer(question):
        reply = question.upper()
        return reply
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(0.05)
    print(listener.getsockname()[1], flush=True)
    while True:
        try:
            client, _ = listener.accept()
        except TimeoutError:
            continue
        with client:
            client.sendall(answer(client.recv(100)))
"""


@contextmanager
def running(sandbox, *argv):
    with subprocess.Popen(
        [sys.executable, *argv], cwd=sandbox.workspace, env=sandbox.env, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(port):
    client = socket.create_connection(("127.0.0.1", port), timeout=60)
    client.sendall(b"hi")
    return client


@pytest.mark.skipif(sys.platform != "linux", reason="attach by pid is tested on Linux")
def test_a_server_is_attached_inspected_detached_and_attached_again(sandbox, program):
    if not shutil.which("gdb"):
        tools.missing("attaching to a pid needs gdb on PATH")
    sandbox.write("server.py", SERVER)
    with running(sandbox, "server.py") as server:
        port = int(server.stdout.readline())
        for _ in range(2):
            program.call("attach_to_process", pid=server.pid, adapter="debugpy", verify_timeout=45)
            assert program.call("wait_for_stop")["reason"] == "pause"
            program.call("continue_execution", until="server.py:4", timeout=0)
            with ask(port) as client:
                assert values(program.call("wait_for_stop")["locals"])["reply"] == "b'HI'"
                assert program.call("stop_debugging")["reason"] == "detached"
                assert client.recv(100) == b"HI"
        with ask(port) as client:
            assert client.recv(100) == b"HI"


def test_attach_by_port_maps_paths_and_need_not_stop_the_service(sandbox, program):
    listen = "import debugpy; print(debugpy.listen(('127.0.0.1', 0))[1], flush=True)\n"
    remote = sandbox.write("remote/server.py", "    " + listen + SERVER.removeprefix("\n"))
    sandbox.write("src/server.py", remote.read_text())
    with running(sandbox, str(remote)) as server:
        debug_port, port = int(server.stdout.readline()), int(server.stdout.readline())
        attached = program.call(
            "attach_to_process",
            port=debug_port,
            adapter="debugpy",
            stop_on_entry=False,
            source_paths={str(remote.parent): "src"},
        )
        assert attached["state"] == "running" and "pause_pending" not in attached
        program.call("set_breakpoint", file="src/server.py", line=5)
        with ask(port) as client:
            assert program.call("wait_for_stop")["location"]["file"] == "src/server.py"
            program.call("stop_debugging")
            assert client.recv(100) == b"HI"


@pytest.mark.parametrize("method", ["spawn"] + (["fork"] if sys.platform == "linux" else []))
def test_a_breakpoint_hits_in_a_worker_and_the_program_then_finishes(sandbox, program, method):
    sandbox.write(
        "a.py",
        f"""
        import multiprocessing
        def square(n):
            return n * n
        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(sum(pool.map(square, range(5))))
        """,
    )
    stop = program.call(
        "start_debugging", program="a.py", breakpoints=["a.py:3 if n == 3"], timeout=50
    )
    assert values(stop["locals"]) == {"n": "3"}
    [worker] = [s for s in program.call("get_state")["sessions"] if s["id"] == stop["session"]]
    end = program.call("continue_execution", timeout=50)
    assert (end["session"], end["exit_code"], end["output"]) == (worker["parent"], 0, ["30"])
    assert not any("never hit" in note for note in end.get("notes", []))


def test_a_subprocess_is_a_session_and_stopping_ends_them_all(sandbox, program):
    sandbox.write("child.py", "import sys\nword = sys.argv[1]\npass\n")
    sandbox.write(
        "a.py", "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py', 'hi'])\n"
    )
    stop = program.call("start_debugging", program="a.py", breakpoints=["child.py:3"], timeout=50)
    assert values(stop["locals"]) == {"word": "'hi'"}
    program.call("stop_debugging")
    assert {session["state"] for session in program.call("get_state")["sessions"]} == {"exited"}
