"""Errors inside a host, and what happens to one that no caller is waiting for."""

import logging
from types import TracebackType

from debug_mcp_common.errors import UserError

log = logging.getLogger(__name__)


class tolerated:
    """Goes on after an error that was to be expected, and logs where that was."""

    def __init__(self, kind: type[Exception] = UserError) -> None:
        self._kind = kind

    def __enter__(self) -> None:
        return None

    def __exit__(self, _: object, error: BaseException | None, trail: TracebackType | None) -> bool:
        if not (trail and isinstance(error, self._kind)):
            return False
        where = trail.tb_frame.f_code.co_qualname
        surprise = None if isinstance(error, UserError) else error
        log.info("%s went on after %.300r", where, error, exc_info=surprise)
        return True


def first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def explain(error: BaseException) -> str:
    """Any error, in words for the user. A bug of ours goes to the log as well."""
    if isinstance(error := first_cause(error), UserError):
        return str(error)
    log.error("An internal error", exc_info=error)
    return f"An internal error ({error!r}). `debug-mcp logs` has the details."
