import json
import os
import subprocess
import sys

import anyio
import psutil
import pytest

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_registry.paths import make_private_dir, run_dir
from support.sandbox import is_running

pytestmark = pytest.mark.anyio

STUBBORN = (
    "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(600)"
)
PARENT = """
import subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", {child!r}], stdout=subprocess.PIPE, {options})
child.stdout.readline()
print(child.pid, flush=True)
time.sleep({linger})
"""


@pytest.fixture
def spawn(sandbox, monkeypatch):
    monkeypatch.setenv("DEBUG_MCP_HOME", str(sandbox.state))
    return lambda *argv, cwd=sandbox.workspace: Supervisor().spawn(argv, cwd=cwd, env=sandbox.env)


@pytest.mark.skipif(os.name == "nt", reason="sessions and groups are POSIX's")
@pytest.mark.parametrize(
    ("options", "orphaned"),
    [
        ("", False),
        ("process_group=0, env={}", True),
        ("start_new_session=True", True),
        ("start_new_session=True, env={}", False),
    ],
)
async def test_leaving_ends_descendants_wherever_they_went(spawn, options, orphaned):
    script = PARENT.format(child=STUBBORN, options=options, linger=0 if orphaned else 600)
    with anyio.CancelScope() as scope:
        async with spawn(sys.executable, "-c", script) as process:
            grandchild = int(await process.stdout.receive())
            if orphaned:
                await process.wait()
            assert is_running(grandchild)
            scope.cancel()
    assert not is_running(grandchild)
    assert not is_running(process.pid)
    assert list((run_dir() / "processes").iterdir()) == []


async def test_a_missing_program_or_directory_is_named(spawn, tmp_path):
    with pytest.raises(UserError, match="no-such-program: it was not found"):
        async with spawn("no-such-program"):
            pass
    with pytest.raises(UserError, match="gone does not exist"):
        async with spawn(sys.executable, cwd=tmp_path / "gone"):
            pass


async def test_a_living_hosts_processes_are_not_orphans(spawn):
    async with spawn(sys.executable, "-c", "import time; time.sleep(600)") as process:
        await Supervisor().end_orphans()
        assert is_running(process.pid)


@pytest.mark.parametrize("pid_was_reused", [False, True])
def test_a_recorded_pid_is_ended_only_if_it_is_the_same_process(spawn, pid_was_reused):
    argv = [sys.executable, "-c", "input()"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True) as process:
        created = psutil.Process(process.pid).create_time() - (60 if pid_was_reused else 0)
        record = make_private_dir(run_dir() / "processes") / "0123.json"
        record.write_text(json.dumps({"version": 1, "pid": process.pid, "created": created}))
        anyio.run(Supervisor().end_orphans)
        assert is_running(process.pid) == pid_was_reused
        assert not record.exists()
        process.kill()


def test_the_lock_of_a_host_that_died_before_its_record_is_removed(spawn):
    lock = make_private_dir(run_dir() / "processes") / "0123.lock"
    lock.touch()
    anyio.run(Supervisor().end_orphans)
    assert not lock.exists()


@pytest.mark.skipif(os.name == "nt", reason="sessions and groups are POSIX's")
async def test_a_daemon_whose_mark_is_hidden_as_on_macos_is_ended_once_seen(sandbox, monkeypatch):
    monkeypatch.setenv("DEBUG_MCP_HOME", str(sandbox.state))
    script = PARENT.format(child=STUBBORN, options="start_new_session=True, env={}", linger=600)
    supervisor, argv = Supervisor(), [sys.executable, "-c", script]
    async with supervisor.spawn(argv, cwd=sandbox.workspace, env=sandbox.env) as process:
        daemon = int(await process.stdout.receive())
        supervisor.note_members()
        process.kill()
        await process.wait()
        assert is_running(daemon)
    assert not is_running(daemon)
