"""What a stopped program looks like, whichever debugger is looking."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

stop_numbers = count(1)


@dataclass(frozen=True)
class Frame:
    # The debugger's handle. It is good only for the stop that it came from.
    id: int = field(compare=False)
    function: str
    path: Path | None
    line: int
    library: bool = False
    # Tells places in one line apart: the address, or else the column, or else 0.
    position: int = field(default=0, compare=False)
    # The stack was read only this far, and may go on.
    is_last_read: bool = field(default=False, compare=False)


@dataclass
class Outline:
    """A function's text, as far as a trace needs it."""

    lines: range
    # Those before its first statement.
    header: range
    # The words of its parameter list, unless the debugger tells parameters from locals.
    parameters: Sequence[str] | None = None
    # Lines after which no other of its own can run.
    exits: Collection[int] = ()
    # The first line of each part that a step would pass over, such as a closure or a block.
    closures: Sequence[int] = ()
    # Whether a closure's variables can be told from the function's, so that it is shown as a call.
    nests_closures: bool = False
    # Unless its values say where they are declared: each closure's lines and parameters' words.
    closure_parameters: Sequence[tuple[range, Sequence[str]]] = ()
    # A condition that holds only in this thread, for a language whose closures may run in others.
    guard: str | None = None
    # The parts that run while an exception passes through.
    cleanups: Sequence[range] = ()
    # Whether a step may be lost as the function ends, which V8 does after a `finally`.
    loses_steps: bool = False
    # Each loop whose test gives no stop after the first: its line and its body, innermost first.
    silent_tests: Sequence[tuple[int, range]] = ()
    # The lines of each statement whose branches end by jumping back to its first, only to leave it.
    switches: Sequence[range] = ()
    # A return's lines after its first. It ends on the last of them, whether or not that ran.
    return_tails: Collection[int] = ()
    # Whether the debugger stops at each return, and shows the result there.
    shows_results: bool = False
    # The parts that may run more than once in a call, where that is known.
    loops: Sequence[range] | None = None


@dataclass
class Thread:
    id: int
    name: str
    frames: list[Frame] = field(default_factory=list)
    # What it is blocked on, where the debugger knows.
    waiting: str | None = None


@dataclass
class Value:
    name: str
    value: str
    type: str | None = None
    # Items in a container, or characters in a string.
    length: int | None = None
    children: list["Value"] | None = None
    # Children, or characters, after the ones shown, and the `start` that reaches them.
    more: int | None = None
    next: int | None = None
    # A global that the function uses: not one of its locals, but a step may change it.
    outer: bool = field(default=False, metadata={"private": True})
    # Differs when the content does, for values too large to compare by their text.
    digest: int | None = field(default=None, metadata={"private": True})
    # Its text only says why there is none: it is optimized out, or not yet initialized.
    absent: bool = field(default=False, metadata={"private": True})
    # Whether it is one of its function's parameters, where the debugger says.
    argument: bool | None = field(default=None, compare=False, metadata={"private": True})
    # Tells apart the variables of one name, of which the inner hides the outer.
    declared: int | None = field(default=None, compare=False, metadata={"private": True})


@dataclass
class Locals:
    # With enough of their children to tell what a step changed.
    variables: list[Value]
    # Results of calls that have just returned, named by their functions where that is known.
    returned: list[Value] = field(default_factory=list)
    # The asyncio task, or the like, that the frame belongs to.
    task: str | None = None
    # What the frame is about to return, if it has run its last line and the debugger stops there.
    returning: Value | None = None
    # Whether none of its other lines can run before it returns.
    is_on_last_line: bool = False
    # How many more variables the frame has.
    unread: int = 0


@dataclass
class Raised:
    """An exception, a panic or a fatal signal."""

    type: str
    message: str = ""
    causes: list[str] = field(default_factory=list)
    # The test that it fails, and the rest of that test's `OneTest`.
    test: str | None = None
    suite: str = field(default="", metadata={"private": True})
    # How many failures that test has had before this one. With no test: how many alike.
    earlier: int = field(default=0, metadata={"private": True})
    # The request that a server answers with a 500 for it.
    request: str | None = None

    def __post_init__(self) -> None:
        self.message = uncoloured(self.message)


def uncoloured(message: str) -> str:
    """A runner that is told to use colour puts it into its failures' messages too."""
    return re.sub(r"\x1b\[[0-9;]*m", "", message)


@dataclass
class Change:
    """What a watchpoint saw."""

    name: str
    old: str
    new: str
    # The line that did it; or each that may have, if threads ran at once. None is in a library.
    by: list[Frame | None]
    remark: str | None = None


@dataclass
class Stop:
    """One pause, captured when it happened, so that it can be shown after the program resumes."""

    # Counts up across the host's sessions.
    number: int
    reason: str
    thread: int
    frames: list[Frame]
    # Only when it is not the program's first thread.
    thread_name: str | None = None
    task: str | None = None
    # The thread or task whose step had not ended when this one stopped.
    overtook: str | None = None
    breakpoints: list[int] = field(default_factory=list)
    locals: list[Value] = field(default_factory=list)
    unread_locals: int = 0
    # Why its stack or its locals are missing.
    problem: str | None = None
    changes: list[Change] = field(default_factory=list)
    exception: Raised | None = None
    returned: Value | None = None
    # In a recording, and not in the present: the call's id.
    past: str | None = None
    # The arguments of some frames of a runaway recursion, by frame number.
    recursion: dict[int, list[Value]] = field(default_factory=dict)
    returning: Value | None = None
    is_on_last_line: bool = False
    # A thread is known to wait for a lock that another holds.
    is_contended: bool = False
    # Of the top frame's function. It is parsed only when asked for.
    outline: Callable[[], Outline | None] = field(default=lambda: None, compare=False)

    @property
    def likeness(self) -> int:
        """The same for an exception with the same words, at the same lines of the user's."""
        places = [(frame.path, frame.line) for frame in self.frames if not frame.library]
        return hash((self.exception and (self.exception.type, self.exception.message), *places))

    @property
    def focus(self) -> int:
        """The frame to show. A stop that was aimed at a library is shown there."""
        is_aimed = self.reason in ("step", "breakpoint", "arrived") or bool(self.changes)
        return 0 if is_aimed else first_user_frame(self.frames)


def read_up_to(levels: int, frames: list[Frame], listed: int) -> list[Frame]:
    """Marks the end of a stack of which the debugger listed as many frames as were asked for."""
    if listed < levels or not frames:
        return frames
    return [*frames[:-1], replace(frames[-1], is_last_read=True)]


def first_user_frame(frames: list[Frame]) -> int:
    """The frame that a person would look at: a crash inside a library is shown at its caller."""
    return next((index for index, frame in enumerate(frames) if not frame.library), 0)


def short_name(function: str) -> str:
    """`total` for `Cart.total`, `shop::Cart::total(int)` and `shop.(*Cart).total`."""
    name = function.replace("(*", "").replace(").", ".").partition("(")[0]
    return name.replace("::", ".").replace("#", ".").rpartition(".")[2].strip()
