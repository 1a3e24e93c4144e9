"""A named terminal: one shell, whose directory and variables last from command to command.

The shell reads its commands from a pipe and only they read the terminal, so input that a program
leaves unread is never run. Its prompt is an invisible mark that carries the exit code.
"""

import re
import secrets
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, Terminal, open_terminal
from debug_mcp_daemon.project.jobs import Job
from debug_mcp_daemon.project.shell import find_shell
from debug_mcp_daemon.project.task_runner import finish
from debug_mcp_daemon.sessions.output import Output

# There is no screen to draw on, and nobody to turn the page.
_PLAIN = {"TERM": "dumb", "PAGER": "cat", "GIT_PAGER": "cat"}
_MARK_BYTES = 32


class NamedShell:
    terminal: Terminal

    def __init__(self, name: str, output: Output, directory: Path, env: Mapping[str, str]) -> None:
        self._name = name
        self._output = output
        self._directory = directory
        self._env = {**env, **_PLAIN}
        self._token = secrets.token_hex(8)
        self._mark = re.compile(rb"\x1b\]%s;(\d+)\x07" % self._token.encode())
        self._held = b""
        self._job: Job | None = None
        self._prompted = anyio.Event()
        self._scope = anyio.CancelScope()
        self.closed = anyio.Event()

    async def serve(
        self, supervisor: Supervisor, first_command: str, *, task_status: TaskStatus[Job]
    ) -> None:
        """Without a pseudo-terminal, the shell lasts for its first command only."""
        bash = shutil.which("bash", path=self._env.get("PATH"))
        argv = [bash, "--norc", "--noediting", "-i"] if bash else ["/bin/sh", "-i"]
        argv = argv if HAS_PTY else find_shell(self._env).argv(first_command)
        try:
            with self._scope:
                async with open_terminal(
                    supervisor, argv, self._directory, self._env, self._write, piped_input=True
                ) as self.terminal:
                    task_status.started(await self.run(first_command, self._set_up(bool(bash))))
                    self._end_command(await self.terminal.wait())
        finally:
            if self._job:
                self._job.finish(reason="stopped")
            self.closed.set()

    async def run(self, command: str, set_up: str = "") -> Job:
        self._output.write_line(f"$ {command}")
        job = self._job = Job("terminal", self._name, command, self._output)
        if HAS_PTY:
            self.terminal.discard_input()
            try:
                await self.terminal.pipe(f"{set_up}eval {shlex.quote(command)} <&1\n")
            except UserError:
                job.finish(reason="its shell has exited")
        else:
            job.notes.append(NO_PTY)
        return job

    @property
    def is_open(self) -> bool:
        return self.terminal.process.returncode is None and not self._scope.cancel_called

    async def close(self) -> None:
        self._scope.cancel()
        self.terminal.hang_up()
        await self.closed.wait()

    def _set_up(self, bash: bool) -> str:
        mark = f"\\033]{self._token};%s\\007"
        # A virtual environment adds to PS1, which bash lets us undo before each prompt.
        if bash:
            prompt = f"PS1= PROMPT_COMMAND='printf \"{mark}\" $? >/dev/tty; PS1='"
        else:
            prompt = f"PS1=$(printf '{mark}' '$?')"
        return f"unset HISTFILE; PS2= {prompt}\n"

    def _write(self, chunk: bytes) -> None:
        *parts, rest = self._mark.split(self._held + chunk)
        for text, code in zip(parts[::2], parts[1::2], strict=True):
            if self._prompted.is_set():
                self._output.write_bytes(text)
                self._end_command(int(code))
            self._prompted.set()
        # A mark may arrive in two pieces.
        start = rest.rfind(b"\x1b", -_MARK_BYTES)
        opening = f"\x1b]{self._token};".encode()
        cut = (
            start if start >= 0 and opening.startswith(rest[start:][: len(opening)]) else len(rest)
        )
        self._held = rest[cut:]
        if self._prompted.is_set() or not HAS_PTY:
            self._output.write_bytes(rest[:cut])

    def _end_command(self, exit_code: int) -> None:
        if self._job and self._job.state != "exited":
            if self._output.read(self._output.end):
                self._output.write("\n")
            finish(self._job, exit_code)
            self._output.write_line(f"[{self._job.outcome()}]")
