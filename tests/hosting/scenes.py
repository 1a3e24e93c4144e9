"""Programs and situations that the hosting tests share."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.sandbox import is_running, wait_until

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, sockets or limits")

APP = """
    import os
    who = os.environ.get("WHO")
    where = os.path.basename(os.getcwd())
    total = 1
    total += 1
    total += 1
"""


def pause_app(sandbox, agent):
    """Stop app.py at line 4, and give the stop report."""
    sandbox.write("app.py", APP)
    return agent.call("start_debugging", program="app.py", breakpoints=["app.py:4"])


def kill(pid):
    """Kill a process and wait until its files are closed, which takes its last thread."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.kill()
        assert wait_until(lambda: not is_running(pid) and process.num_threads() <= 1)


def only_host(sandbox):
    [host] = sandbox.hosts()
    return host


def registry_file(sandbox):
    [directory] = (sandbox.state / "run").iterdir()
    return directory / "registry.json"


def configure(sandbox, text):
    sandbox.state.mkdir(exist_ok=True)
    (sandbox.state / "config.toml").write_text(text)


def on_start(sandbox, code, commands=("host",)):
    """An environment in which these subcommands run `code` first."""
    directory = sandbox.directory / "hook"
    directory.mkdir(exist_ok=True)
    hook = f"import os, sys\nif set({commands}) & set(sys.orig_argv):\n    {code}\n"
    (directory / "sitecustomize.py").write_text(hook)
    return {"PYTHONPATH": directory, "PYTHONDONTWRITEBYTECODE": "1"}


@contextmanager
def window(sandbox, folder=None, name="one", editor_pid=0):
    """A host of the window kind, as an editor would run it. It exits when its stdin closes."""
    script = Path(__file__).with_name("window_host.py")
    argv = [sys.executable, script, folder or sandbox.workspace, name, str(editor_pid)]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, env=sandbox.env, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline().strip() == b"ready"
        yield process
