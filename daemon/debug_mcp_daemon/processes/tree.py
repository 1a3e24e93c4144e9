"""Finding and ending everything that one child process started."""

import os
import sys
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass

import anyio
import psutil

from debug_mcp_registry.launch import TREE_VARIABLE

TERMINATE_SECONDS = 0.5
KILL_SECONDS = 3.0


@dataclass
class ProcessTree:
    # Descendants inherit this, which identifies them after they leave both parent and session.
    mark: str
    # The first process, which leads a session of its own. Unknown until it has started.
    pid: int | None = None
    created: float | None = None
    # Processes that were there before the tree, and so need no look.
    elders: Set[int] = frozenset()
    # Read from the record of a host that died, perhaps long ago.
    inherited: bool = False
    # Earlier members. macOS hides the environment, and so the mark, of some programs.
    seen: Set[psutil.Process] = frozenset()

    async def end(self) -> None:
        """Terminate every member, then kill those that remain and any they started meanwhile."""
        members = self.members()
        for process in members:
            with suppress(psutil.Error):
                process.terminate()
        await _wait_until_gone(members, TERMINATE_SECONDS)
        with anyio.move_on_after(KILL_SECONDS):
            while members and (members := [*filter(_is_alive, {*members, *self.members()})]):
                for process in members:
                    with suppress(psutil.Error):
                        process.kill()
                await anyio.sleep(0.002)

    def members(self) -> list[psutil.Process]:
        parents: dict[psutil.Process, int] = {}
        for pid in psutil.pids():
            if pid not in self.elders or self._in_session(pid):
                with suppress(psutil.Error):
                    process = psutil.Process(pid)
                    # macOS makes a debugger the parent of what it attaches to, which is older.
                    if pid != os.getpid() and not self._predates_tree(process):
                        parents[process] = process.ppid()

        found = {each.pid for each in parents if self._is_first(each) or self._is_marked(each)}
        found |= {each.pid for each in parents if each in self.seen}
        # The session bears the first process's pid, which a stranger may have by now.
        may_be_strangers = self.inherited or any(each.pid == self.pid for each in parents)
        if not may_be_strangers or any(map(self._in_session, found)):
            found |= {each.pid for each in parents if self._in_session(each.pid)}
        while children := {each.pid for each in parents if parents[each] in found} - found:
            found |= children
        return [each for each in parents if each.pid in found and _is_alive(each)]

    def _predates_tree(self, process: psutil.Process) -> bool:
        if self.created is None or process.create_time() >= self.created:
            return False
        return not self._is_marked(process)  # creation times shift when the clock is set

    def _is_first(self, process: psutil.Process) -> bool:
        return process.pid == self.pid and process.create_time() == self.created

    def _is_marked(self, process: psutil.Process) -> bool:
        try:
            return process.environ().get(TREE_VARIABLE) == self.mark
        except (psutil.Error, OSError):
            return False

    def _in_session(self, pid: int) -> bool:
        if sys.platform == "win32":
            return False
        try:
            return os.getsid(pid) == self.pid
        except OSError:
            return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def _wait_until_gone(processes: list[psutil.Process], seconds: float) -> None:
    with anyio.move_on_after(seconds):
        while any(map(_is_alive, processes)):  # noqa: ASYNC110 - only a parent is told of an exit
            await anyio.sleep(0.002)
