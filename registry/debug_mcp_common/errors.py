"""The errors that users are shown. Each message names the cause and the next step."""

from collections.abc import Iterable


class UserError(Exception):
    """A failure that needs no traceback. What is raised is one of the four kinds below."""


class BadInput(UserError):
    """An argument, a file or a message is wrong."""


class Refused(UserError):
    """The request is sound, but a setting, the program, its debugger or the system says no."""


class TimedOut(UserError):
    """No answer came in time. One may still come."""


class Disconnected(UserError):
    """The other side is gone."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known name is close."""
    import difflib  # kept off the bridge's start-up path

    near = difflib.get_close_matches(name, list(dict.fromkeys(known)), n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""
