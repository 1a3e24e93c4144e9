"""The editor's terminals, and the commands that the person, a task or an agent runs in them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.processes.keyboard import keystrokes
from debug_mcp_daemon.project.jobs import Job, Jobs
from debug_mcp_daemon.sessions.output import Output

OPEN_SECONDS = 35.0
SYNTAX_SECONDS = 2.0
CLOSED_TERMINALS_KEPT = 4
MOST_AWAITED = 8
# Cuts what the person has half typed, which Ctrl+Y brings back: End, then Ctrl+U.
_CLEAR_LINE = {"bash": "\x1b[F\x15", "zsh": "\x15"}
_EDITORS_MARKS = re.compile(r"\x1b\]633;[^\x07]*\x07")


@dataclass
class _Terminal:
    name: str
    output: Output
    by_user: bool


class Terminals:
    def __init__(self, window: Window, jobs: Jobs, new_output: Callable[[], Output]) -> None:
        self._window, self._editor = window, window.editor
        self._jobs, self._new_output = jobs, new_output
        self._shells: dict[int, _Terminal] = {}
        self._closed: list[Job] = []
        # The commands that are running, by id: where, and for which job.
        self._commands: dict[int, tuple[int, Job]] = {}
        # Whose the next commands in each terminal are. Their text is no guide: shells rewrite it.
        self._awaited: dict[int, deque[Job]] = defaultdict(lambda: deque(maxlen=MOST_AWAITED))
        self._editor.listeners |= {
            "commandBegan": self._began,
            "commandOutput": self._printed,
            "commandEnded": self._ended,
            "terminalClosed": self._close,
        }

    async def run(self, command: str, name: str, directory: Path) -> Job:
        cwd = self._window.editors_path(directory)
        opened = await self._editor.ask(
            "openTerminal", OPEN_SECONDS, terminal=self._named(name), name=name, cwd=cwd
        )
        terminal, shell = opened["terminal"], Path(opened["shell"])
        line, clear = await _as_typed(command, shell), _CLEAR_LINE.get(shell.stem)
        self.expect(job := self._start_job(terminal, name, command, by_user=False), terminal)
        try:
            await self._editor.ask("runCommand", terminal=terminal, command=line, clear=clear)
        except UserError as error:
            self._awaited.pop(terminal, None)
            job.finish(reason=str(error))
        return job

    async def close(self, job: Job) -> None:
        job.finish(reason="stopped")
        if (terminal := self._named(job.name)) is not None:
            del self._shells[terminal]
            await self._editor.ask("closeTerminal", terminal=terminal)

    def expect(self, job: Job, terminal: int) -> None:
        self._awaited[terminal].append(job)

    def has_more_of(self, job: Job) -> bool:
        return self._terminal_of(job) is not None

    async def type_for(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        keys = keystrokes(text, eof, interrupt)
        await self._editor.ask("typeInTerminal", terminal=self._terminal_of(job), text=keys)

    def _terminal_of(self, job: Job) -> int | None:
        running = [terminal for terminal, other in self._commands.values() if other is job]
        running += [terminal for terminal, jobs in self._awaited.items() if job in jobs]
        return next(iter(running), None)

    def _named(self, name: str) -> int | None:
        return next((id for id, shell in self._shells.items() if shell.name == name), None)

    def _began(self, news: Json) -> None:
        terminal, name = news["terminal"], news["name"] or "shell"
        name = f"{name} {terminal}" if name in self._jobs.latest else name
        if awaited := self._awaited.get(terminal):
            job = awaited.popleft()
        else:
            job = self._start_job(terminal, name, news["command"], by_user=True)
        self._commands[news["id"]] = (terminal, job)

    def _start_job(self, terminal: int, name: str, command: str, by_user: bool) -> Job:
        shell = self._shells.setdefault(terminal, _Terminal(name, self._new_output(), by_user))
        if earlier := self._jobs.latest.get(shell.name):
            earlier.finish(reason="another command began")
        shell.output.write_line(f"$ {command}")
        job = Job("terminal", shell.name, command, shell.output)
        job.by_user = by_user or shell.by_user
        return self._jobs.track(job)

    def _printed(self, news: Json) -> None:
        if command := self._commands.get(news["id"]):
            command[1].output.write(_EDITORS_MARKS.sub("", news["text"]))

    def _ended(self, news: Json) -> None:
        _, job = self._commands.pop(news["id"], (0, None))
        if job and job.kind == "terminal":
            _finish(job, news.get("exitCode"))

    def _close(self, news: Json) -> None:
        for id, (terminal, _) in list(self._commands.items()):
            if terminal == news["terminal"]:
                self._ended({**news, "id": id})
        for job in self._awaited.pop(news["terminal"], ()):
            if job.kind == "terminal":
                _finish(job, news.get("exitCode"))
        closed = self._shells.pop(news["terminal"], None)
        if closed and closed.name in self._jobs.latest:
            self._closed.append(self._jobs.latest[closed.name])
        if len(self._closed) > CLOSED_TERMINALS_KEPT:
            oldest = self._closed.pop(0)
            if self._jobs.latest.get(oldest.name) is oldest:
                del self._jobs.latest[oldest.name]


async def _as_typed(command: str, shell: Path) -> str:
    """A shell acts on tabs, line ends and `!` as they are typed, and reports no syntax error."""
    command = command.strip()
    if shell.stem not in ("bash", "zsh"):
        if not command.isprintable():
            raise BadInput(f"The editor's {shell.stem} takes one line, with no tabs. Use a script.")
        return command
    if command.isprintable() and not re.search(r"!|^#|\\$", command):
        with suppress(OSError), anyio.move_on_after(SYNTAX_SECONDS):
            checked = await anyio.run_process([shell, "-n", "-c", command], check=False)
            if not (checked.returncode or checked.stderr):
                return command
    escaped = re.sub(r"[\\'!\x00-\x1f\x7f]", lambda found: f"\\x{ord(found[0]):02x}", command)
    return f"eval $'{escaped}'"


def _finish(job: Job, exit_code: int | None) -> None:
    if job.output.read(job.output.end):
        job.output.write("\n")
    job.finish(exit_code, reason="the editor gave no exit code" if exit_code is None else None)
    job.output.write_line(f"[{job.outcome()}]")
