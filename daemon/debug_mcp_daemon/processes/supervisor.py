"""Starts child processes, and sees that neither they nor their descendants are left behind."""

import logging
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

import anyio
import psutil
from anyio.abc import Process

from debug_mcp_daemon.processes import ledger
from debug_mcp_daemon.processes.tree import ProcessTree
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.launch import TREE_VARIABLE

if sys.platform == "win32":
    from debug_mcp_daemon.processes import job

    # Suspended, so that it is in its job before it can start anything.
    CREATION_FLAGS = (
        job.CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    )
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
        with ledger.owning(tree.mark), ExitStack() as confinement:
            ledger.record(tree)  # first by its mark alone, in case we are killed as it starts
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
                raise UserError(_explain(error, argv[0], cwd)) from error
            try:
                tree.pid, self._trees[process] = process.pid, tree
                with suppress(psutil.Error):
                    tree.created = psutil.Process(process.pid).create_time()
                ledger.record(tree)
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

    async def end_orphans(self) -> None:
        """End the processes of every host that died without doing so."""
        async with anyio.create_task_group() as group:
            for mark in ledger.recorded_marks():
                group.start_soon(_end_if_orphaned, mark)


async def _end_if_orphaned(mark: str) -> None:
    with ledger.owning(mark) as orphaned, anyio.CancelScope(shield=True):
        if orphaned:
            tree = ledger.read(mark)
            logger.info("Ending process %s and its descendants: their host died", tree.pid)
            await tree.end()


def _explain(error: Exception, program: str, cwd: Path) -> str:
    if not cwd.is_dir():
        return f"The working directory {cwd} does not exist. Give one that does."
    if isinstance(error, FileNotFoundError):
        return f"Cannot run {program}: it was not found. Install it, or give its full path."
    if isinstance(error, PermissionError):
        return f"Cannot run {program}: it is not executable. Check its path and permissions."
    return f"Cannot run {program}: {error}."
