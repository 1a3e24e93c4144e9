"""list_configurations: what this workspace can run, and what is running."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from debug_mcp_daemon.project.jobs import Entry
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, most_of
from debug_mcp_daemon.tools.framework.tool import MaxChars, tool
from debug_mcp_daemon.tools.views.source import shorten

COMMAND_CHARS = 100


@dataclass
class Activity:
    name: str
    command: str
    state: str
    exit_code: int | None

    def text(self) -> str:
        code = "" if self.exit_code is None else f", code {self.exit_code}"
        return f"  {self.name}: {self.command} ({self.state}{code})"


@dataclass
class Listing(Result):
    configurations: list[Entry]
    compounds: list[Entry]
    tasks: list[Entry]
    running_tasks: list[Activity]
    terminals: list[Activity]
    adapters: list[str]
    problems: list[str] | None
    more: int | None = None

    def text(self) -> str:
        lines = [
            *_entry_lines("configurations", self.configurations),
            *_entry_lines("compounds", self.compounds),
            *_entry_lines("tasks", self.tasks),
        ]
        for title, jobs in (("running tasks", self.running_tasks), ("terminals", self.terminals)):
            lines += [f"{title}:", *(job.text() for job in jobs)] if jobs else []
        if self.more:
            lines.append(f"... {self.more} more: raise max_chars")
        elif not (self.configurations or self.compounds or self.tasks or self.problems):
            lines.insert(0, "no launch configurations or tasks: use start_debugging program=")
        lines.append(f"adapters: {', '.join(self.adapters) or 'none'}")
        return "\n".join(lines + [f"problem: {problem}" for problem in self.problems or ()])

    def shrink(self) -> bool:
        """Commands go before names do."""
        for entries in (self.tasks, self.configurations):
            if any(entry.runs for entry in entries):
                entries[:] = [replace(entry, runs=None) for entry in entries]
                return True
        longest = max(self.tasks, self.compounds, self.configurations, key=len)
        cut = len(longest) - most_of(len(longest))
        del longest[len(longest) - cut :]
        self.more = (self.more or 0) + cut
        return cut > 0


@tool("read-only")
async def list_configurations(call: Call, max_chars: MaxChars = None) -> Listing:
    """The project's launch.json configurations and tasks, terminals, and usable debuggers."""
    offerings = await call.workspace.jobs.offerings(call.caller.env)

    def brief(entries: list[Entry]) -> list[Entry]:
        return [replace(e, runs=e.runs and _brief(e.runs)) for e in entries]

    def activities(kind: str) -> list[Activity]:
        return [
            Activity(job.name, _brief(job.command), job.state, job.exit_code)
            for job in call.workspace.latest_jobs().values()
            if job.kind == kind and (kind == "terminal" or job.state != "exited")
        ]

    return Listing(
        brief(offerings.configurations),
        brief(offerings.compounds),
        brief(offerings.tasks),
        activities("task"),
        activities("terminal"),
        offerings.adapters,
        offerings.problems or None,
    )


def _brief(command: str) -> str:
    return shorten(" ".join(command.split()), COMMAND_CHARS)


def _entry_lines(title: str, entries: list[Entry]) -> Iterator[str]:
    for folder, group in groupby(entries, lambda entry: entry.folder):
        yield f"{title} in folder {folder}:" if folder else f"{title}:"
        last_problem = None
        for entry in group:
            yield _line(entry)
            if entry.problem:
                yield f"    ! {'The same.' if entry.problem == last_problem else entry.problem}"
            last_problem = entry.problem


def _line(entry: Entry) -> str:
    kind = entry.type not in ("shell", "process") and entry.type
    what = [kind, entry.request != "launch" and entry.request, entry.runs]
    facts = [
        " ".join(word for word in what if word),
        " + ".join(entry.members or ()),
        entry.after and f"after {', '.join(entry.after)}",
        entry.background and "background",
    ]
    return f"  {entry.name}: {'; '.join(fact for fact in facts if fact)}".removesuffix(": ")
