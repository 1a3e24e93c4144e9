"""A server's 500 stops at its cause."""

import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from debug_mcp_daemon.adapters.support.transports import free_port
from support import pythons
from support.replies import values
from support.sandbox import wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="gunicorn forks")
PROGRAMS = Path(__file__).with_name("programs")
WSGI = "django.core.wsgi:get_wsgi_application()"
SERVERS = {
    "django": "python manage.py runserver PORT",
    "django-forked": f"DJANGO_SETTINGS_MODULE=settings gunicorn -w2 -b127.0.0.1:PORT '{WSGI}'",
    "flask": "flask --app on_flask run --debug --port PORT",
    "flask-forked": "gunicorn -w2 --preload -b127.0.0.1:PORT on_flask:app",
    "fastapi": "uvicorn on_fastapi:app --workers 2 --port PORT",
}


class Server:
    def __init__(self, sandbox, pool):
        for name in ("django", "servers"):
            shutil.copytree(PROGRAMS / name, sandbox.workspace, dirs_exist_ok=True)
        self.port, self._pool = free_port(), pool
        self.python = pythons.with_libraries("3.13")
        self.env = {"PATH": f"{Path(self.python).parent}:{sandbox.env['PATH']}"}

    def get(self, path):
        """The status to come."""
        return self._pool.submit(wait_until, lambda: self._status(path))

    def _status(self, path):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            try:
                connection.request("GET", path)
            except ConnectionRefusedError:
                return None
            return connection.getresponse().status


@pytest.fixture
def server(sandbox):
    yield Server(sandbox, pool := ThreadPoolExecutor())
    pool.shutdown(wait=False)  # after a failure, a request waits until its session is stopped


@pytest.mark.parametrize("name", SERVERS)
def test_each_500_is_one_stop_and_a_404_is_none(server, program, name):
    def stop_for(path):
        status = server.get(path)
        stop = program.call("wait_for_stop", timeout=50)
        assert stop["exception"]["request"] == f"GET {path}"
        program.call("continue_execution", timeout=0)
        assert status.result() == 500
        return stop

    line = SERVERS[name].replace("PORT", str(server.port))
    program.call("start_debugging", command=line, env=server.env, timeout=0)
    assert server.get("/balance/missing").result() == 404
    stop = stop_for("/balance/b?full=1")
    assert (stop["exception"]["type"], values(stop["locals"])["key"]) == ("KeyError", "'b'")
    # The framework raises this one, after the handler has returned.
    assert stop_for("/bad")["location"]["function"] == "bad"
    if not name.startswith("django"):
        assert stop_for("/own")["location"]["function"] == "own"
    assert server.get("/balance/a").result() == 200


def test_a_module_with_every_exception_and_why(server, agent):
    agent.call(
        "start_debugging",
        module="uvicorn",
        args=["on_fastapi:app", "--port", str(server.port)],
        adapter_config={"python": server.python},
        break_on_exceptions="all",
        record=True,
        timeout=0,
    )
    status = server.get("/bad")
    assert "in pass_on" in agent.call("wait_for_stop", timeout=50)
    stop = agent.call("continue_execution")
    assert "ResponseValidationError" in stop and "request: GET /bad" in stop
    assert "Exception ignored" not in agent.call("read_output")
    assert re.search(r"on_fastapi.py:\d+ bad .*amount = None", agent.call("why"))
    agent.call("continue_execution", timeout=0)
    assert status.result() == 500


def test_a_forked_worker_of_a_program_outlasts_its_timeout(server, program):
    gunicorn = str(Path(server.python).with_name("gunicorn"))
    args = ["--timeout=1", f"-b127.0.0.1:{server.port}", "on_flask:app"]
    program.call("start_debugging", program=gunicorn, args=args, timeout=0)
    status = server.get("/balance/b")
    assert program.call("wait_for_stop", timeout=50)["exception"]["type"] == "KeyError"
    assert program.call("wait_for_stop", event="exited", timeout=3)["state"] == "paused"
    program.call("continue_execution", timeout=0)
    assert status.result() == 500
