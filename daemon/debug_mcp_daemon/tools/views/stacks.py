"""Stacks, with library frames and repeats folded, and identical threads grouped."""

import re
from dataclasses import dataclass
from itertools import groupby

from debug_mcp_daemon.model import Frame, Stop, Thread, first_user_frame
from debug_mcp_daemon.model.folding import runs
from debug_mcp_daemon.source import lines_or_none
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import plural
from debug_mcp_daemon.tools.views.source import SourceLine, excerpt, source_text

_THREADS_NAMED = 4
# How runtimes deliver a failure. The frame below these is where it arose.
_FAILING = re.compile(
    r"runtime\.|<?(std|core)::(panic|sys|rt\b)|(__rustc::)?rust_|_*(GI_+)?(pthread_kill|raise|abort)"
    r"|__cxa_|__assert|__gnu_cxx::__verbose|__cxxabiv1|std::terminate|_*(libc_message|malloc_printerr)"
)


@dataclass
class StackEntry:
    frame: int
    function: str | None = None
    file: str | None = None
    line: int | None = None
    # In place of a location: `library`, `repeats` (of the `period` frames above), `more`, or
    # `unread` for any that lie beyond the last one read.
    folded: str | None = None
    count: int | None = None
    period: int | None = None

    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""

    def text(self) -> str:
        if self.folded == "unread":
            return f"any from #{self.frame} on not read"
        if self.count is None:
            return f"#{self.frame} {self.function} {self.place()}".rstrip()
        span = f"#{self.frame}" + (f"-{self.frame + self.count - 1}" if self.count > 1 else "")
        if self.period:
            what = "frame" if self.period == 1 else f"{self.period} frames"
            return f"{span} the same {what} {self.count // self.period} more times"
        return f"{span} in libraries" if self.folded == "library" else f"{span} not shown"


def entry_for(call: Call, index: int, frame: Frame) -> StackEntry:
    if frame.path is None:
        return StackEntry(index, frame.function)
    return StackEntry(index, frame.function, call.show(frame.path), frame.line)


def fold(
    call: Call, frames: list[Frame], limit: int, libraries: bool = False, kept: int | None = None
) -> list[StackEntry]:
    """The frame `kept` is shown with its place, even in a library."""
    entries = []
    for run in runs(frames):
        end = run.start + run.period
        entries += [entry_for(call, index, frames[index]) for index in range(run.start, end)]
        if run.rounds > 1:
            count = run.size - run.period
            entries.append(StackEntry(end, folded="repeats", count=count, period=run.period))
    if not libraries and not _is_foreign(frames):
        entries = _fold_libraries(entries, frames, kept)
    if len(entries) > limit:
        first = entries[limit].frame
        entries[limit:] = [StackEntry(first, folded="more", count=len(frames) - first)]
    if frames and frames[-1].is_last_read:
        entries.append(StackEntry(len(frames), folded="unread"))
    return entries


def _is_foreign(frames: list[Frame]) -> bool:
    return all(frame.library for frame in frames)


def telling_frame(stop: Stop) -> int | None:
    """The frame that a library's failure arose in, or that a stop was aimed at."""
    if not stop.exception:
        return stop.focus
    for index, frame in enumerate(stop.frames[: stop.focus]):
        if frame.path and not _FAILING.match(frame.function) and lines_or_none(frame.path):
            return index
    return None


def _fold_libraries(
    entries: list[StackEntry], frames: list[Frame], kept: int | None
) -> list[StackEntry]:
    def is_library(entry: StackEntry) -> bool:
        members = frames[entry.frame :][: entry.count or 1]
        return entry.frame != kept and all(frame.library for frame in members)

    folded, first_own = [], first_user_frame(frames)
    for library, group in groupby(entries, is_library):
        members = list(group)
        if not library:
            folded += members
            continue
        first, last = members[0].frame, members[-1].frame + (members[-1].count or 1) - 1
        # At the top of the stack, the call that the program made says what it is waiting for.
        called = [StackEntry(last, frames[last].function)] if last + 1 == first_own else []
        if count := last - first + 1 - len(called):
            folded.append(StackEntry(first, folded="library", count=count))
        folded += called
    return folded


def stack_text(entries: list[StackEntry]) -> str:
    return ", ".join(entry.text() for entry in entries)


@dataclass
class ThreadGroup:
    """Threads, goroutines or tasks with the same stack."""

    ids: list[int]
    names: list[str]
    stack: list[StackEntry]
    source: SourceLine | None = None
    waiting: str | None = None

    def text(self) -> list[str]:
        pairs = zip(self.ids[:_THREADS_NAMED], self.names, strict=False)
        who = ", ".join(f"{id} {name}".rstrip() for id, name in pairs)
        if len(self.ids) > 1:
            others = ", ..." if len(self.ids) > _THREADS_NAMED else ""
            who = f"{plural(len(self.ids), 'thread')} ({who}{others})"
        else:
            who = f"thread {who}"
        waiting = f" {self.waiting}" if self.waiting else ""
        head = f"{who}{waiting}: {stack_text(self.stack)}".removesuffix(": ")
        return [head, *source_text([self.source] if self.source else [])]


def group_threads(
    call: Call, threads: list[Thread], limit: int, libraries: bool = False, stop: Stop | None = None
) -> list[ThreadGroup]:
    """Those in the user's code come first."""
    alike: dict[object, list[Thread]] = {}
    for thread in threads:
        alike.setdefault((tuple(thread.frames), thread.waiting), []).append(thread)
    groups = []
    for members in sorted(alike.values(), key=lambda members: _is_foreign(members[0].frames)):
        frames = members[0].frames
        kept = telling_frame(stop) if stop and stop.frames is frames else None
        group = ThreadGroup(
            [thread.id for thread in members],
            [thread.name for thread in members[:_THREADS_NAMED]],
            fold(call, frames, limit, libraries, kept),
            waiting=members[0].waiting,
        )
        if len(threads) > 1 and len(frames) > 1 and not libraries and _is_foreign(frames):
            rest = StackEntry(1, folded="library", count=len(frames) - 1)
            group.stack = [StackEntry(0, frames[0].function), rest]
            group.stack += [StackEntry(len(frames), folded="unread")] * frames[-1].is_last_read
        elif frames:
            frame = frames[first_user_frame(frames)]
            group.source = next(iter(excerpt(call.lines(frame.path), [frame.line], 0)), None)
        groups.append(group)
    return groups
