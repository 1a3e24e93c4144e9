"""The stop report: the answer to "what happened?", from every tool that moves a program."""

from dataclasses import dataclass

from debug_mcp_daemon.model import Raised, Value
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.views.changes import WatchedChange
from debug_mcp_daemon.tools.views.source import SourceLine, source_text
from debug_mcp_daemon.tools.views.stacks import StackEntry, ThreadGroup, stack_text
from debug_mcp_daemon.tools.views.values import assignment, tree_text


@dataclass
class Round:
    """One frame of a runaway recursion."""

    frame: int
    function: str
    locals: list[Value]
    more_locals: int | None = None


@dataclass
class Report(Result):
    session: str
    state: str
    # Why it paused, why it is still running, or who ended it.
    reason: str | None = None
    # The call's id, if this is a recording's past.
    past: str | None = None
    breakpoints: list[int] | None = None
    location: StackEntry | None = None
    thread: int | None = None
    thread_name: str | None = None
    task: str | None = None
    watched: list[WatchedChange] | None = None
    exception: Raised | None = None
    source: list[SourceLine] | None = None
    stack: list[StackEntry] | None = None
    recursion: list[Round] | None = None
    returned: Value | None = None
    # One or the other: all the locals, or what changed since this caller last saw the frame.
    locals: list[Value] | None = None
    changed: list[Value] | None = None
    more_locals: int | None = None
    pause_pending: bool | None = None
    threads: list[ThreadGroup] | None = None
    more_threads: int | None = None
    exit_code: int | None = None
    signal: str | None = None
    output: list[str] | None = None
    earlier_output: int | None = None
    notes: list[str] | None = None

    def add_note(self, note: str) -> None:
        self.notes = [*(self.notes or ()), note]

    def text(self) -> str:
        state = "in the past" if self.past else self.state
        return "\n".join([f"{self.session} {state}{self.headline()}", *self.body()])

    def headline(self) -> str:
        if self.state == "exited":
            status = None if self.exit_code is None else f"code {self.exit_code}"
            parts = [f"signal {self.signal}" if self.signal else status, self.reason]
            return f": {', '.join(filter(None, parts))}".removesuffix(": ")
        ids = ", ".join(map(str, self.breakpoints or ()))
        words = f": {self.reason} {ids}".rstrip() if self.reason else ""
        if location := self.location:
            words += f" at {location.place()}" if location.file else ""
            words += f" in {location.function}"
            words += f" ({self.past})" if self.past else ""
            words += f" (frame #{location.frame})" if location.frame else ""
        words += f", task {self.task}" if self.task and self.locals is not None else ""
        is_named = self.thread_name is not None
        return words + (f", thread {self.thread} {self.thread_name}".rstrip() if is_named else "")

    def body(self) -> list[str]:
        lines = [change.text() for change in self.watched or ()]
        if error := self.exception:
            lines.append(f"{error.type}: {error.message}".removesuffix(": "))
            lines += [f"  {cause}" for cause in error.causes]
            lines += [f"test: {error.test}"] if error.test else []
            lines += [f"request: {error.request}"] if error.request else []
        lines += source_text(self.source or [])
        if self.stack and len(self.stack) > 1:
            lines.append(f"stack: {stack_text(self.stack)}")
        for entry in self.recursion or ():
            arguments = ", ".join(f"{value.name}={value.value}" for value in entry.locals)
            arguments += f", +{entry.more_locals} more" if entry.more_locals else ""
            lines.append(f"  #{entry.frame} {entry.function}: {arguments}")
        if self.returned:
            lines.append(f"{self.returned.name} returned {self.returned.value}")
        if self.locals:
            lines += ["locals:", *tree_text(self.locals)]
        lines += _labelled("changed", [assignment(value) for value in self.changed or ()])
        if self.more_locals:
            lines.append(f"  ... {self.more_locals} more: get_variables")
        lines += [line for group in self.threads or () for line in group.text()]
        if self.more_threads:
            lines.append(f"... {plural(self.more_threads, 'more thread')}: get_stack all_threads")
        lines += output_text(self.output or [], self.earlier_output)
        return lines + [f"note: {note}" for note in self.notes or ()]

    def shrink(self) -> bool:
        variables = self.locals or self.changed or []
        if self.output and len(self.output) > max(3, len(variables)):
            cut = len(self.output) - most_of(len(self.output))
            self.output, self.earlier_output = self.output[cut:], (self.earlier_output or 0) + cut
        elif variables:
            kept = most_of(len(variables))
            self.more_locals = (self.more_locals or 0) + len(variables) - kept
            del variables[kept:]
        elif self.threads:
            self.more_threads = (self.more_threads or 0) + len(self.threads.pop().ids)
        else:
            return False
        return True


def output_text(lines: list[str], earlier: int | None) -> list[str]:
    label = f"output (after {plural(earlier, 'line')}: read_output)" if earlier else "output"
    return _labelled(label, lines)


def _labelled(label: str, lines: list[str]) -> list[str]:
    if len(lines) == 1:
        return [f"{label}: {lines[0]}"]
    return [f"{label}:", *(f"  {line}".rstrip() for line in lines)] if lines else []
