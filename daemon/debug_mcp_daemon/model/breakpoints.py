"""A breakpoint as it was asked for, and as one debugger took it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(eq=False)
class Breakpoint:
    id: int = 0
    # One place: a line of a file, a function, or a variable.
    path: Path | None = None
    line: int = 0
    function: str | None = None
    variable: str | None = None
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None
    enabled: bool = True
    # The text of the line before, the line, and the line after, to find it again after an edit.
    anchor: list[str] = field(default_factory=list)
    # The person made it, in an editor.
    by_user: bool = False
    # It belongs to one launch, and not to the workspace.
    scoped: bool = False
    # Only somewhere to run to: it is removed at the next stop.
    once: bool = False
    # A trace's: expressions whose values go to `record` at each hit, instead of a stop.
    watch: tuple[str, ...] = ()
    record: Callable[[list[str]], None] | None = None

    @property
    def options(self) -> tuple[object, ...]:
        return self.enabled, self.condition, self.hit_condition, self.log_message

    @property
    def has_options(self) -> bool:
        return bool(self.condition or self.hit_condition or self.log_message or self.watch)


@dataclass(eq=False)
class BoundBreakpoint:
    breakpoint: Breakpoint
    # The line asked for. The running program keeps its lines when the file is edited.
    asked: int
    line: int = 0
    verified: bool = False
    message: str | None = None
    adapter_id: int | None = None
    data_id: str | None = None
    # A watchpoint's variable has no value yet.
    is_unset: bool = False
    # Whether the host applies the options, rather than the debugger.
    hosted: bool = False
    proven: bool = False
    reached: bool = False
    passed: int = 0
    hits: int = 0
    # Those of its hits that it logged. It may not always have been a logpoint.
    logged: int = 0
    error: str | None = None
    set_from_the_start: bool = False
    # In an earlier one of the launch's programs.
    was_verified: bool = False
    # A function's file, for a debugger that breaks only on lines. It may not be found.
    stand_in: Path | None = None
    unplaceable: bool = False
    # A function's further definitions. Their hits are counted here.
    others: list["BoundBreakpoint"] = field(default_factory=list)
    # Whether a hit of a function's may have been a round of the loop that it begins with.
    may_count_rounds: bool = False
    # Why a hit may have been missed, and whether that is worth saying before the end.
    doubt: str | None = None
    doubt_is_news: bool = False

    @property
    def path(self) -> Path | None:
        return self.breakpoint.path or self.stand_in
