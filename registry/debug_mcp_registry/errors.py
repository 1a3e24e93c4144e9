"""The one error that users are shown."""

from collections.abc import Iterable


class UserError(Exception):
    """A failure whose message names the cause and the next step. It needs no traceback."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known name is close."""
    import difflib  # kept off the bridge's start-up path

    near = difflib.get_close_matches(name, list(known), n=3)
    return f" Did you mean {' or '.join(near)}?" if near else ""
