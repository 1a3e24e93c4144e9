"""The editor's terminals, and the commands that the person, a task or an agent runs in them."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.jobs import Job, Jobs
from debug_mcp_daemon.debugging.output import Output

OPEN_SECONDS = 35.0
CLOSED_TERMINALS_KEPT = 4
MOST_TASKS_AWAITED = 8


@dataclass
class _Terminal:
    name: str
    output: Output


class Terminals:
    def __init__(self, window: Window, jobs: Jobs, new_output: Callable[[], Output]) -> None:
        self._window, self._editor = window, window.editor
        self._jobs, self._new_output = jobs, new_output
        self._shells: dict[int, _Terminal] = {}
        self._closed: list[Job] = []
        # The commands that are running, by id: where, and for which job.
        self._commands: dict[int, tuple[int, Job]] = {}
        # Tasks share terminals. The next command in each is the oldest of these tasks'.
        self._awaited: dict[int, deque[Job]] = defaultdict(lambda: deque(maxlen=MOST_TASKS_AWAITED))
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
        self._shells.setdefault(opened["terminal"], _Terminal(name, self._new_output()))
        await self._editor.ask("runCommand", terminal=opened["terminal"], command=command)
        return self._jobs.latest[name]  # `commandBegan` comes before the answer

    async def close(self, job: Job) -> None:
        job.finish(reason="stopped")
        if (terminal := self._named(job.name)) is not None:
            del self._shells[terminal]
            await self._editor.ask("closeTerminal", terminal=terminal)

    def expect(self, task: Job, terminal: int) -> None:
        self._awaited[terminal].append(task)

    def has_more_of(self, task: Job) -> bool:
        return self._terminal_of(task) is not None

    async def type_for(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        keys = keystrokes(text, eof, interrupt)
        await self._editor.ask("typeInTerminal", terminal=self._terminal_of(job), text=keys)

    def _terminal_of(self, job: Job) -> int | None:
        running = [terminal for terminal, other in self._commands.values() if other is job]
        running += [terminal for terminal, tasks in self._awaited.items() if job in tasks]
        return next(iter(running), None)

    def _named(self, name: str) -> int | None:
        return next((id for id, shell in self._shells.items() if shell.name == name), None)

    def _began(self, news: Json) -> None:
        id = news["terminal"]
        tasks = self._awaited.get(id)
        self._commands[news["id"]] = (id, tasks.popleft() if tasks else self._shell_command(news))

    def _shell_command(self, news: Json) -> Job:
        id, name = news["terminal"], news["name"] or "shell"
        name = f"{name} {id}" if name in self._jobs.latest else name
        shell = self._shells.setdefault(id, _Terminal(name, self._new_output()))
        if earlier := self._jobs.latest.get(shell.name):
            earlier.finish(reason="another command began")
        shell.output.write_line(f"$ {news['command']}")
        return self._jobs.track(Job("terminal", shell.name, news["command"], shell.output))

    def _printed(self, news: Json) -> None:
        if command := self._commands.get(news["id"]):
            command[1].output.write(news["text"])

    def _ended(self, news: Json) -> None:
        _, job = self._commands.pop(news["id"], (0, None))
        if job and job.kind == "terminal":
            _finish(job, news.get("exitCode"))

    def _close(self, news: Json) -> None:
        for id, (terminal, _) in list(self._commands.items()):
            if terminal == news["terminal"]:
                self._ended({**news, "id": id})
        self._awaited.pop(news["terminal"], None)
        closed = self._shells.pop(news["terminal"], None)
        if job := self._jobs.latest.get(closed.name) if closed else None:
            self._closed.append(job)
        if len(self._closed) > CLOSED_TERMINALS_KEPT:
            oldest = self._closed.pop(0)
            if self._jobs.latest.get(oldest.name) is oldest:
                del self._jobs.latest[oldest.name]


def keystrokes(text: str, eof: bool, interrupt: bool) -> str:
    return text + "\x04" * eof + "\x03" * interrupt


def _finish(job: Job, exit_code: int | None) -> None:
    if any(text for _, text in job.output.read(job.output.end)):
        job.output.write("\n")
    job.finish(exit_code, reason="the editor gave no exit code" if exit_code is None else None)
    job.output.write_line(f"[{job.outcome()}]")
