"""The editor's terminals, and the commands that the person or an agent runs in them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.jobs import Job, Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_registry.errors import UserError

OPEN_SECONDS = 25.0
DRAIN_SECONDS = 2.0
CLOSED_TERMINALS_KEPT = 8


@dataclass
class _Terminal:
    name: str
    output: Output


@dataclass
class _Tap:
    shell: int
    write: Callable[[str], None]
    ended: anyio.Event


class Terminals:
    def __init__(
        self,
        window: Window,
        jobs: Jobs,
        new_output: Callable[[], Output],
        task_in: Callable[[str], Job | None],
    ) -> None:
        self._window, self._editor = window, window.editor
        self._jobs, self._new_output, self._task_in = jobs, new_output, task_in
        self._open: dict[int, _Terminal] = {}
        self._closed: list[Job] = []
        # The commands that are running, by id: where, and for which job.
        self._commands: dict[int, tuple[int, Job]] = {}
        self._pids: dict[int, int | None] = {}
        self._taps: dict[object, _Tap] = {}
        self._editor.listeners |= {
            "commandBegan": self._began,
            "commandOutput": self._printed,
            "commandEnded": self._ended,
            "terminalProcess": lambda news: self._pids.update({news["terminal"]: news.get("pid")}),
            "terminalClosed": self._close,
        }

    async def run(self, command: str, name: str, directory: Path) -> Job:
        cwd = self._window.editors_path(directory)
        opened = await self._editor.ask(
            "openTerminal", OPEN_SECONDS, terminal=self._named(name), name=name, cwd=cwd
        )
        self._open.setdefault(opened["terminal"], _Terminal(name, self._new_output()))
        await self._editor.ask("runCommand", terminal=opened["terminal"], command=command)
        return self._jobs.latest[name]  # `commandBegan` comes before the answer

    async def close(self, job: Job) -> None:
        if (terminal := self._named(job.name)) is not None:
            await self._editor.ask("closeTerminal", terminal=terminal)
            del self._open[terminal]
        job.finish(reason="stopped")

    def is_reading(self, job: Job) -> bool:
        return any(other is job for _, other in self._commands.values())

    async def type_for(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        running = (terminal for terminal, other in self._commands.values() if other is job)
        await self._type(next(running, self._named(job.name)), text, eof, interrupt)

    async def type_for_process(self, shell: int, text: str, eof: bool, interrupt: bool) -> None:
        running = (terminal for terminal, pid in self._pids.items() if pid == shell)
        await self._type(next(running, None), text, eof, interrupt)

    def tap(self, shell: int, write: Callable[[str], None], owner: object) -> None:
        """Copy the output of the terminal whose shell has this pid."""
        self._taps[owner] = _Tap(shell, write, anyio.Event())

    def untap(self, owner: object) -> None:
        self._taps.pop(owner, None)

    async def drain(self, owner: object) -> None:
        """A terminal's output trails the news that its program has ended."""
        if tap := self._taps.get(owner):
            with anyio.move_on_after(DRAIN_SECONDS):
                await tap.ended.wait()

    async def _type(self, terminal: int | None, text: str, eof: bool, interrupt: bool) -> None:
        if terminal is None:
            raise UserError("Its terminal has closed, or has no shell integration.")
        keys = text + "\x04" * eof + "\x03" * interrupt
        await self._editor.ask("typeInTerminal", terminal=terminal, text=keys)

    def _named(self, name: str) -> int | None:
        return next((id for id, terminal in self._open.items() if terminal.name == name), None)

    def _began(self, news: Json) -> None:
        id = news["terminal"]
        job = None if id in self._open else self._task_in(news["name"])
        if job is None:
            name = news["name"] or "terminal"
            name = f"{name} {id}" if name in self._jobs.latest else name
            terminal = self._open.setdefault(id, _Terminal(name, self._new_output()))
            if earlier := self._jobs.latest.get(terminal.name):
                earlier.finish(reason="another command began")
            terminal.output.write_line(f"$ {news['command']}")
            job = self._jobs.track(Job("terminal", terminal.name, news["command"], terminal.output))
        self._commands[news["id"]] = (id, job)

    def _printed(self, news: Json) -> None:
        if command := self._commands.get(news["id"]):
            terminal, job = command
            job.output.write(news["text"])
            for tap in self._taps_on(terminal):
                tap.write(news["text"])

    def _taps_on(self, terminal: int) -> list[_Tap]:
        return [tap for tap in self._taps.values() if tap.shell == self._pids.get(terminal)]

    def _ended(self, news: Json) -> None:
        terminal, job = self._commands.pop(news["id"], (0, None))
        for tap in self._taps_on(terminal):
            tap.ended.set()
        if job and job.kind == "terminal":
            _finish(job, news.get("exitCode"))

    def _close(self, news: Json) -> None:
        for id, (terminal, _) in list(self._commands.items()):
            if terminal == news["terminal"]:
                self._ended({**news, "id": id})
        self._pids.pop(news["terminal"], None)
        closed = self._open.pop(news["terminal"], None)
        if job := self._jobs.latest.get(closed.name) if closed else None:
            self._closed.append(job)
        if len(self._closed) > CLOSED_TERMINALS_KEPT:
            oldest = self._closed.pop(0)
            if self._jobs.latest.get(oldest.name) is oldest:
                del self._jobs.latest[oldest.name]


def _finish(job: Job, exit_code: int | None) -> None:
    if any(text for _, text in job.output.read(job.output.end)):
        job.output.write("\n")
    job.finish(exit_code, reason="the editor gave no exit code" if exit_code is None else None)
    job.output.write_line("[ended]" if exit_code is None else f"[exit {exit_code}]")
