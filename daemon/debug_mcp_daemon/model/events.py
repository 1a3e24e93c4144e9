"""What a debuggee tells its session."""

from dataclasses import dataclass
from typing import Any

from .program import Stop


class Event:
    pass


@dataclass
class Preparing(Event):
    # What the start is waiting for: "building".
    activity: str


class Started(Event):
    pass


class MovedOn(Event):
    """One of the launch's programs has ended, and the next is about to start."""


@dataclass
class Unfollowed(Event):
    """Some of the program's children may run without a debugger."""

    why: str


class Pausing(Event):
    """A pause was asked for, and has yet to land."""


@dataclass
class Stopped(Event):
    stop: Stop


@dataclass
class Resumed(Event):
    stepping: bool = False


@dataclass
class Selected(Event):
    """The person chose a frame of the current stop."""

    thread: int
    frame_id: int


@dataclass
class Exited(Event):
    code: int | None
    signal: str | None


@dataclass
class LeftBehind(Event):
    """These processes outlived the program, and are about to be ended."""

    names: list[str]


@dataclass
class Tested(Event):
    """A test runner has finished."""

    any_ran: bool


@dataclass
class Dismissed(Event):
    """It was ended in the editor."""

    reason: str


@dataclass
class Printed(Event):
    content: bytes | str


@dataclass
class Logged(Event):
    """A whole line of the debugger's, which must not split one of the program's."""

    line: str


@dataclass
class Noted(Event):
    """Something to tell each client once: an option that was not honoured, say."""

    text: str


@dataclass
class Announced(Event):
    """An event in the debugger's own terms."""

    name: str
    body: dict[str, Any]
