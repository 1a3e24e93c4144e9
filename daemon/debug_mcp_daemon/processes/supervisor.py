"""Starts child processes, and sees that neither they nor their descendants are left behind."""

import logging
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio
import psutil
from anyio.abc import Process

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.processes import process_records
from debug_mcp_daemon.processes.tree import ProcessTree
from debug_mcp_registry.launch import TREE_VARIABLE

if sys.platform == "win32":
    from debug_mcp_daemon.processes import job, windows_console

    # Suspended, so that it is in its job before it can start anything.
    CREATION_FLAGS = job.CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
    windows_console.let_children_hear_interrupts()
else:
    CREATION_FLAGS = 0

CLOSE_SECONDS = 1.0
SURVIVOR_POLL_SECONDS = 10.0

logger = logging.getLogger(__name__)


class Supervisor:
    def __init__(self) -> None:
        self._trees: dict[Process, ProcessTree] = {}

    @asynccontextmanager
    async def spawn(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: int = DEVNULL,
        stdout: int = PIPE,
        stderr: int = PIPE,
    ) -> AsyncIterator[Process]:
        """Run `argv` in a session of its own. Leaving the block ends all that it started."""
        tree = ProcessTree(mark=os.urandom(8).hex(), elders=frozenset(psutil.pids()))
        # Another host's search for orphans may come to the new lock first, and briefly hold it.
        with process_records.owning(tree.mark, wait=5), ExitStack() as confinement:
            process_records.record(tree)  # by its mark alone, should we be killed meanwhile
            try:
                with anyio.CancelScope(shield=True):
                    process = await anyio.open_process(
                        argv,
                        cwd=cwd,
                        env={**env, TREE_VARIABLE: tree.mark},
                        stdin=stdin,
                        stdout=stdout,
                        stderr=stderr,
                        start_new_session=True,
                        creationflags=CREATION_FLAGS,
                    )
            except (OSError, ValueError) as error:
                raise Refused(_explain(error, argv[0], cwd, env)) from error
            try:
                tree.pid, self._trees[process] = process.pid, tree
                with suppress(psutil.Error):
                    tree.created = psutil.Process(process.pid).create_time()
                process_records.record(tree)
                if sys.platform == "win32":
                    confinement.enter_context(job.confined(process.pid))
                    psutil.Process(process.pid).resume()
                yield process
            finally:
                del self._trees[process]
                with anyio.CancelScope(shield=True):
                    await tree.end()
                    confinement.close()
                    with anyio.move_on_after(CLOSE_SECONDS):
                        await process.aclose()

    async def until_all_end(self, process: Process) -> None:
        """Wait, within `spawn`, for all that `process` started."""
        while self._trees[process].members():  # noqa: ASYNC110 - only a parent is told of an exit
            await anyio.sleep(SURVIVOR_POLL_SECONDS)

    def left_behind_by(self, process: Process) -> list[psutil.Process]:
        """Within `spawn`: what it started that is no longer beneath it."""
        members, beneath = self._trees[process].members(), {process.pid}
        with suppress(psutil.Error):
            if process.returncode is None:
                beneath |= {each.pid for each in psutil.Process(process.pid).children(True)}
        return [member for member in members if member.pid not in beneath]

    def note_members(self) -> None:
        """Those that are seen now stay known, though they leave their parent and session."""
        for tree in self._trees.values():
            tree.seen = frozenset(tree.members())

    async def end_orphans(self) -> None:
        """End the processes of every host that died without doing so."""
        async with anyio.create_task_group() as group:
            for mark in process_records.recorded_marks():
                group.start_soon(_end_if_orphaned, mark)


async def _end_if_orphaned(mark: str) -> None:
    with process_records.owning(mark) as orphaned, anyio.CancelScope(shield=True):
        if orphaned:
            tree = process_records.read(mark)
            logger.info("Ending process %s and its descendants: their host died", tree.pid)
            await tree.end()


def signal_name(exit_code: int) -> str | None:
    try:
        return signal.Signals(-exit_code).name if exit_code < 0 else None
    except ValueError:
        return f"signal {-exit_code}"


def describe_exit(exit_code: int) -> str:
    name = signal_name(exit_code)
    return f"was killed by {name}" if name else f"exited with code {exit_code}"


def _explain(error: Exception, program: str, cwd: Path, env: Mapping[str, str]) -> str:
    if not cwd.is_dir():
        return f"The working directory {cwd} does not exist. Give one that does."
    if isinstance(error, FileNotFoundError):
        named = program if Path(program).name == program else str(cwd / program)
        if shutil.which(named, path=env.get("PATH")):
            return f"Cannot run {program}: the interpreter or loader that it names was not found."
        return f"Cannot run {program}: it was not found. Install it, or give its full path."
    if isinstance(error, PermissionError):
        return f"Cannot run {program}: it is not executable. Check its path and permissions."
    return f"Cannot run {program}: {error}."
